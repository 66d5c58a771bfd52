"""The preset, the written prompt, the reach, and settings in recipes."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import RED, TINY, differs, disc, ground, looks, painted
from PIL import Image

from blobsmith import BlobCtrl, BlobsmithError, Recipe, Scene
from blobsmith.arrays import distance_to
from blobsmith.blobctrl.model.conditioning import ellipse_mask
from blobsmith.blobctrl.model.latent import Model
from blobsmith.engines.blobctrl.prompts import sentence_of
from blobsmith.geometry import Box
from blobsmith.selection.selector import Selector

MOVE = {"op": "move", "select": {"mask": "mask.png"}, "by": [30, 10], "shadow": "keep"}


@pytest.fixture
def heard(monkeypatch, workspace):
    """The settings of each pass. The detector knows only red balls."""
    heard = []

    def paint(self, conditioning, settings, *_):
        heard.append(settings)
        return conditioning.picture / np.float32(255)

    def sightings(self, photo, skims=False):
        return [("ball", photo.box)] * bool(looks(photo.pixels, RED, 60).any())

    monkeypatch.setattr(Model, "paint", paint)
    monkeypatch.setattr(Selector, "sightings", sightings)
    return heard


@pytest.mark.parametrize(
    ("edit", "flags", "prompt"),
    [
        ("move --by 30,10", [], "A photo of a ball."),
        ("remove", [], "A photo."),
        ("remove", ["--prompt", "a table"], "a table"),
        ("remove", ["--prompt", ""], ""),
    ],
)
def test_a_missing_prompt_is_written_of_the_result_and_shown(run, heard, edit, flags, prompt):
    _, notes = run(
        f"{edit} photo.png --mask mask.png --shadow keep --engine blobctrl -o o.png --model",
        TINY,
        *flags,
    )
    assert [one.prompt for one in heard] == [prompt]
    assert any(f'wrote the prompt "{prompt}"' in note for note in notes) == (not flags)


def test_the_prompt_is_written_by_the_detector_that_the_user_named(run, heard, monkeypatch):
    monkeypatch.setattr(
        Selector, "sightings", lambda own, photo, **__: [(own.models.detector_model, photo.box)]
    )
    flags = "--shadow keep --engine blobctrl --detector-model my/detr -o o.png --model"
    run(f"remove photo.png --mask mask.png {flags}", TINY)
    assert [one.prompt for one in heard] == ["A photo of a my/detr."]


def test_names_make_a_sentence():
    names = ["person", "bus", "person", "bus", "umbrella"]
    assert sentence_of(names) == "A photo of people, buses and an umbrella."


def test_the_preset_fills_in_only_what_is_not_given():
    assert BlobCtrl(preset="examples").completed().control_weights() == [1.3] * 50
    assert BlobCtrl(preset="examples", control_strength=1).completed().control_weights() == [1] * 50


def test_a_move_stays_within_its_reach():
    thing = disc((128, 128), 40, 44, 12.5)
    assert thing.mean() == pytest.approx(0.03, abs=0.002)
    scene = Scene(painted(ground(128, 128), (thing, RED)))
    scene.move(element := scene.select(mask=thing), by=(46, 40), shadow="keep")
    radius, target = element.blob.a, ellipse_mask(scene.blobs[0], Box.of(thing))
    # The old place has a fringe, and a quarter of the reach.
    allowed = (distance_to(target) <= radius + 1) | (distance_to(thing) <= radius / 4 + 4)
    usual, wide = (
        differs(scene.render(BlobCtrl(model=TINY, steps=3, **how)).pixels, scene.photo.pixels)
        for how in ({}, {"reach": 3})
    )
    assert not usual[~allowed].any()
    assert wide[~allowed].any()
    assert usual.mean() < 0.25 < wide.mean()


def test_a_saved_recipe_replays_exactly_from_another_folder(run, workspace, folder):
    scene = Scene.open("photo.png")
    scene.move(scene.select(mask="mask.png"), by=(30, 10), shadow="keep")
    settings = BlobCtrl(
        model=folder, steps=2, prompt="a ball", preset="examples", control_strength=1, offload=True
    )
    Path("kept").mkdir()
    scene.recipe(engine=settings, seed=3).save("kept/r.json")
    stored = json.loads(Path("kept/r.json").read_bytes())
    assert (stored["format"], stored["settings"]["model"]) == (3, "../Renée/商品 1")
    assert run("apply kept/r.json photo.png -o out.png")[0] == 0
    assert (np.asarray(Image.open("out.png")) == scene.render(settings, seed=3).pixels).all()


def test_flags_override_a_recipe_and_an_old_one_gets_no_prompt(run, heard):
    old = {"format": 1, "engine": "blobctrl", "edits": [MOVE]}
    new = old | {"settings": {"steps": 7, "guidance": 2, "control_strength": 0.5}}
    for recipe, flags in [(old, ""), (new, "--guidance 3 --preset examples")]:
        Path("r.json").write_text(json.dumps(recipe))
        run(f"apply r.json photo.png -o out.png --overwrite {flags} --model", TINY)
    assert [(one.prompt, one.steps, one.guidance, one.control_strength) for one in heard] == [
        ("", None, 7.5, 1),
        ("A photo of a ball.", 7, 3, 1.3),
    ]
    assert [one.reach for one in heard] == [100, 1]


@pytest.mark.parametrize(
    ("engine", "settings", "cause"),
    [
        ("blobctrl", {"stesp": 3}, "did you mean 'steps'"),
        ("blobctrl", {"steps": 0}, "steps"),
        ("blobctrl", {"offload": True}, "depends on the machine"),
        ("patch", {"steps": 3}, "unknown key 'steps'"),
    ],
)
def test_wrong_settings_are_refused_on_loading(workspace, engine, settings, cause):
    Path("r.json").write_text(json.dumps({"engine": engine, "settings": settings, "edits": [MOVE]}))
    with pytest.raises(BlobsmithError, match=cause):
        Recipe.load("r.json")
