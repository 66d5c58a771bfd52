"""Standard input and output, and what `select` prints for scripts."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import disc, rectangle
from PIL import Image

from blobsmith.cli import main

pytestmark = pytest.mark.usefixtures("workspace", "offline")
SPOT = "--spot 40,60,17 --fill patch"


@pytest.fixture
def piped(monkeypatch, capsysbinary):
    """A command line's status, standard output and messages."""

    def piped(line, data=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = main(line.split())
        out, messages = capsysbinary.readouterr()
        return status, out, messages.decode()

    return piped


@pytest.mark.parametrize(
    ("source", "flags", "name"),
    [
        ("a.jpg", "", "b.jpg"),
        ("a.webp", "--format TIFF", "b.tif"),
        ("a.png", "--format ora", "b.ora"),
    ],
)
def test_a_pipe_gets_just_what_a_file_would(piped, source, flags, name):
    Image.open("photo.png").save(source)
    assert piped(f"remove {source} {SPOT} -o {name}")[0] == 0
    status, out, _ = piped(f"remove - {SPOT} {flags} --verbose -o -", Path(source).read_bytes())
    assert (status, out) == (0, Path(name).read_bytes())
    assert not Path("-").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"remove - {SPOT} -o -", "cannot read standard input: the file is empty"),
        (f"remove photo.png {SPOT} -o - --samples 2", "takes one picture"),
        (f"remove photo.png {SPOT} -o - --format bmp", "one of jpg"),
        (f"remove photo.png {SPOT} -o a.png --format jpg", "--format can't act"),
        (f"remove photo.png - {SPOT} -o out", "one photo"),
        (f"remove . {SPOT} -o -", "one photo"),
        ("select photo.png --spot 9,9,4 -o - --json", "only one thing"),
        ("select photo.png --spot 9,9,4 -o - --cutout -", "only one thing"),
    ],
)
def test_a_refusal_puts_nothing_in_the_pipe(piped, line, cause):
    status, out, messages = piped(line)
    assert (bool(status), out, messages.count("\n")) == (True, b"", 1)
    assert cause in messages


@pytest.mark.parametrize(
    "line", [f"remove photo.png {SPOT} -o -", "select photo.png --spot 9,9,4 --preview -"]
)
def test_no_picture_goes_to_a_terminal(piped, monkeypatch, line):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, messages = piped(line)
    assert (status, out) == (1, b"")
    assert "terminal" in messages


def test_a_reader_that_has_gone_costs_one_line():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "blobsmith", "select", "-", "--spot", "9,9,4", "-o", "-"]
    with Path("photo.png").open("rb") as photo, os.fdopen(writing, "wb") as pipe:
        done = subprocess.run(command, stdin=photo, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert [line[:38] for line in done.stderr.splitlines()] == [
        "error: cannot write to standard output"
    ]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_on_standard_input_gives_a_private_result(run, monkeypatch):
    Path("photo.png").chmod(0o600)
    with Path("photo.png").open() as photo:
        monkeypatch.setattr(sys, "stdin", photo)
        assert run(f"remove - {SPOT} -o a.png")[0] == 0
    assert Path("a.png").stat().st_mode & 0o077 == 0


def test_select_pipes_a_mask_without_its_blob(piped, ball):
    _, out, _ = piped("select - --mask mask.png -o -", Path("photo.png").read_bytes())
    assert out.endswith(b"IEND\xaeB`\x82")
    assert (np.asarray(Image.open(io.BytesIO(out))) > 0).tolist() == ball.tolist()


def test_json_lists_every_match_with_a_point_that_chooses_it(piped, stage):
    shape = 256, 256
    cups = rectangle(shape, 20, 40, 60, 60), disc(shape, 180, 150, 16)
    Image.fromarray(stage(*(("cup", one) for one in cups)).photo.pixels).save("cups.png")

    def answer(flags):
        status, out, _ = piped(f"select cups.png --json {flags}")
        assert status == 0
        return json.loads(out)

    found = answer("--find cup")
    assert (found["width"], found["height"]) == shape
    assert [one["box"] for one in found["matches"]] == [[20, 40, 60, 60], [164, 134, 197, 167]]
    assert [one["area"] for one in found["matches"]] == [one.sum() for one in cups]
    assert found["element"]["box"] == [20, 40, 197, 167]
    round_one = found["matches"][1]
    assert round_one["blob"][:4] == pytest.approx([180, 150, 17, 17], abs=1)
    chosen = answer("--find cup --at {},{}".format(*round_one["at"]))
    assert [chosen["element"]] == chosen["matches"] == [round_one]
    assert answer("--find horse --optional") == found | {"element": None, "matches": []}
