"""Literal shapes and the changes to a selection, none of which needs a model."""

from pathlib import Path

import numpy as np
import pytest
from helpers import RED, differs, disc, looks, rectangle
from PIL import Image
from scipy import ndimage

from blobsmith import Recipe, Scene

SHAPE = 120, 160
YS, XS = np.indices(SHAPE)
SQUARE = rectangle(SHAPE, 20, 30, 60, 70)


@pytest.fixture
def scene(table):
    return Scene(table, selector_model="un/usable", detector_model="un/usable")


@pytest.mark.parametrize(
    ("what", "expected"),
    [
        ({"rect": (20, 30, 60, 70)}, SQUARE),
        ({"rect": [(-9, -9, 5, 5), (20, 30, 60, 70)]}, SQUARE | rectangle(SHAPE, 0, 0, 5, 5)),
        ({"spot": (40, 60, 14)}, disc(SHAPE, 40, 60, 14)),
        ({"spot": (7, 9, 0.1)}, disc(SHAPE, 7, 9, 0)),
        ({"stroke": (5, 10, 50, 90, 50)}, np.hypot(XS - XS.clip(10, 90), YS - 50) <= 2.5),
        ({"stroke": (1, -50, 9, 500, 9)}, YS == 9),
        ({"polygon": (10, 10, 50, 10, 10, 50)}, (XS >= 10) & (YS >= 10) & (XS + YS <= 60)),
        ({"polygon": [[(20, 30), (59, 30), (59, 69), (20, 69)]]}, SQUARE),
        ({"mask": SQUARE, "spot": (99, 9, 4)}, SQUARE | disc(SHAPE, 99, 9, 4)),
        ({"mask": ~SQUARE, "invert": True}, SQUARE),
        ({"mask": SQUARE, "grow": 6}, ndimage.distance_transform_edt(~SQUARE) <= 6),
        ({"mask": SQUARE, "grow": -3}, rectangle(SHAPE, 23, 33, 57, 67)),
        ({"rect": (0, 0, 30, 30), "grow": -3}, rectangle(SHAPE, 0, 0, 27, 27)),
        ({"mask": SQUARE, "not_rect": (40, 0, 999, 999)}, SQUARE & (XS < 40)),
        ({"mask": SQUARE, "not_rect": (500, 0, 999, 999)}, SQUARE),
        ({"mask": SQUARE, "not_mask": YS > 50}, SQUARE & (YS <= 50)),
        ({"mask": SQUARE, "not_mask": YS < 0}, SQUARE),
        ({"spot": (40, 60, 9), "grow": 30, "not_mask": ~SQUARE}, SQUARE),
    ],
)
def test_exactly_these_pixels_also_through_a_saved_recipe(what, expected, scene, tmp_path):
    element = scene.select(**what)
    assert (element.mask == expected).all()
    scene.remove(element)
    scene.recipe().save(tmp_path / "a.json")
    [edit] = Recipe.load(tmp_path / "a.json").edits
    assert (scene.select(**dict(edit.select)).mask == expected).all()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rect 9,9,5,20", "X0 < X1"),
        ("--rect 9,9,20", "expected X0,Y0,X1,Y1"),
        ("--rect 200,9,300,20", "outside the photo, which is 160×120"),
        ("--rect -5,-5,999,999", "whole photo"),
        ("--spot 9,9,0", "radius above 0"),
        ("--spot 9,9,nan", "finite"),
        ("--spot -50,9,5", "outside"),
        ("--stroke 3,9,9,20", "a width and then points"),
        ("--stroke 0,9,9,20,20", "1 to 1000 pixels wide"),
        ("--stroke 3,900,9,950,9", "outside"),
        ("--polygon 1,1,9,9", "expected X,Y,X,Y,X,Y"),
        ("--polygon 1,1,9,1,9,9,5", "three or more corners"),
        ("--polygon 1,1,5,5,9,9", "on one line"),
        ("--spot 9,9,3 --grow -5", "nothing is left"),
        ("--spot 9,9,3 --grow 1e9", "grow"),
        ("--spot 9,9,3 --not-at 9,9", "not_rect"),
        ("--at 9,9 --not-mask gone.png", "No such file"),
        ("--at 9,9 --all", "give find a word"),
        ("--at 9,9 --attached yes", "'auto' or 'none'"),
        ("--invert", "say what to select"),
    ],
)
def test_a_bad_shape_gets_one_line(flags, cause, run, workspace):
    status, [line] = run(f"remove photo.png -o out.png --selector-model un/usable {flags}")
    assert status != 0
    assert cause in line


def test_a_shape_changes_only_a_thin_rim_and_no_shadow_is_sought(scene, table, monkeypatch):
    monkeypatch.setattr("blobsmith.rendering.stack.find_shadow", lambda *_: pytest.fail("a search"))
    scene.remove(scene.select(rect=(40, 30, 90, 90)))  # It cuts the ball in half.
    changed = differs(scene.render().pixels, table)
    assert changed[30:90, 40:90].mean() > 0.9
    assert not changed[~rectangle(SHAPE, 36, 26, 94, 94)].any()


def test_a_moved_rectangle_is_copied_exactly(scene, table):
    scene.move(scene.select(rect=(40, 30, 70, 90)), by=(60, 5))
    assert (scene.render().pixels[35:95, 100:130] == table[30:90, 40:70]).all()


def test_a_mask_with_the_thing_erased_gets_a_note_whose_advice_works(run, workspace, table, ball):
    Image.fromarray(np.dstack([table, ~ball * np.uint8(255)])).save("erased.png")
    status, [note] = run("select photo.png --mask erased.png")
    assert status == 0
    assert "probably inverted" in note
    assert "--invert" in note
    assert run("remove photo.png --mask erased.png --invert --shadow keep -o out.png")[0] == 0
    assert not looks(np.array(Image.open("out.png")), RED).any()


def test_only_a_selection_of_most_of_the_photo_gets_a_note(scene):
    scene.select(rect=(0, 0, 160, 55))
    assert not scene.notes
    scene.select(rect=(0, 0, 160, 90))
    assert "75% of the photo" in scene.notes[0]


def test_a_not_mask_is_read_at_once(scene, tmp_path):
    Image.fromarray(YS > 50).save(path := tmp_path / "lower.png")
    element = scene.select(rect=(20, 30, 60, 70), not_mask=path)
    Path(path).unlink()
    scene.remove(element)
    assert not scene.render().changes[56:].any()
