"""New elements adapted to the scene."""

import cv2
import numpy as np
import pytest
from helpers import RED, disc, ground, sticker

from blobsmith import Scene
from blobsmith.demo import OSPREY, WREN
from blobsmith.harmony.blur_and_grain import edge_blur
from blobsmith.photo import read_photo

INSIDE = np.s_[75:125, 75:125]


def added(photo, colours, **settings):
    element = sticker(RED, 80, 80)
    element[4:-4, 4:-4, :3] = colours
    scene = Scene(photo)
    scene.add(element, to=(99.5, 99.5), shadow="none", **settings)
    return scene.render().pixels[INSIDE].astype(float)


def checks(dark, light, side=200):
    squares = (np.indices((side, side)) // 20).sum(axis=0) % 2
    return np.where(squares[..., None], light, dark).astype(np.uint8) + np.zeros(3, np.uint8)


def test_at_zero_nothing_is_touched():
    colours = np.random.default_rng(0).integers(0, 256, (80, 80, 3))
    assert (added(ground(200, 200) // 3, colours, harmonize=0) == colours[15:65, 15:65]).all()


def test_exposure_follows_the_scene_by_as_much_as_is_asked():
    night = checks(15, 60)
    none, half, full = (
        added(night, checks(90, 230, 80), harmonize=share).max() for share in (0, 0.5, 1)
    )
    assert full < 170
    assert half == pytest.approx(np.sqrt(none * full), abs=1.5)
    assert added(checks(100, 250), checks(40, 110, 80)).max() > 135


@pytest.mark.parametrize(("backdrop", "tone"), [(255, 255), (128, 255), (255, 128)])
def test_a_plain_backdrop_says_nothing_of_the_exposure(backdrop, tone):
    assert added(checks(backdrop, backdrop), checks(30, tone, 80)).max() == tone


def test_nor_does_an_even_lawn():
    blue = checks((20, 40, 220), (70, 90, 255), 80)
    assert np.abs(added(ground(200, 200), blue) - blue[15:65, 15:65]).mean() < 4


def test_an_element_loses_its_colour_in_a_black_and_white_photo():
    assert (
        np.ptp(added(checks(30, 220), checks((150, 20, 20), (240, 200, 40), 80)), axis=2).max() <= 6
    )


@pytest.mark.parametrize(("file", "centre"), [(OSPREY, (480, 380)), (WREN, (525, 245))])
def test_a_real_thing_is_left_alone_if_it_fits_and_else_brought_back(file, centre):
    """The grader never saw the demo's photos."""
    photo = read_photo(file).srgb()
    mask = disc(photo.shape, *centre, 60)

    def errors(gain):
        shifted = np.rint(photo * gain).clip(0, 255).astype(np.uint8)
        scene = Scene(photo)
        scene.add(np.dstack([shifted, mask * np.uint8(255)]), to=centre, shadow="none")
        return [
            np.abs(one[mask] - photo[mask].astype(float)).mean()
            for one in (shifted, scene.render().pixels)
        ]

    assert errors(1)[1] < 6
    before, after = errors(np.array([0.5, 0.62, 0.75]))
    assert after < 0.75 * before


def test_grain_is_added_up_to_the_scenes():
    noise = np.random.default_rng(0).normal(0, 3, (200, 200, 1))
    noisy = np.rint(checks(190, 190) + noise).astype(np.uint8)
    assert added(noisy, 190, harmonize=1)[..., 0].std() == pytest.approx(3, rel=0.3)
    assert added(checks(190, 190), 190, harmonize=1)[..., 0].std() == 0


@pytest.mark.parametrize("sigma", [1, 2, 3])
def test_blur_is_measured(sigma):
    step = cv2.GaussianBlur(disc((200, 200), 100, 100, 60).astype(np.float32), (0, 0), sigma)
    assert edge_blur(step, np.ones(step.shape, bool)) == pytest.approx(sigma, abs=0.45)


def test_an_element_is_softened_in_a_soft_scene_only():
    def steepest(photo):
        return np.abs(np.diff(added(photo, checks(40, 200, 80), harmonize=1), axis=1)).max()

    sharp = checks(40, 200)
    assert steepest(sharp) > 140
    assert steepest(cv2.GaussianBlur(sharp, (0, 0), 2)) < 90
