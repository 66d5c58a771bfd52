"""Every command, flag, route and Python name that the manual of release 00a5673 shows."""

import inspect
from functools import reduce
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer.main

from blobsmith import Scene, cli
from blobsmith.studio.api import router

# Each line is a command, and those of its flags that the manual names.
COMMANDS = Path(__file__).with_name("documented_flags.txt").read_text().splitlines()
ROUTES = {
    "GET": ["", "/{id}", "/{id}/matches", "/{id}/horizon"],
    "PUT": ["/{id}/document"],
    "PATCH": ["/{id}"],
    "DELETE": ["/{id}"],
    "POST": [
        *("", "/{id}/restoration", "/{id}/selections", "/{id}/markings", "/{id}/masks"),
        *("/{id}/elements", "/{id}/plates", "/{id}/embedding", "/{id}/previews", "/{id}/exports"),
    ],
}
_MODELS, _PLACE = "selector_model detector_model", "ellipse scale rotate flip behind harmonize"
KEYWORDS = {
    "Scene": f"{_MODELS} device",
    "Scene.open": f"{_MODELS} device",
    "Scene.select": "at box find mask rect optional",
    "Scene.move": f"by to foot behind_nearer {_PLACE}",
    "Scene.duplicate": f"by to foot behind_nearer {_PLACE}",
    "Scene.resize": "scale behind",
    "Scene.rotate": "degrees",
    "Scene.replace": _PLACE,
    "Scene.add": f"to foot behind_nearer {_PLACE}",
    "Scene.render": "engine seed progress",
    "Scene.recipe": "engine seed",
    "Result.save": "overwrite",
    "Recipe": "edits",
    "Recipe.save": "overwrite",
    "BlobCtrl": "prompt steps",
    "generate": f"size engine seed progress {_MODELS}",
    "fill": "seed method model device",
    "Ellipse": "cx cy a b angle",
    "Ellipse.from_gaussian": "confidence",
    "beta.fit": "bounds labels folder eta omega pi schedule network",
    "beta.load": "network",
    "beta.TableModel.sample": "given seed",
    "beta.TableModel.impute": "by",
    "diffusion.schedules.time_grid": "steps",
}
MEMBERS = {
    "": "BlobsmithError Element",
    "Scene": "remove cut_out preview copy apply",
    "Recipe": "load engine_settings",
    "Ellipse": "centre covariance",
    "blobs.fields": "opacity composite splat",
    "blobs.picture": "draw_layout",
    "beta": "pretrained",
    "beta.TableModel": "save rules",
    "beta.ImageModel": "inpaint sample",
    "diffusion.beta.BetaProcess": "natural_parameters",
    "diffusion.gaussian": "GaussianProcess",
    "diffusion.process": "Process denoiser_of guided",
    "diffusion.schedules": "linear sigmoid geometric_grid spread_grid training_levels",
    "diffusion.sampling": "sample calibrate_spread",
    "diffusion.given": "Given",
    "diffusion.preconditioning": "preconditioned",
    "diffusion.divergence": "log_beta_divergence",
    "training.loop": "train",
}


def named(path):
    return resolve_name(f"blobsmith.{path}".rstrip("."))


def lacking(owner, names):
    return [name for name in names.split() if not hasattr(owner, name)]


def test_commands_and_their_flags():
    root = typer.main.get_command(cli.app)
    for words, flags in (line.split(":") for line in COMMANDS):
        command = reduce(lambda group, word: group.commands[word], words.split(), root)
        present = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
        assert set(flags.split()) <= present, words


def test_routes():
    present = {(method, route.path) for route in router.routes for method in route.methods}
    assert {(how, f"/api/projects{path}") for how in ROUTES for path in ROUTES[how]} <= present


@pytest.mark.parametrize("path", KEYWORDS)
def test_python_keywords(path):
    inspect.signature(named(path)).bind_partial(**dict.fromkeys(KEYWORDS[path].split()))


@pytest.mark.parametrize("path", MEMBERS)
def test_python_names(path):
    assert lacking(named(path), MEMBERS[path]) == []


def test_attributes_of_scenes_elements_and_results(table, ball):
    scene = Scene(table)
    assert lacking(scene, "edits blobs skipped notes") == []
    assert lacking(scene.select(mask=ball), "mask blob") == []
    assert lacking(scene.render(), "pixels changes notes") == []
    assert lacking(scene.recipe(), "seed") == []
