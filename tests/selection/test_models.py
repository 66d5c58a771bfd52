import shutil

import numpy as np
import pytest
from helpers import (
    BLUE,
    RED,
    SHARED,
    disc,
    ground,
    iou,
    looks,
    needs_public_data,
    painted,
    run_offline,
)
from PIL import Image
from safetensors.torch import load_file, save_file
from scipy import ndimage

from blobsmith import BlobsmithError, Recipe, Scene
from blobsmith.demo import COFFEE, ROCKET
from blobsmith.models.networks import Network
from blobsmith.photo import read_photo
from blobsmith.selection.main_subject import main_subject
from blobsmith.selection.selector import Selector

MASK_FILES = {
    "0 or 255": lambda mask: mask * np.uint8(255),
    "0 or 1": lambda mask: mask.astype(np.uint8),
    "one bit": lambda mask: mask,
    "16 bits": lambda mask: mask * np.uint16(65535),
    "red on black": lambda mask: mask[..., None] * np.uint8([128, 0, 0]),
    "alpha only": lambda mask: mask[..., None] * np.uint8([0, 0, 0, 255]),
    "opaque": lambda mask: np.where(mask[..., None], 255, np.uint8([0, 0, 0, 255])),
}
COFFEE_IN_CUP, CUP_WALL, SAUCER, SPOON = (290, 140), (290, 240), (150, 260), (360, 285)

pytestmark = pytest.mark.fresh_networks


def holds(element, *points):
    return [bool(element.mask[y, x]) for x, y in points]


@pytest.mark.parametrize("kind", MASK_FILES)
def test_masks_as_people_save_them(kind, tmp_path, table, ball):
    Image.fromarray(MASK_FILES[kind](ball)).save(tmp_path / "mask.png")
    assert (Scene(table).select(mask=tmp_path / "mask.png").mask == ball).all()


def test_a_painted_masks_transparent_edge_is_ignored(table, ball):
    rgba = MASK_FILES["opaque"](ball)
    rgba[0, :, 3] = 0
    assert (Scene(table).select(mask=rgba).mask == ball).all()


def test_a_half_size_mask_is_scaled_with_a_note(table, ball, caplog):
    assert iou(Scene(table).select(mask=ball[::2, ::2]).mask, ball) > 0.85
    assert "80×60 and the photo 160×120" in caplog.text


@pytest.mark.parametrize(
    ("what", "cause"),
    [
        ({"mask": np.zeros((120, 160))}, "empty"),
        ({"mask": np.ones((120, 160))}, "whole photo"),
        ({"mask": ground()[..., 0] - 40}, "looks like a picture"),
        ({"mask": np.eye(120)}, "120×120 and the photo 160×120"),
        ({"at": (160, 5)}, "160,5 lies outside the photo, which is 160×120"),
        ({"at": (5, 5), "not_at": (-1, 5)}, "outside"),
        ({"box": (200, 0, 300, 50)}, "outside"),
        ({"box": (50, 50, 10, 90)}, "X0 < X1"),
        ({"not_at": (5, 5)}, "say what"),
    ],
)
def test_bad_selections_are_refused_before_a_model_loads(what, cause, table):
    with pytest.raises(BlobsmithError, match=cause):
        Scene(table, selector_model="un/usable").select(**what)


@pytest.fixture(scope="module")
def coffee(selection_models):
    return Scene.open(COFFEE)


def test_one_click_takes_the_whole_object(coffee):
    cup = coffee.select(at=CUP_WALL)
    assert holds(cup, CUP_WALL, COFFEE_IN_CUP, (290, 25), SAUCER) == [True, True, True, False]


def test_a_word_a_box_and_a_click_agree(coffee):
    clicked = coffee.select(at=CUP_WALL).mask
    assert iou(coffee.select(find=" Cup").mask, clicked) > 0.9
    assert iou(coffee.select(box=(170, 15, 412, 305)).mask, clicked) > 0.85


def test_more_clicks_add_and_exclude(coffee):
    assert holds(coffee.select(at=[SPOON, COFFEE_IN_CUP]), SPOON, COFFEE_IN_CUP) == [True, True]
    drink = coffee.select(at=COFFEE_IN_CUP, not_at=[CUP_WALL, (290, 25)])
    assert holds(drink, COFFEE_IN_CUP, CUP_WALL) == [True, False]


def test_an_exclude_click_does_not_bring_in_the_table(coffee):
    service = coffee.select(at=[COFFEE_IN_CUP, CUP_WALL, SAUCER, SPOON], not_at=(70, 310))
    assert holds(service, (290, 25), SAUCER, (30, 150), (540, 100)) == [True, True, False, False]


def test_an_unknown_word_lists_the_known_ones(selection_models, table):
    with pytest.raises(BlobsmithError, match=r"did you mean 'cup'.*airplane, apple.*zebra"):
        Scene(table, selector_model="un/usable").select(find="cupp")


def test_no_match_says_what_was_found(coffee):
    with pytest.raises(BlobsmithError, match=r"found no zebra .*cup"):
        coffee.select(find="zebra")


def test_several_matches_say_so_and_a_click_chooses(coffee):
    twins = Scene(np.hstack([coffee.photo.pixels] * 2))
    with pytest.raises(BlobsmithError, match="cup has 2 matches"):
        twins.select(find="cup")
    assert twins.select(find="cup", at=(890, 240)).blob.cx == pytest.approx(890, abs=20)
    assert twins.select(find="cup", not_rect=(0, 0, 600, 400)).blob.cx == pytest.approx(890, abs=20)


