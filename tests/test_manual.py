"""The manual's examples run, and the links, flags, routes and names that it shows exist.

Edits by the patch engine run on painted photos, with the stand-in models. What needs a GPU, a
download or a training run is checked against the real commands and signatures instead.
"""

import ast
import inspect
import json
import re
import shlex
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import numpy as np
import pytest
import typer.main
from helpers import BLUE, disc, ground, rectangle
from PIL import Image

import blobsmith
from blobsmith import Recipe, cli
from blobsmith.beta.images.training import ImageSettings
from blobsmith.beta.tables.training import TableSettings
from blobsmith.edits.engine_kinds import ENGINES, EngineKind
from blobsmith.edits.options import KINDS
from blobsmith.models.store import PREFERENCE
from blobsmith.studio.api import router

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/**/*.md")), *sorted(TOP.glob("src/**/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
SHAPE = 400, 640
# What the manual's variables stand for.
OWNERS = {
    "blobsmith": "blobsmith",
    "beta": "blobsmith.beta",
    "model": "blobsmith.beta.TableModel",
    "painter": "blobsmith.beta.ImageModel",
    **{name.lower(): f"blobsmith.{name}" for name in ("Scene", "Result", "Recipe")},
    **{name: f"blobsmith.{name}" for name in ("Scene", "Recipe", "Ellipse")},
}


def name_of(page):
    return page.relative_to(TOP).as_posix()


