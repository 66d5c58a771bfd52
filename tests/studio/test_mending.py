"""Retouches, and the things around an element: in a browser, and in a project's document."""

import base64
import io
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from browsing import exported, keys, listed, near, seen
from helpers import BLUE, GREEN, RED, disc, ground, looks, painted, rectangle, sticker
from PIL import Image
from playwright.sync_api import expect

from blobsmith.geometry import Region
from blobsmith.occlusion.vicinity import Neighbour, Vicinity
from blobsmith.scene.vicinities import Surveyor
from blobsmith.selection.selector import Selector

pytestmark = pytest.mark.usefixtures("plain_fill")

SHAPE = (120, 160)


@pytest.fixture(autouse=True)
def no_models(monkeypatch, offline):
    monkeypatch.setattr(Selector, "prepare", lambda *_: None)


def changed(first, second):
    return (first != second).any(axis=2)


def alt_click(tab, point):
    tab.page.keyboard.down("Alt")
    tab.click(point)
    tab.page.keyboard.up("Alt")


def test_strokes_heal_are_undone_and_give_the_same_pixels_from_the_command_line(
    new_tab, studio, ball, table, tmp_path, monkeypatch, run
):
    specks = disc(SHAPE, 20, 20, 2) | rectangle(SHAPE, 80, 100, 130, 102)
    Image.fromarray(painted(table, (specks, BLUE))).save(tmp_path / "photo.png")
    project = studio.open((tmp_path / "photo.png").read_bytes())
    project.save([{"op": "move", "select": project.select(ball), "by": [70, 0]}])
    tab = new_tab(project)
    tab.press("Heal")
    tab.click((20, 20))
    tab.drag((80, 101), (130, 101))
    assert seen(tab, BLUE) is None
    keys(tab, "Control+z")
    assert seen(tab, BLUE) == near((104.5, 100.5))
    keys(tab, "Control+y", "k")
    tab.click((110, 60))
    tab.click((140, 20))
    keys(tab, "y")
    tab.click((40, 60))
    tab.page.reload()
    tab.settle()
    expect(tab.page.locator("#retouches span")).to_have_text("4 retouches")

    monkeypatch.chdir(tmp_path)
    photo = np.asarray(Image.open(tab.export("photo", tmp_path)))
    ZipFile(tab.export("recipe", tmp_path)).extractall("recipe")
    assert run("apply recipe/recipe.json photo.png -o applied.png")[0] == 0
    assert (np.asarray(Image.open("applied.png")) == photo).all()
    assert looks(photo, RED)[[20, 60, 60, 70], [140, 40, 110, 40]].tolist() == [True] * 3 + [False]
    assert not looks(photo, BLUE).any()


def test_a_stroke_redraws_just_its_own_pixels_on_a_fill_beside_it_and_across_an_edge(tab, moved):
    keys(tab, "j")
    tab.set_brush(8)
    for gesture, (x0, x1, y) in (
        (tab.paint, (36, 44, 60)),
        (lambda *_: keys(tab, "r"), (36, 44, 60)),
        (tab.paint, (10, 16, 60)),
        (tab.paint, (115, 135, 70)),
    ):
        before = exported(moved)
        gesture((x0, y), (x1, y))
        change = changed(before, exported(moved))
        assert change[y - 1 : y + 2, x0:x1].mean() > 0.5
        assert not change[~rectangle(SHAPE, x0 - 6, y - 6, x1 + 7, y + 7)].any()


def test_what_was_healed_on_a_thing_goes_along_and_an_old_stroke_erases_nothing(
    new_tab, studio, table, ball
):
    project = studio.open(painted(table, (disc(SHAPE, 40, 60, 2), BLUE)))
    project.save([{"op": "move", "id": "ball", "select": project.select(ball), "by": [70, 10]}])
    tab = new_tab(project)
    keys(tab, "j")
    tab.click((110, 70))
    tab.drag((60, 30), (120, 30))
    keys(tab, "v")
    tab.drag((110, 78), (90, 38))
    tab.page.get_by_label("Element’s name").fill("bowl")
    keys(tab, "Enter")
    assert looks(exported(project), RED)[disc(SHAPE, 90, 30, 11)].all()


def test_a_source_is_copied_aligned_shows_in_the_brush_and_can_be_matched_in_tone(new_tab, studio):
    flat = np.full((*SHAPE, 3), 90, np.uint8)
    flat[60:] = 150
    project = studio.open(
        painted(flat, (disc(SHAPE, 30, 30, 3), GREEN), (disc(SHAPE, 60, 30, 3), BLUE))
    )
    tab = new_tab(project)
    keys(tab, "k")
    tab.set_brush(20)
    alt_click(tab, (30, 30))
    tab.page.mouse.move(*tab.on_screen((100, 90)))
    assert seen(tab, GREEN, layer=1) == near((100, 90))
    tab.click((100, 90))
    tab.click((130, 90))
    cloned = exported(project)
    assert cloned[90, [100, 105, 130]].tolist() == [[*GREEN], [90] * 3, [*BLUE]]
    keys(tab, "j")
    alt_click(tab, (30, 30))
    tab.click((30, 90))
    assert exported(project)[90, [30, 35]] == pytest.approx(
        np.array([np.add(GREEN, 60).clip(max=255), [150] * 3]), abs=4
    )


