from functools import partial

import cv2
import numpy as np
import pytest
from helpers import BLUE, RED, differs, disc, ground, looks, painted, rectangle, sticker
from PIL import Image

from blobsmith import Scene
from blobsmith.geometry import translation
from blobsmith.shadows import shading
from blobsmith.shadows.shadow import Shadow

SHAPE = (200, 400)
BALL = disc(SHAPE, 90, 90, 28)


def shade(x=108, softness=5, strength=0.45):
    blob = cv2.ellipse(np.zeros(SHAPE, np.float32), ((x, 114), (76, 30), 0), strength, -1)
    return 1 - cv2.GaussianBlur(blob, (0, 0), softness)


def lit(plate, gain, ball=BALL):
    return painted(np.rint(plate * gain[..., None]).astype(np.uint8), (ball, RED))


def gain_of(pixels, plate):
    return cv2.GaussianBlur(pixels.mean(axis=2) / plate.mean(axis=2), (0, 0), 3)


@pytest.fixture
def plate():
    return ground(*SHAPE) // 2 + 90


@pytest.mark.parametrize("softness", [0.7, 6], ids=["cast", "soft"])
@pytest.mark.parametrize("size", [1, 3])
def test_removal_clears_the_shadow(plate, softness, size):
    gain = shade(softness=softness)
    photo, mask = (
        cv2.resize(one, None, fx=size, fy=size) for one in (lit(plate, gain), BALL * 1.0)
    )
    scene = Scene(photo)
    scene.remove(scene.select(mask=mask > 0.5))
    result = scene.render()
    left = np.abs(1 - gain_of(cv2.resize(result.pixels, SHAPE[::-1]), plate))
    shadow = (gain < 0.95) & ~BALL
    assert left[shadow].sum() < 0.12 * (1 - gain[shadow]).sum()
    assert not differs(result.pixels, photo)[~result.changes].any()


def test_a_moved_shadow_darkens_the_new_ground_and_keeps_its_pattern(plate):
    plate[:, 260:] = np.where(np.arange(200)[:, None, None] % 8 < 4, (60, 90, 200), (90, 120, 240))
    scene = Scene(lit(plate, shade()))
    scene.move(scene.select(mask=BALL), by=(220, 0))
    pixels = scene.render().pixels
    expected = lit(plate, shade(x=328), np.roll(BALL, 220, axis=1))
    shadow = (shade(x=328) < 0.8) & ~disc(SHAPE, 310, 90, 31)
    assert np.abs(pixels.astype(int) - expected)[shadow].mean() < 6


def test_a_shadow_is_resized_with_its_element(plate):
    scene = Scene(lit(plate, shade()))
    scene.move(scene.select(mask=BALL), to=(290, 90), scale=1.5)
    gain = gain_of(scene.render().pixels, plate)
    assert gain[126, 335] == pytest.approx(shade()[114, 120], abs=0.08)


@pytest.mark.parametrize(
    ("mode", "old", "new"), [("auto", False, True), ("keep", True, False), ("none", False, False)]
)
def test_the_flag_overrides(workspace, run, plate, mode, old, new):
    Image.fromarray(lit(plate, shade())).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    assert run(f"move photo.png --mask mask.png --by 200,0 --shadow {mode} -o out.png")[0] == 0
    gain = gain_of(np.array(Image.open("out.png")), plate)
    assert (gain[116, 128] < 0.85, gain[116, 328] < 0.85) == (old, new)


NOT_SHADOWS = {
    "nothing": (disc(SHAPE, 0, 0, 0), 0),
    "a black thing": (disc(SHAPE, 138, 105, 24), 15),
    "a coloured thing": (disc(SHAPE, 138, 105, 24), (20, 40, 170)),
    "a dark floor": (rectangle(SHAPE, 0, 110, 400, 200), 70),
    "a stain apart": (disc(SHAPE, 160, 120, 20), 100),
}


@pytest.mark.parametrize("name", NOT_SHADOWS)
def test_what_is_no_shadow_is_left_alone(plate, name):
    scene = Scene(painted(plate, NOT_SHADOWS[name], (BALL, RED)))
    scene.remove(scene.select(mask=BALL))
    assert not scene.render().changes[~disc(SHAPE, 90, 90, 34)].any()


def test_a_shadow_that_two_elements_share_is_cleared_once():
    halving = Shadow(np.full((10, 10, 3), np.log(2), np.float32), np.eye(3))
    pixels = np.full((10, 20, 4), 0.2, np.float32)
    shading.clear([halving, halving.mapped(translation(5, 0))], pixels, np.zeros((10, 20), bool))
    assert pixels[5, [2, 7, 12, 17], 0] == pytest.approx([0.4, 0.4, 0.4, 0.2])


@pytest.mark.parametrize(
    ("y", "mode", "is_shaded"),
    [(150, "auto", True), (150, "none", False), (30, "auto", False), (30, "contact", True)],
)
def test_an_added_element_gets_a_contact_shadow_on_the_ground_only(plate, y, mode, is_shaded):
    plate[:80] = (110, 160, 230)
    scene = Scene(plate)
    scene.add(sticker(BLUE, 41, 41), to=(200, y), shadow=mode, harmonize=0)
    pixels = scene.render().pixels
    assert (pixels[y + 21, 190:210].mean() < 0.8 * plate[y + 21, 190:210].mean()) == is_shaded
    assert (pixels[: y - 21] == plate[: y - 21]).all()


def test_an_element_in_front_is_not_shaded_by_one_behind(workspace, run, plate):
    photo = painted(plate, (BALL, RED))
    Image.fromarray(photo).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    Image.fromarray(sticker(BLUE, 41, 41)).save("thing.png")
    flags = "--to 115,70 --behind-mask mask.png --shadow contact --harmonize 0"
    assert run(f"add photo.png --element thing.png {flags} -o out.png")[0] == 0
    pixels = np.array(Image.open("out.png"))
    assert (pixels[BALL] == RED).all()
    assert (looks(pixels, BLUE) == rectangle(SHAPE, 95, 50, 136, 91) & ~BALL).all()
    assert (pixels[:, :70] == photo[:, :70]).all()


def test_a_thing_that_stands_in_the_shadow_keeps_its_outline(plate):
    other = disc(SHAPE, 140, 100, 16)
    scene = Scene(painted(lit(plate, shade()), (other, (240, 210, 30))))
    scene.remove(scene.select(mask=BALL))
    pixels = scene.render().pixels
    assert gain_of(pixels, plate)[122, 100] > 0.9
    assert (looks(pixels, (240, 210, 30)) == other).all()


def test_no_shadow_is_carried_into_the_sky(plate):
    plate[:100, 220:] = (110, 160, 230)
    scene = Scene(lit(plate, shade()))
    scene.move(scene.select(mask=BALL), by=(220, -55))
    assert (scene.render().pixels[68:100, 220:] == plate[68:100, 220:]).all()


def test_the_number_of_threads_changes_nothing(plate, request):
    request.addfinalizer(partial(cv2.setNumThreads, cv2.getNumThreads()))
    photo, mask = (cv2.resize(one, None, fx=4, fy=4) for one in (lit(plate, shade()), BALL * 1.0))
    results = []
    for threads in (1, 3):
        cv2.setNumThreads(threads)
        scene = Scene(photo)
        scene.move(scene.select(mask=mask > 0.5), by=(700, 0))
        results.append(scene.render().pixels)
    assert np.array_equal(*results)
