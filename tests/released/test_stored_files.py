"""What users stored with a release opens whole. `write_files.py` says how it was made."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import questions
from helpers import BLUE, GREEN, RED, centroid, iou, looks
from PIL import Image
from questions import read_json
from small_runs import fit_table, train_blobctrl

from blobsmith import BlobCtrl, Recipe, Scene, beta
from blobsmith.bench.cases import read_bench
from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.progress import no_progress
from blobsmith.studio.document import as_elements
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Runtime

WITHOUT_MODELS = [f"--skip={name}" for name in ("dino", "clip", "grounding", "lpips", "fid")]

first = pytest.mark.parametrize("release", ["format-1"])
second = pytest.mark.parametrize("release", ["00a5673"])
each = pytest.mark.parametrize("release", ["format-1", "00a5673"])


@pytest.fixture(autouse=True)
def answers(release, tmp_path, monkeypatch):
    """The current folder becomes a copy of the release's files."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(release), tmp_path / "stored"))
    return read_json("answers.json")


def holds(whole, part):
    """Later releases may add keys, and migrate to their own format."""
    if isinstance(part, dict):
        return all(
            key in whole and holds(whole[key], part[key]) for key in part.keys() - {"format"}
        )
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def pixels_of(file):
    return np.array(Image.open(file))


def assert_as_the_release_drew_it(pixels):
    """Fills and shadows may improve. What goes where may not change."""
    for colour in (RED, BLUE):
        assert iou(looks(pixels, colour), looks(pixels_of("recipe/result.png"), colour)) > 0.9
    assert not looks(pixels, GREEN).any()


def assert_opens_whole(library, project, opened):
    """`opened` is what the release's studio said of the project."""
    record = project.read()
    keys = "name", "width", "height", "bits", "suffix", "notes", "document"
    assert holds(record.model_dump(mode="json"), {key: opened[key] for key in keys})
    workspace = library.workspace(project)
    result = workspace.render(record.document, no_progress)
    assert_as_the_release_drew_it(result.pixels)
    project.write(record.model_copy(update={"document": as_elements(record.document)}))
    assert (workspace.render(project.read().document, no_progress).pixels == result.pixels).all()


@each
@pytest.mark.parametrize("name", ["recipe.json", "by-model.json"])
def test_a_recipe_keeps_every_key(monkeypatch, name):
    monkeypatch.chdir("recipe")
    assert holds(Recipe.load(name).model_dump(mode="json"), read_json(name))


@second
def test_a_recipe_keeps_its_engines_settings():
    settings = Recipe.load("recipe/settings.json").engine_settings().model_dump(mode="json")
    stored = read_json("recipe/settings.json")["settings"]
    assert Path(settings["model"]).samefile(Path("recipe", stored.pop("model")))
    assert holds(settings, stored)


@each
def test_a_recipe_makes_the_same_edits(run):
    assert run("apply recipe/recipe.json recipe/photo.png -o out.png")[0] == 0
    assert_as_the_release_drew_it(pixels_of("out.png"))


@each
def test_a_studio_project(answers):
    library, opened = Library(Path("studio"), Runtime()), answers["project"]
    [(project, record)] = library.projects.recent()
    assert (project.id, record.revision, record.stamp) == (opened["id"], 1, opened.get("stamp"))
    assert Image.open(project.thumbnail).size == (128, 96)
    assert_opens_whole(library, project, opened)


@each
def test_an_openraster_project(answers):
    library = Library(Path("studio"), Runtime())
    project = library.add_file(Path("project.ora"))
    assert project.original.read_bytes() == ZipFile("project.ora").read("blobsmith/original")
    assert_opens_whole(library, project, answers["project"])


@each
def test_a_finished_batch_is_done_until_overwrite_makes_it_again(run):
    line = "apply recipe/recipe.json recipe/photo.png -o batch"
    before = Path("batch/photo.png").read_bytes()
    status, lines = run(line)
    assert (status, lines[-1]) == (0, "0 edited, 1 up to date, 0 failed")
    for other in ("--harmonize 0.1", "--exposure 1", "--metadata none"):
        assert run(f"{line} {other}")[0] == 1
    assert Path("batch/photo.png").read_bytes() == before
    assert run(f"{line} --overwrite")[1][-1] == "1 edited, 0 up to date, 0 failed"


@second
def test_a_batch_whose_recipe_and_flags_could_not_all_act(run, monkeypatch):
    """The release ran this very line."""
    line = "apply recipe/idle.json recipe/photo.png --warmth 1 --fill patch -o idle-batch"
    monkeypatch.delenv("BLOBSMITH_FILL", raising=False)
    assert run(line)[1][-1] == "0 edited, 1 up to date, 0 failed"
    before = pixels_of("idle-batch/photo.png").astype(int)
    assert run(f"{line} --overwrite")[1][-1] == "1 edited, 0 up to date, 0 failed"
    middle = np.s_[26:34, 26:34]  # Of the tile, whose size is now the ball's.
    assert np.abs(pixels_of("idle-batch/photo.png") - before)[middle].mean() < 2


