"""Windows, passes and paste-back, with a stand-in whose drawing is known."""

import cv2
import numpy as np
import pytest
from helpers import BLUE, GREEN, RED, centroid, differs, disc, looks, painted, sticker
from scipy import ndimage

from blobsmith import BlobCtrl, Scene
from blobsmith.arrays import distance_to
from blobsmith.blobctrl.model.conditioning import ellipse_mask
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.geometry import Box, Region
from blobsmith.photo import Metadata, Photo, profiles

FLOOR = (120, 150, 130)


class StandIn:
    """Fills the white hole with floor and the black one with the element's colour.

    Like a real model it softens and tints the whole window. It also casts a shadow to the right
    of the target, and smudges a far corner.
    """

    side, covers = 128, False

    def __init__(self, elements=1):
        self.elements, self.passes = elements, []

    def round_trip(self, picture):
        return cv2.GaussianBlur(picture.astype(np.float32) / 255, (0, 0), 0.6)

    def paint(self, conditioning, settings, seed, progress, draft):
        self.passes.append((conditioning, settings.prompt, seed))
        picture = conditioning.background.copy()
        picture[(picture == 255).all(axis=2)] = FLOOR
        for element, target, _ in conditioning.references:
            shadow = ellipse_mask(target.shifted(target.a, 0), Box.of(picture))
            picture[shadow] = picture[shadow] * 0.6
            picture[ellipse_mask(target, Box.of(picture))] = element[64, 64]
        picture[4:12, 4:12] = 0
        return self.round_trip(picture) * np.float32((0.9, 0.95, 1.05)) + np.float32(
            (0.09, 0, -0.08)
        )


def floor(height, width):
    noise = np.random.default_rng(0).normal(0, 1, (height, width, 3))
    waves = ndimage.gaussian_filter(noise, (6, 6, 0))
    return np.rint(FLOOR + 6 * waves / waves.std()).astype(np.uint8)


def render(scene, elements=1, **settings):
    model = StandIn(elements)
    return scene.render(BlobCtrlEngine(BlobCtrl(**settings), model)), model.passes


@pytest.mark.parametrize("size", [1, 5], ids=["at the model's size", "larger"])
def test_the_shadow_comes_back_and_the_tint_and_smudge_do_not(size):
    shape = 128 * size, 200 * size
    ball = disc(shape, 70 * size, 50 * size, 12 * size)
    original = painted(floor(*shape), (ball, RED))
    scene = Scene(original)
    scene.move(scene.select(mask=ball), by=(25 * size, 25 * size))
    result, passes = render(scene)

    assert len(passes) == 1
    assert centroid(looks(result.pixels, RED)) == pytest.approx((95 * size, 75 * size), abs=size)
    assert result.pixels[75 * size, 95 * size].tolist() == pytest.approx(RED, abs=10)
    assert result.pixels[50 * size, 70 * size].tolist() == pytest.approx(FLOOR, abs=3)
    in_shadow = 75 * size, 115 * size
    assert result.pixels[in_shadow] == pytest.approx(0.6 * original[in_shadow], abs=5)

    assert not differs(result.pixels, original)[~result.changes].any()
    edit = (
        ball
        | disc(shape, 95 * size, 75 * size, 13 * size)
        | disc(shape, 108 * size, 75 * size, 13 * size)
    )
    assert ndimage.distance_transform_edt(~edit)[result.changes].max() < 8 * size
    rim = result.changes & ~ndimage.binary_erosion(result.changes)
    assert np.abs(result.pixels[rim].astype(int) - original[rim]).mean() < 1.5


@pytest.mark.parametrize(("height", "width"), [(32, 32), (40, 900), (900, 61), (333, 217)])
@pytest.mark.parametrize("corner", [0.1, 0.9])
def test_any_shape_gets_a_square_and_the_element_lands_in_place(height, width, corner):
    scene, place = Scene(floor(height, width)), (corner * width, height / 2)
    target = (*place, 45 if height == 40 else 5, 5, 0) if corner < 0.5 else (*place, 3, 3, 0)
    scene.add(sticker(BLUE), ellipse=target)
    result, [(conditioning, _, _)] = render(scene)
    assert conditioning.background.shape == conditioning.foreground.shape == (128, 128, 3)
    assert result.pixels.shape == (height, width, 3)
    inside = scene.blobs[0].distance(np.moveaxis(np.indices((height, width))[::-1], 0, -1)) <= 1
    assert centroid(looks(result.pixels, BLUE, 70)) == pytest.approx(centroid(inside), abs=1)


