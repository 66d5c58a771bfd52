"""Edit commands over folders: a mask for each photo, the summary, and the review page."""

import base64
import io
import json
import os
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from helpers import BLUE, RED, disc, ground, looks, painted, sticker
from PIL import Image

from blobsmith.edits.options import KINDS
from blobsmith.models.store import PREFERENCE

SHAPE = 120, 160
BALLS = {
    "a.png": [(40, 60)],
    "b.jpg": [(30, 30), (120, 90)],
    "day 2/a.png": [(110, 40)],
}
REMOVE = "remove in --mask masks --fill patch -o out"


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels * np.uint8(255) if pixels.dtype == bool else pixels).save(path)


def balls(centres):
    return np.any([disc(SHAPE, *centre, 10) for centre in centres], axis=0)


def red_in(file):
    return looks(np.asarray(Image.open(file).convert("RGB")), RED).sum()


@pytest.fixture(autouse=True)
def folders(workspace, offline, monkeypatch):
    monkeypatch.setenv(PREFERENCE, "patch")
    for name, centres in BALLS.items():
        save(Path("in", name), painted(ground(), (balls(centres), RED)))
        save(Path("masks", name).with_suffix(".png"), balls(centres))


def test_each_photo_takes_the_mask_of_its_name_and_the_summary_counts_its_changes(run):
    status, lines = run(REMOVE, "--changes", "changes")
    assert (status, lines[-1]) == (0, "3 edited, 0 up to date, 0 failed")
    for (name, centres), line in zip(BALLS.items(), lines[-4:-1], strict=True):
        assert not red_in(f"out/{name}")
        share, count = np.mean(np.asarray(Image.open(f"changes/{name}.png")) > 0), len(centres)
        counts = f"{count} removed; {share:.1%} of the pixels, in {count} place"
        assert line.startswith(f"{Path('out', name)}: {counts}")


OWN_FLAGS = {
    "move": ("--by 0,25", "1 moved"),
    "duplicate": ("--by 0,25", "1 copied"),
    "resize": ("--scale 1.2", "1 changed"),
    "rotate": ("--rotate 20", "1 changed"),
    "replace": ("--element new.png", "1 replaced"),
    "add": ("--element new.png --to 80,60", "1 added"),
    "remove": ("", "1 removed"),
    "heal": ("", "1 retouched"),
}


@pytest.mark.parametrize("op", [op for op, kind in KINDS.items() if kind.is_command])
def test_every_edit_gives_a_photo_in_a_batch_what_it_gives_it_alone(run, op):
    save("new.png", sticker(BLUE))
    flags, counted = OWN_FLAGS[op]
    flags += " --mask masks" * (op != "add")
    status, lines = run(f"{op} in/a.png in/b.jpg {flags} -o out")
    assert status == 0
    assert lines[-3].startswith(f"{Path('out/a.png')}: {counted};")
    assert run(f"{op} in/a.png {flags} -o alone.png")[0] == 0
    assert Path("out/a.png").read_bytes() == Path("alone.png").read_bytes()


def test_a_photo_without_a_mask_is_reported_and_takes_no_other_folders(run):
    Path("masks/day 2/a.png").unlink()
    status, lines = run(REMOVE)
    assert (status, lines[-1]) == (1, "error: 2 edited, 0 up to date, 1 failed")
    assert sum("day 2" in line and "holds no file of its name" in line for line in lines) == 1
    assert not Path("out/day 2").exists()
    status, lines = run(f"{REMOVE} --optional --overwrite")
    assert (status, lines[-1].partition(";")[0]) == (
        0,
        "2 edited, 0 up to date, 0 failed, 1 skipped",
    )
    assert red_in("out/day 2/a.png") == red_in("in/day 2/a.png")
    again = run(f"{REMOVE} --optional")[1][-1]
    assert again.endswith(f"thing isn't there in {Path('in/day 2/a.png')}")


def test_the_fullest_name_wins_and_a_tie_is_refused(run):
    save("masks/b.tif", balls([(80, 60)]))
    assert any("have its name" in line for line in run(REMOVE)[1])
    save("masks/b.jpg.png", balls(BALLS["b.jpg"]))
    assert run(REMOVE)[0] == 0
    assert not red_in("out/b.jpg")


