"""The page's elements become a recipe on the server, and its controls come from there."""

import io
import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from helpers import BLUE, disc, sticker
from PIL import Image, ImageOps
from playwright.sync_api import expect

from blobsmith.edits.declaration import Option
from blobsmith.studio import controls

XMP_TURNED = Path(__file__).parents[1] / "data/files/xmp-orientation.jpg"


def opened_after(project, *elements, **settings):
    revision = project.http.get(project.path).json()["revision"]
    body = {"revision": revision, "document": {"elements": elements, **settings}}
    project.http.put(f"{project.path}/document", json=body).raise_for_status()
    return project.http.get(project.path).json()


def test_an_element_keeps_the_options_that_cannot_act_out_of_its_edits(project, move):
    mask = move["select"]["mask"]
    options = {"exposure": 1, "shadow": "cast", "light": [30, 50], "sample": mask, "seed": 2}
    ball = {"id": "ball", "select": move["select"], "options": options}
    copy = {"id": "copy", "copy_of": move["select"], "pose": {"by": [9, 9]}, "options": options}

    def acting(element, **settings):
        assert (
            opened_after(project, element, **settings)["work"]["elements"][0]["options"]
            == (element["options"])
        )
        return [edit.keys() & options for edit in project.edits()]

    assert acting(ball) == [{*options}]
    assert acting(ball | {"removed": True}) == [{"sample", "seed"}]
    assert acting(ball, engine="blobctrl") == [{*options} - {"sample"}]
    assert acting(copy) == [{*options} - {"sample"}, set()]
    unlit = copy | {"options": options | {"shadow": "none"}}
    assert acting(unlit) == [{"exposure", "shadow", "seed"}, set()]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        ({"options": {"exposure": 9}}, "exposure: should be less than or equal to 5"),
        ({"options": {"fill_model": "theirs"}}, "unknown key 'fill_model'"),
        ({"options": {"sample": "../theirs.png"}}, "not a name that the studio gave"),
        ({"steps": [{"op": "replace", "element": "../theirs.png"}]}, "not a name that the studio"),
        ({"select": None}, "exactly one of select and target"),
    ],
)
def test_a_bad_element_is_refused_even_where_it_would_not_act(project, move, faulty, cause):
    element = {"id": "ball", "select": move["select"], "removed": True} | faulty
    body = {"revision": 0, "document": {"elements": [element]}}
    assert cause in project.http.put(f"{project.path}/document", json=body).json()["detail"]


def test_any_recipe_draws_the_same_as_elements(project, move):
    add = {"op": "add", "element": project.send("elements", sticker(BLUE)), "to": [105, 62]}
    edits = [
        move | {"flip": "y", "shadow": "keep"},
        {"op": "duplicate", "id": "twin", "target": "ball", "by": [25, 20], "exposure": -1},
        {"op": "duplicate", "select": move["select"], "from_photo": True, "to": [30, 25]},
        add | {"behind": project.select(disc((120, 160), 95, 55, 9))},
        {"op": "resize", "select": move["select"], "scale": [1.4, 0.7], "light": [40, 50]},
        {"op": "replace", "target": "twin", "element": add["element"], "behind": "ball"},
        {"op": "move", "target": "ball", "warmth": 1},
        add | {"id": "gone", "to": [30, 100]},
        {"op": "remove", "target": "gone"},
    ]
    project.save(edits).raise_for_status()
    work = project.http.get(project.path).json()["work"]
    names = [one["id"] for one in work["elements"]]
    assert names == ["Element 3", "Element 2", "twin", "ball", "Element 1"]
    assert project.export([], document=work) == project.export(edits)


def test_an_old_project_stays_as_its_xmp_turned_it(studio):
    stored = Image.open(XMP_TURNED)
    turned = np.asarray(ImageOps.exif_transpose(stored))
    project = studio.open(XMP_TURNED.read_bytes(), "old.jpg")
    assert (project.opened["width"], project.opened["height"]) == stored.size
    assert turned.shape[:2] == stored.size

    record = json.loads((file := project.folder / "project.json").read_bytes())
    del record["turns_by_xmp"]
    file.write_text(json.dumps(record | {"format": 1, "document": {"recipe": {"edits": []}}}))
    studio.stop()
    studio.start()
    project.save([]).raise_for_status()
    project.http.patch(project.path, json={"name": "renamed.jpg"}).raise_for_status()
    studio.stop()
    studio.start()
    again = studio.open(project.export([], kind="project"))
    for one in (project, again):
        assert (np.asarray(Image.open(io.BytesIO(one.export([], suffix=".png")))) == turned).all()
    jpeg = Image.open(io.BytesIO(project.export([], metadata="none")))
    assert (np.asarray(ImageOps.exif_transpose(jpeg)) == turned).all()
    layers = ZipFile(io.BytesIO(again.export([], kind="layers")))
    assert Image.open(layers.open("mergedimage.png")).size == stored.size[::-1]


def test_the_panel_has_a_control_for_a_new_option_and_only_where_it_acts(tab, monkeypatch):
    option = Option("Grain", "Roughen it.", default=0.25, range=(0, 2))
    option.name, option.type, option.form = "grain", float, None
    monkeypatch.setitem(controls.OPTIONS, "grain", option)
    tab.page.reload()
    tab.settle()
    script = "(one) => [one.type, one.min, one.value, one.max]"
    slider = tab.page.get_by_label("Grain").evaluate(script)
    assert slider == ["range", "0", "0.25", "2"]
    expect(tab.page.locator("[name=grain] + output")).to_have_text("0.25")

    def labels():
        tab.settle()
        shown = tab.page.locator("#options label:visible").all_inner_texts()
        return [text.split("\n")[0] for text in shown]

    assert {"Cast", "Exposure", "Harmonize"} < {*labels()}
    tab.page.get_by_text("Cast", exact=True).click()
    tab.press("Remove")
    assert tab.page.get_by_label("Auto").first.is_checked()
    assert labels() == ["Auto", "Keep", "None", "Grain"]


def test_a_note_comes_with_its_kind_and_place_and_names_no_flag(studio, project):
    edge = {"op": "move", "select": {"mask": project.select(disc((120, 160), 0, 60, 20))["mask"]}}
    edits = [edge | {"by": [70, 0], "shadow": "cast"}]
    outcome = project.job("previews", {"document": project.document(edits)})
    findings = {one["kind"]: one for one in outcome["findings"]}
    assert findings["missing part"]["place"] == pytest.approx([10, 60], abs=2)
    assert findings["light"]["note"] == f"{findings['light']['summary']}; give light"
    assert outcome["notes"] == [one["note"] for one in outcome["findings"]]