def test_an_optional_thing_is_found_though_a_point_to_leave_out_is_off_the_photo(coffee):
    scene, select = Scene.open(COFFEE), {"find": "cup", "not_at": [630, 420], "optional": True}
    scene.apply(Recipe(edits=[{"op": "move", "select": select, "by": [9, 0]}]))
    assert len(scene.blobs) == 1


def test_a_second_command_skips_both_models_slow_halves(coffee, monkeypatch):
    first = coffee.select(at=CUP_WALL).mask
    run, ran = Network.__call__, set()
    monkeypatch.setattr(
        Network, "__call__", lambda one, *inputs: ran.add(one.plan.maker) or run(one, *inputs)
    )
    assert (Scene.open(COFFEE).select(at=CUP_WALL).mask == first).all()
    assert ran == {"blobsmith.selection.graphs:SamDecoder"}


def test_clicks_use_the_upright_frame(coffee, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(coffee.photo.pixels)).save(tmp_path / "turned.png", exif=exif)
    turned = Scene.open(tmp_path / "turned.png")
    assert (turned.select(at=CUP_WALL).mask == coffee.select(at=CUP_WALL).mask).all()


def test_an_element_in_a_busy_picture_is_cut_out(selection_models):
    picture = painted(ground(200, 200), (disc((200, 200), 100, 100, 70), RED))
    scene = Scene(np.full((200, 200, 3), BLUE, np.uint8))
    scene.add(picture, to=(100, 100))
    pixels = scene.render().pixels
    assert iou(looks(pixels, RED), looks(picture, RED)) > 0.95
    assert pixels[..., 1].max() < 70


@needs_public_data
@pytest.mark.parametrize(
    ("photo", "subject", "ground"),
    [("dog", (505, 290), (320, 240)), ("lawn", (335, 240), (30, 380))],
)
def test_a_pictures_subject_need_not_lie_under_its_middle(photo, subject, ground, selection_models):
    picture = read_photo(SHARED / f"data/jobs/{photo}.jpg")
    mask = main_subject(picture, Selector())
    assert (mask[subject[::-1]], mask[ground[::-1]], mask.mean() < 0.1) == (True, False, True)


@needs_public_data
def test_a_hand_beyond_a_cuff_is_selected_with_its_person(selection_models):
    scene = Scene.open(next(SHARED.glob("data/coco/images/*0431.jpg")))
    assert scene.select(at=(206, 134)).mask[166, 300]


def test_a_pale_product_on_white_comes_in_whole(selection_models):
    body, logo = disc((200, 200), 100, 100, 70), disc((200, 200), 100, 100, 15)
    picture = painted(np.full((200, 200, 3), 255, np.uint8), (body, 235), (logo, RED))
    scene = Scene(np.zeros((200, 200, 3), np.uint8))
    scene.add(picture, to=(100, 100))
    assert iou(scene.render().pixels[..., 0] > 128, body) > 0.95


@pytest.mark.parametrize("kind", ["compressed", "shadowed", "ring"])
def test_a_product_shot_leaves_its_backdrop_behind(kind, selection_models, tmp_path):
    body, paper = disc((300, 300), 150, 130, 90), np.full((300, 300, 3), 255.0)
    if kind == "ring":
        body &= ~disc(body.shape, 150, 130, 70)
    if kind == "shadowed":
        paper -= ndimage.gaussian_filter(100.0 * disc(body.shape, 190, 220, 45), 12)[..., None]
    Image.fromarray(painted(paper, (body, RED)).astype(np.uint8)).save(tmp_path / "a.jpg")
    scene = Scene(np.zeros((300, 300, 3), np.uint8))
    scene.add(tmp_path / "a.jpg", to=(150, 130))
    pixels = scene.render().pixels
    assert iou(pixels[..., 0] > 110, body) > 0.93
    assert (pixels[..., 1] > 110).sum() < 10


@needs_public_data
def test_the_backdrop_is_not_taken_for_the_element(selection_models):
    scene = Scene(ground(200, 200))
    scene.add(SHARED / "data/photos/pen.jpg", ellipse=(100, 100, 95, 95, 0), shadow="none")
    assert 0.02 < scene.render().changes.mean() < 0.15


def test_a_model_folder_with_any_name_works_without_the_detector(
    selection_models, tmp_path, caplog
):
    folder = shutil.copytree(selection_models[0], tmp_path / "Renée/商品 1")
    scene = Scene.open(ROCKET, selector_model=str(folder), detector_model=str(tmp_path))
    assert holds(scene.select(at=(322, 260)), (322, 150), (322, 380), (250, 260)) == [1, 1, 0]
    assert "without the detector" in caplog.text


def test_a_model_that_returns_nan_is_an_error(selection_models, tmp_path, table):
    shutil.copy(selection_models[0] / "config.json", tmp_path)
    weights = load_file(selection_models[0] / "model.safetensors")
    weights["no_memory_embedding"].fill_(float("nan"))
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(BlobsmithError, match="NaN"):
        Scene(table, selector_model=str(tmp_path)).select(at=(40, 60))


def test_another_kind_of_model_is_refused(selection_models, table):
    with pytest.raises(BlobsmithError, match=r"not a Sam2Model|cannot load"):
        Scene(table, selector_model=str(selection_models[1])).select(at=(40, 60))


def test_cached_models_need_no_network(coffee, monkeypatch):
    def refuse(*_):
        pytest.fail("a connection was attempted")

    monkeypatch.setattr("socket.socket.connect", refuse)
    monkeypatch.setattr("socket.getaddrinfo", refuse)
    assert Scene.open(COFFEE).select(find="spoon").mask.any()


def test_offline_without_the_model_names_it(workspace):
    done = run_offline("remove photo.png --at 9,9 -o o.png")
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "facebook/sam2.1-hiera-tiny" in line