def test_a_changed_mask_makes_only_its_own_photo_stale(run):
    run(REMOVE)
    assert run(REMOVE)[1] == ["0 edited, 3 up to date, 0 failed"]
    save("masks/b.png", balls(BALLS["b.jpg"][:1]))
    assert run(REMOVE)[1][-1].endswith("0 edited, 2 up to date, 1 failed")
    assert run(REMOVE, "--overwrite")[1][-1] == "1 edited, 2 up to date, 0 failed"
    assert red_in("out/b.jpg") > 200


def test_a_recipe_names_a_folder_and_masks_among_the_photos_are_not_edited(run):
    shutil.move("masks", "in/masks")
    edit = {"op": "remove", "select": {"mask": "in/masks"}, "fill": "patch"}
    Path("recipe.json").write_text(json.dumps({"edits": [edit]}))
    assert run("apply recipe.json in -o out")[1][-1] == "3 edited, 0 up to date, 0 failed"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("in --mask masks -o masks --overwrite", "holds what the edits read"),
        ("in --mask masks -o out.psd", "should name a folder"),
        ("in --mask masks -o out --format banana", "one of jpg"),
        ("in --mask masks -o out --review page.png", "should end in .html"),
        ("in/a.png in/a.jpg --mask masks -o out --format psd", "written twice"),
        ("in/a.png --mask masks -o out.png --review page.html", "one photo"),
        ("in/a.png --mask in -o out.png", "holds no file of its name"),
    ],
)
def test_what_cannot_work_is_refused_first(run, line, cause):
    status, [error] = run(f"remove {line}")
    assert status
    assert cause in error
    assert not [*Path().glob("out*"), *Path().glob("page*")]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.pictures = set(), "", {}
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if source := dict(attributes).get("src"):
            data = base64.b64decode(source.removeprefix("data:image/jpeg;base64,"), validate=True)
            self.pictures.setdefault(dict(attributes)["alt"], []).append(io.BytesIO(data))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("flags", ["", "--format psd", "--format ora"])
def test_a_resumed_batch_has_a_whole_page(run, flags):
    line = f"{REMOVE} {flags} --review out/review.html"
    shutil.move("masks/b.png", "b.png")
    assert run(line)[0] == 1
    assert re.search(r"b\.jpg\s*Failed: masks holds no file", Page("out/review.html").text)
    shutil.move("b.png", "masks/b.png")
    assert run(line)[1][-1] == "1 edited, 2 up to date, 0 failed"
    page = Page("out/review.html")
    assert re.findall(r"(\d) removed", page.text) == ["1", "2", "1"]
    assert [red_in(one) > 200 for one in page.pictures["Before"]] == [True] * 4
    assert [red_in(one) for one in page.pictures["After"]] == [0] * 4


def test_a_result_from_before_changes_were_counted_shows_whole(run):
    run(REMOVE)
    ledger = Path("out/.blobsmith-batch.jsonl")
    ledger.write_text(ledger.read_text().replace('"changes"', '"unknown"'))
    assert run(REMOVE, "--review", "page.html")[0] == 0
    assert [Image.open(one).size for one in Page("page.html").pictures["After"]] == [(160, 120)] * 3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and file names")
def test_the_page_keeps_names_as_text_is_private_and_replaces_no_other_file(run):
    name = "<script src=x>$summary&amp;.png"
    shutil.copy("in/a.png", Path("in", name))
    shutil.copy("masks/a.png", Path("masks", name))
    Path("in/b.jpg").chmod(0o600)
    Path("mine.html").write_text("mine")
    assert "mine.html exists" in run(REMOVE, "--review", "mine.html")[1][0]
    assert not Path("out/a.png").exists()
    assert run(REMOVE, "--review", "page.html")[0] == 0
    assert name in (page := Page("page.html")).text
    assert "script" not in page.tags
    assert Path("page.html").stat().st_mode & 0o077 == 0
