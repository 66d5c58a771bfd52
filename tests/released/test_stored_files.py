"""What users stored with the release opens whole. `write_files.py` says how it was made."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from helpers import BLUE, GREEN, RED, RELEASED, centroid, iou, looks
from PIL import Image
from small_runs import fit_table, train_blobctrl

from blobsmith import BlobCtrl, Recipe, Scene, beta
from blobsmith.datasets.dataset import Dataset
from blobsmith.studio.app import make_app
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Models

ANSWERS = json.loads((RELEASED / "answers.json").read_bytes())
WITHOUT_MODELS = [f"--skip={name}" for name in ("dino", "clip", "grounding", "lpips", "fid")]


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")


@pytest.fixture
def http():
    return TestClient(make_app(Library(Path("studio"), Models())), base_url="http://127.0.0.1")


def holds(whole, part):
    """Later releases may add keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], part[key]) for key in part)
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def assert_as_the_release_drew_it(file):
    """Fills and shadows may improve. What goes where may not change."""
    ours, theirs = (np.array(Image.open(one)) for one in (file, "recipe/result.png"))
    for colour in (RED, BLUE):
        assert iou(looks(ours, colour), looks(theirs, colour)) > 0.9
    assert not looks(ours, GREEN).any()


def exported_photo(http, opened):
    job = http.post(f"/api/projects/{opened['id']}/exports", json={"document": opened["document"]})
    url = json.loads(job.text.splitlines()[-1])["result"]["url"]
    Path("exported.png").write_bytes(http.get(url).content)
    return "exported.png"


@pytest.mark.parametrize("name", ["recipe.json", "by-model.json"])
def test_a_recipe_keeps_every_key(monkeypatch, name):
    monkeypatch.chdir("recipe")
    assert holds(Recipe.load(name).model_dump(mode="json"), json.loads(Path(name).read_bytes()))


def test_a_recipe_makes_the_same_edits(run):
    assert run("apply recipe/recipe.json recipe/photo.png -o out.png")[0] == 0
    assert_as_the_release_drew_it("out.png")


def test_a_studio_project(http):
    [listed] = http.get("/api/projects").json()
    opened = http.get(f"/api/projects/{listed['id']}").json()
    assert holds(opened, ANSWERS["project"])
    assert http.get(f"/api/projects/{listed['id']}/thumbnail").content.startswith(b"\xff\xd8")
    assert_as_the_release_drew_it(exported_photo(http, opened))


def test_an_openraster_project(http):
    opened = http.post("/api/projects", content=Path("project.ora").read_bytes()).json()
    assert holds(opened, ANSWERS["project"] | {"id": opened["id"], "revision": 0})
    original = ZipFile("project.ora").read("blobsmith/original")
    assert Path("studio", opened["id"], "original").read_bytes() == original
    assert_as_the_release_drew_it(exported_photo(http, opened))


def test_a_ledger_still_protects_its_outputs(run):
    before = Path("batch/photo.png").read_bytes()
    status, lines = run("apply recipe/recipe.json recipe/photo.png -o batch")
    assert status == 1
    assert "another version of Blobsmith" in lines[0]  # So its line was read.
    assert Path("batch/photo.png").read_bytes() == before
    assert run("apply recipe/recipe.json recipe/photo.png -o batch --overwrite")[0] == 0


def test_a_benchmark_and_its_results(run):
    # The other controls are drawn again if OpenCV's version changes their pixels.
    records = {path: path.read_bytes() for path in Path("report/results/nothing").iterdir()}
    drawn = {path.name: path.read_bytes() for path in Path("report/results/patch").iterdir()}
    before = json.loads(Path("report/report.json").read_bytes())
    assert run("bench run bench -o report", *WITHOUT_MODELS)[0] == 0
    after = json.loads(Path("report/report.json").read_bytes())
    assert holds(after, {key: before[key] for key in ("bench", "cases")})
    assert drawn == {one.name: one.read_bytes() for one in Path("report/earlier/patch-1").iterdir()}
    for path, data in records.items():  # The controls' scores by models can't have been redone.
        if path.suffix == ".json":
            assert holds(json.loads(path.read_bytes()), json.loads(data))
        else:
            assert path.read_bytes() == data


def test_a_dataset():
    dataset = Dataset(Path("dataset"))
    assert len(dataset) == len(ANSWERS["dataset"])
    for index, stored in enumerate(ANSWERS["dataset"]):
        one = dataset[index]
        elements = [[e.name, e.mask.sum(), e.ellipse.cx] for e in one.instances]
        assert [one.source, one.caption, one.image.sum(), elements] == list(stored.values())


def test_a_table_model():
    drawn, stored = beta.load("table-model").sample(5, seed=1), pd.DataFrame(ANSWERS["table"])
    stored = stored.astype(drawn.dtypes)
    assert (drawn.pop("day") - stored.pop("day")).abs().max() <= pd.Timedelta(days=2)
    pd.testing.assert_frame_equal(drawn, stored, atol=0.01)


def test_an_image_model():
    drawn = beta.load("image-model").sample(2, label=[0, 1], seed=1)
    assert np.abs(drawn[..., 0] - np.array(ANSWERS["images"])).max() <= 2


def test_a_compact_checkpoint():
    scene = Scene(np.array(Image.open("recipe/photo.png").resize((43, 32)))[:, :32])
    ball = looks(scene.photo.pixels, RED, 70)
    scene.move(scene.select(mask=ball), by=(11, 8), shadow="keep")
    moved = looks(scene.render(BlobCtrl(model="compact", steps=8)).pixels, RED, 90)
    assert centroid(moved) == pytest.approx(centroid(ball) + np.array([11, 8]), abs=1.5)


def test_a_half_finished_fit_ends_as_the_whole_one_did():
    done = []
    model = fit_table(Path("table-run"), lambda stage, share: done.append((stage, share)))
    assert min(share for stage, share in done if stage == "Training") > 0.5
    ours, theirs = (one.sample(50, seed=1).x for one in (model, beta.load("table-model")))
    assert (ours - theirs).abs().median() < 0.02


def test_a_half_finished_training_ends_as_the_whole_one_did():
    done = []
    history = train_blobctrl(Path("dataset"), Path("blobctrl-run"), lambda _, at: done.append(at))
    assert done == [1]
    # The oldest libraries that we admit end 0.3% away.
    share = 1e-3 if version("torch").startswith("2.14.") else 1e-2
    assert history == [pytest.approx(point, rel=share) for point in ANSWERS["history"]]
