"""Retouches lie on top of the picture as it shows, and nothing that was accepted changes."""

import json

import numpy as np
import pytest
from helpers import AS_IT_IS, BLUE, RED, differs, disc, ground, looks, painted, rectangle, sticker
from PIL import Image

from blobsmith import BlobsmithError, Recipe, Scene
from blobsmith.filling import pipeline

SHAPE = 120, 160
PLAIN = {"fill": "patch", "shadow": "keep"}


def without_ball(table, ball):
    scene = Scene(table)
    scene.remove(element := scene.select(mask=ball), **PLAIN)
    return scene, element


@pytest.mark.parametrize("radius", [3, 9])
def test_healing_takes_a_flaw_away_and_changes_nothing_else(radius):
    spot = disc(SHAPE, 60, 50, radius + 1)
    scene = Scene(photo := painted(ground(), (disc(SHAPE, 60, 50, radius), RED)))
    scene.heal(spot=(60, 50, radius + 1))
    result = scene.render()
    assert not looks(result.pixels, RED, 80).any()
    assert not (differs(result.pixels, photo) & ~spot).any()
    assert (result.changes == differs(result.pixels, photo)).all()


def test_a_long_stroke_is_healed_all_along():
    wire = np.zeros((200, 700), bool)
    wire[np.arange(20, 680) // 4 + np.arange(10)[:, None], np.arange(20, 680)] = True
    scene = Scene(painted(ground(200, 700), (wire, RED)))
    scene.heal(stroke=(16, 20, 10, 680, 175))
    healed = scene.render().pixels[wire]
    assert np.abs(healed.mean(axis=0) - (110, 130, 115)).max() < 3
    assert healed.std(axis=0) == pytest.approx(ground().std(axis=(0, 1)), rel=0.3)


@pytest.mark.parametrize("spot", [(40, 60, 8), (62, 60, 4)], ids=["inside a fill", "beside it"])
def test_a_heal_redraws_just_its_pixels_and_each_try_differs(table, ball, spot):
    scene, _ = without_ball(table, ball)
    pictures, own = [scene.render().pixels], disc(SHAPE, *spot)
    for seed in range(3):
        (attempt := scene.copy()).heal(spot=spot, seed=seed)
        pixels = attempt.render().pixels
        assert all(differs(pixels, earlier)[own].mean() > 0.5 for earlier in pictures)
        assert not differs(pixels, pictures[0])[~own].any()
        pictures.append(pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_clone_is_exact_and_sees_added_things_and_earlier_retouches(dtype):
    scene = Scene(ground().astype(dtype) * dtype(np.iinfo(dtype).max // 255))
    scene.add(sticker(BLUE), to=(30, 30), **AS_IT_IS)
    before = scene.render().pixels
    scene.heal(rect=(70, 10, 110, 50), source=(-60, 0), blend=False)
    scene.heal(rect=(70, 70, 110, 110), source=(0, -60), blend=False)
    after = scene.render().pixels
    assert (after[10:50, 70:110] == before[10:50, 10:50]).all()
    assert (after[70:110, 70:110] == before[10:50, 10:50]).all()


def test_a_blended_copy_has_the_grain_of_its_source_and_the_tone_of_its_place():
    """A ramp is harmonic, so the true answer is the source's grain on the place's own ramp."""
    grain, ramp = ground().astype(int) // 2, np.arange(160)[:, None] * 0.8
    grain[:, 80:] = grain[:, :80]
    truth = (grain + ramp).round().astype(np.uint8)
    scene = Scene(painted(truth, (disc(SHAPE, 120, 60, 10), RED)))
    scene.heal(spot=(120, 60, 18), source=(-80, 0))
    assert np.abs(scene.render().pixels.astype(int) - truth).max() <= 2


def test_an_object_on_the_rim_does_not_bleed_into_a_blended_copy():
    flat, black = np.full((*SHAPE, 3), 200, np.uint8), rectangle(SHAPE, 114, 0, 160, 120)
    scene = Scene(painted(flat, (black, 0)))
    scene.heal(spot=(100, 60, 14), source=(-60, 0))
    assert scene.render().pixels[~black].min() >= 198


def test_a_feather_fades_inwards_but_not_from_the_photos_edge():
    scene = Scene(painted(np.zeros(SHAPE, np.uint8), (rectangle(SHAPE, 80, 0, 160, 120), 200)))
    scene.heal(rect=(0, 0, 40, 120), source=(90, 0), blend=False, feather=9)
    row = scene.render().pixels[0].astype(int)
    assert (row[:31] == 200).all()
    assert (np.diff(row[30:41]) < 0).all()
    assert row[35] == 100


def test_restoring_brings_back_the_original_and_unmarks_it(table, ball):
    scene, _ = without_ball(table, ball)
    filled = scene.render().pixels
    scene.restore(rect=(0, 0, 40, 120))
    result = scene.render()
    assert (result.pixels == np.hstack([table[:, :40], filled[:, 40:]])).all()
    assert not result.changes[:, :40].any()


def test_part_of_another_candidate_is_painted_in(table, ball):
    scene, element = without_ball(table, ball)
    first, other = scene.render().pixels, scene.render(seed=7).pixels
    assert differs(first, other)[ball].mean() > 0.5
    for meant in (element, None):
        (mixed := scene.copy()).refill(meant, seed=7, rect=(0, 0, 40, 120), feather=0)
        assert (mixed.render().pixels == np.hstack([other[:, :40], first[:, 40:]])).all()


def test_a_retouch_spares_what_is_put_there_later(table, ball):
    scene = Scene(table)
    scene.heal(spot=(100, 60, 20))
    healed = scene.render().pixels
    scene.move(scene.select(mask=ball), by=(60, 0), **PLAIN)
    moved = scene.render().pixels
    assert looks(moved, RED)[np.roll(ball, 60, axis=1)].all()
    assert not looks(moved, RED, 80)[~disc(SHAPE, 100, 60, 16)].any()
    assert differs(healed, table)[60, 117:120].any()

    move = {"op": "move", "select": {"mask": ball}, "by": (60, 0), "id": "ball", **PLAIN}
    heal = {"op": "heal", "select": {"spot": (100, 60, 20)}}
    for edits, is_there in ([move, heal], False), ([move, heal | {"under": ["ball"]}], True):
        (scene := Scene(table)).apply(Recipe.model_validate({"edits": edits}))
        assert looks(scene.render().pixels, RED)[60, 100] == is_there


def test_a_stroke_may_lie_wholly_or_in_part_under_a_later_element():
    scene = Scene(ground(120, 420))
    scene.heal(stroke=(6, 20, 60, 400, 60))
    scene.heal(spot=(100, 30, 4))
    healed = scene.render().pixels
    scene.add(sticker(BLUE, 118, 220), to=(110, 60), **AS_IT_IS)
    pixels = scene.render().pixels
    assert looks(pixels[5:115, 5:215], BLUE, 0).all()
    assert (pixels[:, 225:] == healed[:, 225:]).all()


def test_an_old_stroke_neither_copies_a_later_element_nor_wipes_out_its_shadow():
    alone, scene = Scene(ground()), Scene(ground())
    scene.heal(rect=(10, 10, 50, 40), source=(60, 50), blend=False)
    scene.restore(rect=(60, 70, 90, 110))
    for one in (alone, scene):
        one.add(sticker(RED, 30, 30), to=(90, 70), shadow="contact", harmonize=0)
    expected = alone.render().pixels
    expected[10:40, 10:50] = ground()[60:90, 70:110]
    assert differs(expected, ground())[87:95, 75:90].any()
    assert (scene.render().pixels == expected).all()


def test_a_later_removal_is_not_restored_but_a_nudge_keeps_a_restore(table, ball):
    scene = Scene(table)
    scene.restore(rect=(0, 0, 80, 120))
    scene.move(element := scene.select(mask=ball), by=(80, 0), **PLAIN)
    assert not looks(scene.render().pixels, RED)[ball].any()
    scene.restore(rect=(0, 0, 80, 120))
    scene.move(element, by=(3, 0))
    assert looks(scene.render().pixels, RED)[ball].all()


def test_a_later_fill_copies_nothing_that_was_healed():
    spots = [(x, y, 3) for x in range(10, 150, 20) for y in range(10, 110, 20)]
    marks = np.any([disc(SHAPE, x, y, 2) for x, y, _ in spots], axis=0)
    scene = Scene(painted(ground(), (marks, RED)))
    scene.heal(spot=spots)
    scene.remove(scene.select(rect=(45, 45, 73, 73)), **PLAIN)
    assert not looks(scene.render().pixels, RED, 80).any()


def test_a_refill_changes_only_its_hole(table, ball):
    scene, element = without_ball(painted(table, (disc(SHAPE, 70, 60, 2), BLUE)), ball)
    scene.heal(spot=(70, 60, 4))
    scene.refill(element, seed=2, rect=(0, 0, 90, 120))
    assert not looks(scene.render().pixels, BLUE, 80).any()


def test_a_small_spot_beside_a_large_one_is_healed_whole():
    scene = Scene(painted(ground(), (disc(SHAPE, 140, 20, 3), RED)))
    scene.heal(spot=[(50, 40, 35), (140, 20, 5)], source=(0, 40))
    assert np.ptp(scene.render().pixels[disc(SHAPE, 140, 20, 3)], axis=1).max() < 30


def test_a_source_beyond_the_edge_is_a_mirror_image():
    scene = Scene(np.tile(np.arange(160, dtype=np.uint8), (120, 1)))
    scene.heal(rect=(50, 10, 80, 20), source=(-78, 0), blend=False)
    assert scene.render().pixels[15, 50:80].tolist() == [*range(27, -1, -1), 0, 1]


def test_restoring_a_photo_in_floats_is_exact(ball):
    photo = np.random.default_rng(0).uniform(0.2, 1, (*SHAPE, 4))
    scene, _ = without_ball(photo, ball)
    scene.restore(mask=rectangle(SHAPE, 0, 0, 155, 120), insist=True)
    assert not scene.render().changes.any()


def test_transparency_near_a_later_edit_does_not_redraw_a_fill():
    photo = np.dstack([ground(120, 260), 255 * rectangle((120, 260), 0, 0, 160, 120)])
    scene = Scene(photo.astype(np.uint8))
    scene.remove(scene.select(rect=(40, 40, 80, 80)), **PLAIN)
    accepted = scene.render().pixels
    scene.remove(scene.select(rect=(125, 50, 145, 70)), **PLAIN)
    assert (scene.render().pixels[40:80, 40:80] == accepted[40:80, 40:80]).all()


def test_what_any_edit_protects_is_safe_from_retouches(table, ball):
    scene, safe = Scene(table), rectangle(SHAPE, 90, 0, 100, 120)
    scene.remove(scene.select(mask=ball), protect=safe, **PLAIN)
    scene.heal(rect=(80, 20, 120, 40), source=(0, 50))
    changed = differs(scene.render().pixels, table)
    assert changed[20:40, 100:120].any()
    assert not changed[safe].any()


def test_a_saved_recipe_and_the_command_give_the_same_pixels(workspace, table, ball, run):
    scene, element = without_ball(table, ball)
    scene.heal(stroke=(14, 30, 50, 60, 70), seed=2)
    scene.refill(element, seed=3, spot=(36, 66, 6))
    scene.restore(mask=disc(SHAPE, 50, 55, 4), feather=2)
    scene.recipe().save("recipe.json")
    assert run("apply recipe.json photo.png -o out.png")[0] == 0
    assert (np.array(Image.open("out.png")) == scene.render().pixels).all()

    assert run("heal photo.png --spot 40,60,16 --source 60,0 --no-blend -o clone.png")[0] == 0
    assert (np.array(Image.open("clone.png"))[ball] == np.roll(table, -60, axis=1)[ball]).all()


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"source": [500, 0]}, "source lies off the photo"),
        ({"source": [0, 0]}, "at least a pixel"),
        ({"source": [9, 0], "fill": "patch"}, "fill can't act"),
        ({"select": {"at": [9, 9]}}, "takes shapes or a mask"),
        ({"under": ["nobody"]}, "no earlier edit has the id"),
        ({"op": "refill"}, "needs the seed"),
        ({"op": "restore", "exposure": 1}, "exposure can't act"),
    ],
)
def test_a_retouch_that_makes_no_sense_is_refused(tmp_path, table, edit, words):
    edit = {"op": "heal", "select": {"spot": [40, 60, 5]}} | edit
    (recipe := tmp_path / "recipe.json").write_text(json.dumps({"format": 3, "edits": [edit]}))
    with pytest.raises(BlobsmithError, match=words):
        Scene(table).apply(recipe)


