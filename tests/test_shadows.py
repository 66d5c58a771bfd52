import json
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import (
    BLUE,
    COMPACT,
    RED,
    SHARED,
    differs,
    disc,
    ground,
    looks,
    needs_public_data,
    painted,
    rectangle,
    run_offline,
    sticker,
)
from PIL import Image

from blobsmith import BlobCtrl, BlobsmithError, Scene
from blobsmith.arrays import distance_to
from blobsmith.blobctrl.data.sources.coco import read_coco
from blobsmith.geometry import Box, Region, translation
from blobsmith.photo import Photo
from blobsmith.shadows import detection
from blobsmith.shadows.ownership import settled
from blobsmith.shadows.rim import with_rim
from blobsmith.shadows.shadow import Shadow, clear_shadows
from blobsmith.shadows.trace import Grid, Trace

SHAPE = (200, 400)
BALL = disc(SHAPE, 90, 90, 28)


def shade(x=108, softness=5, strength=0.45):
    blob = cv2.ellipse(np.zeros(SHAPE, np.float32), ((x, 114), (76, 30), 0), strength, -1)
    return 1 - cv2.GaussianBlur(blob, (0, 0), softness)


def lit(plate, gain, ball=BALL):
    return painted(np.rint(plate * gain[..., None]).astype(np.uint8), (ball, RED))


def gain_of(pixels, plate):
    return cv2.GaussianBlur(pixels.mean(axis=2) / plate.mean(axis=2), (0, 0), 3)


@pytest.fixture
def plate():
    return ground(*SHAPE) // 2 + 90


@pytest.fixture(params=["finder", "rules"])
def either_way(request):
    request.getfixturevalue("offline" if request.param == "rules" else "shadow_finder")


def removed(photo, mask=BALL, **settings):
    scene = Scene(photo)
    scene.remove(scene.select(mask=mask), **settings)
    return scene.render()


@pytest.mark.parametrize("softness", [0.7, 6], ids=["cast", "soft"])
@pytest.mark.parametrize("size", [1, 3])
def test_removal_clears_the_shadow(either_way, plate, softness, size):
    gain = shade(softness=softness)
    photo, mask = (
        cv2.resize(one, None, fx=size, fy=size) for one in (lit(plate, gain), BALL * 1.0)
    )
    scene = Scene(photo)
    scene.remove(scene.select(mask=mask > 0.5))
    result = scene.render()
    left = np.abs(1 - gain_of(cv2.resize(result.pixels, SHAPE[::-1]), plate))
    shadow = (gain < 0.95) & ~BALL
    assert left[shadow].sum() < 0.12 * (1 - gain[shadow]).sum()
    assert not differs(result.pixels, photo)[~result.changes].any()


def test_what_is_left_out_by_a_mask_is_not_cleared_as_shadow(plate, offline):
    photo, tyre = lit(plate, shade()), disc(SHAPE, 130, 116, 7)
    scene = Scene(photo)
    scene.remove(scene.select(mask=BALL, not_mask=tyre), fill="patch")
    assert differs(removed(photo, fill="patch").pixels, photo)[tyre].all()
    assert not differs(scene.render().pixels, photo)[disc(SHAPE, 130, 116, 6)].any()


def test_a_moved_shadow_darkens_the_new_ground_and_keeps_its_pattern(either_way, plate):
    plate[:, 260:] = np.where(np.arange(200)[:, None, None] % 8 < 4, (60, 90, 200), (90, 120, 240))
    scene = Scene(lit(plate, shade()))
    scene.move(scene.select(mask=BALL), by=(220, 0))
    pixels = scene.render().pixels
    expected = lit(plate, shade(x=328), np.roll(BALL, 220, axis=1))
    shadow = (shade(x=328) < 0.8) & ~disc(SHAPE, 310, 90, 31)
    assert np.abs(pixels.astype(int) - expected)[shadow].mean() < 6


