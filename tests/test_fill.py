import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import differs, disc, ground, painted, rectangle
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import blobsmith
from blobsmith.filling import jit, poisson

HOLE = disc((120, 160), 80, 60, 22)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_only_the_hole_changes_and_the_type_is_kept(dtype, channels):
    top = np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1
    pixels = (np.random.default_rng(0).random((120, 160, *channels)) * top).astype(dtype)
    before = pixels.copy()
    filled = blobsmith.fill(pixels, HOLE)
    assert (filled.dtype, filled.shape) == (pixels.dtype, pixels.shape)
    assert not differs(filled, pixels)[~HOLE].any()
    assert differs(filled, pixels)[HOLE].mean() > 0.9
    assert (pixels == before).all()


@pytest.mark.parametrize("size", [1, 10], ids=["matched at full size", "matched smaller"])
def test_what_the_hole_held_has_no_effect(size):
    pixels = ground(120 * size, 160 * size)
    hole = disc(pixels.shape, 80 * size, 60 * size, 25 * size)
    magenta = painted(pixels, (hole, (255, 0, 255)))
    assert (blobsmith.fill(magenta, hole) == blobsmith.fill(pixels, hole)).all()


def test_the_hole_may_hold_nan():
    assert np.isfinite(blobsmith.fill(painted(ground() / 255, (HOLE, np.nan)), HOLE)).all()


def test_the_seed_decides_the_fill():
    first, again, other = (blobsmith.fill(ground(), HOLE, seed=seed) for seed in (5, 5, 6))
    assert (first == again).all()
    assert differs(first, other)[HOLE].mean() > 0.3


def test_stripes_continue():
    stripes = np.tile(np.repeat(np.uint8([40, 210]), 6), 10)[:, None].repeat(160, axis=1)
    error = np.abs(blobsmith.fill(painted(stripes, (HOLE, 0)), HOLE).astype(int) - stripes)
    assert error[HOLE].mean() < 8


@pytest.mark.parametrize("size", [1, 12])
def test_grain_survives(size):
    pixels = ground(120 * size, 160 * size)[..., 0]
    hole = disc(pixels.shape, 80 * size, 60 * size, 25 * size)

    def grain(picture):
        return np.abs(cv2.Laplacian(picture, cv2.CV_32F))[hole].mean()

    assert grain(blobsmith.fill(pixels, hole)) / grain(pixels) == pytest.approx(1, abs=0.25)


def test_an_outline_at_the_rim_is_not_smeared_into_the_hole():
    pixels = painted(np.full((120, 160), 200, np.uint8), (disc((120, 160), 80, 100, 19), 20))
    filled = blobsmith.fill(pixels, HOLE)[HOLE]
    assert ((filled > 50) & (filled < 180)).mean() < 0.05


def test_hidden_colours_do_not_leak():
    pixels = np.full((120, 160, 4), (0, 0, 200, 255), np.uint8)
    pixels[:, 80:] = (255, 0, 0, 0)
    filled = blobsmith.fill(pixels, HOLE)
    assert filled[HOLE & (filled[..., 3] > 0), 0].max() == 0


def test_distant_parts_are_all_filled():
    hole = disc((300, 900), 30, 30, 9) | disc((300, 900), 860, 260, 9)
    assert blobsmith.fill(painted(ground(300, 900), (hole, 255)), hole).max() < 200


@given(st.integers(1, 70), st.integers(1, 70), st.floats(0, 1), st.integers(0, 99), st.booleans())
def test_any_hole_in_a_flat_picture_becomes_flat(height, width, share, seed, is_scattered):
    noise = np.random.default_rng(seed).random((height, width))
    noise = noise if is_scattered else ndimage.gaussian_filter(noise, 6)
    hole = noise < np.quantile(noise, share)
    pixels = painted(np.full((height, width, 3), 90, np.uint8), (hole, 255))
    assert np.abs(blobsmith.fill(pixels, hole).astype(int) - 90).max() <= 1


def test_a_sliver_of_a_picture():
    pixels, hole = ground(14, 9000), rectangle((14, 9000), 10, 6, 8990, 8)
    assert blobsmith.fill(painted(pixels, (hole, 255)), hole).max() < 200


@pytest.mark.parametrize(
    ("pixels", "hole", "cause"),
    [
        (ground(), HOLE[:50], "shape"),
        (ground(), np.ones_like(HOLE), "whole picture"),
        (ground().astype(np.int32), HOLE, "int32"),
        (ground().astype(float), HOLE, r"\[0, 1\]"),
        (np.zeros((120, 160, 5), np.uint8), HOLE, "channels"),
    ],
)
def test_bad_input_is_named(pixels, hole, cause):
    with pytest.raises(blobsmith.BlobsmithError, match=cause):
        blobsmith.fill(pixels, hole)


def test_poisson_recovers_a_surface_from_its_laplacian():
    ys, xs = np.indices((200, 260)) / 200
    surface = (np.sin(3 * xs) * np.cos(2 * ys)).astype(np.float32)[..., None]
    unknown = disc(surface.shape, 130, 100, 80)
    start = painted(surface, (unknown, 0))
    solved = poisson.solve(start, unknown, -ndimage.laplace(surface))
    assert np.abs(solved - surface).max() < 0.01


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("degrees", [7, 52])
def test_faint_ruled_lines_continue(size, degrees):
    ys, xs = np.indices((400 * size, 400 * size)) / size
    across = ys * np.cos(np.radians(degrees)) - xs * np.sin(np.radians(degrees))
    ink = 40 * np.exp(-(((across % 37 - 18) / 1.2) ** 2))
    paper = np.rint(215 - ink + np.random.default_rng(0).normal(0, 1, ink.shape)).astype(np.uint8)
    hole = disc(paper.shape, 200 * size, 200 * size, 70 * size)
    drawn = 215.0 - blobsmith.fill(paper, hole)
    assert np.corrcoef(drawn[hole], ink[hole])[0, 1] > 0.9


def test_a_horizon_stays_straight():
    ys, xs = np.indices((300, 400))
    is_sky = ys < 120 + 0.11 * xs
    pixels = painted(ground(300, 400), (is_sky, (150, 190, 240)))
    hole = disc(pixels.shape, 200, 150, 75)
    assert ((blobsmith.fill(pixels, hole)[..., 2] > 190) != is_sky).sum() < 150  # A pixel's worth.


def test_a_line_that_ends_behind_the_hole_does_not_come_out():
    pixels = painted(
        np.full((300, 400), 200, np.uint8), (rectangle((300, 400), 0, 148, 150, 152), 0)
    )
    filled = blobsmith.fill(pixels, disc(pixels.shape, 200, 150, 70))
    assert filled[:, 250:].min() > 190


@pytest.mark.parametrize("seed", range(3))
def test_objects_nearby_are_not_cloned(seed):
    pixels, hole = ground(300, 300, seed), disc((300, 300), 150, 150, 60)
    for turn in np.exp(2j * np.pi * np.arange(9) / 9):
        pixels[disc(hole.shape, 150 + 86 * turn.real, 150 + 86 * turn.imag, 20)] = (230, 20, 20)
    assert blobsmith.fill(pixels, hole, seed=seed)[hole][:, 0].max() < 170


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    for in_the_way in ("__pycache__", "home"):
        (tmp_path / in_the_way).touch()
    program = tmp_path / "program.py"
    program.write_text(Path(jit.__file__).read_text() + "print(kernel(lambda x: 2 * x)(21))")
    homeless = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert subprocess.check_output([sys.executable, program], env=homeless).strip() == b"42"
