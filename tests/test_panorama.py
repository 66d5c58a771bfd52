"""A 360° photo's right edge goes on at its left."""

import cv2
import numpy as np
import pytest
from helpers import RED, centroid, disc, looks, painted, without

from blobsmith import Scene
from blobsmith.photo import Metadata, Photo
from blobsmith.rendering.panorama import wraps_around

SHAPE = 160, 320
BALL = disc(SHAPE, 160, 80, 20)


def all_round(shape=SHAPE):
    """Blotches whose two edges continue each other."""
    noise = np.tile(np.random.default_rng(0).normal(0, 200, shape), 3)
    blotches = np.hsplit(cv2.GaussianBlur(noise, (0, 0), 3), 3)[1][..., None]
    return (blotches + np.array((110, 130, 115))).clip(0, 255).astype(np.uint8)


def tagged(pixels, **tags):
    values = " ".join(f'GPano:{name}="{value}"' for name, value in tags.items())
    xmp = f'<x xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" {values}/>'
    return Photo(pixels, Metadata(xmp=xmp.encode()))


@pytest.mark.parametrize("turn", [160, 150, 138])
def test_a_fill_joins_up_at_the_seam(turn):
    photo, mask = (np.roll(one, turn, 1) for one in (painted(all_round(), (BALL, RED)), BALL))
    result = without(photo, mask)
    steps = np.abs(np.diff(np.roll(result.pixels.astype(int), 160, 1)[60:100], axis=1)).mean((0, 2))
    assert steps[159] < 2.2 * np.median(steps)
    assert not looks(result.pixels, RED).any()
    assert not result.changes[:, 60:260].any()


def test_what_is_moved_off_one_edge_comes_in_at_the_other():
    scene = Scene(painted(all_round(), (BALL, RED)))
    scene.move(scene.select(mask=BALL), by=(155, 0), fill="patch", shadow="keep")
    red = looks(scene.render().pixels, RED)
    assert centroid(np.roll(red, -155, 1)) == pytest.approx((160, 80), abs=0.5)


def test_only_a_whole_turn_wraps():
    flat, wide = np.full((*SHAPE, 3), 120, np.uint8), all_round((100, 400))
    sizes = {"CroppedAreaImageWidthPixels": 400, "CroppedAreaImageHeightPixels": 100}
    assert wraps_around(Photo(all_round()))
    assert wraps_around(tagged(flat, ProjectionType="equirectangular"))
    assert wraps_around(tagged(wide, FullPanoWidthPixels=400, **sizes))
    assert not wraps_around(tagged(wide, FullPanoWidthPixels=900, **sizes))
    assert not wraps_around(Photo(flat))
    assert not wraps_around(Photo(all_round((160, 500))[:, :320]))