def test_a_shadow_is_resized_with_its_element(either_way, plate):
    scene = Scene(lit(plate, shade()))
    scene.move(scene.select(mask=BALL), to=(290, 90), scale=1.5)
    gain = gain_of(scene.render().pixels, plate)
    assert gain[126, 335] == pytest.approx(shade()[114, 120], abs=0.08)


@pytest.mark.parametrize(
    ("mode", "old", "new"), [("auto", False, True), ("keep", True, False), ("none", False, False)]
)
def test_the_flag_overrides(workspace, run, plate, mode, old, new):
    Image.fromarray(lit(plate, shade())).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    assert run(f"move photo.png --mask mask.png --by 200,0 --shadow {mode} -o out.png")[0] == 0
    gain = gain_of(np.array(Image.open("out.png")), plate)
    assert (gain[116, 128] < 0.85, gain[116, 328] < 0.85) == (old, new)


NOT_SHADOWS = {
    "nothing": (disc(SHAPE, 0, 0, 0), 0),
    "a black thing": (disc(SHAPE, 138, 105, 24), 15),
    "a coloured thing": (disc(SHAPE, 138, 105, 24), (20, 40, 170)),
    "a dark floor": (rectangle(SHAPE, 0, 110, 400, 200), 70),
    "a stain apart": (disc(SHAPE, 160, 120, 20), 100),
}


@pytest.mark.parametrize("name", NOT_SHADOWS)
def test_what_is_no_shadow_is_left_alone(either_way, plate, name):
    scene = Scene(painted(plate, NOT_SHADOWS[name], (BALL, RED)))
    scene.remove(scene.select(mask=BALL))
    assert not scene.render().changes[~disc(SHAPE, 90, 90, 34)].any()


def test_a_shadow_that_two_elements_share_is_cleared_once():
    halving = Shadow(np.full((10, 10, 3), np.log(2), np.float32), np.eye(3))
    pixels = np.full((10, 20, 4), 0.2, np.float32)
    clear_shadows([halving, halving.mapped(translation(5, 0))], pixels, np.zeros((10, 20), bool))
    assert pixels[5, [2, 7, 12, 17], 0] == pytest.approx([0.4, 0.4, 0.4, 0.2])


@pytest.mark.parametrize(
    ("y", "mode", "is_shaded"),
    [(150, "auto", True), (150, "none", False), (30, "auto", False), (30, "contact", True)],
)
def test_an_added_element_gets_a_contact_shadow_on_the_ground_only(plate, y, mode, is_shaded):
    plate[:80] = (110, 160, 230)
    scene = Scene(plate)
    scene.add(sticker(BLUE, 41, 41), to=(200, y), shadow=mode, harmonize=0)
    pixels = scene.render().pixels
    assert (pixels[y + 21, 190:210].mean() < 0.8 * plate[y + 21, 190:210].mean()) == is_shaded
    assert (pixels[: y - 21] == plate[: y - 21]).all()


def test_an_element_in_front_is_not_shaded_by_one_behind(workspace, run, plate):
    photo = painted(plate, (BALL, RED))
    Image.fromarray(photo).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    Image.fromarray(sticker(BLUE, 41, 41)).save("thing.png")
    flags = "--to 115,70 --behind-mask mask.png --shadow contact --harmonize 0"
    assert run(f"add photo.png --element thing.png {flags} -o out.png")[0] == 0
    pixels = np.array(Image.open("out.png"))
    assert (pixels[BALL] == RED).all()
    assert (looks(pixels, BLUE) == rectangle(SHAPE, 95, 50, 136, 91) & ~BALL).all()
    assert (pixels[:, :70] == photo[:, :70]).all()


def test_a_thing_that_stands_in_the_shadow_keeps_its_outline(either_way, plate):
    other = disc(SHAPE, 140, 100, 16)
    scene = Scene(painted(lit(plate, shade()), (other, (240, 210, 30))))
    scene.remove(scene.select(mask=BALL))
    pixels = scene.render().pixels
    assert gain_of(pixels, plate)[122, 100] > 0.9
    assert (looks(pixels, (240, 210, 30)) == other).all()


