import io
import json
import os
import time
from xml.etree import ElementTree
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pytest
from helpers import BLUE, RED, RELEASED, disc, looks, sticker
from PIL import Image, ImageChops

from blobsmith.photo.colour import space_of
from blobsmith.photo.reader import decode_photo


@pytest.fixture
def edits(project, move):
    soft = sticker(BLUE)
    soft[4:8, 4:-4, 3] = 100
    add = {"op": "add", "id": "<b>\a商品", "element": project.send("elements", soft)}
    return [move | {"rotate": 20}, add | {"to": [120, 62], "behind": "ball"}]


def repacked(data, changes, method=ZIP_DEFLATED):
    with ZipFile(io.BytesIO(data)) as old, ZipFile(file := io.BytesIO(), "w", method) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return file.getvalue()


def test_the_layers_stack_into_the_export(project, edits):
    archive = ZipFile(io.BytesIO(project.export(edits, kind="layers")))
    first = archive.infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", ZIP_STORED)
    assert archive.read(first) == b"image/openraster"
    assert max(Image.open(archive.open("Thumbnails/thumbnail.png")).size) <= 256

    image = ElementTree.fromstring(archive.read("stack.xml"))
    layers = image.findall("stack/layer")
    assert [layer.get("name") for layer in layers] == [
        "ball",
        "<b>商品",
        "<b>商品 shadow",
        "Background",
    ]
    canvas, sheets = Image.new("RGBA", (int(image.get("w")), int(image.get("h")))), []
    for layer in reversed(layers):
        sheets.append(Image.open(archive.open(layer.get("src"))).convert("RGBA"))
        x, y, sheet = int(layer.get("x")), int(layer.get("y")), sheets[-1]
        if layer.get("composite-op") == "svg:multiply":
            sheet = ImageChops.multiply(
                sheet, canvas.crop((x, y, x + sheet.width, y + sheet.height))
            )
        canvas.alpha_composite(sheet, (x, y))
    exported = decode_photo(project.export(edits)).pixels
    assert (np.asarray(Image.open(archive.open("mergedimage.png"))) == exported).all()
    assert np.abs(np.asarray(canvas, int)[..., :3] - exported).max() <= 2

    background, _, square, _ = map(np.asarray, sheets)
    assert not (looks(background, RED) | looks(background, BLUE)).any()
    assert (square[..., 3] == 255).sum() >= 21 * 17  # Whole, though the ball hides some of it.


