import base64
import gc
import io
import json
import shutil
import tracemalloc
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
import tifffile
from helpers import BLUE, RED, TINY, centroid, differs, disc, ground, looks, painted, sticker
from PIL import Image, ImageOps

from blobsmith import BlobCtrl, Recipe, Scene
from blobsmith.demo import COFFEE
from blobsmith.photo import read_photo
from blobsmith.photo.reader import decode_photo
from blobsmith.studio.workspace import Runtime


def shown(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def mask_of(studio, project, picked):
    return read_photo(studio.folder / project.opened["id"] / picked["file"]).pixels > 0


def test_a_preview_is_the_export_shrunk(studio):
    ball = disc((200, 3000), 300, 100, 30)
    project = studio.open(painted(ground(200, 3000), (ball, RED)))
    edits = [{"op": "move", "select": project.select(ball), "by": [2000, 0], "seed": 5}]
    exported = Image.open(io.BytesIO(project.export(edits)))

    whole = project.job("previews", {"document": project.document(edits)})["result"]
    assert shown(whole["picture"]).size == (2048, 137)
    shrunk = np.asarray(exported.resize((2048, 137), Image.Resampling.BOX), int)
    assert np.abs(shown(whole["picture"]) - shrunk).mean() < 3
    assert whole["changes"].count("M") >= 2  # Where it was, and where it is.

    box = [260, 60, 340, 140]
    detail = project.job("previews", {"document": project.document(edits), "box": box})["result"]
    assert np.abs(shown(detail["picture"]) - np.asarray(exported.crop(box), int)).mean() < 2


def test_a_sprite_lies_where_the_element_lands(project, move):
    edits = [move | {"scale": [1.5, 0.8], "rotate": 30}]
    sprite = project.post("sprites", project.document(edits)).json()
    x, y = centroid(np.asarray(shown(sprite["picture"]))[..., 3] > 127) + 0.5
    placed = np.array([x, y, 1]) @ np.reshape(sprite["matrix"], (3, 2))
    landed = centroid(looks(decode_photo(project.export(edits)).pixels, RED))
    assert placed == pytest.approx(landed, abs=0.3)


def test_a_16_bit_tiff_keeps_its_size_and_depth(studio, table, ball):
    deep = table * np.uint16(256) + np.random.default_rng(0).integers(0, 256, table.shape, "uint16")
    tifffile.imwrite(file := io.BytesIO(), deep, photometric="rgb")
    project = studio.open(file.getvalue(), "scan.tiff")
    edits = [{"op": "move", "select": project.select(ball), "by": [70, 10]}]
    result = tifffile.imread(io.BytesIO(project.export(edits)))
    assert (result.dtype, result.shape) == (np.uint16, deep.shape)
    assert (result[65:75, 105:115] == deep[55:65, 35:45]).all()
    assert not differs(result, deep)[:25].any()

    preview = project.job("previews", {"document": project.document(edits)})["result"]
    assert looks(np.asarray(shown(preview["picture"])), RED)[70, 110]
    as_jpeg = project.job("exports", {"document": project.document(edits), "suffix": ".jpg"})
    assert as_jpeg["result"]["name"] == "scan-edited.jpg"
    assert as_jpeg["notes"][-1] == "JPEG holds 8 bits, not 16; PNG or TIFF would"


def test_a_rotated_phone_photo_is_edited_upright(studio, table):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(table)).save(file := io.BytesIO(), "JPEG", exif=exif, quality=95)
    project = studio.open(file.getvalue(), "IMG_1.JPG")
    assert (project.opened["width"], project.opened["height"]) == (160, 120)
    dot = project.post("selections", {"strokes": [{"points": [[40, 60]], "radius": 15}]}).json()
    edits = [{"op": "move", "select": {"mask": dot["file"]}, "by": [70, 10]}]
    result = Image.open(io.BytesIO(project.export(edits)))
    assert (result.format, result.getexif()[0x0112]) == ("JPEG", 6)
    assert centroid(looks(np.asarray(ImageOps.exif_transpose(result)), RED)) == pytest.approx(
        (110, 70), abs=1
    )


def test_strokes_add_to_a_mask_and_take_from_it(studio, project, ball):
    strokes = [
        {"points": [[60, 100], [100, 100]], "radius": 4},
        {"points": [[40, 60]], "radius": 5, "erase": True},
    ]
    picked = project.post("selections", {"select": project.select(ball), "strokes": strokes})
    mask = mask_of(studio, project, picked.json())
    assert [mask[100, 80], mask[106, 80], mask[60, 40], mask[60, 50]] == [1, 0, 0, 1]
    nothing = project.post("selections", {"strokes": strokes[1:]})
    assert nothing.json() == {"detail": "nothing would be left of the selection"}


@pytest.mark.usefixtures("selection_models")
def test_words_clicks_and_alternatives(studio):
    project = studio.open(COFFEE.read_bytes())

    def pick(**request):
        return project.post("selections", request).raise_for_status().json()

    cup = pick(select={"find": "cup"})
    assert cup["name"] == "cup"
    assert mask_of(studio, project, cup)[140, 290]
    assert "did you mean" in project.post("selections", {"select": {"find": "cupp"}}).text

    click = {"at": [[290, 140]]}
    first, second = pick(select=click), pick(select=click, alternative=1)
    assert (second["alternative"], second["file"] != first["file"]) == (1, True)
    assert pick(select=click, alternative=12)["file"] == first["file"]  # 1 to 4 all divide 12.

    wider = pick(select={"box": [170, 15, 410, 300], "at": [[110, 250]]})
    assert mask_of(studio, project, wider)[[140, 250], [290, 110]].all()