def test_no_shadow_is_carried_into_the_sky(either_way, plate):
    plate[:100, 220:] = (110, 160, 230)
    scene = Scene(lit(plate, shade()))
    scene.move(scene.select(mask=BALL), by=(220, -55))
    pixels = scene.render().pixels
    assert gain_of(pixels, plate)[116, 128] > 0.9
    assert (pixels[68:100, 220:] == plate[68:100, 220:]).all()


@pytest.mark.fresh_networks
def test_the_number_of_threads_changes_nothing(plate, request):
    request.addfinalizer(partial(cv2.setNumThreads, cv2.getNumThreads()))
    photo, mask = (cv2.resize(one, None, fx=4, fy=4) for one in (lit(plate, shade()), BALL * 1.0))
    results = []
    for threads in (1, 3):
        cv2.setNumThreads(threads)
        scene = Scene(photo)
        scene.move(scene.select(mask=mask > 0.5), by=(700, 0))
        results.append(scene.render().pixels)
    assert np.array_equal(*results)


def cast(start, end, width=22, softness=0.8):
    """How much a sunlit post's shadow covers."""
    stroke = cv2.line(np.zeros(SHAPE, np.float32), start, end, 1, width)
    return cv2.GaussianBlur(stroke, (0, 0), softness)


def in_the_sun(plate, cover, *things):
    """Shade is lit by the sky alone, so it is blue."""
    gain = 1 - cover[..., None] * np.array([0.6, 0.52, 0.38])
    return painted(np.rint(plate * gain).astype(np.uint8), *things)


def post(x):
    return rectangle(SHAPE, x - 11, 50, x + 11, 140)


def test_the_ground_keeps_its_own_texture_and_each_surface_its_colour(shadow_finder, plate):
    plate[:, 190:] = plate[:, 190:] * (1.2, 0.9, 0.6)
    cover = cast((120, 135), (250, 165), 34)
    result = removed(in_the_sun(plate, cover, (post(120), RED)), post(120)).pixels.astype(float)
    inner = (cv2.erode(cover, np.ones((13, 13))) > 0.99) & ~rectangle(SHAPE, 90, 0, 150, 200)
    for side in (np.arange(400) < 180, np.arange(400) > 200):
        ours, true = result[inner & side], plate[inner & side]
        assert ours.mean(axis=0) == pytest.approx(true.mean(axis=0), abs=4)
        assert np.corrcoef(ours[:, 1], true[:, 1])[0, 1] > 0.8
    rim = (cover > 0.02) & (cover < 0.98) & (np.abs(np.arange(400) - 190) > 10)
    assert np.abs(cv2.GaussianBlur(result - plate, (0, 0), 1.5))[rim].max() < 16


@pytest.mark.parametrize("way", [-1, 1], ids=["leftwards", "rightwards"])
def test_a_neighbours_shadow_stays_though_it_reaches_the_elements_foot(shadow_finder, plate, way):
    own, other = (cast((x, 132), (x + way * 72, 142), 15) for x in (200, 200 - way * 95))
    photo = in_the_sun(
        plate, np.maximum(own, other), (post(200), RED), (post(200 - way * 95), BLUE)
    )
    gain, apart = gain_of(removed(photo, post(200)).pixels, plate), np.abs(np.arange(400) - 200)
    assert gain[(own > 0.9) & (apart > 20)].mean() > 0.95
    assert gain[(other > 0.9) & (apart > 25) & (apart < 75)].mean() < 0.65


