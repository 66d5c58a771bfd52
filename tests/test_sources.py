"""Where a fill's pixels come from, under --protect, --sample and --plate."""

import io

import cv2
import numpy as np
import pytest
from helpers import BLUE, RED, differs, disc, ground, looks, painted, rectangle, sticker, without
from psd_tools import PSDImage

from blobsmith import BlobsmithError, Scene
from blobsmith.demo import COFFEE, ROCKET
from blobsmith.photo import read_photo
from test_support.handheld import handheld

SHAPE = 120, 160
CHEQUERS = np.indices(SHAPE).sum(axis=0) % 2 == 0  # No smoothing can fake or hide their copies.


def chequered(pixels, mask):
    return np.where(mask[..., None], pixels + 80 * CHEQUERS[..., None] - 40, pixels).astype("u1")


def chequering(pixels, mask):
    """How strongly the mask's pixels alternate, where 1 is as `chequered` makes them."""
    signed = (pixels[..., 1] * (2.0 * CHEQUERS - 1)).astype(np.float32)
    inner = cv2.erode(mask.view(np.uint8), np.ones((5, 5))) > 0
    return np.abs(cv2.blur(signed, (4, 4)))[inner].mean() / 40


def test_what_is_protected_is_neither_changed_nor_copied(table, ball):
    kept = rectangle(SHAPE, 0, 0, 40, 120) & ~ball
    photo = chequered(table, kept)
    assert chequering(without(photo, ball).pixels, ball) > 0.2
    result = without(photo, ball, protect=kept)
    assert not (differs(result.pixels, photo) | result.changes)[kept].any()
    assert chequering(result.pixels, ball) < 0.05
    assert not looks(result.pixels, RED).any()


def test_a_hole_hemmed_in_by_protection_copies_from_farther_off(table, ball):
    kept = rectangle(SHAPE, 0, 0, 110, 120) & ~disc(SHAPE, 40, 60, 18)
    result = without(chequered(table, kept), ball, protect=kept).pixels
    assert chequering(result, ball) < 0.1
    assert result[ball].std(axis=0).min() > 4


def test_protection_holds_against_every_edit_and_its_shadow(table, ball):
    kept, scene = rectangle(SHAPE, 100, 0, 160, 120), Scene(table)
    scene.add(sticker(BLUE), to=(100, 20), shadow="contact", harmonize=0, protect=kept)
    scene.move(scene.select(mask=ball), by=(60, 10), fill="patch", shadow="keep")
    result = scene.render().pixels
    assert not differs(result, table)[kept].any()
    assert looks(result, BLUE)[20, 99]
    assert looks(result, RED)[70, 99]


def test_a_wholly_protected_element_stays_with_a_note(table, ball):
    result = without(table, ball, protect=disc(SHAPE, 40, 60, 30))
    assert (result.pixels == table).all()
    assert "wholly protected" in result.notes[0]


@pytest.mark.parametrize("corners", [(60, 0, 160, 120), (130, 90, 160, 120), (140, 5, 152, 17)])
def test_a_sample_is_copied_however_far_or_small(table, ball, corners):
    sample = rectangle(SHAPE, *corners)
    result = without(chequered(table, sample), ball, sample=sample).pixels
    assert chequering(result, ball) > 0.6
    assert result[ball].mean(axis=0) == pytest.approx((110, 130, 115), abs=12)


@pytest.mark.parametrize(
    ("corners", "cause"), [((0, 0, 160, 5), "too small"), ((33, 53, 47, 67), "outside the hole")]
)
def test_a_useless_sample_is_refused(table, ball, corners, cause):
    with pytest.raises(BlobsmithError, match=cause):
        without(table, ball, sample=rectangle(SHAPE, *corners))


@pytest.fixture(scope="module")
def truth():
    return cv2.resize(read_photo(COFFEE).pixels, (300, 200), interpolation=cv2.INTER_AREA)


THING = disc((200, 300), 110, 80, 25)


def error(result, truth, area):
    return np.abs(result.pixels[area] - truth[area].astype(float)).mean()


def test_a_handheld_plate_gives_the_true_background_and_takes_the_shadow(truth, fills):
    photo, shadow = truth.copy(), disc(THING.shape, 135, 95, 22) & ~THING
    photo[shadow], photo[THING] = photo[shadow] // 2, BLUE
    passer_by = disc(THING.shape, 240, 150, 15)
    plate = handheld(painted(truth, (passer_by, BLUE)), seed=1)
    result = without(photo, THING, plate=plate, shadow="auto")
    assert max(error(result, truth, THING), error(result, truth, shadow)) < 3
    assert not result.changes[passer_by].any()
    assert (fills, result.notes) == ([], ())


def test_what_a_plate_brought_and_a_retouch_healed_is_in_no_layer(truth):
    scene = Scene(painted(truth, (THING, RED)))
    plate = painted(truth, (disc(THING.shape, 110, 80, 5), BLUE))
    scene.remove(scene.select(mask=THING), plate=plate, shadow="keep")
    assert looks(scene.render().pixels, BLUE).any()
    scene.heal(spot=(110, 80, 9), source=(0, 40), feather=0)
    background = PSDImage.open(io.BytesIO(scene.render().encode(".psd")))[0]
    assert not looks(255 * background.numpy()[..., :3], BLUE).any()


def test_a_plate_may_have_another_depth_and_cover_only_part(truth):
    deep = painted(truth, (THING, BLUE)) * np.uint16(257)
    result = without(deep, THING, plate=truth[:, 110:])
    assert error(result, truth * np.uint16(257), THING & (np.arange(300) > 112)) < 3 * 257
    assert not looks(result.pixels // 257, BLUE).any()
    assert "covers only part" in result.notes[0]


@pytest.mark.parametrize("moved", [0, 18])
def test_a_thing_that_is_in_the_plate_too_is_not_brought_back(truth, moved):
    plate = painted(truth, (np.roll(THING, moved, 1), BLUE))
    result = without(painted(truth, (THING, BLUE)), THING, plate=plate)
    assert not looks(result.pixels, BLUE).any()
    assert "seems to show the element" in result.notes[0]


def test_a_plate_of_another_scene_is_refused(truth):
    for plate in (read_photo(ROCKET).srgb(300), ground(), np.zeros((1, 1, 3), np.uint8)):
        with pytest.raises(BlobsmithError, match="does not align"):
            without(truth, THING, plate=plate)
