import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import TINY
from PIL import Image

from blobsmith.bench.metrics import panel, quality

# For tests of what a run keeps and redoes, to which the shadow finder adds only time.
without_shadows = pytest.mark.usefixtures("offline")


@pytest.fixture
def score(run, bench, segmenter, tmp_path, monkeypatch):
    """Runs the benchmark into report/. Returns the status and the JSON, or else the error."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bench, "bench")

    def score(flags, skip="--skip lpips --skip fid --skip psnr-ssim"):
        output = "" if "-o" in flags.split() else "-o report"
        status, lines = run(f"bench run bench {output} {flags} {skip}")
        if not any(line.startswith("Wrote") for line in lines):
            return status, lines[-1]
        return status, json.loads((tmp_path / "report/report.json").read_text())

    return score


def test_the_metrics_tell_right_from_wrong(score):
    status, report = score("--engine patch --engine cut-and-paste --workers 2")
    rows = {name: method["overall"] for name, method in report["methods"].items()}
    assert status == 0
    for right in ("patch", "cut-and-paste"):
        assert rows[right]["placed"] == rows[right]["same"] == {"passed": 4, "of": 4}
        assert rows[right]["gone"] == {"passed": 3, "of": 3}
        assert rows[right]["far_changed"] == 0
    assert rows["nothing"]["placed"] == rows["wrong-place"]["placed"] == {"passed": 0, "of": 4}
    assert rows["nothing"]["gone"] == {"passed": 0, "of": 3}
    assert rows["wrong-element"]["same"] == {"passed": 0, "of": 4}
    assert rows["wrong-place"]["far_changed"] > 1


def test_missing_weights_read_not_computed(score, tmp_path):
    _, report = score("--engine cut-and-paste", skip="")
    row, cards = report["methods"]["cut-and-paste"]["overall"], report["metrics"]
    assert row["clip"] == row["lpips"] == row["fid"] == "not computed"
    assert 0 < row["ssim"] < 1
    assert {card["name"]: card["not_computed"] for card in cards if card["not_computed"]} == {
        "clip": "no timm/vit_base_patch32_clip_224.openai here",
        "lpips": "no network",
        "fid": "no network",
    }
    assert (cards[0]["model"], cards[0]["revision"]) == ("facebook/dinov2-small", "abc123")
    assert "not computed: no network" in (tmp_path / "report/report.html").read_text("utf-8")


@without_shadows
def test_only_what_is_new_is_computed(score, segmenter, monkeypatch, tmp_path):
    sets = []
    monkeypatch.setattr(quality, "Fid", lambda: lambda pairs: sets.append(len([*pairs])) or 7.0)
    _, first = score("--engine cut-and-paste", skip="--skip psnr-ssim")
    assert (segmenter.embedded, sets) == (12, [5, 5, 4, 4])
    _, second = score("--engine cut-and-paste --engine patch", skip="--skip psnr-ssim")
    assert (segmenter.embedded, sets[4:]) == (16, [5])
    assert second["methods"].pop("patch")["overall"]["fid"] == 7
    assert second == first

    photo = tmp_path / "bench/add-001/photo.png"
    Image.open(photo).point(lambda level: level - 1).save(photo)
    score("--engine cut-and-paste")
    assert segmenter.embedded == 19


@without_shadows
def test_after_the_code_changes_a_rerun_draws_again_and_keeps_the_old(score, monkeypatch):
    before = score("--engine patch")[1]["methods"]["patch"]["cases"]
    monkeypatch.setattr("blobsmith.bench.methods.code_digest", lambda: "a fill that does nothing")
    monkeypatch.setattr("blobsmith.filling.pipeline.fill_planes", lambda _, hole, *__: hole)
    assert "other settings" in score("--engine patch --seed 1")[1]
    after = score("--engine patch")[1]["methods"]["patch"]["cases"]
    assert Path("report/results/patch/remove-001.png").read_bytes() != (
        Path("report/earlier/patch-1/remove-001.png").read_bytes()
    )
    assert after["remove-001"]["seconds"] != before["remove-001"]["seconds"]
    assert (
        score("--results report/earlier/patch-1")[1]["methods"]["patch-1"]["overall"]["cases"] == 5
    )


def test_an_interrupted_run_resumes(score, segmenter, monkeypatch):
    def interrupting(model, task, result, ground=panel.ground):
        if task.op == "replace":
            raise KeyboardInterrupt
        return ground(model, task, result)

    with monkeypatch.context() as patch:
        patch.setattr(panel, "ground", interrupting)
        assert score("--engine cut-and-paste")[0] == 130
    assert segmenter.embedded == 6
    assert score("--engine cut-and-paste")[0] == 0
    assert segmenter.embedded == 12
    score("--engine cut-and-paste --overwrite")  # It spares the controls.
    assert segmenter.embedded == 16


def test_another_tools_results_and_failures(score, tmp_path):
    score("--engine cut-and-paste")
    theirs = shutil.copytree(tmp_path / "report/results/cut-and-paste", tmp_path / "theirs")
    Image.open(theirs / "add-001.png").resize((320, 240)).save(theirs / "add-001.png")
    (theirs / "add-001.json").write_text('{"seconds": 12}')
    (theirs / "move-001.png").rename(tmp_path / "late.png")
    (theirs / "remove-001.png").write_text("not a picture")
    Image.new("RGB", (64, 64)).save(theirs / "resize-001.png")

    status, report = score("--results theirs")
    method = report["methods"]["theirs"]
    assert (status, method["overall"]["failed"]) == (1, 3)
    assert method["overall"]["placed"] == {"passed": 2, "of": 4}
    assert method["operations"]["add"]["seconds"] == 12
    assert "same shape" in method["cases"]["resize-001"]["error"]

    (tmp_path / "late.png").rename(theirs / "move-001.png")
    assert score("--results theirs")[1]["methods"]["theirs"]["overall"]["failed"] == 2


def test_the_page_is_self_contained_and_text_stays_text(score, tmp_path):
    brief, text = tmp_path / "bench/move-001/case.json", '<b>salt & "pepper"</b>'
    brief.write_text(json.dumps(json.loads(brief.read_text()) | {"description": text}))
    shutil.copytree(brief.parent, tmp_path / "bench/my own")
    score("--engine cut-and-paste --control-cases 1")
    page = (tmp_path / "report/report.html").read_text("utf-8")
    assert text not in page
    assert "&lt;b&gt;salt &amp; " in page
    sources = re.findall(r'(?:src|href)="(.{10})', page)
    assert sources == ["data:image"] * (6 * 3 + 5 + 4 + 4)


@without_shadows
def test_blobctrl_runs_and_its_results_are_not_replaced_unasked(score):
    flags = f"--engine blobctrl --model {TINY} --device cpu --steps"
    status, report = score(f"{flags} 1", skip="--skip lpips --skip fid")
    row = report["methods"]["blobctrl"]["overall"]
    assert (status, row["cases"], row["failed"]) == (0, 5, 0)
    assert row["placed"]["of"] == 4
    assert row["psnr"] < 40  # It drew, if only noise.
    assert "other settings" in score(f"{flags} 2")[1]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--engine gimp", "no engine 'gimp'"),
        ("--steps 3", "needs --engine blobctrl"),
        ("--results absent", "name them like add-001.png"),
        ("--results report/results/patch", "inside the report's folder"),
        ("--engine patch --engine patch", "two methods are named patch"),
        ("--skip dinosaur", "no metric 'dinosaur'"),
        ("-o bench", "holds other files"),
    ],
)
def test_refusals(score, tmp_path, flags, complaint):
    status, line = score(flags)
    assert status == 1
    assert complaint in line
    assert not (tmp_path / "report").exists()


def test_another_opencv_sets_the_baseline_aside(score, monkeypatch):
    score("--engine cut-and-paste")
    monkeypatch.setattr("cv2.__version__", "99.0")
    assert score("--engine cut-and-paste")[0] == 0
    assert Path("report/earlier/cut-and-paste-1/add-001.png").exists()


def test_other_pasting_code_is_scored_again_only_where_a_control_changes(
    score, segmenter, monkeypatch
):
    sets = []
    monkeypatch.setattr(quality, "Fid", lambda: lambda pairs: sets.append(len([*pairs])) or 7.0)
    score("--engine cut-and-paste", skip="--skip psnr-ssim")
    for module in ("methods", "controls"):
        monkeypatch.setattr(f"blobsmith.bench.{module}.pasting_digest", lambda: "other code")
    monkeypatch.setattr("blobsmith.bench.controls.misplaced", lambda task: task)
    report = score("--engine cut-and-paste", skip="--skip psnr-ssim")[1]
    assert report["methods"]["wrong-place"]["overall"]["placed"] == {"passed": 4, "of": 4}
    assert (segmenter.embedded, sets[4:]) == (12 + 4 + 4, [5, 4])  # The baseline and wrong-place.
    assert [path.name for path in Path("report/earlier").iterdir()] == ["cut-and-paste-1"]
