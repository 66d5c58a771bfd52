import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import BLUE, RED, differs, looks, sticker
from PIL import Image

import blobsmith
from blobsmith.cli import main
from blobsmith.demo import OSPREY, OTTERS, WREN

pytestmark = pytest.mark.usefixtures("workspace")


def pixels(name):
    with Image.open(name) as image:
        return np.asarray(image)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "same_in_python"),
    [
        ("move --by -9,5 --rotate -20", lambda s, e: s.move(e, by=(-9, 5), rotate=-20)),
        ("move --to 99,50 --scale 2", lambda s, e: s.move(e, to=(99, 50), scale=2)),
        ("move --ellipse 99,50,20,9,30", lambda s, e: s.move(e, ellipse=(99, 50, 20, 9, 30))),
        ("resize --scale 1.5,0.5", lambda s, e: s.resize(e, (1.5, 0.5))),
        ("remove", lambda s, e: s.remove(e)),
        ("replace --element new.png", lambda s, e: s.replace(e, "new.png")),
        ("add --element new.png --to 99,50", lambda s, e: s.add("new.png", to=(99, 50))),
    ],
)
def test_commands_give_what_python_gives(line, same_in_python, run):
    Image.fromarray(sticker(BLUE)).save("new.png")
    what = "" if line.startswith("add") else "--mask mask.png"
    assert run(f"{line} photo.png {what} --seed 4 -o out.png --changes changes.png")[0] == 0
    scene = blobsmith.Scene.open("photo.png")
    same_in_python(scene, scene.select(mask="mask.png"))
    result = scene.render(seed=4)
    assert (pixels("out.png") == result.pixels).all()
    assert (pixels("changes.png") == result.changes * 255).all()


def test_apply_takes_the_recipes_seed_unless_given_one(run):
    edits = [{"op": "remove", "select": {"mask": "mask.png"}}]
    Path("a.json").write_text(json.dumps({"format": 1, "seed": 7, "edits": edits}))
    run("apply a.json photo.png -o own.png")
    run("apply a.json photo.png --seed 6 --samples 3 -o a.png")
    assert sorted(path.name for path in Path().glob("a*.png")) == ["a-1.png", "a-2.png", "a-3.png"]
    assert (pixels("a-2.png") == pixels("own.png")).all()
    assert (pixels("a-1.png") != pixels("own.png")).any()


def test_select_writes_the_mask_and_prints_the_blob(capsys, ball):
    assert main(["select", "photo.png", "--mask", "mask.png", "-o", "out.png"]) == 0
    assert (pixels("out.png") == ball * 255).all()
    blob = [float(number) for number in capsys.readouterr().out.split(",")]
    assert blob[:4] == pytest.approx([40, 60, 14 * 1.05, 14 * 1.05], abs=0.3)


def test_overwrite_can_edit_in_place_and_keeps_permissions(run):
    Path("photo.png").chmod(0o640)
    assert run("remove photo.png --mask mask.png -o photo.png --overwrite")[0] == 0
    assert not looks(pixels("photo.png"), RED).any()
    assert Path("photo.png").stat().st_mode & 0o777 == 0o640