def test_a_picture_on_a_plain_backdrop_is_cut_out_once(studio, project):
    shape = disc((50, 50), 25, 25, 15)
    file = project.send("elements", painted(np.full((50, 50, 3), 255, np.uint8), (shape, BLUE)))
    alpha = read_photo(studio.folder / project.opened["id"] / file).alpha
    assert (alpha / 255).sum() == pytest.approx(shape.sum(), rel=0.03)
    nothing = sticker(BLUE) * np.uint8([1, 1, 1, 0])
    Image.fromarray(nothing).save(png := io.BytesIO(), "PNG")
    answer = studio.http.post(f"{project.path}/elements", content=png.getvalue())
    assert answer.json() == {"detail": "the picture is wholly transparent"}


def test_the_api_documents_the_recipes_own_edits(studio):
    documented = studio.http.get("/openapi.json").json()["components"]["schemas"]
    for name, schema in Recipe.model_json_schema()["$defs"].items():
        found = documented.get(f"{name}-Input") or documented[name]
        assert found["properties"].keys() == schema["properties"].keys()


def test_a_bad_edit_is_refused_in_a_recipes_words(project, move):
    answer = project.save([move, {"op": "resize", "target": "ball", "scael": 2}])
    assert answer.status_code == 422
    assert answer.json() == {"detail": "edit 2: unknown key 'scael'; did you mean 'scale'?"}


def test_closing_the_connection_cancels_that_render(project, move, stall):
    look, stopped = {"document": project.document([move])}, stall()
    with project.http.stream("POST", f"{project.path}/previews", json=look) as answer:
        events = map(json.loads, answer.iter_lines())
        assert next(one for one in events if one["stage"] == "Filling")["done"] > 0
        assert not stopped.is_set()
    assert stopped.wait(30)
    assert "result" in project.job("previews", look)


def test_blobctrl_says_what_it_lacks(project, move):
    outcome = project.job("previews", {"document": project.document([move], engine="blobctrl")})
    assert "start the studio with --model" in outcome["error"]


@pytest.mark.parametrize("models", [Runtime(blobctrl=BlobCtrl(model=TINY))])
def test_blobctrl_takes_its_controls_from_the_request(project, move, table, ball, tmp_path):
    controls = {"steps": 2, "guidance": 3, "prompt": "a ball"}
    document = project.document([move], engine="blobctrl") | {"controls": controls}
    url = project.job("exports", {"document": document})["result"]["url"]
    scene = Scene(table)
    scene.move(scene.select(mask=ball), by=(70, 10))
    expected = scene.render(BlobCtrl(model=TINY, **controls)).pixels
    assert (decode_photo(project.http.get(url).content).pixels == expected).all()
    url = project.job("exports", {"document": document, "kind": "recipe"})["result"]["url"]
    ZipFile(BytesIO(project.http.get(url).content)).extractall(tmp_path / "export")
    assert TINY.name not in (tmp_path / "export/recipe.json").read_text()
    shutil.copytree(TINY, tmp_path / "export/model")
    (again := Scene(table)).apply(recipe := Recipe.load(tmp_path / "export/recipe.json"))
    assert (again.render(recipe.engine_settings(), seed=recipe.seed).pixels == expected).all()


def test_memory_is_bounded_after_50_photos(studio):
    def held_after(count):
        for _ in range(count):
            project = studio.open(photo)
            assert "result" in project.job("previews", {"document": {}})
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    photo = np.zeros((300, 400, 3), np.uint8)
    tracemalloc.start()
    try:
        early, late = held_after(5), held_after(45)
    finally:
        tracemalloc.stop()
    assert late - early < 5 * photo.nbytes  # Keeping them all would take 90 times it.


def test_an_uploaded_soft_mask_is_stored_soft(studio, project, ball):
    soft = Image.fromarray(ball * np.uint8(255)).reduce(4).resize(ball.shape[::-1], Image.BILINEAR)
    soft.save(file := io.BytesIO(), "PNG")
    picked = studio.http.post(f"{project.path}/masks", content=file.getvalue()).json()
    assert np.abs(project.mask(picked["file"]) - np.asarray(soft, int)).max() <= 2


def test_notes_reach_the_page_from_uploads_and_from_renders(studio, project, ball):
    half = Image.fromarray(ball * np.uint8(255)).reduce(2)
    half.save(file := io.BytesIO(), "PNG")
    picked = studio.http.post(f"{project.path}/masks", content=file.getvalue()).json()
    assert "the mask was scaled" in picked["notes"][0]
    document = project.document([{"op": "remove", "select": {"mask": picked["file"]}}])
    outcome = project.job("exports", {"document": document, "suffix": ".gif"})
    assert any("GIF holds 256 colours" in text for text in outcome["notes"])
