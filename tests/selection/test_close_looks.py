"""Large photos, panoramas and doubtful matches, with stand-ins for the models."""

from itertools import pairwise

import numpy as np
import pytest
from helpers import disc, iou, looks, rectangle
from stand_ins import ColourSegmenter, detected

from blobsmith import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.selection.frames import is_cut, stretches_of, tile_at
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.selector import Selector

SHAPE, LARGE = (256, 256), (1500, 2040)
PERSON, FAINT, SCOOTER = (rectangle(SHAPE, x, 100, x + 20, 150) for x in (20, 110, 200))


@pytest.fixture
def at_first_sight(monkeypatch):
    """Sets what the detector makes of the whole photo. In a part of it, it sees the truth."""

    def sees(*found):
        kind = type(SelectionModels(Selector().models).detector)
        monkeypatch.setattr(kind, "detect", lambda *_, **__: [detected(*one) for one in found])

    return sees


@pytest.fixture
def street(stage, at_first_sight):
    scene = stage(("person", PERSON), ("person", FAINT), ("bicycle", SCOOTER))
    at_first_sight(("person", PERSON), ("person", FAINT, 0.4), ("person", SCOOTER, 0.85))
    return scene


def test_all_takes_what_a_close_look_confirms_and_lists_the_rest(street):
    assert iou(street.select(find="people", all=True).mask, PERSON | FAINT) > 0.9
    [note] = street.notes
    assert "left a doubtful match" in note
    assert SCOOTER[note.place[::-1]]
    assert (
        iou(street.select(find="people", all=True, at=note.place).mask, PERSON | FAINT | SCOOTER)
        > 0.9
    )


@pytest.mark.parametrize("what", [{"not_at": (210, 120)}, {"box": (0, 0, 180, 256)}])
def test_a_doubtful_match_that_is_ruled_out_is_not_listed(street, what):
    street.select(find="people", all=True, **what)
    assert not street.notes


def test_nothing_but_a_doubtful_match_is_an_error_that_gives_its_place(stage, at_first_sight):
    scene = stage(("bicycle", SCOOTER))
    at_first_sight(("person", SCOOTER, 0.85))
    with pytest.raises(BlobsmithError, match=r"no people for certain.* at 2\d\d,1\d\d"):
        scene.select(find="people", all=True)


def test_small_things_beside_a_glimpsed_one_are_found_with_no_word_of_a_box(
    stage, at_first_sight, monkeypatch
):
    cars = [disc(LARGE, x, 700, 12) for x in (1000, 1100)]
    scene = stage(*(("car", car) for car in cars), shape=LARGE)
    at_first_sight(("car", cars[0], 0.2))
    monkeypatch.setattr("blobsmith.selection.view._LEAST_SCORE", 1)  # Nothing stands out.
    assert iou(scene.select(find="cars", all=True).mask, cars[0] | cars[1]) > 0.9
    assert not scene.notes


@pytest.mark.parametrize(
    "what", [{"at": (1100, 720)}, {"find": "car"}, {"box": (990, 630, 1310, 750)}]
)
def test_masts_that_the_whole_photo_is_too_coarse_for_are_outlined(what, stage):
    masts = np.any([rectangle(LARGE, x, 640, x + 5, 700) for x in range(1020, 1290, 33)], axis=0)
    ship = rectangle(LARGE, 1000, 700, 1300, 740) | masts
    mask = stage(("car", ship), shape=LARGE).select(**what).mask
    assert iou(mask[:695], masts[:695]) > 0.55


def test_a_further_click_encodes_nothing(stage, monkeypatch):
    cars = [rectangle(LARGE, x, 700, x + 300, 900) for x in (200, 1500)]
    scene, selector = stage(*(("car", car) for car in cars), shape=LARGE), Selector()
    selector.prepare(scene.photo)
    monkeypatch.delattr(ColourSegmenter, "glance")
    region = selector.corrected(scene.photo, Region.of(cars[0]), (1600, 800), erase=False)
    assert iou(region.over(scene.photo.box), cars[0] | cars[1]) > 0.95


@pytest.mark.parametrize("is_upright", [False, True])
def test_each_thing_in_a_panorama_is_found_once(is_upright, stage, at_first_sight):
    dogs = [disc((200, 3000), x, 100, 20) for x in (30, 640, 1500, 2960)]
    dogs = [dog.T if is_upright else dog for dog in dogs]
    scene = stage(*(("dog", dog) for dog in dogs), shape=dogs[0].shape)
    at_first_sight()
    with pytest.raises(BlobsmithError, match="4 matches"):
        scene.select(find="dog")
    assert iou(scene.select(at=(100, 640) if is_upright else (640, 100)).mask, dogs[1]) > 0.93


@pytest.mark.parametrize("photo", [Box(0, 0, 4736, 450), Box(0, 0, 1281, 1), Box(0, 0, 3000, 9001)])
def test_a_panoramas_stretches_cover_it_and_overlap_by_half(photo):
    stretches = stretches_of(photo)
    assert stretches[0] | stretches[-1] == photo
    assert all((one & two).area >= one.area // 2 for one, two in pairwise(stretches))


def test_a_tile_holds_whatever_is_small_around_its_point():
    photo = Box(0, 0, 4001, 2999)
    for point in np.random.default_rng(0).integers((4001, 2999), size=(200, 2)).tolist():
        assert not is_cut(Box.spanning([point]).grown(200) & photo, tile_at(point, photo), photo)


def test_a_previews_numbers_do_not_cover_small_matches(stage):
    cars = [rectangle(SHAPE, x, y, x + 12, y + 12) for x, y in ((0, 0), (100, 100), (100, 120))]
    scene = stage(*(("car", car) for car in cars))
    badges = looks(scene.preview(scene.select(find="cars", all=True)), (0, 0, 0), 10)
    assert badges.sum() > 3 * 50
    assert not any(badges[car].any() for car in cars)