def copied_by_the_fill(monkeypatch, scene):
    """The whole photo is the fill's crop, so the two have the same coordinates."""
    seen, fill = [], pipeline.fill_planes
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "fill_planes", lambda *given: seen.append(fill(*given)) or seen[-1])
        return scene.render().pixels, seen[0]


@pytest.mark.parametrize("later", ["remove", "protect"])
def test_a_later_edit_redraws_a_fill_only_if_it_takes_what_that_copied(monkeypatch, later):
    shape, square = (100, 100), (35, 35, 65, 65)
    scene, own = Scene(ground(*shape)), rectangle(shape, *square)
    scene.remove(scene.select(rect=(30, 30, 70, 70)), **PLAIN)
    accepted, copied = copied_by_the_fill(monkeypatch, scene)
    assert copied.shape == shape
    blocks = [
        rectangle(shape, x, y, x + 9, y + 9) for x in range(0, 91, 3) for y in range(0, 91, 3)
    ]
    blocks = [one for one in blocks if not one[24:76, 24:76].any()]
    spare, used = (choose(blocks, key=lambda one: copied[one].sum()) for choose in (min, max))
    assert not copied[spare].any()
    for block, is_redrawn in (spare, False), (used, True):
        edited, (y, x) = scene.copy(), np.argwhere(block)[0]
        if later == "remove":
            edited.remove(edited.select(rect=(x, y, x + 9, y + 9)), **PLAIN)
        else:
            edited.add(sticker(BLUE, 3, 3), to=(3, 3), protect=block, **AS_IT_IS)
        assert differs(edited.render().pixels, accepted)[own].any() == is_redrawn
