"""Standing, scaling by perspective, going behind, copying and flipping."""

import json
import re

import cv2
import numpy as np
import pytest
from helpers import AS_IT_IS, BLUE, RED, differs, ground, looks, painted, rectangle, sticker
from PIL import Image

from blobsmith import BlobsmithError, Scene
from blobsmith.geometry import Box
from blobsmith.perspective.ground import Ground
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import Photo
from blobsmith.scene.surroundings import Setting
from blobsmith.selection.selector import Selector

SHAPE, HORIZON = (300, 400), 70
PLATE = ground(*SHAPE)
FLAG = rectangle(SHAPE, 60, 150, 70, 230) | rectangle(SHAPE, 60, 150, 100, 170)


def person(x, foot):
    """Of usual height, seen from 2.5 metres up."""
    height = round((foot - HORIZON) * 1.68 / 2.5)
    return Sighting("person", Box(x - height // 7, foot - height, x + height // 7, foot))


CROWD = [person(60, 130), person(120, 280), person(330, 170), person(370, 220)]


@pytest.fixture(autouse=True)
def seen(monkeypatch):
    """What the detector sees in the photo. What is red and in the very middle is a person."""
    things = []

    def sightings(self, photo, skims=False):
        red = Box.around(looks(photo.srgb(max(photo.box.shape)), RED))
        return [*things, ("person", red)] if red.middle == photo.box.middle else things

    monkeypatch.setattr(Selector, "sightings", sightings)
    return things


def scene_of(mask):
    scene = Scene(painted(PLATE, (mask, RED)))
    return scene, scene.select(mask=mask)


def box_of(scene, colour=RED):
    return Box.around(looks(scene.render().pixels, colour, 70))


def test_the_horizon_is_found_from_the_sizes_of_people():
    assert Ground.of(Photo(PLATE), CROWD).horizon == pytest.approx(HORIZON, abs=10)


def test_a_child_among_them_does_not_move_it():
    child = Sighting("person", Box(200, 220, 220, 290))
    assert Ground.of(Photo(PLATE), [*CROWD, child]).horizon == pytest.approx(HORIZON, abs=12)


@pytest.mark.parametrize("horizon", [50, 160])
def test_the_horizon_is_found_where_lines_meet(horizon):
    road = np.full((*SHAPE, 3), 200, np.uint8)
    for x in range(-500, 1000, 170):
        cv2.line(road, (230, horizon), (x, 300), (30, 30, 30), 3, cv2.LINE_AA)
    assert Ground.of(Photo(road), []).horizon == pytest.approx(horizon, abs=12)


def test_a_thing_shrinks_as_it_goes_away_and_the_scale_is_said(details, seen):
    seen += CROWD
    scene, flag = scene_of(FLAG)
    scene.move(flag, foot=(250, 150), behind_nearer=False, **AS_IT_IS)
    box = box_of(scene)
    assert box.height == pytest.approx(80 * (150 - HORIZON) / (230 - HORIZON), abs=4)
    assert (box.x0, box.y1) == pytest.approx((248, 151), abs=1.5)
    said = re.search(r"scaled by ([\d.]+)", details.text)
    assert 80 * float(said[1]) == pytest.approx(box.height, abs=1.5)


@pytest.mark.parametrize(
    ("things", "foot", "reason"),
    [([], (250, 150), "where its horizon is"), (CROWD, (250, 20), "above the horizon")],
)
def test_without_a_horizon_above_it_the_size_stays_with_a_note(seen, things, foot, reason):
    seen += things
    scene, flag = scene_of(FLAG)
    scene.move(flag, foot=foot, behind_nearer=False, **AS_IT_IS)
    assert scene.blobs[0].a * scene.blobs[0].b == pytest.approx(flag.blob.a * flag.blob.b)
    assert reason in " ".join(scene.notes)


def test_a_given_scale_wins(seen):
    seen += CROWD
    scene, flag = scene_of(FLAG)
    scene.move(flag, foot=(250, 150), scale=1.5, behind_nearer=False, **AS_IT_IS)
    assert box_of(scene).height == pytest.approx(120, abs=2)


def test_an_added_person_is_as_tall_as_one_who_stands_there(seen):
    seen += CROWD
    scene = Scene(PLATE)
    scene.add(sticker(RED, 200, 60), foot=(240, 220), behind_nearer=False, **AS_IT_IS)
    assert box_of(scene).height == pytest.approx(CROWD[3].box.height, rel=0.08)


@pytest.mark.parametrize("by", [None, (150, 0)])
def test_a_thing_that_hid_another_can_be_edited_by_a_new_selection_of_it(by):
    post = rectangle(SHAPE, 200, 140, 230, 260)
    scene = Scene(painted(PLATE, (FLAG, RED), (post, BLUE)))
    front = scene.select(mask=post)
    scene.move(scene.select(mask=FLAG), by=(150, 0), behind=front, **AS_IT_IS)
    again = scene.select(mask=post | np.roll(post, 1, axis=1))
    scene.move(again, by=by, **AS_IT_IS) if by else scene.remove(again, shadow="keep")
    pixels = scene.render().pixels
    assert not looks(pixels, BLUE)[post].any()
    assert looks(pixels, RED).sum() == pytest.approx(FLAG.sum(), rel=0.02)


def test_a_flip_mirrors_exactly():
    scene, flag = scene_of(FLAG)
    scene.move(flag, by=(200, 0), flip="x", **AS_IT_IS)
    shown = looks(scene.render().pixels, RED)
    assert (shown[Box.around(shown).slices] == FLAG[Box.around(FLAG).slices][:, ::-1]).all()


def test_a_duplicate_leaves_the_original_as_it_is():
    scene, flag = scene_of(FLAG)
    scene.duplicate(flag, by=(200, 0), **AS_IT_IS)
    pixels = scene.render().pixels
    assert not differs(pixels, scene.photo.pixels)[:, :200].any()
    assert (looks(pixels, RED) == FLAG | np.roll(FLAG, 200, axis=1)).all()


def test_a_copy_and_its_original_are_edited_apart():
    scene, flag = scene_of(FLAG)
    copy = scene.duplicate(flag, by=(200, 0), **AS_IT_IS)
    scene.remove(flag, shadow="keep")
    scene.move(copy, by=(0, 30))
    assert (looks(scene.render().pixels, RED) == np.roll(FLAG, (30, 200), axis=(0, 1))).all()


def test_a_replacement_stands_upright_where_the_old_thing_stood():
    scene, old = scene_of(rectangle(SHAPE, 180, 130, 220, 250))
    scene.replace(old, sticker(BLUE, 30, 40), **AS_IT_IS)
    box = box_of(scene, BLUE)
    assert (box.y1, (box.x0 + box.x1) / 2) == pytest.approx((250, 200), abs=1)
    assert box.width / box.height == pytest.approx(4 / 3, abs=0.1)


@pytest.mark.parametrize(
    ("shape", "size"), [((60, 70), (60, 70)), ((120, 140), (60, 70)), ((10, 100), (9, 94))]
)
def test_a_replacement_has_the_old_things_bulk_but_does_not_stick_far_out(shape, size):
    scene, old = scene_of(rectangle(SHAPE, 180, 190, 250, 250))
    scene.replace(old, sticker(BLUE, *shape), fill="patch", **AS_IT_IS)
    assert box_of(scene, BLUE).shape == pytest.approx(size, abs=2)


def test_a_thing_of_no_usual_height_is_as_tall_as_one_of_its_kind_beside_it(seen, monkeypatch):
    monkeypatch.setattr(Setting, "name_of", lambda *_: "cup")
    seen += [Sighting("cup", Box(40, 170, 80, 220)), Sighting("cup", Box(250, 20, 270, 45))]
    scene = Scene(PLATE)
    scene.add(sticker(RED, 200, 160), foot=(240, 225), behind_nearer=False, **AS_IT_IS)
    assert (box_of(scene).height, scene.notes) == (pytest.approx(50, abs=1), ())


def test_a_scaled_replacement_keeps_its_foot():
    boxes = []
    for scale in (1, 2):
        scene, old = scene_of(rectangle(SHAPE, 180, 130, 220, 250))
        scene.replace(old, sticker(BLUE, 30, 40), scale=scale, **AS_IT_IS)
        boxes.append(box_of(scene, BLUE))
    assert boxes[1].height == pytest.approx(2 * boxes[0].height, abs=2)
    assert boxes[1].y1 == pytest.approx(250, abs=1)


@pytest.mark.parametrize(("by", "is_noted"), [((100, 0), True), ((0, -60), False)])
def test_a_cut_by_the_frame_is_noted_once_it_shows(by, is_noted):
    scene, half = scene_of(rectangle(SHAPE, 0, 150, 40, 230))
    scene.move(half, by=by, **AS_IT_IS)
    assert ("left edge cut the element off" in " ".join(scene.render().notes)) == is_noted


def test_exposure_and_warmth_are_in_stops_of_light():
    def light(**settings):
        scene = Scene(PLATE)
        scene.add(sticker((120, 120, 120)), to=(50, 50), **AS_IT_IS, **settings)
        return (scene.render().pixels[50, 50] / 120) ** 2.2

    assert light(exposure=1) == pytest.approx([2, 2, 2], rel=0.02)
    assert light(warmth=1) == pytest.approx([2**0.5, 1, 2**-0.5], rel=0.02)


def test_a_foot_is_one_of_the_ways_to_say_where():
    scene, flag = scene_of(FLAG)
    with pytest.raises(BlobsmithError, match="exactly one of by, to, foot and ellipse"):
        scene.duplicate(flag, foot=(200, 200), by=(5, 5))


def test_the_command_line_and_a_recipe_give_the_same_copy(run, workspace):
    flags = "--by 70,10 --flip x --light 30,50 --exposure -0.5"
    edit = {"op": "duplicate", "select": {"mask": "mask.png"}, "by": [70, 10], "flip": "x"}
    edit |= {"light": [30, 50], "exposure": -0.5}
    (workspace / "copy.json").write_text(json.dumps({"format": 1, "edits": [edit]}))
    assert run(f"duplicate photo.png --mask mask.png {flags} -o a.png")[0] == 0
    assert run("apply copy.json photo.png -o b.png")[0] == 0
    photo, first, second = (np.array(Image.open(f"{name}.png")) for name in ("photo", "a", "b"))
    assert (first == second).all()
    assert first[70, 110, 0] == pytest.approx(photo[60, 40, 0] * 2 ** (-0.5 / 2.2), abs=1)


def test_a_pure_white_element_can_be_sized_for_its_place(stage):
    """Shrunk in floats, white came out a little above 1."""
    scene = stage(("person", rectangle((256, 256), 20, 60, 50, 200)))
    for height in (331, 407, 523):
        scene.add(sticker((255, 255, 255), height, 97), foot=(150, 200))
    assert len(scene.edits) == 3
