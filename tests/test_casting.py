"""Cast shadows, and reading the light from a photo's own."""

import cv2
import numpy as np
import pytest
from helpers import (
    BLUE,
    RED,
    SHARED,
    centroid,
    disc,
    ground,
    iou,
    looks,
    needs_public_data,
    painted,
    rectangle,
    sticker,
)

from blobsmith import BlobsmithError, Scene
from blobsmith.arrays import distance_to, logarithm, to_unit
from blobsmith.models.store import Models
from blobsmith.photo import read_photo
from blobsmith.rendering.placement import aim_of
from blobsmith.shadows import illumination
from blobsmith.shadows.cast import USUAL_DEPTH
from blobsmith.shadows.sunlight import Sundial, read_light
from blobsmith.shadows.survey import Survey, survey_of
from blobsmith.shadows.trace import Grid

SHAPE = (300, 400)
PLATE = ground(*SHAPE) // 4 + 150
POLE, FOOT = sticker(RED, 80, 10), (200, 190)
BLUISH = np.array([0.9, 0.8, 0.65], np.float32)
NOWHERE = np.zeros(SHAPE, bool)


def pole_at(x, y):
    return rectangle(SHAPE, x - 5, y - 80, x + 5, y)


def streak(x, y, direction, length=80):
    """The shadow of a round pole, drawn without the product's help."""
    angle = np.radians(direction)
    tip = round(x + length * np.cos(angle)), round(y + length * np.sin(angle))
    return cv2.line(np.zeros(SHAPE, np.uint8), (x, y - 2), tip, 1, 8) > 0


def brushed(shadow):
    return cv2.dilate(shadow.view(np.uint8), np.ones((5, 5))) > 0


def shaded(shade, depth=BLUISH):
    return np.rint(PLATE * np.exp(-depth * shade[..., None])).astype(np.uint8)


def darkening(scene):
    """As a depth, for red, green and blue. It is 0 on red things."""
    after = scene.render().pixels
    is_red = cv2.dilate((after[..., 0] > 1.5 * after[..., 1]).view(np.uint8), np.ones((3, 3)))
    depth = logarithm(to_unit(scene.photo.pixels)) - logarithm(to_unit(after))
    return depth * (1 - is_red[..., None])


def heading(shadow, foot=FOOT):
    across, down = centroid(shadow) - foot
    return np.degrees(np.arctan2(down, across)) % 360


@pytest.fixture(autouse=True)
def exact_finder(monkeypatch):
    """It takes all that is red for things, and all that is darker than the plate for shade."""

    def survey(photo, device):
        pixels = to_unit(photo.pixels)
        things = pixels[..., 0] > 1.5 * pixels[..., 1]
        shade = (photo.pixels.mean(axis=2) < 0.8 * PLATE.mean(axis=2)) & ~things
        grid = Grid.over(photo.box, 10**6)
        return Survey(grid, logarithm(pixels), np.float32(things), np.float32(shade))

    monkeypatch.setattr(illumination, "survey_of", survey)


def with_pole(photo=PLATE, **settings):
    scene = Scene(photo)
    scene.add(POLE, **{"foot": FOOT, "scale": 1, "behind_nearer": False, "harmonize": 0} | settings)
    return scene


@pytest.mark.parametrize("direction", [10, 60, 135, 200, 330])
@pytest.mark.parametrize("elevation", [40, 55])
def test_a_poles_shadow_ends_where_the_light_says(direction, elevation):
    shadow = darkening(with_pole(light=(direction, elevation))).mean(axis=2) > 0.25
    reach = np.hypot(*(np.argwhere(shadow)[:, ::-1] - FOOT).T).max()
    assert heading(shadow) == pytest.approx(direction, abs=7)
    assert reach == pytest.approx(80 / np.tan(np.radians(elevation)), abs=7)


def test_a_ball_lit_from_the_side_casts_more_than_a_line():
    ball = np.dstack([painted(PLATE, (~NOWHERE, RED)), disc(SHAPE, 50, 50, 30) * np.uint8(255)])
    scene = Scene(PLATE)
    scene.add(ball, to=(100, 200), light=(0, 25), harmonize=0)
    assert 20 < (darkening(scene)[:, 165].mean(axis=1) > 0.3).sum() < 35


def test_it_is_softer_further_from_the_foot():
    depth = darkening(with_pole(light=(0, 25))).mean(axis=2)
    near, far = (np.abs(np.diff(depth[:, x])).max() for x in (225, 350))
    assert near > 1.8 * far > 0


