"""A project looks as it was left, though another version would draw it otherwise."""

import io
from dataclasses import replace

import numpy as np
import pytest
from browsing import keys, near, seen
from helpers import BLUE, GREEN, RED, disc, looks, sticker
from PIL import Image
from playwright.sync_api import expect

from blobsmith.engines.patch.engine import PatchEngine
from blobsmith.studio import exports, pictures, workspace

pytestmark = pytest.mark.usefixtures("plain_fill")

HOLE = disc((120, 160), 40, 60, 12)


@pytest.fixture
def upgrade(studio, monkeypatch):
    """To a version that fills every hole with one colour."""
    real = PatchEngine.render

    def upgrade(colour):
        def render(self, window, progress):
            drawing = real(self, window, progress)
            pixels = drawing.pixels.copy()
            for hole in window.vacancies:
                pixels[hole.region.box.slices][hole.region.mask, :3] = np.divide(colour, 255)
            return replace(drawing, pixels=pixels)

        studio.stop()
        monkeypatch.setattr(PatchEngine, "render", render)
        for module in (exports, pictures, workspace):
            monkeypatch.setattr(module, "code_digest", lambda: str(colour))
        studio.start()

    return upgrade


def drawn(project, edits, **more):
    file = project.export([], document=project.document(edits) | more)
    return np.asarray(Image.open(io.BytesIO(file)))


def test_only_what_is_edited_afterwards_is_drawn_by_the_new_version(moved, move, upgrade):
    left = drawn(moved, [move])
    upgrade(GREEN)
    assert (drawn(moved, [move]) == left).all()

    elsewhere = drawn(moved, [move | {"by": [70, -35]}])
    assert (elsewhere == left)[HOLE].all()
    assert looks(elsewhere, RED)[[25, 70], 110].tolist() == [True, False]
    assert looks(
        drawn(moved, [move | {"select": moved.select(disc((120, 160), 20, 100, 9))}]), GREEN
    )[100, 20]

    clone = {"op": "heal", "source": [0, 40], "blend": False, "select": {"spot": [[40, 20, 6]]}}
    edits = [
        move,
        {"op": "add", "element": moved.send("elements", sticker(BLUE)), "to": [130, 20]},
        clone,
    ]
    moved.save(edits, revision=1).raise_for_status()
    retouched = drawn(moved, edits)
    assert (retouched[17:24, 37:44] == left[57:64, 37:44]).all()

    upgrade(BLUE)
    assert (drawn(moved, edits) == retouched).all()
    held = moved.http.get(moved.path).json()["held"]
    assert looks(drawn(moved, edits, redrawn=held), BLUE)[HOLE].all()


def test_a_project_file_opens_as_its_merged_image(studio, moved, move, upgrade):
    left, file = drawn(moved, [move]), moved.export([move], kind="project")
    assert "held" not in studio.open(file).opened
    for colour in (GREEN, BLUE):
        upgrade(colour)
        project = studio.open(file)
        assert (drawn(project, [move]) == left).all()
        file = project.export([move], kind="project")
    assert (drawn(studio.open(file), [move]) == left).all()
    recipe = project.job("exports", {"document": project.document([move]), "kind": "recipe"})
    assert "draws the recipe anew" in recipe["notes"][0]


def test_draw_again_is_a_step_like_any_other(tab, moved, upgrade):
    upgrade(GREEN)
    tab.page.reload()
    tab.settle()
    assert seen(tab, GREEN) is None
    tab.page.locator(".notice").get_by_role("button", name="Draw again").click()
    tab.settle()
    assert seen(tab, GREEN) == near((40, 60))
    expect(tab.page.get_by_role("button", name="Draw again")).to_have_count(0)
    keys(tab, "Control+z")
    assert seen(tab, GREEN) is None
