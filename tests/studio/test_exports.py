"""Each export holds what it says, and no more."""

import gc
import io
import json
import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from helpers import BLUE, GREEN, RED, disc, looks, painted, sticker
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from blobsmith import Recipe, Scene
from blobsmith.demo import COFFEE
from blobsmith.photo import read_photo
from blobsmith.studio import library, limits
from test_support.handheld import handheld


def tagged(pixels):
    """As a PNG that names its photographer and its place."""
    exif = Image.Exif()
    exif[Base.Artist], exif[IFD.GPSInfo] = "Ada Artist", {GPS.GPSMapDatum: "Secret datum"}
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", exif=exif)
    return file.getvalue()


def tags_in(data):
    return [word for word in ("Ada", "Secret") if word.encode() in data]


def pictures_in(archive):
    names = (name for name in archive.namelist() if name.endswith(".png"))
    return {name: np.asarray(Image.open(archive.open(name)).convert("RGBA")) for name in names}


def unzipped(data):
    return ZipFile(io.BytesIO(data))


@pytest.mark.parametrize("is_clear", [False, True], ids=["opaque", "transparent"])
def test_layers_hold_nothing_of_what_was_removed_or_replaced(studio, table, ball, is_clear):
    dog, cat = disc(ball.shape, 120, 30, 9), disc(ball.shape, 120, 90, 9)
    photo = painted(table, (dog, RED), (cat, GREEN))
    if is_clear:  # It has a secret of its own under zero alpha, too.
        hidden = disc(ball.shape, 8, 8, 7)
        photo = np.dstack([painted(photo, (hidden, RED)), ~hidden * np.uint8(255)])
    project = studio.open(tagged(photo))
    edits = [
        {"op": "move", "id": "cat", "select": project.select(cat), "by": [-70, -30], "rotate": 9},
        {"op": "remove", "id": "Alice", "select": project.select(ball)},
        {"op": "move", "id": "Rex", "select": project.select(dog), "by": [3, 0]},
        {"op": "replace", "target": "Rex", "element": project.send("elements", sticker(BLUE))},
    ]
    archive = unzipped(data := project.export(edits, kind="layers"))
    pictures = pictures_in(archive)
    assert {*archive.namelist()} - {*pictures} == {"mimetype", "stack.xml"}
    assert len(pictures) == 6
    for name, pixels in pictures.items():
        assert not looks(pixels[..., :3], RED).any(), name
        assert not pixels[pixels[..., 3] == 0].any(), name
    layers = ElementTree.fromstring(archive.read("stack.xml")).iter("layer")
    names = [layer.get("name") for layer in layers]
    assert names == ["Element 2", "Element 2 shadow", "cat", "Background"]
    assert not tags_in(data)
    assert "neither the original nor the edits" in studio.upload(data).text


def test_a_project_file_says_that_it_holds_the_original(project):
    outcome = project.job("exports", {"document": {}, "kind": "project"})
    assert outcome["result"]["name"] == "photo-project-with-original.ora"
    assert "still shows what you removed" in outcome["notes"][0]
    refusal = project.post("exports", {"document": {}, "kind": "project", "metadata": "none"})
    assert "holds the original with all its metadata" in refusal.json()["detail"]


@pytest.mark.parametrize(
    ("choice", "left"), [("keep", ["Ada", "Secret"]), ("no-location", ["Ada"]), ("none", [])]
)
def test_the_request_or_else_its_recipe_chooses_the_metadata(studio, table, choice, left):
    project = studio.open(tagged(table))
    assert tags_in(project.export([], metadata=choice)) == left
    assert tags_in(project.export([], document=project.document([], metadata=choice))) == left
    recipe = unzipped(project.export([], kind="recipe", metadata=choice)).read("recipe.json")
    assert json.loads(recipe).get("metadata", "keep") == choice