def test_it_has_the_colour_and_direction_of_the_photos_own_shadows():
    photo = painted(shaded(streak(70, 200, 40)), (pole_at(70, 200), RED))
    depth = darkening(with_pole(photo, shadow="cast"))
    assert heading(depth.mean(axis=2) > 0.35) == pytest.approx(40, abs=10)
    core = depth[streak(*FOOT, 40, 60) & ~disc(SHAPE, *FOOT, 30)]
    assert core.max(axis=0) == pytest.approx(BLUISH, abs=0.08)


def test_auto_casts_one_in_the_sun():
    photo = painted(shaded(streak(330, 200, 150)), (pole_at(330, 200), RED))
    assert heading(darkening(with_pole(photo)).mean(axis=2) > 0.35) == pytest.approx(150, abs=10)


def test_shade_that_it_crosses_gets_no_darker():
    band = rectangle(SHAPE, 250, 0, 290, 300)
    depth = darkening(with_pole(shaded(band), light=(0, 30))).mean(axis=2)
    assert depth[:, 255:285].max() < 0.08
    assert depth[:, 235].max() > 0.5 < depth[:, 305].max()


def test_two_new_shadows_do_not_add_up_where_they_cross():
    scene = with_pole(light=(45, 35))
    scene.add(POLE, foot=(300, 190), scale=1, behind_nearer=False, light=(135, 35), harmonize=0)
    crossing = darkening(scene)[225:255, 235:265].mean(axis=2)
    assert crossing.max() == pytest.approx(USUAL_DEPTH.mean(), abs=0.12)


def test_diffuse_light_gives_a_contact_shadow_and_says_so():
    result = with_pole(shadow="cast").render()
    assert (result.pixels == with_pole(shadow="contact").render().pixels).all()
    assert "give light" in " ".join(result.notes)


def test_a_thing_that_stays_can_get_a_contact_shadow():
    scene = Scene(painted(PLATE, (pole_at(*FOOT), RED)))
    scene.move(scene.select(mask=pole_at(*FOOT)), by=(0, 0), shadow="contact")
    assert darkening(scene)[186:196, 190:210].max() > 0.15


def test_a_later_light_takes_the_place_of_a_contact_shadow():
    scene = Scene(PLATE)
    pole = scene.add(POLE, to=(200, 150), shadow="contact", harmonize=0)
    scene.move(pole, by=(0, 0), light=(0, 45))
    assert darkening(scene)[185:192, 250].mean(axis=1).max() > 0.3


def test_the_black_under_a_thing_is_not_cast_across_open_ground(monkeypatch):
    monkeypatch.setattr(illumination.Caster, "depth", np.float32([3.5] * 3))
    own = streak(100, 190, 0)
    scene = Scene(painted(shaded(own), (pole_at(100, 190), RED)))
    pole = scene.select(mask=pole_at(100, 190))
    scene.move(pole, by=(150, 0), light=(0, 45), shadow_mask=brushed(own))
    assert BLUISH.mean() < darkening(scene)[:, 280:].mean(axis=2).max() < 1.3


def test_a_flipped_things_shadow_still_falls_with_the_light():
    pole, shadow = pole_at(70, 200), streak(70, 200, 30)
    scene = Scene(painted(shaded(shadow), (pole, RED)))
    scene.move(scene.select(mask=pole), by=(130, -10), flip="x", shadow_mask=brushed(shadow))
    assert heading(darkening(scene).mean(axis=2) > 0.35) == pytest.approx(30, abs=10)


def test_a_thing_that_leaves_the_sun_for_the_shade_darkens():
    pole, shadow = pole_at(70, 200), streak(70, 200, 30)
    photo = painted(shaded(shadow | rectangle(SHAPE, 270, 0, 400, 300)), (pole, RED))

    def red_at(x, **settings):
        scene = Scene(photo)
        scene.move(scene.select(mask=pole), to=(x, 160), shadow_mask=brushed(shadow), **settings)
        return scene.render().pixels[160, x, 0]

    assert red_at(330) < 0.7 * RED[0]
    assert red_at(170) == red_at(330, harmonize=0) == RED[0]


def red_thing(mask):
    return np.dstack([painted(PLATE, (~NOWHERE, RED)), mask * np.uint8(255)])


def with_thing(mask, photo=PLATE, **settings):
    """It is added where its mask is."""
    scene = Scene(photo)
    scene.add(red_thing(mask), to=scene.select(mask=mask).blob.centre, harmonize=0, **settings)
    return scene


