import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import BLUE, COMPACT, RED, differs, looks, sticker
from PIL import Image
from pydantic import create_model

from blobsmith import Recipe
from blobsmith.cli.batch.inputs import digests_of
from blobsmith.cli.options import Models
from blobsmith.edits.engines import Patch
from blobsmith.edits.kinds import Remove
from blobsmith.engines.blobctrl import engine as blobctrl
from blobsmith.selection import segmenter

APPLY = "apply recipe.json in -o out"
NAMES = ["a.jpg", "a.png", "b.webp", "Renée/商品 1.JPG"]


def write_recipe(*edits):
    Path("recipe.json").write_text(json.dumps({"edits": edits}))


@pytest.fixture(autouse=True)
def folder(workspace, table, offline):
    Path("in/Renée").mkdir(parents=True)
    for name in NAMES:
        Image.fromarray(table).save(Path("in", name), lossless=True, quality=95)
    Image.fromarray(sticker(BLUE)).save("thing.png")
    write_recipe({"op": "replace", "select": {"mask": "mask.png"}, "element": "thing.png"})


def pixels(path):
    return np.array(Image.open(path))


def test_formats_and_names_are_kept_and_a_bad_file_stops_nothing(run, table):
    Path("in/aa.jpg").write_bytes(Path("in/a.jpg").read_bytes()[:900])
    status, lines = run(APPLY, "--changes", "masks")
    assert status == 1
    assert sum("aa.jpg" in line and line.startswith("error") for line in lines) == 1
    assert "4 edited, 0 up to date, 1 failed" in lines[-1]
    assert not Path("out/aa.jpg").exists()
    for name in NAMES:
        assert Image.open(f"out/{name}").format == Image.open(f"in/{name}").format
        assert not looks(pixels(f"out/{name}"), RED).any()
    assert not differs(pixels("out/b.webp"), table)[pixels("masks/b.webp.png") == 0].any()


@pytest.mark.parametrize("workers", [1, 3])
def test_a_photo_comes_out_as_it_does_alone(run, workers):
    assert run(APPLY, "--workers", workers)[0] == 0
    assert run("apply recipe.json in/a.png -o alone.png")[0] == 0
    assert Path("out/a.png").read_bytes() == Path("alone.png").read_bytes()


def test_a_rerun_skips_what_is_done_even_after_the_folders_move(run):
    run(APPLY)
    Path("out/a.jpg").unlink()
    with Path("out/.blobsmith-batch.jsonl").open("a") as ledger:
        ledger.write('\n{"format": 1, "inp')
    shutil.move("in", "moved")
    for counts in ("1 edited, 3 up to date", "0 edited, 4 up to date"):
        status, lines = run("apply recipe.json moved -o out")
        assert (status, lines[-1]) == (0, f"{counts}, 0 failed")


