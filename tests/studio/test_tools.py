"""In a browser: shadows, healing, fills, copies, perspective and notes."""

import json
import re
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from browsing import exported, give_file, hold_back, keys, listed, near, seen
from helpers import BLUE, GREEN, RED, TINY, disc, ground, iou, looks, painted, rectangle, sticker
from PIL import Image
from playwright.sync_api import expect

from blobsmith import BlobCtrl
from blobsmith.geometry import Box
from blobsmith.selection.selector import Selector
from blobsmith.studio.workspace import Runtime, Workspace

pytestmark = pytest.mark.usefixtures("plain_fill")


@pytest.fixture(autouse=True)
def no_models(monkeypatch, offline):
    monkeypatch.setattr(Selector, "prepare", lambda *_: None)


def test_the_found_shadow_can_be_added_to_and_taken_away(new_tab, studio):
    shape, ball = (200, 300), disc((200, 300), 90, 90, 28)
    shade = cv2.ellipse(np.zeros(shape, np.float32), ((108, 114), (76, 30), 0), 0.45, -1)
    lit = (ground(*shape) // 2 + 90) * (1 - cv2.GaussianBlur(shade, (0, 0), 2))[..., None]
    project = studio.open(painted(lit.astype(np.uint8), (ball, RED)))
    project.save([{"op": "remove", "id": "ball", "select": project.select(ball)}])
    tab = new_tab(project)
    tab.page.get_by_role("button", name="ball").click()
    tab.press("Its shadow")
    tab.drag((200, 160), (230, 160))
    marked = project.mask(project.edits()[0]["shadow_mask"])
    assert marked[[118, 160, 40], [130, 215, 215]].tolist() == [True, True, False]
    keys(tab, "x")
    tab.click((130, 118))
    assert project.mask(project.edits()[0]["shadow_mask"])[[118, 160], [130, 215]].tolist() == [
        False,
        True,
    ]
    tab.click((215, 160))
    assert project.edits()[0]["shadow"] == "keep"


def test_the_light_handle_puts_the_shadows_tip_where_it_is_dropped(tab, moved):
    tab.page.get_by_text("Cast", exact=True).click()
    tab.settle()
    tab.page.wait_for_function("Konva.stages[0].findOne('.light').isVisible()")
    tab.pull(tab.handle("light"), tab.on_screen((50, 105)))
    shade = np.argwhere(exported(moved)[80:].mean(axis=2) < 0.8 * ground()[80:].mean(axis=2))
    farthest = shade[np.hypot(*(shade - (5, 110)).T).argmax()]
    assert farthest == pytest.approx((105 - 80, 50), abs=5)


def test_the_lasso_and_the_rectangle(new_tab, project):
    tab = new_tab(project)
    keys(tab, "l")
    tab.hold(tab.on_screen((10, 10)), tab.on_screen((90, 10)))
    tab.page.mouse.move(*tab.on_screen((10, 90)))
    tab.page.mouse.up()
    tab.settle()
    keys(tab, "t")
    tab.page.keyboard.down("Alt")
    tab.drag((5, 5), (29, 29))
    mask = project.mask(project.edits()[0]["select"]["mask"])
    assert mask.sum() == pytest.approx(80 * 80 / 2 - 20 * 20, rel=0.06)


def test_candidates_and_the_masks_of_a_fill(tab, moved):
    tab.page.get_by_text("Its fill", exact=True).click()
    expect(tab.page.locator("#candidates img")).to_have_count(3)
    pictures = tab.page.locator("#candidates img").evaluate_all("all => all.map((one) => one.src)")
    assert len(set(pictures)) == 3
    tab.page.get_by_role("button", name="Fill 3").focus()
    keys(tab, "Enter")
    expect(tab.page.get_by_role("button", name="Fill 3")).to_be_focused()
    for button, x in (
        ("Paint what must not change", 10),
        ("Paint what its fill may copy from", 140),
    ):
        tab.page.get_by_title(button).click()
        tab.page.locator("#brush input").fill("40")
        tab.drag((x, 10), (x, 40))
    [edit] = moved.edits()
    assert edit["seed"] == 2
    assert moved.mask(edit["protect"])[20, [10, 140]].tolist() == [True, False]
    assert moved.mask(edit["sample"])[20, [10, 140]].tolist() == [False, True]


def test_a_second_shot_shows_what_was_behind(new_tab, studio, tmp_path):
    scene = cv2.resize(ground(120, 160), (480, 360), interpolation=cv2.INTER_CUBIC)
    ball, behind = disc(scene.shape, 240, 180, 30), disc(scene.shape, 240, 180, 6)
    Image.fromarray(painted(scene, (behind, GREEN))).save(tmp_path / "plate.png")
    project = studio.open(painted(scene, (ball, RED)))
    project.save([{"op": "remove", "id": "ball", "select": project.select(ball)}])
    tab = new_tab(project)
    tab.page.get_by_role("button", name="ball").click()
    tab.page.get_by_text("Its fill", exact=True).click()
    tab.choose_file("Second shot", tmp_path / "plate.png")
    expect(tab.page.locator("#no-plate")).to_be_visible()
    tab.settle()
    assert seen(tab, GREEN) == near((240, 180))


def test_a_flipped_and_brightened_copy_outlasts_reopening(new_tab, studio):
    flag = rectangle((120, 160), 20, 30, 28, 70) | rectangle((120, 160), 20, 30, 50, 40)
    project = studio.open(painted(ground(), (flag, (120, 10, 10))))
    edit = {
        "op": "move",
        "id": "flag",
        "select": project.select(flag),
        "by": [0, 0],
        "shadow": "none",
    }
    project.save([edit])
    tab = new_tab(project)
    tab.click((24, 50))
    keys(tab, "Control+d", "w", *["Shift+ArrowRight"] * 8)
    tab.page.get_by_label("Exposure").fill("2")
    tab.settle()
    copy, edits = looks(exported(project), (225, 19, 19), 15), project.edits()
    assert iou(copy[Box.around(copy).slices], flag[Box.around(flag).slices][:, ::-1]) > 0.9
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.reload()
    tab.settle()
    assert listed(tab) == [["flag 2", "Copy"], ["flag", "In place"]]
    tab.page.get_by_role("button", name="flag 2").click()
    expect(tab.page.locator("#things img")).to_have_count(2)
    keys(tab, "ArrowUp", "ArrowDown")
    assert project.edits() == edits
    tab.drag((24, 50), (24, 90))
    assert (looks(exported(project), (225, 19, 19), 15) == copy).all()


def test_a_drag_can_follow_perspective(tab, moved, monkeypatch):
    monkeypatch.setattr(Workspace, "horizon", lambda self: 25)
    keys(tab, "g")
    tab.drag((110, 70), (110, 40))  # Its foot goes from 60 rows below the horizon to 30.
    box = Box.around(looks(exported(moved), RED))
    assert (box.y1, box.height) == pytest.approx((55, 14.5), abs=1.5)
    tab.drag((110, 48), (110, 2))  # Past the horizon, it stops at a fifth of its size.
    assert moved.edits()[0]["scale"] == [0.2, 0.2]
    assert seen(tab, RED) == near((110, 25 + 60 / 5 - 3))


@pytest.mark.parametrize("width", [1000, 390])
def test_one_note_shows_beside_the_photo_with_what_helps(new_tab, studio, width):
    corner = rectangle((120, 160), 0, 0, 20, 30)  # Each of its two cut edges gives a note.
    project = studio.open(painted(ground(), (corner, RED)))
    project.save([{"op": "move", "id": "half", "select": project.select(corner), "by": [0, 0]}])
    tab = new_tab(project)
    tab.page.set_viewport_size({"width": width, "height": 640})
    tab.settle()
    stage = tab.page.locator("#stage").bounding_box()
    tab.drag((10, 15), (90, 55))
    note = tab.page.locator(".notice")
    for _ in range(3):
        if "left edge" not in note.inner_text():
            note.get_by_label("Dismiss").click()
    expect(note).to_have_text(re.compile("left edge cut the element off"))
    place = note.bounding_box()
    assert place["x"] >= stage["x"] + stage["width"] or place["y"] >= stage["y"] + stage["height"]
    assert tab.page.locator("#stage").bounding_box() == stage
    note.get_by_label("Dismiss").click()
    expect(note).to_contain_text("top edge")
    note.get_by_role("button", name="Put it back").click()
    tab.settle()
    assert project.edits() == []


def test_a_draft_shows_at_once_and_is_marked_until_the_true_pixels_come(tab):
    hold_back(tab, "previews")
    give_file(tab, "paste", "blue.png", sticker(BLUE, 9, 9))
    expect(tab.page.locator("#things img")).to_have_count(2)
    tab.page.get_by_role("button", name="ball").click()
    tab.page.keyboard.press("Delete")
    expect(tab.page.locator("#draft")).to_be_visible()
    assert seen(tab, BLUE)
    assert not seen(tab, RED)
    tab.page.unroute("**/previews")
    keys(tab, "r")
    expect(tab.page.locator("#draft")).to_be_hidden()


class TestWithWeights:
    @pytest.fixture
    def models(self):
        return Runtime(blobctrl=BlobCtrl(model=TINY))

    def test_the_blobctrl_engine_runs_from_the_page(self, tab, moved, tmp_path):
        by_patches = exported(moved)
        tab.page.get_by_text("BlobCtrl", exact=True).click()
        tab.page.get_by_label("Steps").fill("2")
        keys(tab, "Enter")
        expect(tab.page.get_by_role("alert")).to_have_count(0)
        drawn = np.asarray(Image.open(tab.export("photo", tmp_path)))
        assert np.abs(drawn.astype(int) - by_patches)[disc(drawn.shape, 110, 70, 10)].mean() > 10
        tab.page.get_by_label("Write one").uncheck()
        with ZipFile(tab.export("recipe", tmp_path)) as archive:
            settings = json.loads(archive.read("recipe.json"))["settings"]
        assert (settings["steps"], settings["write_prompt"]) == (2, False)
