"""New elements adapted to the scene."""

import cv2
import numpy as np
import pytest
from helpers import RED, disc, ground, painted, sticker
from PIL import Image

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


def test_a_soft_background_does_not_blur_what_stands_on_sharp_ground():
    photo = cv2.GaussianBlur(checks(10, 250), (0, 0), 2)
    photo[130:] = checks(100, 140)[130:]
    assert np.abs(np.diff(added(photo, checks(40, 200, 80)), axis=1)).max() > 140


def test_a_soft_element_is_sharpened_in_a_sharp_scene():
    soft = cv2.GaussianBlur(checks(40, 200, 80), (0, 0), 1.2)
    plain, fitted = (
        np.abs(np.diff(added(checks(40, 200), soft, harmonize=share), axis=1)).max()
        for share in (0, 1)
    )
    assert fitted > 1.15 * plain


@pytest.mark.parametrize("side", [60, 160])
def test_shrinking_keeps_as_much_detail_as_lanczos_does(side):
    picture = read_photo(WREN).srgb()[120:360, 400:640]
    element = sticker(RED, 240, 240)
    element[4:-4, 4:-4, :3] = picture
    scene = Scene(checks(90, 90))
    scene.add(element, to=(99.5, 99.5), scale=side / 240, shadow="none", harmonize=0)
    own = slice(100 - side // 2, 100 + side // 2)
    theirs = np.asarray(Image.fromarray(picture).resize((side, side), Image.Resampling.LANCZOS))
    ours, theirs = (
        cv2.Laplacian(one, cv2.CV_32F)[3:-3, 3:-3].std()
        for one in (scene.render().pixels[own, own], theirs)
    )
    assert ours == pytest.approx(theirs, rel=0.1)


def daylight():
    """Greys, and enough colour not to pass for black and white."""
    return painted(checks(30, 220), (disc((200, 200), 20, 20, 20), RED))


def test_the_green_that_a_lawn_threw_on_a_thing_is_taken_out():
    fur = checks(110, 200, 80).astype(float)
    fur[..., 1] *= np.linspace(1, 1.2, 80)[:, None]
    red, green, _ = added(daylight(), fur.round())[35:].mean(axis=(0, 1))
    assert green / red == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(("tints", "rows"), [((1, 1.2, 1), 80), ((0.4, 1.2, 0.4), 40)])
def test_a_green_thing_stays_green(tints, rows):
    cloth = checks(110, 200, 80).astype(float)
    cloth[-rows:] *= tints
    red, green, _ = added(daylight(), cloth.round())[35:].mean(axis=(0, 1))
    assert green / red > 0.95 * tints[1] / tints[0]


def test_the_grader_may_make_a_thing_neither_duller_nor_greener(monkeypatch):
    dials = np.float32([[[-0.11, -0.02, -0.11, -0.2, -0.3, 0, 0]]])
    monkeypatch.setattr("blobsmith.harmony.grader.dials_of", lambda *_: dials)
    colours = checks((150, 60, 50), (210, 210, 210), 80)
    assert np.abs(added(daylight(), colours) - colours[15:65, 15:65]).max() < 6


def test_a_thing_takes_on_lamplight():
    red, _, blue = added(checks((60, 45, 30), (230, 190, 150)), checks(60, 200, 80)).mean((0, 1))
    assert 1.15 < red / blue < 230 / 150
