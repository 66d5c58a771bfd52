"""Words, matches, corrections and attached things, with stand-ins for the models."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import disc, iou, looks, rectangle
from PIL import Image

from blobsmith import BlobsmithError, Recipe
from blobsmith.selection.words import understand

SHAPE = 256, 256


def block(*corners):
    return rectangle(SHAPE, *corners)


CARS = [block(170, 40, 230, 80), block(20, 100, 80, 140), block(100, 190, 160, 230)]
PERSON, BICYCLE, BACKPACK = (
    block(110, 40, 140, 170),
    block(60, 110, 190, 190),
    block(140, 60, 160, 100),
)


@pytest.fixture
def street(stage):
    return stage(*(("car", car) for car in CARS))


@pytest.fixture
def rider(stage):
    return stage(("bicycle", BICYCLE), ("person", PERSON), ("backpack", BACKPACK))


def vivid(pixels):
    return np.ptp(pixels[..., :3], axis=2) > 100


def opened(path):
    return np.array(Image.open(path))


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (" The Cars", ("car",)),
        ("people", ("person",)),
        ("women", ("person",)),
        ("taxis", ("car",)),
        ("bikes", ("bicycle", "motorcycle")),
        ("buses", ("bus",)),
        ("knives", ("knife",)),
        ("wine_glasses", ("wine glass",)),
        ("glasses", ()),
        ("lamp", ()),
    ],
)
def test_everyday_words(text, classes):
    known = {"car", "person", "bicycle", "motorcycle", "bus", "knife", "wine glass", "cup"}
    assert understand(text, known).classes == classes


def test_all_takes_every_match_but_those_under_not_at(street):
    assert iou(street.select(find="cars", all=True).mask, np.any(CARS, axis=0)) > 0.95
    rest = street.select(find="car", all=True, not_at=(50, 120))
    assert iou(rest.mask, CARS[0] | CARS[2]) > 0.95
    assert (
        iou(street.select(find="car", all=True, box=(0, 90, 256, 256)).mask, CARS[1] | CARS[2])
        > 0.95
    )


def test_several_matches_are_numbered_from_the_left_with_points_that_choose_them(street):
    with pytest.raises(BlobsmithError, match=r"3 matches.*--all.*--preview") as refusal:
        street.select(find="taxi")
    words = str(refusal.value).replace(";", " ").split()
    for number, car in (("(1)", CARS[1]), ("(2)", CARS[2]), ("(3)", CARS[0])):
        at = tuple(map(int, words[words.index(number) + 1].split(",")))
        assert iou(street.select(find="taxi", at=at).mask, car) > 0.95
    assert "'taxi' to mean any car" in street.notes[0]


def test_each_removed_match_has_its_own_shadow_sought(street, monkeypatch):
    sought = []
    monkeypatch.setattr(
        "blobsmith.rendering.stack.find_shadow", lambda _, one, *__: sought.append(one)
    )
    street.remove(street.select(find="cars", all=True))
    assert not vivid(street.render().pixels).any()
    assert sorted(round(one.area, -2) for one in sought) == [2400] * 3


def test_a_click_beside_a_match_chooses_it_without_adding_the_ground(stage):
    dog = block(40, 40, 200, 70) | block(40, 40, 70, 200)
    assert iou(stage(("dog", dog)).select(find="dog", at=(150, 150)).mask, dog) > 0.95


def test_a_box_bounds_its_mask_but_a_click_outside_it_adds(street):
    assert iou(street.select(box=(15, 95, 60, 145)).mask, block(20, 100, 60, 140)) > 0.95
    both = street.select(box=(15, 95, 85, 145), at=(200, 60))
    assert iou(both.mask, CARS[0] | CARS[1]) > 0.95


def test_an_exclude_click_changes_the_mask_only_near_itself(street):
    whole, cut = (
        street.select(at=(30, 120)).mask,
        street.select(at=(30, 120), not_at=(75, 135)).mask,
    )
    assert not cut[135, 75]
    assert not ((whole ^ cut) & ~disc(SHAPE, 75, 135, 12)).any()
    assert (street.select(at=(30, 120), not_at=(90, 120)).mask == whole).all()


def test_a_click_on_the_ground_gets_a_note(street):
    street.select(at=(30, 30), insist=True)
    assert any("% of the photo" in note and "{spot}" in note.remedy for note in street.notes)


def test_attached_things_move_along_but_are_no_part_of_the_mask_or_blob(rider):
    person = rider.select(at=(125, 70))
    assert iou(person.mask, PERSON) > 0.95
    assert person.blob.centre == pytest.approx((124.5, 104.5), abs=1)
    assert "bicycle, backpack" in rider.notes[0]
    rider.move(person, by=(40, 50), shadow="keep")
    moved = np.roll(PERSON | BICYCLE | BACKPACK, (50, 40), axis=(0, 1))
    assert iou(vivid(rider.render().pixels), moved) > 0.95


@pytest.mark.parametrize(
    ("what", "taken"),
    [
        ({"attached": "none"}, PERSON),
        ({"not_at": (70, 150)}, PERSON | BACKPACK),
        ({"not_rect": (0, 105, 256, 256)}, PERSON & ~block(0, 105, 256, 256) | BACKPACK),
    ],
)
def test_attached_things_can_be_left(what, taken, rider):
    alpha = rider.cut_out(rider.select(find="person", **what))[..., 3]
    assert alpha.sum() == pytest.approx(taken.sum(), rel=0.05)


@pytest.mark.parametrize(
    "others",
    [
        [("bench", BICYCLE)],
        [("bicycle", block(140, 110, 250, 175))],
        [("horse", block(70, 30, 230, 172))],
        [("cup", block(140, 100, 155, 120))],
        [
            ("handbag", block(140, 80, 160, 105)),
            ("person", block(160, 40, 190, 170) | block(140, 70, 160, 80)),
        ],
    ],
    ids=["sat on", "parked beside", "led", "on a table", "another's"],
)
def test_what_is_merely_near_stays(others, stage):
    scene = stage(*others, ("person", PERSON))
    assert scene.cut_out(scene.select(at=(125, 70)))[..., 3].sum() < 1.05 * PERSON.sum()
    assert not scene.notes


def test_a_clicked_bicycle_leaves_its_rider(rider):
    alpha = rider.cut_out(rider.select(at=(80, 150)))[..., 3]
    assert alpha.sum() == pytest.approx((BICYCLE & ~PERSON).sum(), rel=0.05)


def test_the_preview_and_the_cutout(rider, run, workspace, monkeypatch):
    from blobsmith.shadows.shadow import Shadow

    place = np.array([[1.0, 0, 60], [0, 1, 200], [0, 0, 1]])
    shadow = Shadow(np.ones((30, 100, 3), np.float32), place)
    monkeypatch.setattr("blobsmith.rendering.stack.find_shadow", lambda *_: shadow)
    Image.fromarray(photo := rider.photo.pixels).save("rider.png")
    assert run("select rider.png --find person --preview p.png --cutout c.png")[0] == 0

    change = opened("p.png").astype(int) - photo
    assert change[70, 125, 2] > 20  # The person turns pink, the bicycle orange, the shadow blue.
    assert change[150, 80, 1] > 20
    assert change[215, 100, 2] > 20
    assert looks(opened("p.png")[:35], (255, 255, 255), 60).any()  # The blob's tip.
    assert not change[:, :50].any()
    cutout = rider.cut_out(rider.select(find="person"))
    assert np.abs(opened("c.png") / 255 - cutout).max() < 0.003


def test_a_preview_numbers_the_matches_that_were_refused(street, run, workspace):
    Image.fromarray(street.photo.pixels).save("street.png")
    status, lines = run("select street.png --find car --preview p.png")
    assert status == 0
    assert "3 matches: (1)" in lines[-1]
    badges = looks(opened("p.png"), (0, 0, 0), 10)
    assert all(badges[car].any() for car in CARS)
    assert run("select street.png --find car --preview p.png -o m.png --overwrite")[0] == 1
    assert not Path("m.png").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--cutout c.jpg", "no transparency"),
        ("--preview a.png -o a.png", "its own"),
        ("--preview photo.png --overwrite", "its own"),
        ("--preview mask.png", "--overwrite"),
    ],
)
def test_bad_files_for_select(flags, cause, run, workspace):
    status, [line] = run(f"select photo.png --spot 9,9,5 {flags}")
    assert (status, cause in line) == (1, True)


def test_an_optional_edit_is_skipped_with_those_that_build_on_it(street):
    edits = [
        {"op": "move", "id": "pet", "select": {"find": "dog", "optional": True}, "by": [5, 5]},
        {"op": "resize", "target": "pet", "scale": 2},
        {"op": "remove", "select": {"spot": [900, 9, 3], "optional": True}},
        {
            "op": "move",
            "select": {"at": [50, 120]},
            "by": [9, 0],
            "behind": "pet",
            "shadow": "keep",
        },
    ]
    street.apply(recipe := Recipe.model_validate({"edits": edits}))
    assert street.skipped == recipe.edits[:3]
    assert [round(blob.cx) for blob in street.blobs] == [pytest.approx(58.5, abs=1)]
    assert street.notes[0].startswith("skipped edit 1: found no dog")
    assert street.select(find="dog", optional=True) is None


def test_optional_forgives_nothing_but_absence(street):
    with pytest.raises(BlobsmithError, match="3 matches"):
        street.select(find="car", optional=True)
    with pytest.raises(BlobsmithError, match="No such file"):
        street.select(mask="gone.png", optional=True)


@pytest.mark.parametrize("what", [{"find": "car"}, {"box": [15, 95, 85, 145]}])
def test_a_batch_lists_the_photos_that_lack_the_thing(what, stage, run, workspace):
    Path("in").mkdir()
    Image.fromarray(stage(("car", CARS[1])).photo.pixels).save("in/with.png")
    Image.fromarray(stage(("dog", CARS[0])).photo.pixels).save("in/without.png")
    Path("r.json").write_text(json.dumps({"edits": [{"op": "remove", "select": what}]}))
    status, lines = run("apply r.json in -o out --optional --shadow keep")
    assert status == 0
    assert "1 edited, 0 up to date, 0 failed, 1 skipped" in lines[-1]
    assert lines[-1].endswith(f"isn't there in {Path('in/without.png')}")
    assert not vivid(opened("out/with.png")).any()
    assert (opened("out/without.png") == opened("in/without.png")).all()


def test_a_folder_that_cannot_be_read_is_reported(run, workspace, monkeypatch):
    Path("in/locked").mkdir(parents=True)
    Path("photo.png").rename("in/a.png")
    Path("r.json").write_text('{"edits": [{"op": "remove", "select": {"spot": [9, 9, 3]}}]}')
    scandir = os.scandir

    def refusing(path):  # The administrator, who may run the tests, ignores permissions.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    status, lines = run("apply r.json in -o out")
    assert status == 1
    assert lines[0] == f"error: cannot read the folder {Path('in/locked')}: Permission denied"
    assert "1 edited" in lines[-1]