def test_it_stays_off_a_thing_in_its_way():
    shoe = rectangle(SHAPE, 240, 175, 255, 196)
    scene = with_pole(painted(PLATE, (shoe, RED)), light=(0, 35))
    assert looks(scene.render().pixels, RED, 12)[176:195, 241:254].all()
    assert darkening(scene)[:, 265].mean(axis=1).max() > 0.5


@pytest.mark.parametrize(
    ("size", "foot", "is_shaded"), [((30, 14), (247, 196), False), ((70, 160), (220, 225), True)]
)
def test_it_falls_on_another_element_only_if_it_stands_on_that(size, foot, is_shaded):
    scene, alike = Scene(PLATE), {"scale": 1, "behind_nearer": False, "harmonize": 0}
    scene.add(sticker(BLUE, *size), foot=foot, shadow="none", **alike)
    scene.add(POLE, foot=FOOT, light=(0, 35), **alike)
    assert (scene.render().pixels[189, 247, 2] < 0.9 * BLUE[2]) == is_shaded


def test_its_edge_is_ragged_on_rough_ground_only():
    def raggedness(photo):
        block = rectangle(SHAPE, 100, 60, 190, 200)
        depth = darkening(with_thing(block, photo, light=(0, 40)))[195:230, 215:245]
        return np.abs(np.diff(depth.mean(axis=2).sum(axis=0))).mean()

    blades = np.random.default_rng(0).choice([160, 240], (1, 400, 1)).repeat(300, 0).repeat(3, 2)
    assert raggedness(blades.astype(np.uint8)) > 0.3 > 3 * raggedness(np.full_like(PLATE, 200))


def test_in_the_shade_it_keeps_its_contact_shadow():
    scene = with_pole(shaded(rectangle(SHAPE, 150, 0, 400, 300)), light=(0, 30))
    assert darkening(scene)[192, 200].mean() > 0.3


@pytest.mark.parametrize("direction", [0, 25])
def test_a_carried_shadow_that_the_frame_cut_is_completed(direction):
    pole, shadow = pole_at(350, 200), streak(350, 200, direction, 110)
    scene = Scene(painted(shaded(shadow), (pole, RED)))
    scene.move(scene.select(mask=pole), by=(-250, 0), shadow_mask=brushed(shadow), fill="patch")
    carried, whole = darkening(scene).mean(axis=2) > 0.4, streak(100, 200, direction, 110)
    assert carried[:, 140:165].any(axis=0).all()  # The cut is at 150. Nothing tells its length.
    assert distance_to(whole)[:, 150:][carried[:, 150:]].max() < 7


def test_a_replacement_of_the_same_shape_stands_in_the_old_shadow():
    block = rectangle(SHAPE, 100, 130, 160, 200)
    shadow = rectangle(SHAPE, 160, 180, 250, 200) | rectangle(SHAPE, 230, 180, 250, 230)
    scene = Scene(painted(shaded(shadow), (block, RED)))
    old = scene.select(mask=block)
    scene.replace(
        old, sticker(BLUE, 140, 120), shadow_mask=brushed(shadow), harmonize=0, fill="patch"
    )
    is_dark = scene.render().pixels.mean(axis=2) < 0.7 * PLATE.mean(axis=2)
    assert iou(is_dark[:, 175:], shadow[:, 175:]) > 0.85


def starfish():
    arms = [streak(200, 150, 72 * arm - 80, 60) for arm in range(5)]
    return brushed(np.any(arms, axis=0)) | disc(SHAPE, 200, 148, 16)


@pytest.mark.parametrize("light", [None, (30, 40)])
@pytest.mark.parametrize("flat", [brushed(streak(130, 200, -40, 170)), starfish()])
def test_a_thing_that_lies_flat_has_a_thin_shadow_all_round(flat, light):
    scene = with_thing(flat, **{"light": light} if light else {"shadow": "contact"})
    depth, away = darkening(scene).mean(axis=2), distance_to(flat)
    assert np.percentile(depth[(away > 1.5) & (away <= 2)], 10) > 0.03
    assert depth[away > 14].max() < 0.03


def test_a_car_that_is_seen_from_a_corner_is_dark_along_its_side_and_no_further():
    corners = [(150, 100), (225, 95), (235, 135), (265, 150), (262, 188), (185, 200), (147, 158)]
    body = cv2.fillPoly(np.zeros(SHAPE, np.uint8), [np.array(corners)], 1).view(bool)
    car = body & ~rectangle(SHAPE, 232, 120, 270, 148) & ~disc(SHAPE, 168, 181, 9)
    depth = darkening(with_thing(car, shadow="contact")).mean(axis=2)
    assert depth[179, 170] > 0.5
    assert depth[198, 150] < 0.1


