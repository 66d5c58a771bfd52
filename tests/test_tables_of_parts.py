"""A new engine is one module and one entry."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from helpers import RELEASED
from PIL import Image

from blobsmith.edits.engine_kinds import ENGINES, EngineKind
from blobsmith.edits.engines import EngineSettings
from blobsmith.engines.contract import Drawing
from blobsmith.studio.app import make_app
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Runtime


class Flat(EngineSettings):
    steps: int = 255


class FlatEngine:
    """Paints over its work, in a grey of as many levels as it has steps."""

    def __init__(self, settings, models):
        self.grey = settings.steps / 255

    def contexts(self, work, photo):
        return [item.box & photo for item in work]

    def render(self, window, progress):
        shape = window.pixels.shape
        return Drawing(np.full(shape, self.grey, np.float32), np.ones(shape[:2], bool))


@pytest.fixture(autouse=True)
def entries(monkeypatch):
    monkeypatch.setitem(sys.modules, "flat", SimpleNamespace(Engine=FlatEngine))
    monkeypatch.setitem(ENGINES, "flat", EngineKind(name="flat", settings=Flat, home="flat:Engine"))


def middle(file):
    return np.array(Image.open(file))[60, 40].tolist()


def test_the_commands_take_a_third_engine(workspace, run):
    assert run("remove photo.png --mask mask.png --engine flat --steps 9 -o out.png")[0] == 0
    assert middle("out.png") == [9] * 3
    edits = [{"op": "remove", "select": {"mask": "mask.png"}}]
    Path("recipe.json").write_text(json.dumps({"engine": "flat", "edits": edits}))
    Path("out").mkdir()
    assert run("apply recipe.json photo.png -o out")[0] == 0
    assert middle("out/photo.png") == [255] * 3
    refusal = run("remove photo.png --mask mask.png --steps 9 -o other.png")[1]
    assert refusal == ["error: --steps needs --engine blobctrl or flat"]


def test_the_benchmark_takes_a_third_engine(workspace, run):
    skips = [f"--skip={name}" for name in ("dino", "clip", "grounding", "lpips", "fid")]
    assert run("bench run -o report --engine flat --steps 9", RELEASED / "bench", *skips)[0] == 0
    assert (np.array(Image.open("report/results/flat/remove-001.png")) == 9).all(axis=2).any()


def test_the_studio_takes_a_third_engine(workspace):
    http = TestClient(make_app(Library(Path("projects"), Runtime())), base_url="http://127.0.0.1")
    opened = http.post("/api/projects", content=Path("photo.png").read_bytes()).json()
    project = f"/api/projects/{opened['id']}"
    mask = http.post(f"{project}/masks", content=Path("mask.png").read_bytes()).json()["file"]
    recipe = {"engine": "flat", "edits": [{"op": "remove", "select": {"mask": mask}}]}
    document = {"recipe": recipe, "controls": {"steps": 9}}
    job = http.post(f"{project}/exports", json={"document": document, "suffix": ".png"})
    url = json.loads(job.text.splitlines()[-1])["result"]["url"]
    Path("out.png").write_bytes(http.get(url).content)
    assert middle("out.png") == [9] * 3
