from copy import deepcopy

import numpy as np
import pytest
from helpers import (
    AS_IT_IS,
    BLUE,
    GREEN,
    RED,
    centroid,
    differs,
    disc,
    ground,
    looks,
    painted,
    rectangle,
    sticker,
)
from PIL import Image
from scipy import ndimage

from blobsmith import BlobsmithError, Ellipse, Recipe, Scene
from blobsmith.filling import pipeline

OPERATIONS = {
    "move": lambda scene, ball: scene.move(ball, by=(70, 10)),
    "resize": lambda scene, ball: scene.resize(ball, 1.6),
    "rotate": lambda scene, ball: scene.rotate(ball, 40),
    "remove": lambda scene, ball: scene.remove(ball),
    "replace": lambda scene, ball: scene.replace(ball, sticker(BLUE), **AS_IT_IS),
    "add": lambda scene, ball: scene.add(sticker(BLUE), to=(110, 40), rotate=20, **AS_IT_IS),
}


@pytest.fixture
def scene(table):
    return Scene(table)


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_change_mask_holds_every_change_and_hugs_the_edit(name, scene, table, ball):
    OPERATIONS[name](scene, scene.select(mask=ball))
    result = scene.render()
    assert result.changes.any()
    assert not differs(result.pixels, table)[~result.changes].any()
    edited = (ball & (name != "add")) | looks(result.pixels, RED) | looks(result.pixels, BLUE)
    assert ndimage.distance_transform_edt(~edited)[result.changes].max() <= 5
    assert (scene.photo.pixels == table).all()


@pytest.mark.parametrize(
    ("place", "centre", "area"),
    [
        ({"by": (70, -20)}, (110, 40), 1),
        ({"to": (100.3, 70.4)}, (100, 70), 1),
        ({"to": (100, 70), "scale": 2}, (100, 70), 4),
        ({"by": (60, 0), "scale": (2, 1), "rotate": 30}, (100, 60), 2),
        ({"ellipse": Ellipse(100, 50, 29, 14.5, 70)}, (100, 50), 2),
    ],
)
def test_a_move_lands_where_it_is_told(place, centre, area, scene, ball):
    scene.move(scene.select(mask=ball), **place)
    red = looks(scene.render().pixels, RED, 60)
    assert centroid(red) == pytest.approx(centre, abs=0.3)
    assert red.sum() / ball.sum() == pytest.approx(area, rel=0.08)


def test_rotation_is_clockwise_and_scale_follows_the_photos_axes():
    bar = rectangle((120, 160), 60, 57, 101, 64)
    scene = Scene(painted(ground(), (bar, RED)))
    element = scene.rotate(scene.select(mask=bar), 45)
    assert looks(scene.render().pixels, RED)[[72, 48], 92].tolist() == [True, False]
    scene.resize(scene.rotate(element, 45), (3, 1))
    assert np.ptp(np.argwhere(looks(scene.render().pixels, RED, 60)), axis=0) == pytest.approx(
        (40, 20), abs=1
    )


def test_a_new_element_keeps_its_proportions_inside_the_ellipse(scene):
    target = Ellipse(110, 60, 40, 30, 0)
    scene.add(sticker(BLUE, 20, 40), ellipse=target)
    blue = np.argwhere(looks(scene.render().pixels, BLUE))[:, ::-1]
    assert 0.85 < target.distance(blue).max() <= 1
    width, height = np.ptp(blue, axis=0) + 1
    assert width / height == pytest.approx(2, abs=0.1)


def test_a_replacement_takes_over_the_place_and_the_name(scene, ball):
    element = scene.move(scene.select(mask=ball), by=(50, 0))
    scene.move(scene.replace(element, sticker(BLUE)), by=(0, 20))
    pixels = scene.render().pixels
    assert not looks(pixels, RED).any()
    assert centroid(looks(pixels, BLUE))[0] == pytest.approx(90, abs=0.5)
    assert np.nonzero(looks(pixels, BLUE))[0].max() == np.nonzero(ball)[0].max() + 20


def test_selecting_the_same_thing_again_continues_its_edits(scene, ball):
    scene.move(scene.select(mask=ball), by=(30, 0))
    scene.move(scene.select(mask=ball * 255), by=(30, 0))
    assert (looks(scene.render().pixels, RED) == np.roll(ball, 60, axis=1)).all()


def test_stacking_follows_first_edits_and_behind(scene, ball):
    blue = scene.add(sticker(BLUE), to=(100, 60), **AS_IT_IS)
    scene.add(sticker(GREEN), to=(110, 60), **AS_IT_IS)
    scene.move(blue, by=(1, 0))
    assert tuple(scene.render().pixels[60, 105]) == GREEN
    scene.move(scene.select(mask=ball), to=(85, 60), behind=blue)
    assert [tuple(pixel) for pixel in scene.render().pixels[60, [80, 95]]] == [RED, BLUE]