@pytest.mark.parametrize(
    ("cover", "thing"),
    [
        (cast((130, 138), (260, 160), 3), rectangle(SHAPE, 127, 30, 133, 140)),
        (cast((85, 138), (115, 138), 16), BALL),
    ],
    ids=["thin", "detached"],
)
def test_thin_and_detached_shadows_go_too(shadow_finder, plate, cover, thing):
    result = removed(in_the_sun(plate, cover, (thing, RED)), thing).pixels
    assert (result.mean(axis=2) / plate.mean(axis=2))[cover > 0.8].mean() > 0.95


def test_a_carried_shadow_is_as_sharp_as_it_was_in_a_large_photo():
    shape = 1500, 3000
    thing, shadow = rectangle(shape, 300, 200, 500, 700), disc(shape, 750, 900, 380)
    photo = painted(np.full((*shape, 3), 200, np.uint8), (shadow, 100), (thing, RED))
    scene = Scene(photo)
    scene.move(scene.select(mask=thing), by=(1500, 0), shadow_mask=shadow)
    row = scene.render().pixels[900, :, 1].astype(int)
    assert np.abs(row[:1500] - 200).max() <= 3
    assert np.abs(row[1500:] - photo[900, :1500, 1]).mean() < 1
    assert ((row > 115) & (row < 185)).sum() <= 5  # Over both edges. Cells are 3 pixels wide.


STAIN = cast((230, 150), (290, 150), 26)  # Too far off for anyone to take it for the ball's.


def test_a_click_says_which_shadow_it_is(either_way, workspace, run, plate):
    photo = in_the_sun(plate, STAIN, (BALL, RED))
    Image.fromarray(photo).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    lines = run("remove photo.png --mask mask.png --verbose -o unaided.png")[1]
    assert any("no shadow for the element at 90,90" in line for line in lines)
    assert (np.array(Image.open("unaided.png"))[STAIN > 0] == photo[STAIN > 0]).all()

    status, lines = run("remove photo.png --mask mask.png --shadow-at 260,150 --verbose -o out.png")
    assert (status, any("no shadow" in line for line in lines)) == (0, False)
    assert np.abs(gain_of(np.array(Image.open("out.png")), plate) - 1).max() < 0.1


def test_a_roughly_brushed_mask_is_enough_and_the_shadow_travels(offline, workspace, run, plate):
    Image.fromarray(in_the_sun(plate, STAIN, (BALL, RED))).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    Image.fromarray(rectangle(SHAPE, 205, 125, 318, 178)).save("shadow.png")
    edit = {
        "op": "move",
        "select": {"mask": "mask.png"},
        "by": [70, -60],
        "shadow_mask": "shadow.png",
    }
    Path("recipe.json").write_text(json.dumps({"edits": [edit]}))
    status, (offline_note, _) = run("apply recipe.json photo.png -o out.png")
    assert (status, "light is unknown" in offline_note) == (0, True)
    result = np.array(Image.open("out.png")).astype(float)
    expected = in_the_sun(plate, np.roll(STAIN, (-60, 70), (0, 1)))
    assert np.abs(cv2.GaussianBlur(result - expected, (0, 0), 2))[:, 200:].max() < 12
    middle = np.s_[145:156, 235:285, 1]  # It was divided out, not painted over.
    assert np.corrcoef(result[middle].ravel(), plate[middle].ravel())[0, 1] > 0.8