@pytest.mark.parametrize("size", [1, 5], ids=["at the model's size", "larger"])
def test_the_element_is_laid_where_its_pixels_go_even_by_a_half_turn(size):
    shape = 128 * size, 128 * size
    ball = disc(shape, 40 * size, 50 * size, 14 * size)
    left = ball & (np.arange(shape[1]) < 40 * size)
    scene = Scene(painted(floor(*shape), (ball, RED), (left, BLUE)))
    scene.move(scene.select(mask=ball), by=(40 * size, 20 * size), rotate=180)
    _, [(conditioning, _, _)] = render(scene, plain_output=True)
    [(_, _, laid)] = conditioning.references
    assert centroid(laid[..., 3] > 0.5) == pytest.approx((80, 70), abs=0.6)
    assert laid[..., 3].sum() == pytest.approx(np.pi * 14**2, rel=0.05)
    assert 255 * laid[70, [73, 87], :3] == pytest.approx(np.array([RED, BLUE]), abs=3)


def test_a_speck_of_a_thing_is_laid_whole_as_in_training():
    legs = np.zeros((128, 128), bool)
    legs[40:44, 30:42] = legs[44:52, [30, 33, 38, 41]] = True
    blurred = cv2.GaussianBlur(painted(floor(128, 128), (legs, (100, 120, 110))), (0, 0), 1)
    scene = Scene(blurred)
    scene.move(scene.select(mask=legs), by=(40, 20))
    _, [(conditioning, _, _)] = render(scene)
    assert (
        (conditioning.references[0].laid[..., 3] > 0.9) == np.roll(legs, (20, 40), (0, 1))
    ).all()


def test_a_far_move_becomes_a_removal_without_the_prompt_and_an_addition():
    ball = disc((200, 900), 80, 100, 15)
    scene = Scene(painted(floor(200, 900), (ball, RED)))
    scene.move(scene.select(mask=ball), to=(800, 100))
    result, [(removal, first_prompt, _), (addition, second_prompt, _)] = render(
        scene, prompt="a ball"
    )
    assert (removal.targets, first_prompt, second_prompt) == ([], "", "a ball")
    assert not (addition.background == 255).all(axis=2).any()
    assert centroid(looks(result.pixels, RED)) == pytest.approx((800, 100), abs=1)
    assert not result.changes[:, 130:750].any()


@pytest.mark.parametrize("shift", [(60, 0), (100, 0), (0, 140), (180, 0)])
def test_in_a_large_photo_every_square_has_real_context_all_round(shift):
    ball = disc((900, 900), 400, 400, 30)
    scene = Scene(painted(floor(900, 900), (ball, RED)))
    scene.move(scene.select(mask=ball), by=shift)
    for conditioning, _, _ in render(scene)[1]:
        picture = conditioning.background
        holes = Box.around((picture == 0).all(axis=2) | (picture == 255).all(axis=2))
        assert holes.grown(28) & Box.of(picture) == holes.grown(28)
        assert (picture[0] != picture[3]).any()
        assert (picture[:, 0] != picture[:, 3]).any()


def test_an_object_inside_the_target_ellipse_can_stay_in_front():
    ball = disc((128, 128), 64, 35, 8)
    scene = Scene(painted(floor(128, 128), (ball, RED)))
    scene.add(sticker(BLUE, 10, 80), ellipse=(64, 64, 45, 45, 0), behind=scene.select(mask=ball))
    assert tuple(render(scene)[0].pixels[35, 64]) == RED


def test_a_translucent_photo_still_gets_the_models_drawing():
    scene = Scene(np.dstack([floor(128, 128), np.full((128, 128), 254, np.uint8)]))
    scene.add(sticker(BLUE), ellipse=(50, 64, 15, 15, 0))
    assert render(scene)[0].pixels[64, 74].tolist() == pytest.approx((72, 90, 78, 254), abs=15)


def test_several_elements_are_drawn_back_to_front_with_their_own_prompts_and_seeds():
    scene = Scene(floor(128, 128))
    front = scene.add(sticker(BLUE), to=(70, 60), prompt="blue", seed=9)
    scene.add(sticker(GREEN), to=(56, 60), behind=front)
    result, passes = render(scene, prompt="a floor")
    assert [(prompt, seed) for _, prompt, seed in passes] == [("a floor", 0), ("blue", 9)]
    assert looks(result.pixels, BLUE)[60, 63]
    assert looks(result.pixels, GREEN)[60, 48]


def test_a_swap_erases_no_earlier_placement():
    left, right = disc((128, 128), 35, 64, 11), disc((128, 128), 90, 64, 11)
    scene = Scene(painted(floor(128, 128), (left, RED), (right, BLUE)))
    scene.move(scene.select(mask=left), to=(90, 64))
    scene.move(scene.select(mask=right), to=(35, 64))
    pixels = render(scene)[0].pixels
    assert centroid(looks(pixels, RED)) == pytest.approx((90, 64), abs=1)
    assert centroid(looks(pixels, BLUE)) == pytest.approx((35, 64), abs=1)


