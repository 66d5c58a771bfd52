"""Large pieces: patterns, the quilt, and the cut that it rests on."""

from itertools import product

import cv2
import numpy as np
import pytest
from helpers import disc, painted, rectangle

import blobsmith
from blobsmith.filling import Method
from blobsmith.filling.pieces.matching import Matcher
from blobsmith.filling.pieces.min_cut import worth_switching
from blobsmith.filling.pipeline import fill_planes
from blobsmith.geometry import Box
from test_support.patterns import facade, screentone


def correlation(one, other, hole):
    return np.corrcoef(one[hole].mean(axis=1), other[hole].mean(axis=1))[0, 1]


def pebbles(side=240):
    """A texture whose features are far larger than a patch."""
    noise = np.random.default_rng(0).normal(size=(side, side))
    coarse = cv2.GaussianBlur(noise, (0, 0), 4)
    return np.dstack([0.5 + 0.1 * coarse / coarse.std() + 0.02 * noise] * 3).clip(0, 1).astype("f")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("make", "least"), [(facade, 0.9), (screentone, 0.95)])
def test_a_pattern_continues_in_step(make, least, seed):
    truth, hole = make(np.random.default_rng(seed))
    assert correlation(blobsmith.fill(truth, hole, method="auto", seed=seed), truth, hole) > least


def test_a_pattern_in_a_large_photo_continues_in_step():
    truth, hole = facade(np.random.default_rng(2))
    truth, hole = (one.repeat(3, axis=0).repeat(3, axis=1) for one in (truth, hole))
    assert correlation(blobsmith.fill(truth, hole), truth, hole) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_thing_on_a_pattern_is_not_repeated_with_it(seed):
    ys, xs = np.indices((240, 240))
    tiles = np.dstack([80 + 100 * ((ys % 20 < 16) & (xs % 20 < 16))] * 3).astype(np.uint8)
    hole, things = disc(tiles.shape, 120, 120, 30), np.zeros((240, 240), bool)
    for x, y in ((60, 120), (180, 120), (120, 60), (120, 180)):
        things |= disc(tiles.shape, x, y, 7)
    filled = blobsmith.fill(painted(tiles, (things, (255, 0, 0))), hole, seed=seed)
    assert np.ptp(filled[hole], axis=1).max() < 60


@pytest.mark.parametrize("is_pattern", [False, True])
def test_no_piece_is_taken_from_what_is_barred(is_pattern):
    """The barred half differs only by a tint, which would not keep a piece from being taken."""
    planes = np.tile(pebbles(24), (10, 10, 1)) if is_pattern else pebbles()
    hole, barred = disc(planes.shape, 120, 120, 40), rectangle(planes.shape, 0, 0, 240, 240)
    barred[60:180] = False
    planes[barred, 0] += 0.02 * np.resize([1, -1], barred.sum())
    fill_planes(filled := planes * ~hole[..., None], hole, Method("patch"), 0, barred)
    assert filled[hole].min() > 0.05
    assert np.abs(filled[hole, 0] - filled[hole, 1]).mean() < 1e-4


def test_a_coarse_texture_stays_coarse():
    """Small patches flatten it, by repeating a few of themselves."""
    truth = pebbles()
    hole, middle = disc(truth.shape, 120, 120, 55), disc(truth.shape, 120, 120, 45)
    coarse = cv2.GaussianBlur(blobsmith.fill(truth, hole), (0, 0), 2)
    assert coarse[middle].std() > 0.7 * cv2.GaussianBlur(truth, (0, 0), 2).std()


def test_a_hole_that_runs_on_far_beyond_what_is_wanted_does_not_darken_it():
    planes = 0.1 + pebbles() / 8
    own = disc(planes.shape, 70, 120, 35)
    hole = own | rectangle(planes.shape, 70, 80, 240, 160)
    planes *= ~hole[..., None]
    fill_planes(planes, hole, Method("patch"), 0, wanted=Box.around(own))
    assert planes[:, :125].min() > 0.1


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_is_the_best_of_all(seed):
    rng, numbers = np.random.default_rng(seed), np.arange(12).reshape(3, 4)
    around = np.pad(numbers, 1, constant_values=-1)
    ways = around[1:-1, 2:], around[1:-1, :-2], around[2:, 1:-1], around[:-2, 1:-1]
    neighbours, gains = np.dstack(ways).reshape(12, 4), rng.normal(0, 2, 12).astype("f")
    between = rng.random((12, 12), "f")
    ties = (between + between.T)[numbers.reshape(12, 1), neighbours] * (neighbours >= 0) / 2

    def worth(chosen):
        return gains[chosen].sum() - ties[chosen[:, None] & ~chosen[neighbours]].sum()

    best = max(worth(np.array(one)) for one in product([False, True], repeat=12))
    assert worth(worth_switching(gains.copy(), neighbours, ties.copy())) == pytest.approx(best)


def test_misfits_are_the_weighted_means_over_what_is_usable():
    rng = np.random.default_rng(0)
    picture, part, weights = (rng.random(one, "f") for one in ((20, 30, 2), (5, 6, 2), (5, 6)))
    usable = rng.random((20, 30)) > 0.3
    misfits, shares = Matcher(picture, usable, (5, 6)).misfits(part, weights)
    squares = np.square(picture[7:12, 3:9] - part).sum(axis=2)
    counted = weights * usable[7:12, 3:9]
    assert misfits[7, 3] == pytest.approx(np.average(squares, weights=counted), rel=1e-4)
    assert shares[7, 3] == pytest.approx(counted.sum() / weights.sum(), rel=1e-4)
