"""How the package knows its own code, and how it is set up."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from blobsmith import provenance

TOP = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("filling/matching.py", True),
        ("shadows/other.safetensors", True),
        ("a_new_craft.py", True),
        ("cli/options.py", False),
    ],
)
def test_the_codes_digest_follows_what_draws(tmp_path, monkeypatch, file, counts):
    copy = shutil.copytree(provenance.PACKAGE, tmp_path / "copy")
    monkeypatch.setattr(provenance, "PACKAGE", copy)
    uncached = provenance.code_digest.__wrapped__
    before = uncached()
    with (copy / file).open("a") as source:
        source.write("x = 1")
    assert (uncached() != before) == counts


@pytest.mark.skipif(not shutil.which("make"), reason="there is no make")
def test_make_refuses_an_old_python_in_one_line(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(TOP / name, tmp_path)
    (tmp_path / "old.py").write_text(
        "import sys; sys.version_info = (3, 9, 0); assert sys.argv[1] == '-c'; exec(sys.argv[2])"
    )
    command = ["make", "--no-print-directory", f"PYTHON={sys.executable} old.py", "demo"]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [line] = made.stderr.splitlines()
    assert "needs Python 3.11 or newer" in line
    assert made.returncode
    assert not (tmp_path / ".venv").exists()