def test_an_object_that_stays_in_front_keeps_its_own_pixels():
    ball = disc((128, 128), 50, 64, 14)
    scene = Scene(painted(floor(128, 128), (ball, RED)))
    scene.add(sticker(BLUE), to=(66, 64), behind=scene.select(mask=ball))
    result, passes = render(scene)
    assert len(passes) == 1
    assert (result.pixels[ndimage.binary_erosion(ball, iterations=3)] == RED).all()


def test_a_new_edit_does_not_redraw_a_distant_one():
    scene, model = Scene(floor(128, 900)), StandIn()
    engine = BlobCtrlEngine(BlobCtrl(), model)
    for x in (80, 800):
        scene.add(sticker(BLUE), to=(x, 60))
        scene.render(engine)
    assert len(model.passes) == 2


def test_the_model_sees_srgb_and_the_photo_keeps_its_space_and_depth():
    deep = floor(128, 128).astype(np.uint16) * 257
    scene = Scene(Photo(deep, Metadata(profile=profiles.profile_from_codes(12, 13))))
    scene.add(sticker((255, 0, 0)), to=(60, 60))
    result, [(conditioning, _, _)] = render(scene)
    assert conditioning.foreground[64, 64].tolist() == pytest.approx((255, 0, 0), abs=2)
    assert result.pixels.dtype == np.uint16
    assert result.pixels[60, 60] / 257 == pytest.approx((234, 51, 35), abs=12)


def test_transparency_moves_with_the_element():
    ball = disc((128, 128), 40, 64, 12)
    scene = Scene(painted(np.zeros((128, 128, 4), np.uint8), (ball, (*RED, 255))))
    scene.move(scene.select(mask=ball), by=(45, 0))
    assert (render(scene)[0].pixels[..., 3] == 255 * np.roll(ball, 45, axis=1)).all()


class Tiny:
    """Like a model on pixels, it fills what was painted out, and hands back all else."""

    side, elements, covers = 32, 1, True

    def round_trip(self, picture):
        return np.float32(picture / 255)

    def paint(self, conditioning, *_):
        return self.round_trip(painted(conditioning.picture, (conditioning.painted, FLOOR)))


@pytest.mark.parametrize("op", ["remove", "move"])
@pytest.mark.parametrize("is_round", [True, False])
def test_a_tiny_model_leaves_no_rim_of_a_thing_in_a_large_photo(op, is_round):
    thing = disc((700, 700), 200, 355, 130)
    if not is_round:
        thing = Region(Box(90, 210, 310, 480), np.ones((270, 220), bool)).over(Box.of(thing))
    scene = Scene(painted(np.full((700, 700, 3), FLOOR, np.uint8), (thing, RED)))
    place = {"by": (330, 0)} if op == "move" else {}
    getattr(scene, op)(scene.select(mask=thing), shadow="keep", **place)
    pixels = scene.render(BlobCtrlEngine(BlobCtrl(), Tiny())).pixels
    assert np.abs(pixels[thing].astype(int) - FLOOR).max() <= 3


class Knowing(StandIn):
    """It draws the true edit at its own size, with the element in a dimmer light."""

    def __init__(self, truth):
        super().__init__()
        self.truth = cv2.resize(truth, (self.side,) * 2, interpolation=cv2.INTER_AREA)

    def paint(self, *_):
        return np.float32(self.truth / 255)

    def round_trip(self, picture):
        return np.float32(picture / 255)


def test_a_large_element_keeps_its_fine_print_in_the_models_light():
    def fine(pixels):
        grey = pixels.mean(axis=2)
        return (grey - cv2.GaussianBlur(grey, (0, 0), 1.5))[distance_to(~there) > 12]

    shape, rng = (640, 640), np.random.default_rng(0)
    here, there = disc(shape, 200, 320, 150), disc(shape, 440, 320, 150)
    coarse = np.kron(rng.integers(60, 180, (16, 16)), np.ones((40, 40)))
    label = (coarse + 50 * rng.integers(0, 2, shape))[..., None] * (1, 0.4, 0.3)
    photo = np.where(here[..., None], label, floor(*shape)).astype(np.uint8)
    truth = np.where(there[..., None], 0.7 * np.roll(label, 240, axis=1), floor(*shape))
    scene = Scene(photo)
    scene.move(scene.select(mask=here), by=(240, 0), shadow="keep")
    for is_plain in (False, True):
        engine = BlobCtrlEngine(BlobCtrl(plain_output=is_plain), Knowing(truth))
        pixels = scene.render(engine).pixels
        error = np.square(fine(pixels) - fine(truth)).mean() / fine(truth).var()
        assert error > 0.5 if is_plain else error < 0.1
        assert pixels[there].mean() == pytest.approx(truth[there].mean(), abs=2)
