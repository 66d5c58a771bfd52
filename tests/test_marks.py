"""Wires, lettering, scratches and dust."""

import cv2
import numpy as np
import pytest
from helpers import BLUE, GREEN, RED, differs, disc, ground, looks, painted, rectangle, without

from blobsmith import Scene
from blobsmith.arrays import distance_to
from blobsmith.bench.metrics.truth import psnr, texture
from blobsmith.demo import COFFEE
from blobsmith.engines.patch.engine import PatchEngine
from blobsmith.photo import read_photo
from test_support.strokes import KINDS, marked

WIRE = rectangle((120, 160), 0, 59, 160, 62)


@pytest.mark.parametrize("kind", KINDS)
def test_marks_go_better_than_by_telea_and_change_only_a_rim(kind):
    truth = read_photo(COFFEE).pixels[:240, 100:420]
    photo, mask = marked(truth, kind, np.random.default_rng(0))
    result, whole = without(photo, mask, shadow="auto"), np.ones_like(mask)
    telea = cv2.inpaint(photo, mask.view(np.uint8), 3, cv2.INPAINT_TELEA)
    assert psnr(result.pixels, truth, whole) > psnr(telea, truth, whole)
    is_crisp = kind in ("hard lines", "wide strokes")
    assert distance_to(mask)[differs(result.pixels, photo)].max() < (1 if is_crisp else 4)


def test_a_soft_wire_leaves_no_line_and_the_grain_goes_on():
    truth, cover = ground(), cv2.GaussianBlur(WIRE.astype(np.float32), (0, 0), 1)[..., None]
    result = without(np.uint8(truth * (1 - cover)), cover[..., 0] > 0.5).pixels
    assert np.abs((result - truth.astype(float)).mean(axis=(1, 2))).max() < 3
    assert 0.6 < texture(result, truth, WIRE) < 1.4


def test_a_slanting_edge_goes_straight_through_a_scratch():
    ys, xs = np.indices(WIRE.shape)
    truth = painted(np.full((120, 160, 3), GREEN, np.uint8), (xs - ys > 20, BLUE))
    result = without(painted(truth, (WIRE, RED)), WIRE).pixels
    assert np.abs(result - truth.astype(int)).max() < 40


@pytest.mark.parametrize("channels", [[0], [0, 3], [0, 1, 2, 3]])
def test_any_depth_and_transparency(channels):
    truth = np.full((120, 160, 4), (900, 700, 500, 40_000), np.uint16)[..., channels].squeeze()
    result = without(painted(truth, (WIRE, 65535)), WIRE).pixels
    assert np.abs(result - truth.astype(int)).max() <= 2


def test_a_thing_and_a_wire_in_one_mask_are_each_treated_as_such():
    thing, wire = disc((200, 160), 80, 40, 20), rectangle((200, 160), 0, 150, 160, 153)
    result = without(painted(ground(200, 160), (thing | wire, RED)), thing | wire)
    assert not looks(result.pixels, RED).any()
    assert (result.changes[100:] == wire[100:]).all()
    assert result.changes[:100].sum() > 1.2 * thing.sum()


@pytest.mark.parametrize("radius", [3, 12])
def test_scattered_dust_costs_by_its_area(monkeypatch, fills, radius):
    seen, real = [], PatchEngine.render

    def counting(self, window, progress):
        seen.append(window.pixels[..., 0].size)
        return real(self, window, progress)

    monkeypatch.setattr(PatchEngine, "render", counting)
    dust = np.zeros((1500, 2000), np.uint8)
    for place in np.mgrid[200:2000:400, 200:1500:500].reshape(2, -1).T.tolist():
        cv2.circle(dust, place, radius, 1, cv2.FILLED)
    result = without(200 - 150 * dust, dust > 0, fill="auto", shadow="auto")
    assert result.changes[dust > 0].all()
    assert sum(seen) < dust.size / 20
    assert all(method.name == "patch" for method, _ in fills)


def test_a_pole_takes_along_the_shadow_that_is_pointed_out():
    pole, shadow = rectangle((200, 160), 60, 10, 65, 170), rectangle((200, 160), 65, 160, 130, 170)
    photo = painted(ground(200, 160), (pole, RED))
    photo[shadow] //= 2
    scene = Scene(photo)
    scene.remove(scene.select(mask=pole), shadow_mask=shadow, fill="patch")
    assert scene.render().pixels[shadow].mean() == pytest.approx(ground().mean(), abs=8)


def test_a_marks_fill_does_not_depend_on_the_other_edits(table, ball):
    wire = np.roll(WIRE, 45, axis=0)
    scene = Scene(painted(table, (wire, RED)))
    scene.remove(scene.select(mask=wire))
    alone = scene.render().pixels
    scene.remove(scene.select(mask=ball), fill="patch", shadow="keep", seed=5)
    assert (scene.render().pixels[wire] == alone[wire]).all()


def test_a_wide_stroke_in_a_large_photo_is_filled_from_both_sides():
    ramp = np.tile(np.arange(500, dtype=np.uint16)[:, None] * 100, 6400)
    stroke = rectangle(ramp.shape, 0, 200, 1400, 250) | rectangle(ramp.shape, 0, 90, 1400, 93)
    result = without(painted(ramp, (stroke, 0)), stroke)
    assert (result.changes == stroke).all()
    assert np.abs(result.pixels - ramp.astype(int))[:, 100:1300].max() < 200