def test_an_element_can_go_behind_one_that_stays(scene, ball):
    scene.add(sticker(BLUE), to=(55, 60), behind=scene.select(mask=ball), **AS_IT_IS)
    assert [tuple(pixel) for pixel in scene.render().pixels[60, [50, 62]]] == [RED, BLUE]


def test_going_behind_something_does_not_bring_that_forward(scene, ball):
    scene.add(sticker(GREEN), to=(30, 60), **AS_IT_IS)
    scene.add(sticker(BLUE), to=(55, 60), behind=scene.select(mask=ball), **AS_IT_IS)
    assert [tuple(pixel) for pixel in scene.render().pixels[60, [35, 50, 62]]] == [GREEN, RED, BLUE]


def test_a_fill_copies_from_no_element_that_has_left(ball):
    other = disc(ball.shape, 82, 60, 14)
    scene = Scene(painted(ground(), (ball, RED), (other, RED)))
    scene.remove(scene.select(mask=ball))
    scene.remove(scene.select(mask=other))
    pixels = scene.render().pixels.astype(int)
    assert (pixels[..., 0] - pixels[..., 1]).max() < -10


def test_one_edit_neither_recomputes_nor_reseeds_another(monkeypatch):
    left, right = disc((120, 400), 50, 60, 14), disc((120, 400), 340, 60, 14)
    fills, real = [], pipeline.fill_planes
    monkeypatch.setattr(pipeline, "fill_planes", lambda *a: fills.append(1) or real(*a))
    scene = Scene(ground(120, 400))
    scene.remove(scene.select(mask=left))
    alone = scene.render(seed=3).pixels
    scene.move(scene.select(mask=right), to=(110, 60))
    together = scene.render(seed=3).pixels
    assert len(fills) == 2
    assert (together[left] == alone[left]).all()


@pytest.mark.fresh_networks
def test_the_same_seed_gives_the_same_result_and_an_edit_can_pin_its_own(table, ball):
    def removed(render_seed, edit_seed=None):
        scene = Scene(table)
        scene.remove(scene.select(mask=ball), seed=edit_seed)
        return scene.render(seed=render_seed).pixels

    assert (removed(1) == removed(1)).all()
    assert (removed(1) != removed(2)).any()
    assert (removed(2, edit_seed=1) == removed(1)).all()


@pytest.mark.parametrize("scale", [0.37, 0.11, (0.3, 1)])
def test_shrinking_does_not_alias(scale):
    checks = np.full((400, 400, 4), 255, np.uint8)
    checks[..., :3] = (np.indices((400, 400)).sum(axis=0) % 2 * 255)[..., None]
    checks[[0, -1], :, 3] = 0
    scene = Scene(ground())
    scene.add(checks, to=(80, 60), scale=scale, rotate=17, **AS_IT_IS)
    assert np.abs(scene.render().pixels[48:72, 68:92].astype(int) - 127.5).max() < 8


def soft_disc(size, radius):
    ys, xs = np.indices((size, size)) - (size - 1) / 2
    return ((radius - np.hypot(xs, ys)) / 2 + 0.5).clip(0, 1)[..., None]


def test_an_element_on_white_comes_in_without_a_halo():
    cover = soft_disc(80, 25)
    scene = Scene(np.zeros((120, 160, 3), np.uint8))
    scene.add(np.uint8(cover * BLUE + (1 - cover) * 255), to=(80, 60), scale=1.3)
    pixels = scene.render().pixels
    assert pixels[..., 0].max() < BLUE[0] + 15
    assert looks(pixels, BLUE, 110).sum() == pytest.approx(np.pi * (25 * 1.3) ** 2, rel=0.05)


def test_a_moved_edge_is_soft_and_leaves_its_old_background_behind():
    pixels = np.zeros((80, 200, 3), np.uint8)
    cover = soft_disc(80, 25)
    pixels[:, :80] = cover * (250, 0, 0) + (1 - cover) * (0, 250, 0)
    scene = Scene(pixels)
    scene.move(scene.select(mask=disc(pixels.shape, 39.5, 39.5, 25)), by=(120, 0))
    moved = scene.render().pixels[:, 120:]
    assert moved[..., 1].max() < 25
    assert np.abs(moved[..., 0] - 250 * cover[..., 0]).max() < 30


def test_a_faint_element_is_sized_by_its_body_not_its_peak(scene):
    glow = np.zeros((101, 101, 4), np.uint8)
    glow[..., 3] = 110 * np.exp(-np.square(np.indices((101, 101)) - 50).sum(axis=0) / 600)
    scene.add(glow, ellipse=(80, 60, 10, 10, 0))
    assert 0.02 < scene.render().changes.mean() < 0.15