CHANGES = {
    "photo": (lambda: Image.open("in/a.png").rotate(180).save("in/a.png"), "", 1),
    "output": (lambda: Image.open("in/a.png").save("out/a.png"), "", 1),
    "element": (lambda: Image.fromarray(sticker(RED)).save("thing.png"), "", 4),
    "mask": (lambda: Image.open("mask.png").rotate(180).save("mask.png"), "", 4),
    "recipe": (lambda: write_recipe({"op": "remove", "select": {"mask": "mask.png"}}), "", 4),
    "seed": (lambda: None, "--seed 1", 4),
    "shadow": (lambda: None, "--shadow none", 4),
    "harmonize": (lambda: None, "--harmonize 0", 4),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_stale_output_is_neither_skipped_nor_replaced_unasked(run, what):
    change, flags, stale = CHANGES[what]
    run(APPLY)
    change()
    before = Path("out/a.png").read_bytes()
    status, lines = run(f"{APPLY} {flags}")
    assert status == 1
    assert sum("--overwrite" in line for line in lines) == stale
    assert Path("out/a.png").read_bytes() == before
    status, lines = run(f"{APPLY} {flags} --overwrite")
    assert (status, lines[-1]) == (0, f"{stale} edited, {4 - stale} up to date, 0 failed")
    assert Path("out/a.png").read_bytes() != before


def test_the_choice_of_metadata_is_an_input(run):
    run(APPLY)
    assert run(f"{APPLY} --metadata keep")[1] == ["0 edited, 4 up to date, 0 failed"]
    assert run(f"{APPLY} --metadata none")[1][-1].endswith("0 up to date, 4 failed")


def test_outputs_inside_the_folder_are_not_taken_for_photos(run):
    run("apply recipe.json in -o in/edited")
    assert run("apply recipe.json in -o in/other --changes in/masks")[1][-1].startswith("4 edited")
    assert run("apply recipe.json in -o in/edited")[1] == ["0 edited, 4 up to date, 0 failed"]


@pytest.mark.parametrize("photo", ["photo.png", "absent.png"])
def test_a_result_saved_among_originals_hides_none_of_them(run, photo):
    run(f"apply recipe.json {photo} -o in/Renée --changes in/Renée")
    assert run(APPLY)[1][-1] == "4 edited, 0 up to date, 0 failed"


def test_under_a_ledger_that_names_no_files_all_are_results(run):
    Path("in/Renée/.blobsmith-batch.jsonl").touch()
    run("apply recipe.json photo.png -o in/Renée")
    assert run(APPLY)[1][-1] == "3 edited, 0 up to date, 0 failed"


def test_change_masks_can_be_asked_for_later(run):
    run(APPLY)
    assert run(APPLY, "--changes", "masks")[0] == 0
    assert Path("masks/a.jpg.png").is_file()


def test_several_sources_and_samples(run):
    assert run("apply recipe.json in/Renée photo.png -o out --samples 2")[0] == 0
    made = {path.relative_to("out").as_posix() for path in Path("out").rglob("[!.]*.*")}
    assert made == {"photo-1.png", "photo-2.png", "Renée/商品 1-1.JPG", "Renée/商品 1-2.JPG"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("in -o in --overwrite", "is an original"),
        ("in -o in/Renée --overwrite", "is an original"),
        ("in -o out --changes in/Renée", "is an original"),
        ("in/mask.png -o . --overwrite", "is an original"),
        ("in/a.png in/a-1.png -o in --samples 2 --overwrite", "is an original"),
        ("in/a.png in/a.jpg -o in --overwrite", "is an original"),
        ("in/a.png a.png -o out", "both be written"),
        ("in -o out.png", "should name a folder"),
        ("empty -o out", "no photos"),
        ("in -o out --harmonize 2", "harmonize"),
        ("in -o out --samples 0", "--samples"),
    ],
)
def test_what_would_spoil_the_whole_batch_is_refused_first(run, line, cause):
    Path("empty").mkdir()
    for name in ("a.png", "in/a-1.png", "in/mask.png", "in/Renée/a.png"):
        shutil.copy("photo.png", name)
    status, lines = run(f"apply recipe.json {line}")
    assert (status, len(lines)) == (1, 1)
    assert cause in lines[0]
    assert not Path("out").exists()


def counted(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(1) or real(*given))
    return calls


def test_the_selector_loads_once(run, monkeypatch, selection_models, no_loaded_models):
    loads = counted(monkeypatch, segmenter, "Segmenter")
    write_recipe({"op": "remove", "select": {"box": [24, 44, 57, 77]}})
    assert run("apply recipe.json in/a.png in/b.webp -o out")[0] == 0
    assert len(loads) == 1
    assert not looks(pixels("out/b.webp"), RED).any()


def test_the_blobctrl_engine_loads_once(run, monkeypatch):
    loads = counted(monkeypatch, blobctrl, "load_model")
    flags = f"--engine blobctrl --model {COMPACT} --steps 1"
    assert run(f"{APPLY} {flags}")[0] == 0
    assert len(loads) == 1


def test_what_another_version_made_is_done_until_overwrite_makes_it_again(run, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("blobsmith.cli.batch.ledger.code_digest", lambda: "a worse fill")
        run(APPLY)
    status, (note, summary) = run(APPLY)
    assert (status, summary) == (0, "0 edited, 4 up to date, 0 failed")
    assert "another version made 4" in note
    assert run(f"{APPLY} --overwrite")[1][-1] == "4 edited, 0 up to date, 0 failed"
    assert run(APPLY)[1] == ["0 edited, 4 up to date, 0 failed"]


def test_a_new_option_changes_no_digest_until_it_is_used():
    def digest_with(**keys):
        kind = create_model("Remove", __base__=Remove, **keys)
        recipe = Recipe(edits=[kind(select={"find": "cup"})])
        return digests_of(recipe, recipe.edits, Patch(), Models())

    assert digest_with(feather=(float, 0)) == digest_with()


KILLED_AS_A_RESULT_APPEARS = """
import os, sys, blobsmith.cli, blobsmith.files
claim = blobsmith.files._claim
blobsmith.files._claim = lambda *given: claim(*given) and os._exit(9)
blobsmith.cli.main(sys.argv[1:])
"""


def test_a_batch_that_is_killed_as_a_result_appears_is_finished_by_the_same_command(run):
    write_recipe({"op": "remove", "select": {"spot": [40, 60, 5]}})
    line = f"{APPLY} --workers 1"
    command = [sys.executable, "-c", KILLED_AS_A_RESULT_APPEARS, *line.split()]
    assert subprocess.run(command).returncode == 9
    status, lines = run(line)
    assert (status, lines[-1]) == (0, "3 edited, 1 up to date, 0 failed")
    assert [path.name for path in Path("out").rglob(".*")] == [".blobsmith-batch.jsonl"]