def test_a_part_of_another_fill_is_painted_in(tab, moved):
    [edit], before = moved.edits(), exported(moved)
    other = np.asarray(Image.open(io.BytesIO(moved.export([edit | {"seed": 2}]))))
    tab.page.get_by_text("Its fill", exact=True).click()
    tab.press("Paint in a part of number 3")
    tab.set_brush(16)
    tab.click((36, 60))
    after, core = exported(moved), disc(SHAPE, 36, 60, 4)
    assert changed(before, other)[core].any()
    assert not changed(after, other)[core].any()
    assert not changed(after, before)[~disc(SHAPE, 36, 60, 10)].any()
    keys(tab, "u")
    assert moved.edits() == []


def test_a_recipes_retouches_and_an_old_healed_element_draw_the_same_as_the_pages_work(
    new_tab, project, move
):
    def stroke(*numbers):
        return {"select": {"stroke": [numbers]}}

    edits = [
        {"op": "remove", "id": "Healed"} | stroke(6, 10, 10, 30, 10),
        move | {"by": [40, 0]},
        {"op": "heal"} | stroke(14, 100, 70, 130, 70),
        {"op": "refill", "seed": 2, "fill_of": "ball", "select": {"spot": [[40, 60, 8]]}},
        {"op": "move", "target": "ball", "by": [30, 10]},
        {"op": "add", "element": project.send("elements", sticker(BLUE)), "to": [60, 100]},
        {"op": "heal", "source": [0, -80], "blend": False} | stroke(6, 40, 100, 80, 100),
    ]
    project.save(edits, seed=3).raise_for_status()
    opened = project.http.get(project.path).json()
    assert project.export([], document=opened["work"]) == project.export(
        [], document=opened["document"]
    )
    tab = new_tab(project)
    assert ["Healed", "Removed"] in listed(tab)
    assert seen(tab, RED) == near((110, 70))


def test_a_stroke_sends_only_its_part_of_the_preview(studio):
    def picture(answer):
        data = base64.b64decode(answer["picture"].partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(data))).astype(int)

    photo = cv2.resize(ground(30, 300), (3000, 300), interpolation=cv2.INTER_CUBIC)
    project = studio.open(painted(photo, (disc(photo.shape, 500, 150, 30), RED)))
    clone = {
        "op": "heal",
        "source": [-2000, 0],
        "blend": False,
        "select": {"spot": [[2500, 150, 40]]},
    }
    look = {"document": project.document([clone])}
    whole, part = (
        project.job("previews", look | more)["result"]
        for more in ({}, {"part": [2458, 108, 2543, 193]})
    )
    (x, y), (height, width, _) = part["offset"], picture(part).shape
    assert max(height, width) < 80
    assert looks(picture(part), RED).sum() == pytest.approx(
        looks(picture(whole), RED).sum() / 2, rel=0.03
    )
    assert np.abs(picture(whole)[y : y + height, x : x + width] - picture(part)).mean() < 2


def test_neighbours_and_leftovers_are_outlined_and_a_click_changes_each(
    new_tab, studio, table, ball, monkeypatch
):
    post, tag = rectangle(SHAPE, 14, 40, 26, 80) & ~ball, disc(SHAPE, 58, 60, 5) & ~ball
    found = Vicinity((Neighbour(Region.of(post)),), (Region.of(tag),))
    monkeypatch.setattr(Surveyor, "_around", lambda *_: found)
    project = studio.open(painted(table, (post, GREEN), (tag, BLUE)))
    project.save([{"op": "move", "select": project.select(ball), "by": [70, 10]}])
    tab = new_tab(project)
    tab.click((110, 70))
    buttons = tab.page.locator("#neighbours button")
    expect(buttons).to_have_text(["1Stays in front", "2Goes along"])
    # An outline's number has its colour, and pulls its middle upwards.
    assert seen(tab, (0x2E, 0xCF, 0x8E), layer=1) == pytest.approx((20, 60), abs=8)
    assert seen(tab, (0xFF, 0xB2, 0x24), layer=1) == pytest.approx((129, 70), abs=8)
    assert seen(tab, BLUE) == near((129, 70))
    for number, label in ((1, "2Stays in front"), (0, "1Is background"), (0, "1Goes along")):
        buttons.nth(number).click()
        tab.settle()
        expect(buttons.nth(number)).to_have_text(label)
    assert (seen(tab, BLUE), seen(tab, GREEN)) == (near((59, 60)), near((89.5, 69.5)))


def test_a_shadows_correction_that_the_element_grows_over_is_dropped(tab, moved):
    keys(tab, "s")
    tab.click((40, 85))
    assert "shadow_mask" in moved.edits()[0]
    tab.page.get_by_text("Element", exact=True).click()
    tab.set_brush(30)
    tab.drag((40, 65), (40, 90))
    assert "shadow_mask" not in moved.edits()[0]
    assert looks(exported(moved), RED)[70, 110]