def test_a_stray_translucent_pixel_does_not_stop_the_cutting_out():
    picture = sticker(BLUE)
    picture[..., 3] = 255
    picture[0, 0, 3] = 254
    scene = Scene(np.zeros((60, 60, 3), np.uint8))
    scene.add(picture, to=(30, 30), **AS_IT_IS)
    assert scene.render().changes.sum() == 21 * 21


@pytest.mark.parametrize(("y", "left"), [(60, BLUE), (33, None)], ids=["label", "hat"])
def test_a_removed_part_does_not_come_back_with_its_whole(y, left):
    box, part = rectangle((120, 160), 10, 35, 70, 90), disc((120, 160), 40, y, 7)
    scene = Scene(painted(ground(), (box, BLUE), (part, RED)))
    scene.remove(scene.select(mask=part))
    scene.move(scene.select(mask=box | part), by=(80, 0))
    pixels = scene.render().pixels
    assert not looks(pixels, RED).any()
    assert tuple(pixels[y - 4, 120]) == (left or tuple(ground()[y - 4, 120]))


def test_an_element_outlives_its_mask_file(workspace, scene, ball):
    element = scene.select(mask="mask.png")
    Image.fromarray(ball[:, ::-1]).save("mask.png")
    scene.remove(element)
    assert scene.render().changes[ball].all()


def test_an_element_added_to_another_scene_is_not_confused_with_ones_own(scene):
    other = scene.copy()
    foreign = scene.add(sticker(BLUE), to=(50, 50))
    other.add(sticker(GREEN), to=(90, 50))
    with pytest.raises(BlobsmithError, match="no earlier edit"):
        other.remove(foreign)


def test_a_cut_out_can_be_added_elsewhere(scene, ball):
    scene.add(scene.cut_out(scene.select(mask=ball)), to=(120, 60), **AS_IT_IS)
    assert (looks(scene.render().pixels, RED) == ball | np.roll(ball, 80, axis=1)).all()


def test_a_copy_is_edited_separately(scene, ball):
    scene.copy().remove(scene.select(mask=ball))
    assert not scene.render().changes.any()


def test_a_scenes_edits_replay_as_a_recipe(scene, table, ball):
    element = scene.move(scene.select(mask=ball), by=(40, 5), rotate=10)
    scene.resize(scene.add(sticker(BLUE), to=(90, 60), behind=element), 1.5)
    replay = Scene(table)
    replay.apply(Recipe(edits=scene.edits))
    assert (replay.render().pixels == scene.render().pixels).all()
    assert replay.blobs == scene.blobs


def test_an_element_may_hang_over_the_edge(scene, ball):
    scene.move(scene.select(mask=ball), to=(0, 0))
    assert looks(scene.render().pixels, RED).sum() == disc(ball.shape, 0, 0, 14).sum()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda s, e: s.move(e, by=(-70, 0)), "wholly off"),
        (lambda s, e: s.remove(e.mask), "expected an element"),
        (lambda s, e: s.move(e), "where to"),
        (lambda s, e: s.move(e, by=(1, 1), to=(5, 5)), "exactly one"),
        (lambda s, e: s.move(e, by=(1,)), "too few"),
        (lambda s, e: s.move(e, by=(5, 5), behind=e), "itself"),
        (lambda s, e: s.resize(e, float("nan")), "scale"),
        (lambda s, e: s.resize(e, -1), "scale"),
        (lambda s, e: s.resize(e, 0.001), "smaller than a pixel"),
        (lambda s, e: s.add(np.zeros((9, 9, 4), np.uint8), to=(5, 5)), "transparent"),
        (lambda s, e: s.render(engine="magic"), "no engine 'magic'"),
        (lambda s, e: s.render(seed=-1), "seed"),
    ],
)
def test_a_refused_edit_names_its_cause_and_changes_nothing(edit, cause, scene, ball):
    with pytest.raises(BlobsmithError, match=cause):
        edit(scene, scene.select(mask=ball))
    assert scene.edits == ()
    assert not scene.render().changes.any()


def test_what_was_removed_cannot_be_moved(scene, ball):
    scene.remove(element := scene.select(mask=ball))
    with pytest.raises(BlobsmithError, match="was removed"):
        scene.move(element, by=(5, 5))


def test_a_deep_copy_of_a_scene_goes_on_where_it_was(table, ball):
    scene = Scene(table)
    thing = scene.move(scene.select(mask=ball), by=(30, 0))
    scene.render()
    for one in (other := deepcopy(scene), scene):
        one.move(one.select(mask=thing.mask), by=(30, 0))
    assert len(other.blobs) == 1
    assert np.array_equal(other.render().pixels, scene.render().pixels)
