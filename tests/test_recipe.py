import json

import numpy as np
import pytest
from helpers import BLUE, RED, centroid, disc, looks, sticker
from PIL import Image
from PIL.ExifTags import Base

from blobsmith import BlobCtrl, BlobsmithError, Recipe, Scene
from blobsmith.arrays import from_unit

BALL = {"mask": "mask.png"}
FORMAT_1 = """{"format": 1, "engine": "patch", "seed": 2, "edits": [
  {"op": "move", "id": "ball", "select": {"mask": "../mask.png"}, "by": [60, 0], "seed": 3},
  {"op": "resize", "target": "ball", "scale": 1.2},
  {"op": "rotate", "target": "ball", "rotate": 15},
  {"op": "add", "element": "parts\\\\é.png", "ellipse": [115, 60, 18, 18, 0], "behind": "ball"}
]}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_with_paths_relative_to_the_recipe(encoding, workspace, table):
    (workspace / "recipes/parts").mkdir(parents=True)
    Image.fromarray(sticker(BLUE)).save("recipes/parts/é.png")
    (workspace / "recipes/a.json").write_text(FORMAT_1, encoding, newline="\r\n")
    scene = Scene(table)
    scene.apply("recipes/a.json")
    pixels = scene.render().pixels
    assert centroid(looks(pixels, RED)) == pytest.approx((100, 60), abs=0.5)
    assert looks(pixels, RED, 60).sum() == pytest.approx(np.pi * (14 * 1.2) ** 2, rel=0.06)
    assert looks(pixels, BLUE)[60, 122]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([{"op": "move", "select": BALL, "scael": 2}], "edit 1: unknown key 'scael'.*'scale'"),
        ([{"op": "remove", "select": {"att": [1, 2]}}], "edit 1: select: unknown key 'att'"),
        ([{"op": "delete", "select": BALL}], "'delete'.*'remove'"),
        ([{"select": BALL}], "'op' is missing"),
        ([{"op": "resize", "select": BALL}], "scale: is missing"),
        ([{"op": "resize", "select": BALL, "scale": float("nan")}], "scale: .*got nan"),
        ([{"op": "move", "select": BALL, "ellipse": [1, 1, 0, 5, 0]}], "half a pixel"),
        ([{"op": "remove"}], "one of select and target"),
        ([{"op": "remove", "select": BALL}, {"op": "remove", "target": "x"}], "edit 2: .* id 'x'"),
        ([{"op": "add", "id": "a", "element": "mask.png", "to": [9, 9]}] * 2, "already names"),
        ([{"op": "add", "element": "gone.png", "to": [9, 9]}], "gone.png: No such file"),
    ],
)
def test_a_faulty_edit_is_named_and_none_is_applied(edits, message, workspace, table):
    (workspace / "a.json").write_text(json.dumps({"format": 1, "edits": edits}))
    scene = Scene(table)
    with pytest.raises(BlobsmithError, match=message):
        scene.apply("a.json")
    assert scene.edits == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": 4, "edits": [{"op": "warp"}], "new": 1}', "reads format 3"),
        (b'{"edits": [],}', "line 1 column 14"),
        (b'{"edits": [], "edits": []}', "appears twice"),
        ('{"engine": "é"}'.encode("cp1252"), "not UTF-8"),
        (b"[]", "dictionary"),
        (b'{"metadata": "some", "edits": []}', "metadata: should be 'keep', 'no-location' or"),
        (b" " * 1_000_001, "1 MB"),
    ],
    ids=["newer", "comma", "repeat", "encoding", "list", "metadata", "huge"],
)
def test_a_faulty_file_is_named(content, message, tmp_path):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(BlobsmithError, match=message):
        Recipe.load(tmp_path / "a.json")


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32, np.float64])
def test_a_scenes_recipe_reads_back_to_the_same_pixels(workspace, run, ball, kind):
    Image.fromarray(sticker(BLUE)).save("tile.png")
    scene = Scene.open("photo.png")
    thing = scene.select(mask=ball.astype(kind))
    spot = scene.select(mask=disc(ball.shape, 120, 90, 9))
    copy = scene.add(from_unit(scene.cut_out(thing), kind), to=(100, 30), scale=0.7)
    scene.move(thing, by=(50.5, 20), rotate=20, behind=spot, seed=4)
    scene.replace(spot, "tile.png", behind=copy, harmonize=0.3)
    (workspace / "kept").mkdir()
    scene.recipe(seed=5).save("kept/edit.json")

    (moved := workspace.with_name(f"{workspace.name}-moved")).mkdir()
    for name in ("kept", "tile.png"):  # Its paths must be relative.
        (workspace / name).rename(moved / name)
    assert run("apply", moved / "kept/edit.json", "photo.png", "-o", "out.png")[0] == 0
    assert np.array_equal(np.array(Image.open("out.png")), scene.render(seed=5).pixels)


def test_saving_replaces_no_recipe_unasked(workspace, table, ball):
    scene = Scene(table)
    scene.remove(scene.select(mask=ball))
    (workspace / "edit.json").write_text("mine")
    with pytest.raises(BlobsmithError, match="exists"):
        scene.recipe().save("edit.json")
    assert (workspace / "edit.json").read_text() == "mine"
    assert not (workspace / "edit-files").exists()


@pytest.mark.parametrize("array", [np.array([[{}]]), np.zeros(5), np.zeros((5, 5, 9))])
def test_an_array_file_that_is_no_picture_is_refused(workspace, run, array):
    np.save("thing.npy", array)
    status, (error,) = run("add photo.png --element thing.npy --to 50,50 -o out.png")
    assert (status, "cannot read thing.npy" in error) == (1, True)


def test_a_recipe_that_could_not_be_applied_is_not_saved(workspace, table):
    Image.fromarray(sticker(BLUE)).save("tile.png")
    scene = Scene(table)
    scene.add("tile.png", to=(50, 50))
    with pytest.raises(BlobsmithError, match="no engine 'gimp'"):
        scene.recipe(engine="gimp")
    (workspace / "tile.png").unlink()
    with pytest.raises(BlobsmithError, match=r"tile\.png is not there"):
        scene.recipe().save("edit.json")
    assert not (workspace / "edit.json").exists()


@pytest.mark.parametrize("choice", ["keep", "no-location", "none"])
def test_the_choice_of_metadata_is_saved(choice, tmp_path):
    Recipe(metadata=choice, edits=()).save(path := tmp_path / "a.json")
    assert Recipe.load(path).metadata == choice


def test_a_recipe_names_no_path_of_this_machine(tmp_path, monkeypatch, table, ball, caplog):
    monkeypatch.setenv("HOME", str(home := tmp_path / "alice"))
    for folder in (home / "weights", home / "others", tmp_path / "shared"):
        folder.mkdir(parents=True)
    exif = Image.Exif()
    exif[Base.Artist] = "alice"
    Image.fromarray(sticker(BLUE)).save(home / "tile.png", exif=exif)
    edits = [
        {"op": "add", "element": home / "tile.png", "to": (9, 9)},
        *(
            {"op": "remove", "select": {"mask": ball}, "fill": "mae", "fill_model": model}
            for model in ("~/weights", home / "others", "~/weights", "maker/model")
        ),
    ]
    recipe = Recipe(edits=edits).for_engine(BlobCtrl(model=home / "weights", base_model="a/b"))
    recipe.save(path := tmp_path / "shared/r.json")

    stored = json.loads(path.read_text())
    assert (stored["settings"]["model"], stored["settings"]["base_model"]) == ("./model", "a/b")
    models = [edit["fill_model"] for edit in stored["edits"][1:]]
    assert models == ["./fill_model", "./fill_model-2", "./fill_model", "maker/model"]
    assert not any(b"alice" in one.read_bytes() for one in path.parent.rglob("*.*"))
    assert "beside it as model, or pass --model" in caplog.text
    again = Recipe.load(path)
    assert np.array_equal(np.array(Image.open(again.edits[0].element)), sticker(BLUE))
    assert again.settings["model"] == str(path.with_name("model"))
