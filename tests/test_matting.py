"""Mattes: fur, masts and blur keep their opacity, hard edges stay crisp, and soft masks count."""

import cv2
import numpy as np
import pytest
from helpers import BLUE, RED, disc, ground, painted, rectangle
from PIL import Image

from blobsmith import Scene
from blobsmith.demo import OSPREY, WREN
from blobsmith.geometry import Region
from blobsmith.matting.outline import Outline
from blobsmith.photo import Photo, read_photo
from test_support import mattes, soft_edges

BALL = mattes.fur_ball(np.random.default_rng(7))
BEFORE, AFTER = mattes.blurred_disc(np.random.default_rng(7))
SOFT = np.uint8(np.rint(255 * BEFORE.alpha))


def as_jpeg(pixels, quality):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], -1)


@pytest.mark.parametrize("edge", soft_edges.EDGES)
def test_an_edge_moves_without_its_old_background(edge):
    case = soft_edges.Composite.random(edge, np.random.default_rng(4))
    ours, hard = (
        case.faults(method(case)) for method in (soft_edges.blobsmith, soft_edges.hard_mask)
    )
    assert ours["Old colour"] < 0.3 * hard["Old colour"]
    assert ours["Error"] < 0.6 * hard["Error"]
    assert ours["Left behind"] <= 0.1 * hard["Left behind"]


def test_a_line_that_passes_behind_an_element_is_no_hair():
    paper = np.full((200, 400, 3), 230, np.uint8)
    paper[::25, :200] = (200, 90, 90)
    ball = disc(paper.shape, 100, 100, 40)
    scene = Scene(painted(paper, (ball, RED)))
    scene.move(scene.select(mask=ball), by=(200, 0))
    assert (scene.render().pixels[:, 200:][~disc((200, 200), 100, 100, 44)] == 230).all()


def test_a_stripe_that_was_erased_from_the_mask_stays_out():
    ball = disc((200, 400), 100, 100, 40)
    mask = ball.copy()
    mask[96:105] = False
    scene = Scene(painted(ground(200, 400), (ball, RED)))
    scene.move(scene.select(mask=mask), by=(200, 0))
    assert (scene.render().pixels[99:102, 200:] == ground(200, 400)[99:102, 200:]).all()


@pytest.mark.parametrize("kind", ["body", "half", "tips"])
def test_long_fur_is_kept_wherever_the_mask_cuts_it_and_none_stays_behind(kind):
    mask = mattes.fur_masks(BALL)[kind]
    assert BALL.errors(mattes.cut_out(BALL.photo, mask=mask))[BALL.rim].mean() < 6
    photo = Photo(BALL.photo)
    assert Outline.of(photo, Region.of(mask)).vacated.over(photo.box)[BALL.alpha > 0.05].all()


def test_a_mast_thinner_than_a_large_photos_cells_goes_along():
    sky = np.full((900, 3600, 3), (120, 160, 220), np.uint8)
    hull, mast = (
        rectangle(sky.shape, *box) for box in [(900, 400, 1500, 600), (1200, 340, 1202, 400)]
    )
    scene = Scene(as_jpeg(painted(sky, (hull | mast, (240, 240, 235))), 90))
    scene.duplicate(scene.select(mask=hull), by=(1000, 0), shadow="none")
    copy = scene.render().pixels[:, 1000:].astype(int)
    assert copy[345:400, 1200:1202, 0].min() > 200
    assert np.abs(copy[300:390, 1000:1195] - sky[0, 0]).max() <= 3


@pytest.mark.parametrize(("file", "corner"), [(OSPREY, (300, 60)), (WREN, (40, 150))])
def test_a_hard_thing_on_a_real_ground_stays_crisp_in_a_jpeg(file, corner):
    x, y = corner
    shape = disc((200, 200), 100, 100, 60)
    photo = as_jpeg(painted(read_photo(file).srgb()[y : y + 200, x : x + 200], (shape, BLUE)), 60)
    alpha = mattes.cut_out(photo, mask=disc((200, 200), 101, 100, 60)).alpha
    assert alpha[disc((200, 200), 100, 100, 57)].min() > 0.9
    assert alpha[~disc((200, 200), 100, 100, 63)].sum() < 2


