import math

import numpy as np
import pytest
from helpers import RED, ground, iou, painted, rectangle
from scipy import stats

from blobsmith.bench.metrics.shadow import cleared, harm
from blobsmith.bench.metrics.truth import distance, psnr, scored_area, texture
from blobsmith.bench.scenes import Estimate, in_split, mean_over_scenes, paired_difference

SHAPE = 100, 200  # So the shadow's margin is 4 pixels.
GREY = np.full((*SHAPE, 3), 100, np.uint8)


def box(*corners):
    return rectangle(SHAPE, *corners)


THING, SHADE = box(20, 20, 40, 60), box(40, 40, 84, 60)


def test_the_scored_area_is_the_thing_and_what_differs_beside_it():
    faint, apart, ignored = box(0, 20, 20, 60), box(150, 20, 160, 30), box(60, 0, 64, 100)
    photo = painted(GREY, (SHADE, 79), (faint, 91), (apart, RED))
    assert iou(scored_area(photo, GREY, THING), THING | SHADE) > 0.97
    # What is reached only through the ignored strip does not touch the thing.
    assert iou(scored_area(photo, GREY, THING, ignored), THING | box(40, 40, 60, 60)) > 0.97
    grainy = GREY + np.uint8(30) * (np.indices(GREY.shape).sum(axis=0) % 2).astype(np.uint8) - 15
    assert (scored_area(grainy, GREY, THING) == THING).all()


def test_distance_weighs_the_tokens_of_a_crop_by_their_share_of_the_area():
    area, truth, crops = box(40, 20, 80, 60), painted(GREY, (np.s_[:], (200, 0, 0))), []

    def tokenise(crop):
        crops.append(crop.shape[:2])
        return crop[5::10, 5::10].astype(float)

    result = painted(truth, (~area, (0, 0, 200)), (box(40, 20, 50, 60), (0, 200, 0)))
    assert distance(result, truth, area, tokenise) == pytest.approx(1 / 4)
    assert crops == [(60, 60)] * 2


def test_psnr_and_texture_see_only_the_area():
    truth, around = ground(*SHAPE) // 2 * 2, box(19, 19, 41, 61)
    lighter = np.where(THING[..., None], truth + 5, 0)
    assert psnr(lighter, truth, THING) == pytest.approx(20 * math.log10(255 / 5), abs=0.01)
    flatter = np.where(around[..., None], truth // 2, 0)
    assert texture(flatter, truth, THING) == pytest.approx(0.5, abs=0.04)
    assert (psnr(GREY, GREY, THING), texture(GREY, GREY, THING)) == pytest.approx((68.13, 1), 1e-3)


def test_cleared_is_the_share_beyond_the_margin_that_became_a_fifth_lighter():
    def after(level, where=np.s_[:], ignored=None):
        return cleared(painted(GREY, (where, level)), GREY, THING, SHADE, ignored)

    assert (after(119), after(121)) == (0, 1)
    assert after(140, box(0, 0, 54, 100)) == 10 / 40
    assert after(140, box(0, 0, 54, 100), ignored=box(64, 0, 200, 100)) == 10 / 20
    assert cleared(GREY, GREY, THING, box(40, 40, 44, 60)) is None
    assert cleared(GREY * 0, GREY * 0, THING, SHADE) == 0


def test_harm_is_the_area_changed_elsewhere_over_the_things():
    result = painted(GREY, (THING | SHADE, 255), (box(150, 0, 160, 100), 124))
    result = painted(result, (box(170, 0, 190, 100), 111))
    assert harm(result, GREY, THING, SHADE) == 1000 / 800
    assert harm(result, GREY, THING, SHADE, box(0, 0, 200, 50)) == 500 / 800


def test_the_split_never_moves():
    """SHA-256 of a, b and d starts with 0xca, 0x3e and 0x18."""
    assert [in_split(scene, "tuning") for scene in "abd"] == [False, False, True]
    assert [in_split(scene, "held-out") for scene in "abd"] == [True, True, False]


@pytest.mark.parametrize("count", [2, 3, 20, 1000])
def test_intervals_are_students_over_the_scenes_means(count):
    means = np.random.default_rng(count).normal(size=count)
    scores = {str(n): mean for n, mean in enumerate(means)} | {"0": means[0] - 1, "x": means[0] + 1}
    estimate = mean_over_scenes(scores, {name: name for name in scores} | {"x": "0"})
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-4)
    assert estimate.scenes == count


def test_differences_are_paired_on_the_shared_cases():
    scenes = {name: name for name in "abcd"}
    ours, theirs = {"a": 1, "b": 51, "c": 900}, {"a": 0, "b": 50, "d": -900}
    assert paired_difference(ours, theirs, scenes) == Estimate(1, 1, 1, 2)
    assert paired_difference(ours, {"a": 3}, scenes) == Estimate(-2, None, None, 1)
    assert paired_difference(ours, {"d": 3}, scenes) is None
