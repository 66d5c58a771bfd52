"""Faults that users of other editing tools report."""

import cv2
import numpy as np
import pytest
from helpers import BLUE, GREEN, RED, differs, disc, ground, looks, painted, rectangle, sticker

from blobsmith import BlobsmithError, Scene
from blobsmith.engines.contract import Drawing


@pytest.mark.parametrize(("width", "height"), [(604, 644), (800, 561), (3000, 200), (32, 32)])
def test_odd_sizes_come_back_whole_and_in_place(width, height):
    square = rectangle((height, width), 3, 4, 11, 12)
    original = painted(ground(height, width), (square, RED))
    scene = Scene(original)
    scene.move(scene.select(mask=square), by=(width - 11, height - 12))
    result = scene.render()
    assert result.pixels.shape == original.shape
    assert (looks(result.pixels, RED) == rectangle(square.shape, -8, -8, None, None)).all()
    assert not differs(result.pixels, original)[~result.changes].any()


def test_twelve_rounds_in_one_corner_leave_the_rest_identical(tmp_path):
    pixels = original = ground(200, 200)
    for index in range(12):
        scene = Scene(pixels)
        scene.move(scene.select(mask=disc(pixels.shape, 20 + index, 25, 8)), by=(2, 1), rotate=9)
        scene.render().save(tmp_path / f"{index}.png")
        pixels = Scene.open(tmp_path / f"{index}.png").photo.pixels
    assert not differs(pixels, original)[~rectangle(pixels.shape, 0, 0, 50, 50)].any()


def test_many_turns_resample_once(ball):
    many, one = Scene(ground()), Scene(ground())
    for _ in range(35):
        many.rotate(many.select(mask=ball), 10)
    one.rotate(one.select(mask=ball), 350)
    assert np.abs(many.render().pixels.astype(int) - one.render().pixels).max() <= 1
    many.rotate(many.select(mask=ball), 10)
    assert (many.render().pixels == ground()).all()


@pytest.mark.parametrize("size", [1, 4])
def test_removal_from_a_studio_backdrop_leaves_no_step_or_blotch(size):
    ys, xs = np.indices((400 * size, 500 * size)) / size
    light = 215 - 70 * ((xs - 230) ** 2 + (ys - 150) ** 2) / 300**2 - 0.04 * ys
    backdrop = np.rint(light[..., None] * (1, 0.97, 0.93)).astype(np.uint8)
    product = disc(backdrop.shape, 260 * size, 220 * size, 70 * size)
    scene = Scene(painted(backdrop, (product, RED)))
    scene.remove(scene.select(mask=product))
    error = scene.render().pixels.astype(np.float32) - backdrop
    assert np.abs(error).max() <= 2
    blotches = cv2.GaussianBlur(error, (0, 0), 2 * size) - cv2.GaussianBlur(error, (0, 0), 8 * size)
    assert np.abs(blotches).max() < 0.7


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_small_print_moved_by_whole_pixels_is_identical(dtype):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (120, 160, 3), dtype)
    scene = Scene(pixels)
    scene.move(scene.select(mask=rectangle(pixels.shape, 10, 10, 70, 50)), by=(77, 51))
    assert (scene.render().pixels[63:99, 89:145] == pixels[12:48, 12:68]).all()


def test_a_mask_two_pixels_too_small_leaves_no_ghost(table):
    scene = Scene(cv2.GaussianBlur(table, (3, 3), 0))
    scene.remove(scene.select(mask=disc(table.shape, 40, 60, 12)))
    pixels = scene.render().pixels.astype(int)
    assert (pixels[..., 0] - pixels[..., 1]).max() < -10


def test_swapping_two_and_overlapping_a_third():
    left, right, third = (disc((120, 160), x, y, 12) for x, y in [(35, 40), (120, 40), (80, 95)])
    scene = Scene(painted(ground(), (left, RED), (right, BLUE), (third, GREEN)))
    scene.move(scene.select(mask=left), to=(120, 40))
    scene.move(scene.select(mask=right), to=(35, 40))
    scene.move(scene.select(mask=third), to=(130, 40))
    pixels, on_top = scene.render().pixels, disc(left.shape, 130, 40, 12)
    assert (looks(pixels, BLUE) == left).all()
    assert (looks(pixels, GREEN) == on_top).all()
    assert (looks(pixels, RED) == right & ~on_top).all()


@pytest.mark.parametrize("channels", [[0, 3], [0, 1, 2, 3]], ids=["grey + alpha", "RGBA"])
@pytest.mark.parametrize(("around", "within"), [(0, 255), (255, 128), (100, 200)])
def test_alpha_moves_and_fills_with_the_element(channels, around, within, table, ball):
    pixels = np.dstack([table, np.where(ball, within, around).astype(np.uint8)])[..., channels]
    scene = Scene(pixels)
    scene.move(scene.select(mask=ball), by=(80, 0))
    result = scene.render()
    assert (result.pixels[..., -1] == np.roll(pixels[..., -1], 80, axis=1)).all()
    assert not differs(result.pixels, pixels)[~result.changes].any()


def test_a_feathered_element_on_empty_canvas_punches_no_hole(ball):
    wall = rectangle(ball.shape, 90, 0, 160, 120)
    feathered = np.zeros((120, 160, 4), np.uint8) + np.uint8((*RED, 0))
    feathered[..., 3] = cv2.GaussianBlur(ball * np.uint8(255), (0, 0), 3)
    scene = Scene(painted(feathered, (wall, 255)))
    scene.move(scene.select(mask=disc(ball.shape, 40, 60, 24)), by=(85, 0))
    assert (scene.render().pixels[wall, 3] == 255).all()


def test_an_engine_that_returns_nan_is_an_error(table):
    class Broken:
        def contexts(self, work, photo):
            return [photo] * len(work)

        def render(self, window, progress):
            return Drawing(window.pixels * np.nan, np.ones(window.pixels.shape[:2], bool))

    scene = Scene(table)
    scene.add(sticker(BLUE), to=(50, 50))
    with pytest.raises(BlobsmithError, match="NaN"):
        scene.render(Broken())
