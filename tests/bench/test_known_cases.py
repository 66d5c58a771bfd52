import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import RED, disc, ground, painted, rectangle
from PIL import Image

from blobsmith.bench import cases
from blobsmith.bench.cases import read_bench
from blobsmith.bench.metrics import panel, quality
from blobsmith.bench.scenes import in_split

SHAPE = 120, 160
THING = disc(SHAPE, 50, 60, 14)
SHADE = rectangle(SHAPE, 50, 60, 100, 74) & ~THING
CREDIT = "<b>Ann</b>"


def save(path, pixels):
    Image.fromarray(pixels).save(path)


@pytest.fixture
def pairs(tmp_path, monkeypatch):
    """In pairs/: a1 and a2, of the held-out scene a, and d, which is for tuning."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["a1", "a2", "d"]):
        (folder := Path("pairs", name)).mkdir(parents=True)
        plate = ground(seed=seed)
        save(folder / "Photo.tif", painted(plate, (SHADE, plate[SHADE] // 2), (THING, RED)))
        save(folder / "clean.png", plate)
        save(folder / "thing.png", THING)
        save(folder / "shadow.png", SHADE)
    listed = [{"id": name, "scene": "a", "credit": CREDIT, "more": 1} for name in ("a1", "a2")]
    Path("pairs/cases.json").write_text(json.dumps(listed))


def scenes_in(folder):
    return {case.name: case.scene for case in read_bench(Path(folder))}


def test_pairs_are_split_by_scene(run, pairs):
    assert "does not list d" in run("bench build pairs -o held --split held-out")[1][0]
    run("bench build pairs -o tuning --split tuning")
    assert (scenes_in("held"), scenes_in("tuning")) == ({"a1": "a", "a2": "a"}, {"d": "d"})
    Path("pairs/cases.json").unlink()
    save("pairs/d/ignore.png", np.zeros(SHAPE, bool))
    assert run("bench build pairs -o all") == (0, ["Wrote 3 cases to all"])
    assert scenes_in("all") == {"a1": "a1", "a2": "a2", "d": "d"}


def test_an_index_from_notepad_is_read_and_a_lost_pair_is_named(run, pairs):
    listed = [{"id": name, "scene": "a "} for name in ("a1", "a2", "d", "lost")]
    Path("pairs/cases.json").write_text(json.dumps(listed), "utf-8-sig")
    assert "lists lost, with no pictures" in run("bench build pairs -o bench")[1][0]
    assert set(scenes_in("bench").values()) == {"a"}


def test_a_large_pair_is_shrunk_as_one(run, pairs, monkeypatch):
    monkeypatch.setattr(cases, "SIDES", range(32, 81))
    run("bench build pairs -o bench")
    task = read_bench(Path("bench"))[0].open()
    assert task.photo.shape == task.truth.shape == (60, 80, 3)
    assert task.mask.sum() == pytest.approx(THING.sum() / 4, rel=0.1)
    assert (task.photo[task.mask, 0] > 130).all()
    assert (task.photo[task.shadow, 1] < task.truth[task.shadow, 1]).all()


@pytest.mark.parametrize(
    ("spoil", "flags", "complaint"),
    [
        (lambda: Path("pairs/d/thing.png").unlink(), "", "the pair d: it needs pictures named"),
        (lambda: save("pairs/d/mask.png", THING), "", "both mask.png and thing.png"),
        (lambda: save("pairs/d/clean.png", ground(90)), "", "is 160×90 and the photo 160×120"),
        (lambda: save("pairs/d/ignore.png", THING), "", "covers the whole thing"),
        (lambda: Path("pairs/cases.json").write_text("[{}]"), "", "cases.json: id: is missing"),
        (lambda: Path("pairs/cases.json").write_text('[{"id":1},{"id":1}]'), "", "lists 1 twice"),
        (lambda: shutil.rmtree("pairs/d"), "--split tuning", "no pair for --split tuning"),
        (lambda: None, "--cases 100", "--cases is for COCO data"),
    ],
)
def test_a_faulty_pair_is_named_and_nothing_is_written(run, pairs, spoil, flags, complaint):
    spoil()
    status, lines = run(f"bench build pairs -o bench {flags}")
    assert status == 1
    assert complaint in lines[-1]
    assert [path.name for path in Path().iterdir()] == ["pairs"]


def test_the_truth_wins_and_only_its_metrics_are_loaded(run, pairs, segmenter, monkeypatch):
    for module, name in [(panel, "Segmenter"), (quality, "Lpips"), (quality, "Fid")]:
        monkeypatch.delattr(module, name)
    run("bench build pairs -o bench")
    Path("ideal").mkdir()
    for name, picture in {"a1": "truth", "a2": "photo", "d": "truth"}.items():
        shutil.copy(f"bench/{name}/{picture}.png", f"ideal/{name}.png")
    assert run("bench run bench -o report --results ideal --engine cut-and-paste")[0] == 0

    report = json.loads(Path("report/report.json").read_text())
    assert [card["name"] for card in report["metrics"]] == ["distance", "psnr-texture", "shadow"]
    assert [*report["methods"]] == ["ideal", "cut-and-paste", "nothing"]
    ideal, pasted, nothing = (method["known"] for method in report["methods"].values())
    assert ideal["cleared"]["mean"] == (1 / 2 + 1) / 2  # By case, it would be 2/3.
    assert nothing["cleared"]["difference"]["mean"] == -3 / 4
    assert ideal["harm"]["mean"] == 0
    assert ideal["distance"]["mean"] < pasted["distance"]["mean"] < nothing["distance"]["mean"]
    assert ideal["true_psnr"]["mean"] > pasted["true_psnr"]["mean"] > nothing["true_psnr"]["mean"]

    page = Path("report/report.html").read_text("utf-8")
    assert page.index("<h3>a2 ") < min(page.index("<h3>a1 "), page.index("<h3>d "))
    assert page.count('alt="truth"') == page.count('alt="ideal"') == 3
    assert CREDIT not in page
    assert "&lt;b&gt;Ann" in page


def test_both_kinds_of_case_share_a_report(run, pairs, bench, segmenter):
    run("bench build pairs -o bench")
    shutil.copytree(bench / "remove-001", "bench/plain")
    Path("theirs").mkdir()
    for name in ("a1", "a2", "plain"):
        shutil.copy(f"bench/{name}/photo.png", f"theirs/{name}.png")
    skips = "--skip lpips --skip fid --skip distance"
    assert run(f"bench run bench -o report --results theirs {skips}")[0] == 1
    report = json.loads(Path("report/report.json").read_text())
    method = report["methods"]["theirs"]
    assert method["overall"]["gone"] == {"passed": 0, "of": 1}
    assert (method["known"]["failed"], method["known"]["distance"]) == (1, "not computed")
    assert method["known"]["cleared"] == {"mean": 0, "low": None, "high": None, "scenes": 1}
    assert report["known"]["worst_first"][0] == "d"


def test_holes_cross_outlines_and_hide_the_truth(run, coco, crowd, tmp_path):
    assert run("bench build --holes --cases 7 --split held-out", coco, "-o", tmp_path)[0] == 0
    holes = read_bench(tmp_path)
    assert len(holes) == 7
    for case in holes:
        task, photo = case.open(), np.array(Image.open(coco / case.scene))
        thing = photo.std(axis=2) > 40
        assert in_split(case.scene, "held-out")
        assert (task.truth == photo).all()
        assert (task.photo == painted(photo, (task.mask, (255, 0, 255)))).all()
        assert task.mask.mean() == pytest.approx(0.06, abs=0.005)
        assert 0.1 <= (thing | crowd)[task.mask].mean() <= 0.6
        assert task.mask[thing].mean() <= 0.35
        assert case.recipe.edits[0].shadow == "keep"
