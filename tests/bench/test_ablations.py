import json
import shutil
from pathlib import Path

import pytest
from helpers import COMPACT

from blobsmith.cli import main

SKIPPED = "--skip lpips --skip fid --skip psnr-ssim --skip grounding"


@pytest.fixture
def ablate(bench, segmenter, offline, tmp_path, monkeypatch, capsys):
    """Returns the status, and what was printed or else the error."""
    monkeypatch.chdir(tmp_path)
    assert main(["bench", "shrink", str(bench), "--side", "32", "-o", "small"]) == 0

    def ablate(flags):
        line = f"bench ablate small -o report --steps 4 {SKIPPED} {flags}"
        status, (printed, messages) = (
            main([*line.split(), "--model", str(COMPACT)]),
            capsys.readouterr(),
        )
        return status, messages if status else printed

    return ablate


def test_every_ablation_is_compared_with_the_whole_model(ablate):
    shutil.copytree(COMPACT, "twin")
    status, printed = ablate("--without-identity twin")
    methods = json.loads(Path("report/report.json").read_text())["methods"]
    assert status == 0
    assert [line.split()[0] for line in printed.splitlines()[1:]] == [*methods]
    assert [*methods["whole"]["operations"]] == ["move", "resize", "replace", "add"]

    del methods["whole"]
    gaps = {name: one["placing"]["dino"]["difference"] for name, one in methods.items()}
    assert gaps.pop("no-identity-loss") == {"mean": 0, "low": 0, "high": 0, "scenes": 4}
    assert all(gap["mean"] for gap in gaps.values())
    assert gaps["strength-0"]["mean"] < -10
    assert "Each method less whole" in Path("report/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--only colour", "no ablation 'colour'"),
        ("--only identity", "need each other"),
        ("--only features --without-identity small", "need each other"),
    ],
)
def test_refusals(ablate, flags, complaint):
    status, error = ablate(flags)
    assert (status, complaint in error, Path("report").exists()) == (1, True, False)
