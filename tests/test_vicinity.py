"""Neighbours are layers, nothing is stranded, and no thing is cloned."""

import cv2
import numpy as np
import pytest
from helpers import (
    BLUE,
    RED,
    SHARED,
    differs,
    disc,
    ground,
    looks,
    needs_public_data,
    painted,
    rectangle,
    without,
)
from stand_ins import ColourSegmenter

from blobsmith import BlobsmithError, Scene
from blobsmith.arrays import distance_to
from blobsmith.blobctrl.data.sources.coco import read_coco
from blobsmith.geometry import Region, union
from blobsmith.occlusion.vicinity import Neighbour, Vicinity
from blobsmith.scene.vicinities import Surveyor
from blobsmith.selection.models import SelectionModels
from blobsmith.shadows.trace import Grid, Trace

pytestmark = pytest.mark.looks_around

SHAPE, YELLOW = (180, 240), (240, 220, 30)
PLAIN = {"fill": "patch", "shadow": "none"}
FAR, NEAR = rectangle(SHAPE, 70, 40, 125, 110), disc(SHAPE, 135, 105, 36)
BODY, CAP = rectangle(SHAPE, 60, 60, 100, 150), disc(SHAPE, 80, 52, 11)


@pytest.fixture
def paint(monkeypatch):
    """Paints things from back to front. The models' stand-ins see whatever is vivid."""

    def glimpse(picture, *_):
        things = np.float32(np.ptp(picture.pixels, axis=2) > 80)
        return Trace(Grid(picture.box, things.shape), 0 * things, 0 * things, things, 0 * things)

    monkeypatch.setattr("blobsmith.rendering.stack.glimpse_at", glimpse)
    monkeypatch.setattr("blobsmith.rendering.stack.find_shadow", lambda *_: None)
    monkeypatch.setattr(SelectionModels, "segmenter_if_possible", lambda *_: ColourSegmenter())
    return lambda *things: Scene(painted(ground(*SHAPE), *things))


def is_ground(pixels):
    return (np.ptp(pixels, axis=-1) < 35) & looks(pixels, (110, 130, 115), 60)


def assert_shows_only(pixels, mask, colour):
    """To within two pixels of its true outline."""
    assert looks(pixels, colour)[distance_to(~mask) > 2].all()
    assert is_ground(pixels)[distance_to(mask) > 2].all()


@pytest.mark.parametrize("stray", [0, 2], ids=["exact", "rough"])
def test_a_neighbour_in_front_keeps_its_outline(paint, stray):
    scene = paint((FAR, RED), (NEAR, BLUE))
    scene.remove(scene.select(mask=distance_to(FAR & ~NEAR) <= stray), **PLAIN)
    assert_shows_only(scene.render().pixels, NEAR, BLUE)


def test_a_neighbour_behind_is_completed_in_its_own_colour(paint):
    plate, lamp = disc(SHAPE, 85, 70, 42), disc(SHAPE, 140, 80, 30)
    lamp |= rectangle(SHAPE, 135, 100, 150, 165)
    scene = paint((plate, BLUE), (lamp, RED))
    scene.remove(scene.select(mask=lamp), **PLAIN)
    pixels = scene.render().pixels
    assert looks(pixels, BLUE)[distance_to(~plate) > 4].all()
    assert is_ground(pixels)[distance_to(plate) > 4].all()
    assert (~looks(pixels, BLUE) & ~is_ground(pixels)).sum() < 130  # Two rows of mixed pixels.


def test_a_neighbour_that_was_completed_moves_as_it_shows(paint):
    plate, lamp = disc(SHAPE, 85, 60, 42), disc(SHAPE, 140, 70, 30)
    scene = paint((plate, BLUE), (lamp, RED))
    scene.remove(scene.select(mask=lamp), **PLAIN)
    scene.move(scene.select(mask=plate & ~lamp), by=(-20, 70), **PLAIN)
    assert looks(scene.render().pixels, BLUE)[disc(SHAPE, 65, 130, 38)].all()


def test_a_neighbour_that_is_removed_too_is_not_laid_back(paint):
    scene = paint((FAR, RED), (NEAR, BLUE))
    scene.remove(scene.select(mask=FAR & ~NEAR), **PLAIN)
    scene.remove(scene.select(mask=NEAR), **PLAIN)
    assert is_ground(scene.render().pixels).all()


def test_what_is_protected_does_not_bleed():
    soft = cv2.GaussianBlur(np.float32(NEAR), (0, 0), 0.8)[..., None]
    photo = np.uint8(painted(ground(*SHAPE), (FAR, RED)) * (1 - soft) + soft * BLUE + 0.5)
    result = without(photo, FAR & ~NEAR, protect=NEAR).pixels
    assert not differs(result, photo)[NEAR].any()
    assert np.abs(result[(distance_to(NEAR) > 1) & FAR].mean(axis=0) - (110, 130, 115)).max() < 4
    assert_shows_only(result, NEAR, BLUE)


def test_no_thing_nearby_is_offered_to_the_fill(paint, monkeypatch):
    offered = []

    def fill(planes, hole, method, seed, barred, wanted):
        offered.append(planes[~hole if barred is None else ~hole & ~barred])
        return np.zeros_like(hole)

    monkeypatch.setattr("blobsmith.filling.pipeline.fill_planes", fill)
    scene = paint((BODY, RED), (disc(SHAPE, 135, 100, 12), YELLOW))
    scene.remove(scene.select(mask=BODY), **PLAIN)
    scene.render()
    assert is_ground(255 * offered[0]).all()