def test_any_path_works_and_is_printed_as_it_is(run, table):
    Path("Renée").mkdir()
    Image.fromarray(table).save("Renée/商品 1.JPG", "JPEG")
    status, lines = run(
        "remove --mask mask.png --shadow keep", "Renée/商品 1.JPG", "-o", "Renée/[red]商品 2.JPG"
    )
    assert (status, lines) == (0, ["Wrote Renée/[red]商品 2.JPG"])
    assert not looks(pixels("Renée/[red]商品 2.JPG"), RED).any()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("remove cut.png --at 9,9 -o out.png", "truncated"),
        ("remove gone.png --at 9,9 -o out.png", "No such file"),
        ("remove a.json --at 9,9 -o out.png", "none of JPEG"),
        ("remove photo.png --at 900,9 -o out.png", "outside the photo"),
        ("remove photo.png --at 9 -o out.png", "expected X,Y"),
        ("remove photo.png -o out.png", "say what to select"),
        ("remove photo.png --at 9,9", "--output"),
        ("remove photo.png --mask black.png -o out.png", "empty"),
        ("resize photo.png --at 9,9 --scale nan -o out.png", "scale"),
        ("resize photo.png --at 9,9 --scale 0 -o out.png", "scale"),
        ("move photo.png --at 9,9 --by inf,0 -o out.png", "finite"),
        ("move photo.png --at 9,9 --by 500,0 -o out.png", "wholly off"),
        ("move photo.png --at 9,9 --to 900,900 -o out.png", "wholly off"),
        ("move photo.png --at 9,9 --ellipse 900,9,5,5,0 -o out.png", "wholly off"),
        ("replace photo.png --at 9,9 --element cut.png -o out.png", "truncated"),
        ("apply a.json photo.png -o out.png", "did you mean 'select'"),
        ("remove photo.png --at 9,9 -o gone/out.png", "no folder"),
        ("remove photo.png --at 9,9 -o photo.png/out.png", "no folder"),
        ("remove photo.png --at 9,9 -o .", "is an original"),
        ("remove photo.png --at 9,9 -o out.txt", "must end in"),
        ("remove photo.png --at 9,9 -o photo.png", "--overwrite"),
        ("remove photo.png --at 9,9 -o out.png --changes mask.png", "--overwrite"),
        ("remove photo.png --at 9,9 -o out.png --changes out.png", "its own"),
        ("select photo.png --at 9,9 -o photo.png --overwrite", "its own"),
        ("remove photo.png --at 9,9 -o out.png --engine magic", "no engine"),
        ("remove photo.png --at 9,9 -o out.png --seed -1", "seed"),
    ],
)
def test_bad_input_gets_one_line_before_any_model_loads(line, cause, run, workspace, monkeypatch):
    Path("cut.png").write_bytes(Path("photo.png").read_bytes()[:900])
    Path("a.json").write_text('{"edits": [{"op": "remove", "selcet": {"at": [9, 9]}}]}')
    Image.new("L", (160, 120)).save("black.png")
    monkeypatch.setattr("blobsmith.selection.models.locate", lambda *_: pytest.fail("a model"))
    before = contents(workspace)
    status, [message] = run(line)
    assert status != 0
    assert cause in message
    assert contents(workspace) == before


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "numpy"),
        ("move --help", "numpy"),
        ("bench run absent -o report", "torch"),
        ("remove photo.png --at 900,9 -o o.png", "torch"),
    ],
)
def test_help_and_refusals_skip_the_heavy_imports(arguments, unwanted):
    code = f"import sys, blobsmith.cli as c; c.main({arguments.split()}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "blobsmith.cli" in done.stdout.split()
    assert not {unwanted, "torch"} & set(done.stdout.split())


def test_every_public_name_exists():
    assert [getattr(blobsmith, name).__name__ for name in blobsmith.__all__] == blobsmith.__all__


def test_each_edit_of_the_demo_lands_where_it_should(run, selection_models):
    status, lines = run("demo -o shown")
    assert status == 0
    assert "Editing: replace" in lines
    assert pixels("shown/sheet.jpg").shape[1] > 1500
    white, brown, water = (235, 235, 240), (45, 35, 40), (25, 58, 58)
    # The photo, the box that holds every change, and the colours that points in it must take.
    edits = {
        "remove": (OTTERS, (100, 10, 420, 200), {(270, 90): water}),
        "move": (OSPREY, (340, 100, 820, 680), {(715, 300): white, (660, 280): brown}),
        "add": (OSPREY, (630, 130, 920, 660), {(722, 320): white, (765, 295): brown}),
        "resize": (WREN, (370, 50, 700, 380), {(510, 170): (110, 90, 80)}),
        "replace": (WREN, (350, 50, 650, 380), {(535, 230): white, (480, 240): brown}),
    }
    for name, (photo, (x0, y0, x1, y1), colours) in edits.items():
        before, after = pixels(photo), pixels(f"shown/{name}.png")
        changed = differs(before, after)
        assert changed[y0:y1, x0:x1].sum() == changed.sum(), name
        for (x, y), colour in colours.items():
            was, now = (p[y - 5 : y + 5, x - 5 : x + 5].mean(axis=(0, 1)) for p in (before, after))
            assert np.abs(now - colour).max() < 35 < np.abs(was - colour).max(), name
    # The osprey's white breast has left its old place, and the birds stay behind the rock.
    assert pixels("shown/move.png")[280:320, 510:540].mean() < 170
    for name in ("resize", "replace"):
        assert not differs(pixels(f"shown/{name}.png"), pixels(WREN))[345:, 400:560].any(), name