@pytest.mark.parametrize("colours", [[(250, 150, 150)], [(120, 40, 40), (60, 60, 110)]])
def test_a_mask_takes_a_reflection_away(offline, plate, colours):
    reflection, rows = disc(SHAPE, 90, 148, 28), np.arange(200)[:, None] // 9 % len(colours)
    photo = painted(plate, *((reflection & (rows == n), one) for n, one in enumerate(colours)))
    result = removed(painted(photo, (BALL, RED)), shadow_mask=reflection).pixels
    # A fill can't know the ground's own grain, so it may be off by twice that.
    grain = np.abs(cv2.GaussianBlur(plate - plate.mean(axis=(0, 1)), (0, 0), 2)).max()
    assert np.abs(cv2.GaussianBlur(result - plate.astype(float), (0, 0), 2)).max() < 2 * grain < 30


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"shadow_at": (900, 10)}, "lies outside the photo"),
        ({"shadow_at": (150, 30)}, "at 150,30 there is no shadow"),
        ({"shadow_at": (9, 9), "shadow_mask": BALL}, "cannot be combined"),
        ({"shadow_mask": BALL}, "nothing but the element"),
        ({"shadow_at": (90, 90)}, "is the element itself"),
        ({"shadow_mask": np.zeros(SHAPE, bool)}, "is empty"),
        ({"shadow_mask": "absent.png"}, "cannot read absent.png"),
    ],
)
def test_a_shadow_that_cannot_be_meant_is_refused(offline, plate, settings, cause):
    scene = Scene(painted(plate, (BALL, RED)))
    with pytest.raises(BlobsmithError, match=cause):
        scene.remove(scene.select(mask=BALL), **settings)
    assert scene.edits == ()


def test_a_thing_in_the_sky_gets_no_shadow_and_no_note(shadow_finder, plate):
    plate[:140], bird = (110, 160, 230), disc(SHAPE, 90, 50, 20)
    result = removed(painted(plate, (bird, RED)), bird)
    assert result.notes == ()
    assert not result.changes[~disc(SHAPE, 90, 50, 26)].any()


def test_a_click_on_one_piece_of_a_found_shadow_takes_all_of_it(shadow_finder, plate):
    cover = np.maximum(cast((125, 135), (220, 120), 14), cast((115, 138), (200, 175), 14))
    photo = in_the_sun(plate, cover, (post(120), RED))
    result = removed(photo, post(120), shadow_at=(190, 170)).pixels
    assert gain_of(result, plate)[cover > 0.9].min() > 0.9


def test_a_mask_of_a_hairline_counts_and_a_later_keep_withdraws_it(offline):
    shape = 600, 1200
    thing = rectangle(shape, 50, 20, 90, 100)
    line = rectangle(shape, 69, 100, 71, 550) | rectangle(shape, 69, 548, 1070, 550)
    scene = Scene(painted(np.full((*shape, 3), 200, np.uint8), (line, 120), (thing, RED)))
    element = scene.move(scene.select(mask=thing), by=(200, 0), shadow_mask=line)
    assert scene.render().pixels[line].min() > 190
    scene.move(element, by=(1, 0), shadow="keep")
    assert (scene.render().pixels[200:][line[200:]] == 120).all()


def test_a_reflection_is_not_carried_to_other_ground(offline, plate):
    reflection = disc(SHAPE, 90, 148, 28)
    plate[:, :200] //= 6
    scene = Scene(painted(plate, (reflection, (250, 150, 150)), (BALL, RED)))
    scene.move(scene.select(mask=BALL), by=(220, 0), shadow_mask=reflection)
    assert (scene.render().pixels[125:, 230:] == plate[125:, 230:]).all()


def test_a_transparent_speck_does_not_hide_a_shadow(either_way, plate):
    photo = np.dstack([lit(plate, shade()), np.full(SHAPE, 255, np.uint8)])
    photo[50, 60, 3] = 0
    assert gain_of(removed(photo).pixels[..., :3], plate)[116, 128] > 0.9


def test_a_damaged_model_falls_back_to_the_rules(plate, monkeypatch, tmp_path, no_loaded_models):
    (tmp_path / "config.json").write_text('{"model_type": "dinov2"}')
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    monkeypatch.setattr(detection, "locate", lambda name: tmp_path)
    result = removed(lit(plate, shade()))
    assert "simple rules" in result.notes[0]
    assert gain_of(result.pixels, plate)[116, 128] > 0.9