def test_the_dialog_offers_the_metadata_and_warns_of_a_project(
    new_tab, studio, moved, table, tmp_path
):
    tab = new_tab(studio.open(tagged(table)))
    assert tags_in(tab.export("photo", tmp_path).read_bytes()) == ["Ada", "Secret"]
    assert tags_in(tab.export("photo", tmp_path, metadata="no-location").read_bytes()) == ["Ada"]
    assert not tags_in(tab.export("layers", tmp_path).read_bytes())
    layered = tab.export("psd", tmp_path, metadata="no-location")
    assert (Image.open(layered).layers[0][0], tags_in(layered.read_bytes())) == (
        "Background",
        ["Ada"],
    )
    assert tags_in(tab.export("project", tmp_path).read_bytes()) == ["Ada", "Secret"]
    choice = tab.page.locator("label:has([value=project])")
    assert "still shows what you removed" in choice.text_content()


def test_a_recipe_holds_only_what_its_edits_use_and_draws_the_same(studio, tmp_path):
    truth = read_photo(COFFEE).srgb(300)
    thing, passer_by = disc(truth.shape, 110, 80, 20), disc(truth.shape, 165, 80, 9)
    project = studio.open(photo := painted(truth, (thing, BLUE)))
    element = sticker(BLUE)
    element[element[..., 3] == 0, :3] = GREEN
    # As an earlier release, or a project file, may have left them.
    files = {
        "plates/0000000000000000.png": handheld(painted(truth, (passer_by, GREEN)), seed=1),
        "elements/0000000000000000.png": element,
        "masks/0000000000000000.png": thing,
    }
    for name, pixels in files.items():
        (project.folder / name).parent.mkdir()
        (project.folder / name).write_bytes(tagged(pixels))
    plate, element, mask = files
    edits = [
        {"op": "remove", "select": {"mask": mask}, "plate": plate},
        {"op": "add", "element": element, "to": [240, 150], "rotate": 20, "scale": 0.8},
    ]
    archive = unzipped(data := project.export(edits, kind="recipe"))
    assert not tags_in(data)
    assert len(pictures := pictures_in(archive)) == 3
    assert not any(looks(pixels[..., :3], GREEN).any() for pixels in pictures.values())

    archive.extractall(tmp_path / "recipe")
    (scene := Scene(photo)).apply(Recipe.load(tmp_path / "recipe/recipe.json"))
    result = scene.render()
    assert (result.pixels == np.asarray(Image.open(io.BytesIO(project.export(edits))))).all()
    assert np.abs(result.pixels[thing] - truth[thing].astype(int)).mean() < 4


def test_a_second_shot_is_stored_without_its_metadata(studio):
    project = studio.open(truth := read_photo(COFFEE).srgb(300))
    assert not tags_in((project.folder / project.send("plates", tagged(truth))).read_bytes())


def test_clients_that_export_together_each_get_their_file(project):
    def export(suffix):
        return project.job("exports", {"document": {}, "suffix": suffix})["result"]["url"]

    formats = {".png": "PNG", ".jpg": "JPEG", ".tif": "TIFF", ".webp": "WEBP", ".gif": "GIF"}
    with ThreadPoolExecutor(5) as clients:
        urls = list(clients.map(export, formats))
    files = [io.BytesIO(project.http.get(url).raise_for_status().content) for url in urls]
    assert [Image.open(file).format for file in files] == [*formats.values()]

    for age, path in enumerate((project.folder / "exports").iterdir()):
        os.utime(path, (age, age))
    assert project.http.get(export(".png")).is_success
    assert len(list((project.folder / "exports").iterdir())) == limits.EXPORTS_KEPT


def test_a_closed_project_is_freed_without_the_cycle_collector(studio, table, ball, monkeypatch):
    def watched(data, decode=library.decode_photo):
        photos.append(weakref.ref(photo := decode(data)))
        return photo

    photos = []
    monkeypatch.setattr(library, "decode_photo", watched)
    gc.disable()
    try:
        project = studio.open(table)
        move = {"op": "move", "select": project.select(ball), "by": [70, 10]}
        assert project.post("sprites", project.document([move])).is_success
        assert "result" in project.job("previews", {"document": project.document([move])})
        for kind in ("photo", "layers", "recipe"):
            project.export([move], kind=kind)
        astray = project.document([move | {"by": [900, 0]}])
        assert "error" in project.job("previews", {"document": astray})
        assert project.post("sprites", astray).status_code == 400
        for _ in range(limits.OPEN_PROJECTS):
            studio.open(table)
        assert [photo() is None for photo in photos] == [True] + [False] * limits.OPEN_PROJECTS
    finally:
        gc.enable()
