"""Options are declared once. One that can't act is refused, unless an earlier release stored it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import options_page
import pytest
from helpers import BLUE, sticker
from mypy import api as mypy
from PIL import Image

from blobsmith import BlobsmithError, Recipe, Scene
from blobsmith.edits.kinds import CLASSES
from blobsmith.edits.options import EDIT_OPTIONS, KINDS
from blobsmith.filling import FILLS

BALL = {"select": {"mask": "mask.png"}}
REMOVE, MOVE = {"op": "remove", **BALL}, {"op": "move", "by": [60, 0], **BALL}
ADD = {"op": "add", "element": "new.png", "to": [100, 60]}
REPLACE = {"op": "replace", "element": "new.png", **BALL}
AT = {"shadow_mask": "shade.png"}


@pytest.fixture(autouse=True)
def files(workspace, offline):
    Image.fromarray(sticker(BLUE)).save("new.png")
    Image.fromarray(np.pad(np.full((9, 30), 255, np.uint8), [(72, 39), (40, 90)])).save("shade.png")


def written(*edits, **head):
    Path("recipe.json").write_text(json.dumps({**head, "edits": edits}))
    return Path("recipe.json")


def test_the_manuals_page_is_current():
    assert options_page.PAGE.read_text(encoding="utf-8") == options_page.page(), (
        options_page.__doc__
    )


def test_what_is_declared_exists():
    assert CLASSES.keys() == KINDS.keys() <= {*dir(Scene)}
    assert EDIT_OPTIONS["fill"].choices == tuple(FILLS)


def test_help_imports_no_heavy_library():
    program = "import sys, blobsmith.cli as c; c.main(['move', '-h']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "--warmth" in loaded
    assert not {"blobsmith.validation", "numpy", "cv2"} & set(loaded.split())


def test_a_type_checker_sees_the_keywords():
    """The declarations and the scene alone, since all that they import would take a minute."""
    source = Path(options_page.__file__).parents[1] / "src"
    Path("program.py").write_text(
        "from blobsmith.scene.scene import Scene\n"
        "def edit(scene: Scene) -> None:\n"
        "    cup = scene.select(at=(1, 2), grow=3)\n"
        "    scene.move(cup, by=(1, 2), scale=2, warmth=0.5, behind=cup, fill='mae')\n"
        "    scene.move(cup, wormth=0.5)\n"
        "    scene.move(cup, warmth='much')\n"
        "    scene.remove(cup, exposure=3)\n"
        "    scene.select(fnid='cup')\n"
    )
    Path("mypy.ini").write_text(
        f"[mypy]\nmypy_path = {source}\nfollow_imports = skip\nno_site_packages = true\n"
        "ignore_missing_imports = true\n"
        "[mypy-blobsmith.scene.scene,blobsmith.edits.options]\nfollow_imports = silent\n"
    )
    errors = [line for line in mypy.run(["program.py"])[0].splitlines() if ": error: " in line]
    assert [line.split(":")[1] for line in errors] == ["5", "6", "7", "8"]
    assert 'did you mean "warmth"' in errors[0]


# Each with a recipe that drew the same in 00a5673.
IDLE = [
    ([REMOVE | {"exposure": 3, "warmth": 1, "harmonize": 0}], [REMOVE]),
    ([REMOVE | {"light": [0, 30]}], [REMOVE | {"shadow": "auto"}]),
    ([REMOVE | {"shadow": "cast"}], [REMOVE | {"shadow": "auto"}]),
    ([REMOVE | {"behind": {"rect": [0, 0, 9, 9]}}], [REMOVE]),
    ([MOVE | AT | {"shadow": "keep", "light": [0, 30]}], [MOVE | {"shadow": "keep"}]),
    (
        [REMOVE | {"select": {"spot": [40, 60, 14], "attached": "none"}}],
        [REMOVE | {"select": {"spot": [40, 60, 14]}}],
    ),
    (
        [ADD | {"id": "a"}, {"op": "duplicate", "target": "a", "by": [9, 9], "from_photo": True}],
        [ADD | {"id": "a"}, {"op": "duplicate", "target": "a", "by": [9, 9]}],
    ),
    ([REMOVE | {"exposure": -2}, REPLACE], [REMOVE, REPLACE | {"exposure": -2}]),
    (
        [MOVE | AT | {"shadow": "keep", "light": [0, 30]}, MOVE | {"shadow": "cast"}],
        [MOVE | {"shadow": "keep"}, MOVE | AT | {"shadow": "cast", "light": [0, 30]}],
    ),
]


@pytest.mark.parametrize(("stored", "meant"), IDLE)
def test_a_key_that_cannot_act_is_refused_unless_a_release_took_it(stored, meant):
    with pytest.raises(BlobsmithError, match="can't act, because"):
        Recipe.load(written(*stored, format=3))
    expected = Recipe.load(written(*meant, format=3))
    for head in ({}, {"format": 1}, {"format": 2}):
        assert Recipe.load(written(*stored, **head)) == expected


@pytest.mark.parametrize("edit", [REMOVE | {"exposure": 99}, ADD | AT, ADD | {"fill": "patch"}])
def test_what_a_release_refused_is_still_refused(edit):
    with pytest.raises(BlobsmithError):
        Recipe.load(written(edit, format=1))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("remove photo.png --mask mask.png --shadow cast", "no element to cast one"),
        (
            "remove photo.png --mask mask.png --shadow keep --shadow-mask shade.png",
            "leaves the old",
        ),
        ("remove photo.png --rect 1,1,9,9 --attached none", "nothing goes along"),
        ("add photo.png --element new.png --to 9,9 --shadow none --light 0,30", "not a cast one"),
        ("apply recipe.json photo.png --fill banana", "no hole to fill"),
        ("apply recipe.json photo.png --plate photo.png", "no hole to fill"),
        ("apply recipe.json photo.png --engine blobctrl --light 0,30", "its own shadows"),
        ("add photo.png --element new.png --to 9,9 --engine blobctrl --shadow cast", "own shadows"),
        ("apply recipe.json photo.png --optional", "selects nothing"),
    ],
)
def test_flags_that_cannot_act_together(run, line, reason):
    written(ADD)
    status, [message] = run(f"{line} -o out.png")
    assert (status, "can't act" in message, reason in message) == (1, True, True)


def test_python_says_why_too(table, ball):
    scene = Scene(table)
    with pytest.raises(BlobsmithError, match="remove leaves no element to light"):
        scene.remove(scene.select(mask=ball), exposure=3)
    with pytest.raises(BlobsmithError, match="banana"):
        Scene(table, selector_model="banana")


def test_a_flag_of_apply_goes_to_the_edits_that_it_can_act_on(run):
    written(REMOVE, ADD)
    assert run("apply recipe.json photo.png --exposure -2 -o flag.png")[0] == 0
    written(REMOVE, ADD | {"exposure": -2})
    assert run("apply recipe.json photo.png -o key.png")[0] == 0
    assert Path("flag.png").read_bytes() == Path("key.png").read_bytes()