def test_with_no_network_and_no_models_a_mask_still_works(workspace, plate):
    Image.fromarray(lit(plate, shade())).save("photo.png")
    Image.fromarray(BALL).save("mask.png")
    ran = run_offline("remove photo.png --mask mask.png -o out.png")
    assert ran.returncode == 0
    assert ran.stderr.startswith("note: shadows are found by simple rules")
    assert gain_of(np.array(Image.open("out.png")), plate)[116, 128] > 0.9


def test_the_blobctrl_engine_loses_a_reflection_too(offline, plate):
    reflection = disc(SHAPE, 90, 160, 28)
    scene = Scene(painted(plate, (reflection, (250, 150, 150)), (BALL, RED)))
    scene.remove(scene.select(mask=BALL), shadow_mask=reflection)
    pixels = scene.render(BlobCtrl(model=COMPACT, steps=1)).pixels
    assert np.abs(pixels.astype(int) - plate)[150:].max() < 35


@needs_public_data
def test_a_hydrants_shadow_goes_and_the_posts_keep_theirs(shadow_finder):
    [entry] = [one for one in read_coco(SHARED / "data/coco") if one.name.endswith("532482.jpg")]
    [hydrant] = [mask for name, _, mask in entry.labels() if name == "fire hydrant"]
    photo = entry.photo().pixels
    gain = gain_of(removed(photo, hydrant).pixels, photo + 1.0)
    assert gain[228, 185] > 1.8
    assert [gain[248, 250], gain[252, 300], gain[246, 50]] == pytest.approx([1] * 3, abs=0.1)


@needs_public_data
def test_a_dark_appliance_below_is_no_shadow(shadow_finder, selection_models):
    scene = Scene.open(next(SHARED.glob("data/coco/images/*453302.jpg")))
    scene.remove(scene.select(box=(247, 128, 315, 158)))
    assert not scene.render().changes[165:].any()


def seen_as(core=0.0, things=0.0):
    """What the finder might say of the whole photo."""
    planes = (np.broadcast_to(np.float32(one), SHAPE).copy() for one in (core, core, things, core))
    return Trace(Grid(Box(0, 0, *SHAPE[::-1]), SHAPE), *planes)


def test_the_thin_shade_that_hugs_a_thing_is_measured(plate):
    away = distance_to(BALL)
    depth = 0.35 * np.exp(-away / 3)
    shadow = with_rim(None, Photo(lit(plate, np.exp(-depth))), Region.of(BALL), seen_as(core=0.2))
    error = shadow.over(Box.of(BALL)).mean(axis=2) - depth
    assert np.abs(error[(away > 2) & (away < 8)]).mean() < 0.04


def test_a_rim_of_shade_leaves_a_shadows_sharp_edge_to_the_fill(plate):
    edge = rectangle(SHAPE, 140, 90, 150, 100)
    found = Shadow.faded(np.dstack([edge * np.float32(0.1)] * 3), edge, translation(0, 0), 0)
    photo = Photo(lit(plate, np.exp(-0.35 * np.exp(-distance_to(BALL) / 3) - 0.1 * edge)))
    both = with_rim(found, photo, Region.of(BALL), seen_as(core=0.2))
    assert both.box.area > 4 * found.box.area
    assert np.array_equal(both.harsh_part(photo.box).over(photo.box), edge)


@pytest.mark.parametrize("beside", [np.zeros(SHAPE, bool), rectangle(SHAPE, 118, 60, 122, 120)])
def test_bare_ground_and_a_dark_twig_are_no_rim_of_shade(plate, beside):
    photo = Photo(painted(plate, (beside, 30), (BALL, RED)))
    assert with_rim(None, photo, Region.of(BALL), seen_as(core=0.2)) is None


@pytest.mark.parametrize(("things", "is_own"), [(0.3, True), (0.9, False)])
def test_a_shadow_on_a_wall_is_kept_though_the_wall_looks_faintly_like_a_thing(things, is_own):
    trace = settled(seen_as(core=disc(SHAPE, 125, 90, 14) & ~BALL, things=things), BALL)
    assert trace.core.any() == is_own
