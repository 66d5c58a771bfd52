"""Repeated flags add up, and a selection that would wreck the photo is refused."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import RED, differs, iou, looks, rectangle
from PIL import Image

from blobsmith import BlobsmithError, Recipe, Scene

SHAPE = 256, 256
DOG, LEFT_CAR, RIGHT_CAR = BOXES = (20, 20, 60, 70), (20, 150, 80, 190), (170, 140, 230, 180)
PLAIN = "--shadow keep -o out.png"


def blocks(*boxes, shape=SHAPE):
    return np.any([rectangle(shape, *box) for box in boxes], axis=0)


def save(name, mask):
    Image.fromarray(mask).save(name)


@pytest.fixture
def street(stage):
    return stage(*zip(("dog", "car", "car"), map(blocks, BOXES), strict=True))


@pytest.mark.parametrize(
    ("what", "expected"),
    [
        ({"box": [DOG, RIGHT_CAR]}, [DOG, RIGHT_CAR]),
        ({"find": ["dog", "cars"], "all": True}, BOXES),
        ({"find": ["dog", "dogs"]}, [DOG]),
        ({"find": ["dog", "car"], "at": (200, 160)}, [DOG, RIGHT_CAR]),
        ({"find": "car", "box": [LEFT_CAR, RIGHT_CAR]}, [LEFT_CAR, RIGHT_CAR]),
        ({"find": ["car", "dog"], "box": [DOG, LEFT_CAR]}, [DOG, LEFT_CAR]),
        ({"find": ["horse", "dog"], "optional": True}, [DOG]),
        ({"box": [(300, 300, 320, 320), DOG], "optional": True}, [DOG]),
        ({"mask": [blocks(DOG), blocks(LEFT_CAR)]}, [DOG, LEFT_CAR]),
        ({"mask": blocks(*BOXES), "not_mask": [blocks(DOG), blocks(LEFT_CAR)]}, [RIGHT_CAR]),
    ],
)
def test_words_boxes_and_masks_add_up(street, what, expected):
    assert iou(street.select(**what).mask, blocks(*expected)) > 0.95


@pytest.mark.parametrize(
    ("what", "cause"),
    [
        ({"find": ["dog", "horse"]}, "found no horse"),
        ({"find": ["dog", "car"]}, "car has 2 matches"),
        ({"find": "car", "box": [DOG, LEFT_CAR]}, "found no car in the box 20,20,60,70"),
        ({"find": ["car", "dog"], "box": LEFT_CAR}, "found no dog in the box"),
        ({"box": [DOG, (9, 9, 5, 5)]}, "X0 < X1"),
        ({"find": []}, "at least 1"),
    ],
)
def test_none_of_several_is_passed_over(street, what, cause):
    with pytest.raises(BlobsmithError, match=cause):
        street.select(**what)


@pytest.mark.parametrize(
    "flags", ["--find dog --find cars --all", "--box 20,20,60,70 --box 10,130,240,200 --at 40,170"]
)
def test_the_command_line_hands_over_every_value(run, street, workspace, flags):
    Image.fromarray(street.photo.pixels).save("street.png")
    assert run(f"select street.png {flags} -o out.png")[0] == 0
    assert np.array(Image.open("out.png"))[blocks(DOG, LEFT_CAR)].mean() > 0.95 * 255


@pytest.mark.parametrize(
    "line",
    [
        "remove photo.png --shadow keep {--mask}",
        "remove photo.png --rect 5,5,80,110 {--not-mask}",
        "remove photo.png --rect 5,5,80,110 {--protect}",
        "remove photo.png --rect 100,50,110,60 {--sample}",
        "remove photo.png --rect 100,50,110,60 {--shadow-mask}",
        "move photo.png --rect 85,10,155,110 --by -75,0 --shadow keep {--behind-mask}",
    ],
)
def test_two_masks_act_as_their_union(run, workspace, table, offline, line):
    boxes = (20, 20, 70, 58), (20, 62, 70, 100)
    for name, own in {"a": boxes[:1], "b": boxes[1:], "both": boxes}.items():
        save(f"{name}.png", blocks(*own, shape=table.shape))
    start, flag = line.removesuffix("}").split("{")
    for name, masks in {"two": ["a", "b"], "union": ["both"], "last": ["b"]}.items():
        assert run(start, *(f"{flag}={one}.png" for one in masks), "-o", f"{name}.tif")[0] == 0
    two, union, last = (np.array(Image.open(f"{one}.tif")) for one in ("two", "union", "last"))
    assert not differs(two, union).any()
    assert differs(two, last).any()


def test_a_saved_recipe_keeps_several_and_leaves_one_bare(street, workspace):
    street.remove(street.select(find=["dog"]), protect=[blocks(LEFT_CAR), blocks(RIGHT_CAR)])
    street.remove(street.select(box=[LEFT_CAR, RIGHT_CAR]))
    street.recipe().save("recipe.json")
    first, second = json.loads(Path("recipe.json").read_text())["edits"]
    assert (first["select"], len(first["protect"])) == ({"find": "dog"}, 2)
    assert np.array_equal(second["select"]["box"], [LEFT_CAR, RIGHT_CAR])
    assert all(mask.is_file() for mask in Recipe.load("recipe.json").edits[0].protect)


@pytest.mark.parametrize(
    "line",
    [
        "move photo.png --mask mask.png --by 5,0 --by 0,5 -o out.png",
        "move photo.png --mask mask.png --by 5,0 -o out.png --output=other.png",
        "move photo.png --mask mask.png --by 5,0 --behind-nearer --no-behind-nearer -o out.png",
        "beta sample model -n 5 -n 6 -o out.csv",
    ],
)
def test_a_flag_of_one_value_is_refused_a_second(run, workspace, line):
    status, [error] = run(line)
    assert status == 2
    assert "takes one value" in error


def test_an_inverted_mask_is_refused_until_the_user_insists(run, workspace, ball):
    save("inverted.png", ~ball)
    edit = {"op": "remove", "select": {"mask": "inverted.png"}}
    Path("recipe.json").write_text(json.dumps({"format": 1, "edits": [edit]}))
    for line in ("remove photo.png --mask inverted.png", "apply recipe.json photo.png"):
        status, [error] = run(f"{line} {PLAIN}")
        assert status == 1
        assert all(way in error for way in ("--invert", "--insist", '"insist"', "insist=True"))
        assert not Path("out.png").exists()
        assert run(f"{line} {PLAIN} --insist")[0] == 0
        assert looks(np.array(Image.open("out.png")), RED).mean() > 0.5
        Path("out.png").unlink()


def test_a_click_on_nearly_everything_is_refused_until_the_user_insists(street):
    with pytest.raises(BlobsmithError, match=r"9\d% of the photo.*--spot.*insist=True"):
        street.select(at=(128, 100))
    assert street.select(at=(128, 100), insist=True).mask.mean() > 0.85
    assert street.select(at=(128, 100), invert=True).mask.mean() < 0.15


def test_a_vast_mask_may_hide_things_and_may_come_from_a_stored_recipe(workspace, table, ball):
    Path("old-files").mkdir()
    save(stored := "old-files/0123456789abcdef.png", ~ball)
    save("frame.png", ~ball)
    edits = [
        {"op": "remove", "select": {"mask": stored}},
        {
            "op": "move",
            "select": {"spot": [9, 9, 3]},
            "by": [30, 50],
            "behind": {"mask": "frame.png"},
        },
    ]
    (scene := Scene(table)).apply(Recipe(edits=edits))
    assert len(scene.edits) == 2
