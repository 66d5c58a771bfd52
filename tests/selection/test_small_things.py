"""Specks, wires and small boxes, which SAM's own grid is too coarse for."""

import cv2
import numpy as np
import pytest
from helpers import disc, ground, painted, rectangle

from blobsmith import Scene
from blobsmith.geometry import Box
from test_support.specks import paint_specks
from test_support.wires import hang_wire


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def sky(height, width):
    shades = np.linspace((110, 150, 180), (190, 205, 215), height)[:, None]
    return np.uint8(shades + np.random.default_rng(0).normal(0, 2, (height, width, 3)))


def test_a_click_gets_each_speck_of_a_large_photo(selection_models):
    pixels = sky(2000, 3000)
    specks = list(paint_specks(pixels, 4, np.random.default_rng(0)))
    scene = Scene(pixels)
    for speck in specks:
        truth = speck.over(Box.of(pixels))
        y, x = np.argwhere(truth).mean(axis=0)
        assert iou(scene.select(at=[(x, y)]).mask, truth) > 0.6


def test_a_click_follows_its_wire_through_a_crossing_to_both_ends(stage):
    pixels, xs = sky(400, 600), np.arange(0, 600)
    course = np.column_stack([xs, np.rint(200 - ((xs - 300) / 40) ** 2)]).astype(np.int32)
    wire = cv2.polylines(np.zeros((400, 600), np.uint8), [course], False, 1, 2) > 0
    other = cv2.line(np.zeros((400, 600), np.uint8), (380, 0), (450, 399), 1, 2) > 0
    scene = Scene(painted(pixels, (wire | other, 40)))
    scene.remove(scene.select(at=[(300, 200)]))
    is_dark = scene.render().pixels[..., 2] < 130
    assert is_dark[wire & ~other].mean() < 0.02
    assert is_dark[other].mean() > 0.95


@pytest.mark.parametrize("x", [60, 300], ids=["on the sky", "on the roof"])
def test_a_click_follows_its_wire_across_a_roof(x, selection_models):
    rng, pixels = np.random.default_rng(1), sky(400, 600)
    tiles = np.kron(rng.uniform(0.5, 1.3, (50, 24)), np.ones((8, 12)))
    tiles[::8] = tiles[:, ::12] = 0.45
    pixels[:, 150:438] = tiles[..., None] * (175, 70, 50)
    pixels, wire, course = hang_wire(pixels, rng)
    mask = Scene(pixels).select(at=tuple(course[x])).mask
    assert mask[wire].mean() > 0.95
    assert mask.sum() < 3 * wire.sum()


def test_a_click_on_a_stripe_takes_the_thing_that_has_it(stage):
    crate, stripe = (rectangle((512, 512), 40, y0, 470, y1) for y0, y1 in ((80, 300), (128, 129)))
    pixels = painted(ground(512, 512), (crate, (250, 20, 20)), (stripe, 40))
    assert iou(Scene(pixels).select(at=(120, 128)).mask, crate) > 0.9


@pytest.mark.parametrize(("x", "y"), [(8, 9), (410, 300), (500, 503)])
def test_a_small_box_gets_its_thing_anywhere_in_the_photo(x, y, stage):
    spot = disc((512, 512), x, y, 5)
    mask = stage((None, spot), shape=(512, 512)).select(box=(x - 7, y - 7, x + 8, y + 8)).mask
    assert iou(mask, spot) > 0.9


def test_a_box_on_a_blemish_does_not_take_what_it_lies_on(selection_models):
    pixels = ground(480, 640)
    cv2.ellipse(pixels, (330, 290), (150, 40), 10, 0, 360, (230, 190, 40), -1)
    blemish = disc(pixels.shape, 322, 294, 4)
    pixels[blemish] = 90, 50, 20
    assert iou(Scene(pixels).select(box=(316, 288, 329, 301)).mask, blemish) > 0.5
