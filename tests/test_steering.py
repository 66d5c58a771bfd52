"""The choice of fill and a retoucher's controls, as flags, recipe keys and Python arguments."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import GREEN, RELEASED, rectangle, sticker
from PIL import Image

from blobsmith import BlobCtrl, BlobsmithError, Recipe, Scene
from blobsmith.bench.cases import open_case
from blobsmith.bench.methods import engine_method
from blobsmith.edits.engines import Patch
from blobsmith.filling import Method
from blobsmith.models.store import Models

REMOVE = "remove photo.png --mask mask.png --shadow keep -o out.png"
PLAIN = {"fill": "patch", "shadow": "keep"}


def write_recipe(path, *edits):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"edits": edits}))


def test_the_choice_of_fill_reaches_the_fill(workspace, run, fills):
    Path("weights").mkdir()
    assert run(f"{REMOVE} --fill lama --fill-model weights --device cpu")[0] == 0
    assert run(f"{REMOVE} --overwrite --seed 3")[0] == 0
    assert fills == [(Method("lama", "weights", Models(device="cpu")), 0), (Method("auto"), 3)]


def test_a_recipes_model_lies_beside_it_and_flags_override_it(workspace, run, fills):
    Image.fromarray(sticker(GREEN)).save("new.png")
    removal = {"op": "remove", "select": {"mask": "../mask.png"}, "shadow": "keep"}
    addition = {"op": "add", "element": "../new.png", "to": [120, 60]}
    write_recipe("kit/r.json", removal | {"fill": "lama", "fill_model": "weights"}, addition)
    Path("kit/weights").mkdir()
    assert run("apply kit/r.json photo.png -o first.png")[0] == 0
    assert run("apply kit/r.json photo.png -o second.png --fill patch")[0] == 0
    methods = [method for method, _ in fills]
    assert methods == [Method("lama", str(workspace / "kit/weights")), Method("patch")]


def test_a_saved_recipe_carries_the_files_and_the_model(workspace, table, ball, fills):
    Path("weights").mkdir()
    Path("kit").mkdir()
    kept, scene = rectangle(table.shape, 100, 0, 160, 120), Scene(table)
    files = {"protect": kept, "sample": ~kept, "plate": "photo.png"}
    scene.remove(scene.select(mask=ball), fill="lama", fill_model=Path("weights"), **files)
    scene.recipe().save("kit/r.json")
    assert '"fill_model": "../weights"' in Path("kit/r.json").read_text()
    [edit] = Recipe.load("kit/r.json").edits
    assert Path(edit.fill_model).samefile("weights")
    assert edit.plate.samefile("photo.png")
    assert np.array_equal(np.array(Image.open(edit.protect)) > 0, kept)
    assert np.array_equal(np.array(Image.open(edit.sample)) > 0, ~kept)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--fill best", "'mae' or 'lama', got 'best'"),
        ("--fill patch --fill-model some/guide", "--fill-model needs --fill"),
        ("--fill lama --fill-model ./nowhere", "neither a folder nor an id"),
        ("--protect nowhere.png", "nowhere.png"),
        ("--sample nowhere.png", "nowhere.png"),
        ("--plate nowhere.png", "nowhere.png"),
        ("--sample 4", "did you mean --samples 4"),
        ("--plate photo.png --engine blobctrl", "--plate needs --engine patch"),
        ("--fill patch --engine blobctrl", "--fill needs --engine patch"),
    ],
)
def test_bad_choices_are_refused_before_a_model_loads(workspace, run, fills, flags, cause):
    status, [line] = run(f"remove photo.png --at 40,60 --selector-model . -o out.png {flags}")
    assert status != 0
    assert cause in line


def test_python_refuses_the_same(table, ball):
    scene = Scene(table)
    with pytest.raises(TypeError, match="samples"):
        scene.remove(scene.select(mask=ball), samples=4)
    scene.remove(scene.select(mask=ball), sample=~ball)
    with pytest.raises(BlobsmithError, match="--sample needs --engine patch"):
        scene.render(BlobCtrl(model="nowhere"))


def test_a_batch_is_redone_when_a_choice_or_a_file_changes(workspace, run, ball, fills):
    write_recipe("r.json", {"op": "remove", "select": {"mask": "mask.png"}} | PLAIN)
    Path("out").mkdir()

    def edits(flags, top):
        Image.fromarray(rectangle(ball.shape, 100, top, 160, 120)).save("kept.png")
        lines = run(f"apply r.json photo.png -o out --overwrite --protect kept.png {flags}")[1]
        return "1 edited" in lines[-1]

    runs = [("", 0), ("", 0), ("", 9), ("--fill lama", 9)]
    assert [edits(*one) for one in runs] == [True, False, True, True]


def test_a_benchmark_keeps_fills_apart(workspace, run, fills):
    guided, plain = (
        engine_method(Patch(), 0, None, PLAIN | {"fill": one}) for one in ("lama", "patch")
    )
    guided.attempt(open_case(RELEASED / "bench/remove-001"))
    assert {method.name for method, _ in fills} == {"lama"}
    assert guided.settings != plain.settings
    refusal = run("bench run nowhere -o report --engine cut-and-paste --fill patch")[1]
    assert refusal == ["error: --fill needs --engine patch"]