def test_a_ruined_jpegs_blocks_of_colour_do_not_shape_the_outline():
    shape = disc((400, 1600), 800, 200, 150)
    rng = np.random.default_rng(0)
    photo = np.where(shape[..., None], (50, 60, 50), (110, 35, 45)) + rng.normal(
        0, 3, (400, 1600, 1)
    )
    alpha = mattes.cut_out(as_jpeg(np.uint8(photo)[..., ::-1], 8)[..., ::-1], mask=shape).alpha
    assert np.abs(alpha - shape).sum() / (2 * np.pi * 150) < 1


@pytest.mark.parametrize("kind", [np.uint16, np.float32, np.float64])
def test_the_depth_of_a_large_photo_changes_no_matte(kind):
    photo = np.pad(BALL.photo, ((0, 0), (0, 1600), (0, 0)), "edge")
    mask = np.pad(mattes.fur_masks(BALL)["tips"], ((0, 0), (0, 1600)))
    deep = photo.astype(kind) * 257 if kind == np.uint16 else (photo / 255).astype(kind)
    plain, other = (one.cut_out(one.select(mask=mask)) for one in (Scene(photo), Scene(deep)))
    assert other[..., 3].sum() == pytest.approx(plain[..., 3].sum(), rel=0.002)


def test_a_soft_mask_moves_a_blur_and_leaves_no_ghost_even_from_a_saved_recipe(tmp_path):
    Image.fromarray(SOFT).save(file := tmp_path / "mask.png")
    scene = mattes.moved_disc(BEFORE, file)
    result = scene.render().pixels
    assert max(mattes.disc_errors(result, BEFORE, AFTER).values()) < 1.5

    file.unlink()
    scene.recipe().save(tmp_path / "recipe.json")
    again = Scene(BEFORE.photo)
    again.apply(tmp_path / "recipe.json")
    assert (again.render().pixels == result).all()


def matte_by(mask, **changes):
    """On an even grey, where only the mask can tell the edge."""
    scene = Scene(np.full((*SOFT.shape, 3), 128, np.uint8))
    alpha = np.rint(255 * scene.cut_out(scene.select(mask=mask, **changes))[..., 3])
    return alpha[alpha.any(axis=1)][:, alpha.any(axis=0)]


SOFT_MASKS = {
    "8 bits": (SOFT, 0),
    "16 bits": (SOFT * np.uint16(257), 0),
    "floats": (BEFORE.alpha, 0),
    "alpha": (SOFT[..., None] * np.uint8([0, 0, 0, 1]), 0),
    "dark grey to light grey": (np.uint8(np.rint(20 + 180 * BEFORE.alpha)), 0.002),
    "a JPEG": (as_jpeg(SOFT, 85), 0.005),
    "half the size": (cv2.resize(SOFT, (320, 160), interpolation=cv2.INTER_AREA), 0.005),
}


@pytest.mark.parametrize("kind", SOFT_MASKS)
def test_a_soft_mask_as_people_save_it_is_the_matte(kind):
    mask, slack = SOFT_MASKS[kind]
    alpha = matte_by(mask)
    for level in (16, 64, 192, 240):
        assert (alpha > level).sum() == pytest.approx((level < SOFT).sum(), rel=4 * slack)


def test_a_hard_mask_in_a_jpeg_is_still_hard():
    hard = (SOFT > 127) * np.uint8(255)
    assert np.array_equal(matte_by(as_jpeg(hard, 60)), matte_by(hard))


def test_changes_to_a_soft_mask_keep_it_soft():
    whole, radius = SOFT.sum(), np.sqrt(BEFORE.alpha.sum() / np.pi)
    for pixels in (8, -8):
        alpha = matte_by(SOFT, grow=pixels)
        assert np.sqrt(alpha.sum() / 255 / np.pi) == pytest.approx(radius + pixels, abs=0.7)
        assert ((alpha > 25) & (alpha < 230)).sum() > 0.7 * ((SOFT > 25) & (SOFT < 230)).sum()
    assert matte_by(~SOFT, invert=True).sum() == pytest.approx(whole, rel=0.002)
    assert matte_by(SOFT, not_rect=(0, 0, 640, 160)).sum() == pytest.approx(
        SOFT[160:].sum(), rel=0.002
    )
    assert matte_by(SOFT, rect=(400, 0, 450, 50)).sum() == pytest.approx(
        whole + 255 * 2500, rel=0.002
    )