@pytest.mark.parametrize(
    ("choices", "goes"),
    [({}, True), ({"attached": "none"}, False), ({"not_rect": (60, 30, 100, 56)}, False)],
)
def test_a_cap_goes_with_its_wearer_unless_it_is_left_out(paint, choices, goes):
    scene = paint((CAP, YELLOW), (BODY, RED))
    scene.remove(scene.select(mask=BODY, **choices), **PLAIN)
    assert looks(scene.render().pixels, YELLOW).any() != goes


def test_a_moved_thing_takes_its_cap_along_and_is_still_the_same_element(paint):
    scene = paint((CAP, YELLOW), (BODY, RED))
    for _ in range(2):
        scene.move(scene.select(mask=BODY), by=(50, 0), harmonize=0, **PLAIN)
    assert len(scene.blobs) == 1
    pixels = scene.render().pixels
    assert looks(pixels, YELLOW)[np.roll(distance_to(~CAP | BODY) > 1.5, 100, axis=1)].all()
    assert is_ground(pixels)[:, :150].all()


def test_a_small_thing_that_stands_beside_it_stays(paint):
    ball = disc(SHAPE, 108, 142, 11)
    scene = paint((BODY, RED), (ball, YELLOW))
    scene.remove(scene.select(mask=BODY & ~ball), **PLAIN)
    assert_shows_only(scene.render().pixels, ball, YELLOW)


def test_whoever_does_without_models_waits_for_none(paint, monkeypatch):
    scene = paint((CAP, YELLOW), (BODY, RED))
    monkeypatch.setattr("blobsmith.rendering.stack.glimpse_at", lambda *_: pytest.fail("a look"))
    scene.remove(scene.select(mask=BODY), fill="patch", shadow="keep")
    assert not looks(scene.render().pixels, RED).any()


@needs_public_data
@pytest.mark.parametrize(
    ("photo", "thing", "other", "role"),
    [(269196, 1, 0, "neighbour"), (395, 7, 1, "neighbour"), (456496, 3, 4, "leftover")],
    ids=["the sheep in front", "the old man", "the bag"],
)
def test_real_neighbours_and_leftovers(shadow_finder, selection_models, photo, thing, other, role):
    entry = next(one for one in read_coco(SHARED / "data/coco") if f"{photo:012}" in one.name)
    masks, scene = [mask for *_, mask in entry.labels()], Scene(entry.photo())
    scene.remove(scene.select(mask=masks[thing]))
    vicinity, away = scene._stack.layers[0].vicinity, distance_to(masks[thing])
    found = (
        vicinity.leftovers if role == "leftover" else (one.region for one in vicinity.neighbours)
    )
    assert union(found).over(scene.photo.box)[masks[other] & (away > 2) & (away < 20)].mean() > 0.75


def test_a_click_overrules_what_lies_in_front_and_what_goes_along(paint):
    def removed(things, mask, **around):
        scene = paint(*things)
        scene.remove(scene.select(mask=mask), **PLAIN, **around)
        return scene.render().pixels

    person, cap = [(BODY, RED), (CAP & ~BODY, YELLOW)], (80, 48)
    assert not looks(removed(person, BODY), YELLOW).any()
    for verdict in ("front_at", "back_at"):
        assert looks(removed(person, BODY, **{verdict: cap}), YELLOW)[48, 80]

    pair, far = [(FAR, RED), (NEAR, BLUE)], FAR & ~NEAR
    assert is_ground(removed(pair, far, along_at=(150, 110))).all()
    assert differs(removed(pair, far, back_at=(150, 110)), removed(pair, far))[far].mean() > 0.5


def test_a_point_on_the_ground_takes_no_ground_along(paint, monkeypatch):
    monkeypatch.setattr(Surveyor, "_beside", lambda *_: Region.of(~BODY))
    scene = paint((BODY, RED))
    with pytest.raises(BlobsmithError, match="92% of the photo, and larger than the thing"):
        scene.remove(scene.select(mask=BODY), **PLAIN, along_at=(200, 20))


def test_one_match_of_a_word_is_not_laid_back_as_the_neighbour_of_another(paint, monkeypatch):
    near = disc(SHAPE, 170, 80, 32)
    seen = Vicinity((Neighbour(Region.of(near)),))
    monkeypatch.setattr(Surveyor, "_around", lambda *_: seen)
    scene = paint((FAR, RED), (near, BLUE))
    scene.remove(scene.select(mask=[FAR, near]), **PLAIN)
    assert is_ground(scene.render().pixels).all()


def test_what_a_limb_cut_in_two_is_joined_again(paint):
    horse = rectangle(SHAPE, 50, 90, 190, 125) | rectangle(SHAPE, 160, 90, 175, 170)
    rider = rectangle(SHAPE, 95, 25, 135, 90) | rectangle(SHAPE, 102, 90, 116, 135)
    scene = paint((horse, BLUE), (rider, RED))
    scene.remove(scene.select(mask=rider), **PLAIN)
    assert looks(scene.render().pixels, BLUE)[98:118, 60:180].all()