def blocks(page, language):
    return [code for kind, code in FENCE.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def calls_of(program, lines):
    """The words that follow `program` in each line that has it."""
    found = (re.search(rf"(?:^| ){program} (.+)", line) for line in lines)
    return [shlex.split(call[1], comments=True) for call in found if call]


def shell_lines(page):
    return "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()


def runnable_commands(page):
    commands = calls_of("blobsmith", shell_lines(page))
    return [one for one in commands if one[0] in (*KINDS, "select", "apply") and is_quick(one)]


def is_quick(example):
    return not re.search(r"blobctrl|beta\.fit", str(example), re.IGNORECASE)


def pages_with(examples):
    pages = [page for page in PAGES if examples(page)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=name_of)


@pytest.fixture(scope="module")
def root():
    return typer.main.get_command(cli.app)


def descend(command, words):
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags_under(command):
    own = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
    return own.union({"--help"}, *map(flags_under, getattr(command, "commands", {}).values()))


@pytest.fixture
def photos(stage, offline, tmp_path, monkeypatch):
    """The current folder, with the files that the examples name."""
    monkeypatch.setenv(PREFERENCE, "patch")
    monkeypatch.chdir(tmp_path)
    cup, fork = disc(SHAPE, 310, 220, 24), rectangle(SHAPE, 60, 320, 180, 360)
    cars = [("car", rectangle(SHAPE, x, 200, x + 60, 240)) for x in (60, 220)]
    table = stage(("cup", cup), ("fork", fork), shape=SHAPE).photo.pixels
    road = stage(*cars, ("dog", disc(SHAPE, 540, 340, 24)), shape=SHAPE).photo.pixels
    Path("shoot").mkdir()
    Path("masks").mkdir()
    pictures = {
        "table.jpg": table,
        "shoot/table.png": table,
        "masks/table.png": cup,
        "road.jpg": road,
        "scan.tif": ground(*SHAPE),
        "later.jpg": np.where(cup[..., None], ground(*SHAPE), table),
        "spoon.png": np.dstack([np.full((40, 80, 3), BLUE), 255 * disc((40, 80), 40, 20, 18)]),
        "stain.png": cup,
        "vase.png": disc(SHAPE, 360, 220, 20),
        "cloth.png": rectangle(SHAPE, 400, 40, 500, 140),
        "reflection.png": disc(SHAPE, 310, 260, 16),
    }
    for name, pixels in pictures.items():  # Losslessly, since the stand-ins know exact colours.
        Image.fromarray(pixels.astype(np.uint8) * (255 if pixels.ndim == 2 else 1)).save(
            name, "PNG"
        )
    Path("recipe.json").write_text(blocks(TOP / "docs/recipes.md", "json")[0])


@pages_with(runnable_commands)
def test_edit_commands_run(page, photos, capsys):
    for words in runnable_commands(page):
        assert cli.main(words) == 0, (words, capsys.readouterr().err)
        if "-o" in words:
            assert list(Path().glob(f"{Path(words[words.index('-o') + 1]).stem}*")), words


@pages_with(lambda page: list(filter(is_quick, blocks(page, "python"))))
def test_python_examples_run(page, photos):
    names = {}
    for code in filter(is_quick, blocks(page, "python")):
        exec(compile(code, name_of(page), "exec"), names)


def test_the_example_of_an_engine_draws(table, ball, monkeypatch):
    exec(blocks(TOP / "docs/architecture.md", "python")[0], names := {})
    monkeypatch.setattr("blobsmith.engines.FlatEngine", names["FlatEngine"], raising=False)
    kind = EngineKind(name="flat", settings=names["Flat"], home="blobsmith.engines:FlatEngine")
    monkeypatch.setitem(ENGINES, "flat", kind)
    scene = blobsmith.Scene(table)
    scene.remove(scene.select(mask=ball), shadow="keep")
    assert (scene.render("flat").pixels[ball] == 128).all()


def test_recipes_load(tmp_path):
    first, second = map(json.loads, blocks(TOP / "docs/recipes.md", "json"))
    assert Recipe.of_file(tmp_path / "a.json", first).format == first["format"]
    assert Recipe.of_file(tmp_path / "b.json", second).engine_settings().steps == 30


@pages_with(lambda page: calls_of("blobsmith", shell_lines(page)))
def test_every_command_line_parses(page, root):
    for words in calls_of("blobsmith", shell_lines(page)):
        command, arguments = descend(root, words)
        command.make_context(words[0], arguments).close()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_flags_and_scripts_in_the_text_exist(page, root):
    known = flags_under(root)
    for module, *words in calls_of("python -m", shell_lines(page) + spans(page)):
        if module != "venv":
            home = TOP / "src" if module.startswith("blobsmith.") else TOP
            script = home.joinpath(*module.split(".")).with_suffix(".py")
            # It holds the flags of scripts that read COCO.
            shared = (home / module.partition(".")[0]).glob("coco.py")
            own = set(FLAG.findall("".join(one.read_text("utf-8") for one in (script, *shared))))
            assert set(FLAG.findall(" ".join(words))) <= own, module
            known |= own
    for span in spans(page):
        words = span.removeprefix("blobsmith ").split()
        is_command = words[0] in root.commands and len(words) > 1
        allowed = flags_under(descend(root, words)[0]) if is_command else known
        assert set(FLAG.findall(span)) <= allowed, span


def test_routes_exist():
    shown = [one.split() for page in PAGES for one in spans(page) if re.match("[A-Z]+ /", one)]
    present = {(method, route.path) for route in router.routes for method in route.methods}
    assert shown
    assert {(method, f"/api/projects{path}") for method, path in shown} <= present


def keywords_of(function):
    names = set()
    if function is blobsmith.beta.fit:  # It passes its other keywords on to one of these.
        names |= {*TableSettings.model_fields, *ImageSettings.model_fields}
    for one in inspect.signature(function).parameters.values():
        unpacked = get_args(one.annotation) if one.kind is one.VAR_KEYWORD else ()
        names |= set(unpacked[0].__annotations__) if unpacked else {one.name}
    return names


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_python_calls_name_real_functions_and_keywords(page):
    shown = [
        (ast.unparse(node.func), {one.arg for one in node.keywords})
        for code in blocks(page, "python")
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call)
    ]
    for call in filter(None, (re.fullmatch(r"([\w.]+)\((.*)\)", one) for one in spans(page))):
        shown.append((call[1], set(re.findall(r"(\w+)=", call[2]))))
    for path, keywords in shown:
        first, *rest = path.split(".")
        if first in OWNERS and all(map(str.isidentifier, rest)):
            assert keywords <= keywords_of(resolve_name(".".join([OWNERS[first], *rest]))), path


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, TOP / "CHANGELOG.md", TOP / "tests/data/README.md"]:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((name_of(page), link))
    assert broken == []


def test_pages_that_the_source_names_exist():
    files = [*PAGES, *TOP.glob("[!.]*/**/*.py"), *TOP.glob("src/**/js/*.js")]
    named = {
        path for one in files for path in re.findall(r"docs/[\w/-]+\.md", one.read_text("utf-8"))
    }
    assert [path for path in named if not (TOP / path).exists()] == []