@first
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


@first
def test_a_dataset(answers):
    dataset = Dataset(Path("dataset"))
    assert len(dataset) == len(answers["dataset"])
    for index, stored in enumerate(answers["dataset"]):
        one = dataset[index]
        elements = [[e.name, e.mask.sum(), e.ellipse.cx] for e in one.instances]
        assert [one.source, one.caption, one.image.sum(), elements] == list(stored.values())


@first
def test_a_table_model(answers):
    drawn, stored = beta.load("table-model").sample(5, seed=1), pd.DataFrame(answers["table"])
    stored = stored.astype(drawn.dtypes)
    assert (drawn.pop("day") - stored.pop("day")).abs().max() <= pd.Timedelta(days=2)
    pd.testing.assert_frame_equal(drawn, stored, atol=0.01)


@first
def test_an_image_model(answers):
    drawn = beta.load("image-model").sample(2, label=[0, 1], seed=1)
    assert np.abs(drawn[..., 0] - np.array(answers["images"])).max() <= 2


@first
def test_a_compact_checkpoint():
    scene = Scene(np.array(Image.open("recipe/photo.png").resize((43, 32)))[:, :32])
    ball = looks(scene.photo.pixels, RED, 70)
    scene.move(scene.select(mask=ball), by=(11, 8), shadow="keep")
    moved = looks(scene.render(BlobCtrl(model="compact", steps=8)).pixels, RED, 90)
    assert centroid(moved) == pytest.approx(centroid(ball) + np.array([11, 8]), abs=1.5)


@first
def test_a_half_finished_fit_ends_as_the_whole_one_did():
    done = []
    model = fit_table(Path("table-run"), lambda stage, share: done.append((stage, share)))
    assert min(share for stage, share in done if stage == "Training") > 0.5
    ours, theirs = (one.sample(50, seed=1).x for one in (model, beta.load("table-model")))
    assert (ours - theirs).abs().median() < 0.02


@first
def test_a_half_finished_training_ends_as_the_whole_one_did(answers):
    done = []
    history = train_blobctrl(Path("dataset"), Path("blobctrl-run"), lambda _, at: done.append(at))
    assert done == [1]
    # The oldest libraries that we admit end 0.3% away.
    share = 1e-3 if version("torch").startswith("2.14.") else 1e-2
    assert history == [pytest.approx(point, rel=share) for point in answers["history"]]


@second
def test_a_benchmark_with_answers():
    [case] = read_bench(Path("bench"))
    assert holds(case.brief.model_dump(mode="json"), read_json("bench/ball/case.json"))
    task = case.open()
    made_from = {"photo": task.photo, "ball": task.mask, "plate": task.truth}
    for name, pixels in (made_from | {"shade": task.shadow, "corner": task.ignored}).items():
        assert np.array_equal(pixels, pixels_of(f"recipe/{name}.png"))


@second
def test_a_studys_key_and_answers_give_the_same_preferences():
    stored = read_json(Path("study/preferences.json").rename("stored.json"))
    assert stored["preferences"]["fidelity"]["ours"]["share"] == pytest.approx(2 / 3)
    assert holds(questions.preferences(), stored)


@second
def test_an_experiment_gives_its_results_again_without_the_model_that_drew_them():
    stored = read_json(Path("experiment/results.json").rename("stored.json"))
    for row in stored["rows"].values():
        row.update({name: pytest.approx(figure, rel=1e-3) for name, figure in row.items()})
    assert holds(questions.experiment(), stored)


@second
def test_a_table_model_with_rules(answers):
    assert [*map(str, beta.load("table-model").rules)] == answers["table"]["rules"]
    drawn = questions.table_rows()
    stored = pd.DataFrame(answers["table"]["rows"]).astype(drawn.dtypes)
    assert drawn.pop("email").str.contains("@").all()  # How they are made up may change.
    pd.testing.assert_frame_equal(drawn, stored.drop(columns="email"), atol=0.1)


@second
@pytest.mark.parametrize("name", ["image-model", "borrowed-model"])
def test_an_image_model_with_its_own_process_or_a_borrowed_network(answers, name):
    assert np.abs(questions.images_of(name) - np.array(answers[name])).max() <= 2


@second
def test_a_stacked_compact_checkpoint(answers):
    assert np.abs(questions.compact_painting() - np.array(answers["compact"])).max() <= 3