def test_a_grey_photo_gives_grey_layers_at_its_depth(studio, table, ball):
    project = studio.open(table[..., 0] * np.uint16(257))
    edits = [{"op": "move", "select": project.select(ball), "by": [70, 10]}]
    archive = ZipFile(io.BytesIO(project.export(edits, kind="layers")))
    layer = decode_photo(archive.read("data/layer1.png"))
    middle = layer.pixels[layer.box.height // 2, layer.box.width // 2]
    assert middle.tolist() == [RED[0] * 257, 65535]
    assert space_of(layer.metadata.profile) == "gray"


def test_a_project_file_continues(studio, project, edits):
    again = studio.open(project.export(edits, kind="project"), "renamed.ora")
    assert again.opened["name"] == "photo.png"
    assert again.export(again.edits()) == project.export(edits)


def test_work_survives_a_restart(studio, project, edits):
    assert project.save(edits).json() == {"revision": 1}
    before = project.export(edits)
    studio.stop()
    studio.start()
    assert project.export(project.edits()) == before
    assert [one["name"] for one in studio.http.get("/api/projects").json()] == ["photo.png"]


def test_an_old_project_keeps_the_plain_fill_until_another_is_chosen(studio, project, fills):
    def drawn_with(project, **choice):
        fills.clear()
        document = project.document(project.edits()) | choice
        assert "result" in project.job("previews", {"document": document})
        return {method.name for method, _ in fills}

    old = studio.open((RELEASED / "project.ora").read_bytes())
    old.save(old.edits()[:1])
    assert drawn_with(old) == {"patch"}
    assert drawn_with(old, fill="lama") == {"lama"}
    project.save([{"op": "remove", "select": project.select(disc((120, 160), 40, 60, 14))}])
    assert drawn_with(project) == {"auto"}


def test_the_fill_leaves_with_the_recipe_and_the_project(studio, project, move):
    turn = {"op": "rotate", "select": move["select"], "rotate": 9}
    other = {"op": "remove", "select": project.select(disc((120, 160), 120, 30, 9))}
    edits = [move | {"fill": "auto"}, turn, other | {"shadow": "keep"}]
    document = project.document(edits) | {"fill": "patch"}
    project.http.put(f"{project.path}/document", json={"revision": 0, "document": document})
    archive = ZipFile(io.BytesIO(project.export(edits, kind="recipe")))
    recipe = json.loads(archive.read("recipe.json"))
    assert [edit.get("fill") for edit in recipe["edits"]] == ["auto", None, "patch"]
    assert studio.open(project.export([], kind="project")).opened["document"]["fill"] == "patch"
    assert "there is no fill 'best'" in project.post("sprites", document | {"fill": "best"}).text


def test_a_save_never_overwrites_one_it_has_not_seen(project, move):
    project.save([move])
    assert project.save([move]).json() == {"revision": 1}  # The same request again is harmless.
    assert project.save([]).status_code == 409
    assert len(project.edits()) == 1


def test_a_damaged_project_does_not_hide_the_others(studio, project, table):
    other = studio.open(table, "other.png")
    (studio.folder / project.opened["id"] / "project.json").write_text('{"format": 7}')
    assert [one["name"] for one in studio.http.get("/api/projects").json()] == ["other.png"]
    assert "format 7" in studio.http.get(project.path).json()["detail"]
    studio.http.delete(other.path)
    assert studio.http.get(other.path).status_code == 404


def test_bad_files_are_refused_and_leave_nothing(studio, project, move):
    good, manifest = project.export([move], kind="project"), "blobsmith/project.json"
    escape = "../../escaped.png"
    escaping = {"format": 1, "name": "a", "document": project.document([move])}
    escaping["document"]["recipe"]["edits"] = [{"op": "remove", "select": {"mask": escape}}]
    cases = {
        "the file is empty": b"",
        "none of JPEG": b"hello",
        "is damaged": good[:-200],
        "not a Blobsmith project": repacked(good, {manifest: None}),
        "format 7": repacked(good, {manifest: '{"format": 7, "novelty": 1}'}),
        "damaged (Expecting": repacked(good, {manifest: "{"}),
        "lacks its file": repacked(good, {f"blobsmith/{move['select']['mask']}": None}),
        "would unpack to 30": repacked(good, {"blobsmith/original": bytes(30_000_000)}),
        "limit of 5000 files": repacked(good, {str(number): "" for number in range(5000)}),
        "doesn't allow": repacked(good, {}, ZIP_BZIP2),
        "not a name that the studio gave": repacked(
            good, {manifest: json.dumps(escaping), f"blobsmith/{escape}": "x"}
        ),
    }
    before = set(studio.folder.parent.rglob("*"))
    for cause, data in cases.items():
        answer = studio.upload(data, "bad.ora")
        assert answer.status_code == 400
        assert cause in answer.json()["detail"]
    assert set(studio.folder.parent.rglob("*")) == before


def test_a_save_whose_answer_was_lost_is_no_conflict_but_a_late_one_is(project, move):
    def save(by, **stamps):
        document = project.document([move | {"by": by}] if by else [])
        body = {"revision": 0, "document": document, **stamps}
        return project.http.put(f"{project.path}/document", json=body).status_code

    assert save(None, stamp="undone", unanswered=["late"]) == 200
    assert save([1, 1], stamp="late") == 409
    assert save([2, 2], stamp="next", unanswered=["late", "undone"]) == 200
    assert project.edits()[0]["by"] == [2, 2]


def test_every_project_is_listed_and_a_repeated_request_makes_one_copy(studio, project):
    for token in [*range(104), 0]:
        project.http.post(f"{project.path}/copies", params={"token": token})
    assert len({one["name"] for one in studio.projects()}) == len(studio.projects()) == 105


@pytest.mark.parametrize(("days", "status"), [(6, 200), (8, 404)])
def test_a_deleted_project_is_erased_after_a_week(studio, project, days, status):
    project.http.delete(project.path)
    [folder] = (studio.folder / "deleted").iterdir()
    os.utime(folder, (time.time() - days * 86_400,) * 2)
    studio.stop()
    studio.start()
    assert project.post("restoration", {}).status_code == status
    assert not folder.exists()


def test_the_users_own_old_folders_are_never_erased(studio):
    (holiday := studio.folder / "deleted/holiday").mkdir(parents=True)
    for name in ("beach.jpg", "project.json"):
        (holiday / name).touch()
    for path in (*holiday.iterdir(), holiday):
        os.utime(path, (0, 0))
    studio.stop()
    studio.start()
    assert (holiday / "beach.jpg").exists()
