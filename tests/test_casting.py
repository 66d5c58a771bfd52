"""Cast shadows, and reading the light from a photo's own."""

import cv2
import numpy as np
import pytest
from helpers import (
    RED,
    SHARED,
    centroid,
    disc,
    ground,
    iou,
    needs_public_data,
    painted,
    rectangle,
    sticker,
)

from blobsmith import BlobsmithError, Scene
from blobsmith.arrays import logarithm, to_unit
from blobsmith.models.store import Models
from blobsmith.photo import read_photo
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