def test_a_car_is_dark_beneath_and_a_walker_is_not():
    wheels = disc(SHAPE, 150, 186, 14) | disc(SHAPE, 250, 186, 14)
    car = rectangle(SHAPE, 120, 150, 280, 188) | rectangle(SHAPE, 150, 122, 245, 150) | wheels
    legs = streak(200, 135, 68, 66) | streak(200, 135, 112, 66)
    walker = legs | rectangle(SHAPE, 188, 60, 212, 140)
    under_car, between_feet = (
        darkening(with_thing(one, shadow="contact"))[195:200, 195:205].mean()
        for one in (car, walker)
    )
    assert under_car > 1.4
    assert 0.1 < between_feet < 0.6


def test_a_moved_thing_whose_contact_shadow_was_not_found_gets_one(monkeypatch):
    monkeypatch.setattr("blobsmith.rendering.stack.find_shadow", lambda *_: None)
    pole = pole_at(100, 200)
    for depth, is_shaded in ((0.2, True), (0, False)):
        scene = Scene(painted(shaded(rectangle(SHAPE, 93, 200, 107, 203), depth), (pole, RED)))
        scene.move(scene.select(mask=pole), by=(150, 0), fill="patch")
        assert (darkening(scene)[202, 250].mean() > 0.1) == is_shaded


@pytest.mark.parametrize("light", [(20, 30), (160, 40)])
def test_the_studios_handle_is_where_a_leaning_things_shadow_ends(light):
    lamp = rectangle(SHAPE, 185, 180, 215, 190) | streak(200, 186, -70, 90)
    scene = with_thing(lamp, light=light)
    lighting = illumination.Lighting(scene.photo, Models())
    (base, height), _ = aim_of(scene._stack.layers[0], lighting)
    fall = np.array([np.cos(np.radians(light[0])), np.sin(np.radians(light[0]))])
    shadow = np.argwhere(darkening(scene).mean(axis=2) > 0.25)[:, ::-1]
    tip = base + height / np.tan(np.radians(light[1])) * fall
    assert shadow[(shadow @ fall).argmax()] == pytest.approx(tip, abs=5)


@pytest.mark.parametrize("direction", [20, 100, 170, 320])
def test_the_light_is_read_from_a_shadow(direction):
    pole = pole_at(*FOOT)
    found = read_light([Sundial(pole, streak(*FOOT, direction, 95) & ~pole, pole)])
    assert found == pytest.approx((direction, 40), abs=8)


def test_a_pool_of_shade_has_no_direction():
    pole = pole_at(*FOOT)
    assert read_light([Sundial(pole, disc(SHAPE, *FOOT, 14) & ~pole, pole)]) is None
    assert read_light([Sundial(pole, NOWHERE, pole)]) is None


def test_a_shadow_is_where_a_plain_streak_would_be():
    shadow = darkening(with_pole(light=(70, 45))).mean(axis=2) > 0.3
    assert iou(shadow, streak(*FOOT, 70) & ~pole_at(*FOOT)) > 0.6


def test_a_light_below_the_horizon_is_refused():
    with pytest.raises(BlobsmithError, match="light"):
        with_pole(light=(30, -10))


@needs_public_data
def test_the_light_is_read_from_a_real_photo(shadow_finder):
    """A bollard, whose shadow points up and to the left."""
    photo = read_photo(SHARED / "data/shadow-pairs/sbupair-054/photo.jpg")
    assert survey_of(photo, Models()).light.direction == pytest.approx(228, abs=15)


def test_a_moved_ship_gets_no_halo_and_no_more_shade_than_it_had(monkeypatch):
    monkeypatch.setattr("blobsmith.rendering.stack.find_shadow", lambda *_: None)
    sea, hull = np.full((*SHAPE, 3), 120, np.uint8), rectangle(SHAPE, 30, 170, 150, 200)
    sea[:195] = 210
    shade = rectangle(SHAPE, 30, 200, 150, 206)
    scene = Scene(painted(sea, (shade, 105), (hull, RED)))
    scene.move(scene.select(mask=hull), by=(200, 0), fill="patch")
    there = scene.render().pixels[:, 210:]
    assert there[150:168].min() == 210
    assert 80 < there[203:, :, 0].min() < 120
