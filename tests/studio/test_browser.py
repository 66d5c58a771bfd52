import json
from zipfile import ZipFile

import numpy as np
import pytest
from browsing import give_file, hold_back, listed, near, seen
from helpers import BLUE, GREEN, RED, centroid, disc, ground, looks, painted, rectangle, sticker
from PIL import Image
from playwright.sync_api import expect

from blobsmith.engines.patch.engine import PatchEngine

pytestmark = pytest.mark.usefixtures("plain_fill")


@pytest.mark.usefixtures("selection_models")
def test_a_whole_job_with_the_mouse(new_tab, tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    bar, ball = rectangle((240, 320), 50, 150, 110, 174), disc((240, 320), 250, 170, 22)
    Image.fromarray(painted(ground(240, 320), (bar, RED), (ball, GREEN))).save("photo.png")
    Image.fromarray(sticker(BLUE, 30, 30)).save("square.png")
    tab = new_tab()
    tab.open(tmp_path / "photo.png")

    tab.click((80, 162))
    assert [state for _, state in listed(tab)] == ["Selected"]
    tab.drag((80, 162), (90, 70))
    assert seen(tab, RED) == near((89.5, 69.5))
    corner, opposite = np.array(tab.handle("bottom-right")), np.array(tab.handle("top-left"))
    tab.pull(corner, corner + 0.5 * (corner - opposite))
    centre = np.array(tab.on_screen(seen(tab, RED)))
    tab.pull(tab.handle("rotater"), centre + np.array([100, 0]))
    bar_at = seen(tab, RED)

    tab.click((250, 170))
    tab.press("Remove")
    tab.settle()
    assert seen(tab, GREEN) is None

    tab.choose_file("Add", tmp_path / "square.png")
    expect(tab.page.locator("#things img")).to_have_count(3)
    tab.settle()
    tab.drag(seen(tab, BLUE), (240, 60))
    tab.drag((240, 60), (200, 200))
    tab.press("Undo")
    tab.settle()
    tab.page.reload()
    tab.settle()
    assert [state for _, state in listed(tab)] == ["Added", "Removed", "Moved, resized, turned"]
    assert seen(tab, BLUE) == near((240, 60))

    exported = np.asarray(Image.open(tab.export("photo", tmp_path)))
    ZipFile(tab.export("recipe", tmp_path)).extractall("recipe")
    assert run("apply recipe/recipe.json photo.png -o applied.png")[0] == 0
    assert (np.asarray(Image.open("applied.png")) == exported).all()
    red = looks(exported, RED)
    assert centroid(red) == near(bar_at)
    assert (red.any(axis=0).sum(), red.any(axis=1).sum()) == pytest.approx((36, 90), abs=5)
    assert centroid(looks(exported, BLUE)) == near((240, 60))
    assert not looks(exported, GREEN).any()

    tab.press("Redo")  # The history has come through the reload.
    tab.settle()
    assert seen(tab, BLUE) == near((200, 200))


def test_a_drag_shows_at_once_and_a_late_render_is_ignored(new_tab, moved):
    tab, held = new_tab(moved), []
    tab.click((110, 70))
    expect(tab.page.locator("#things img")).to_have_count(1)
    # Without cancelling, so that the old answer really arrives.
    tab.page.evaluate("() => { AbortController.prototype.abort = () => {}; }")

    def hold_one(route):
        held.append(route) if '"by":[70,-30]' in route.request.post_data else route.continue_()

    tab.page.route("**/previews", hold_one)
    tab.hold(tab.on_screen((110, 70)), tab.on_screen((110, 30)))
    assert seen(tab, RED) == near((110, 30))
    tab.page.mouse.up()
    tab.drag((110, 30), (60, 95))
    [late] = held
    late.continue_()
    expect(tab.page.locator("#activity")).to_be_hidden()
    tab.settle()
    assert seen(tab, RED) == near((60, 95))


def test_a_failed_render_shows_its_cause_and_loses_no_work(new_tab, moved, monkeypatch):
    tab = new_tab(moved)
    with monkeypatch.context() as patch:
        patch.setattr(PatchEngine, "render", lambda *arguments: 1 / 0)
        tab.drag((110, 70), (110, 30))
        expect(tab.page.get_by_role("alert")).to_contain_text("division by zero")
        assert moved.edits()[0]["by"] == [70, -30]
    tab.press("Try again")
    tab.settle()
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    assert seen(tab, RED) == near((110, 30))


def test_an_export_can_be_cancelled(tab, stall):
    hold_back(tab, "previews")  # So that the export has to draw.
    tab.page.keyboard.press("ArrowUp")
    stopped = stall()
    tab.press("Export")
    tab.page.check("[name=kind][value=project]")
    tab.press("Download")
    expect(tab.page.locator("#activity")).to_contain_text("Filling")
    assert not stopped.is_set()
    tab.press("Cancel")
    assert stopped.wait(30)
    expect(tab.page.locator("#activity")).not_to_contain_text("Filling")


def test_edits_made_while_the_server_is_away_are_saved_when_it_is_back(new_tab, moved, studio):
    tab = new_tab(moved)
    tab.click((110, 70))
    studio.stop()
    tab.page.keyboard.press("Shift+ArrowUp")
    expect(tab.page.locator("#saved")).to_have_text("Not saved")
    studio.start()
    tab.settle()
    assert moved.edits()[0]["by"] == [70, 0]
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_two_tabs_on_one_project_both_keep_their_work(new_tab, moved):
    first, second = new_tab(moved), new_tab(moved)
    first.drag((110, 70), (110, 30))
    second.drag((110, 70), (60, 95))
    assert first.page.url != second.page.url
    for tab, place in ((first, (110, 30)), (second, (60, 95))):
        tab.page.evaluate("sessionStorage.clear()")
        tab.page.reload()
        tab.settle()
        assert seen(tab, RED) == near(place)


def test_dropping_pasting_stacking_and_comparing(new_tab, moved):
    tab = new_tab(moved)
    give_file(tab, "paste", "green.png", sticker(GREEN, 40, 40))
    expect(tab.page.locator("#things img")).to_have_count(2)
    tab.settle()
    tab.drag(seen(tab, GREEN), (110, 70))
    assert seen(tab, RED) is None
    tab.press("Send backward")
    tab.settle()
    assert seen(tab, RED) == near((110, 70))

    tab.page.keyboard.down("c")
    assert (seen(tab, RED), seen(tab, GREEN)) == (near((40, 60)), None)
    tab.page.keyboard.up("c")

    give_file(tab, "drop", "blue.png", sticker(BLUE), tab.on_screen((110, 70)))
    expect(tab.page.locator("#things")).to_contain_text("Replaced")
    tab.settle()
    assert listed(tab) == [["ball", "Replaced"], ["green", "Added"]]
    assert seen(tab, RED) is None
    assert [edit["op"] for edit in moved.edits()] == ["add", "move", "move", "replace"]


def test_the_eraser_and_the_elements_controls(new_tab, moved, studio):
    tab = new_tab(moved)
    tab.click((110, 70))
    tab.page.get_by_text("Contact").click()
    tab.press("Try another fill")
    tab.press("Mask")
    tab.press("Erase the mask")
    tab.drag((47, 44), (47, 76))  # On the original photo, where masks are.
    tab.press("Done")
    tab.settle()
    [edit] = moved.edits()
    assert (edit["shadow"], edit["seed"], edit["by"]) == ("contact", 1, [70, 10])
    mask = np.asarray(Image.open(studio.folder / moved.opened["id"] / edit["select"]["mask"]))
    assert mask[60, [32, 47]].tolist() == [True, False]


def test_choosing_a_fill_in_an_old_project(new_tab, moved, studio, fills):
    file = studio.folder / moved.opened["id"] / "project.json"
    record = json.loads(file.read_bytes())
    del record["document"]["fill"]
    file.write_text(json.dumps(record | {"format": 1}))

    def chosen():
        tab.settle()
        stored = json.loads(file.read_bytes())["document"].get("fill")
        return tab.page.locator("[name=fill]:checked").input_value(), stored

    tab = new_tab(moved)
    assert (chosen(), fills[-1][0].name) == (("patch", None), "patch")
    tab.page.locator("#settings").get_by_text("Auto").click()
    assert (chosen(), fills[-1][0].name) == (("auto", "auto"), "auto")
    tab.press("Undo")
    assert chosen() == ("patch", "patch")


def test_any_recipe_opens_and_keeps_its_look(new_tab, moved, move):
    add = {"op": "add", "element": moved.send("elements", sticker(BLUE)), "to": [120, 62]}
    edits = [
        move | {"rotate": 30, "seed": 4},
        add | {"behind": "ball"},
        add | {"to": [30, 100], "behind": moved.select(disc((120, 160), 25, 100, 9))},
        {"op": "resize", "select": move["select"], "scale": [1.4, 0.7]},
    ]
    moved.save(edits, revision=1)
    tab = new_tab(moved)
    tab.page.get_by_role("button", name="ball").click()
    expect(tab.page.locator("#things img")).to_have_count(4)
    for key in ("ArrowLeft", "ArrowRight"):
        tab.page.keyboard.press(key)
        tab.settle()
    assert "behind" not in str(moved.edits())  # The page has written the recipe its own way.
    assert moved.export(moved.edits()) == moved.export(edits)


def test_the_steps_and_the_interval_are_the_models_until_they_are_typed(new_tab, table):
    tab = new_tab()
    with tab.page.expect_navigation():
        give_file(tab, "drop", "table.png", table)
    tab.settle()
    tab.page.get_by_text("BlobCtrl", exact=True).click()
    start, end = (tab.page.get_by_label(f"Control {word}") for word in ("from", "to"))
    steps = tab.page.get_by_label("Steps", exact=True)
    for count, typed, shown in [("7", "0.2", "1"), ("", "", "")]:
        steps.fill(count)
        start.fill(typed)
        start.blur()
        tab.settle()
        tab.page.reload()
        expect(steps).to_have_value(count)
        expect(start).to_have_value(typed)
        expect(end).to_have_value(shown)


def test_names_and_prompts_stay_text(new_tab, moved, table):
    markup, tab = '"><img src=x id=injected>', new_tab()
    with tab.page.expect_navigation():
        give_file(tab, "drop", f"{markup}.png", table)
    tab.settle()
    give_file(tab, "paste", f"{markup}.png", sticker(BLUE))
    expect(tab.page.locator("#things strong")).to_have_text(markup)
    expect(tab.page.get_by_label("Project’s name")).to_have_value(f"{markup}.png")
    tab.page.get_by_label("Element’s name").fill(f"my {markup}")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#things strong")).to_have_text(f"my {markup}")
    tab.page.get_by_text("BlobCtrl", exact=True).click()
    tab.page.get_by_label("Negative prompt").fill(markup)
    tab.page.get_by_label("Select by word").focus()
    tab.settle()
    tab.page.reload()
    expect(tab.page.get_by_label("Negative prompt")).to_have_value(markup)
    assert tab.page.locator("#injected").count() == 0
    tab.page.get_by_role("link", name="Blobsmith").click()
    expect(tab.page.locator("#recent strong").first).to_have_text(f"{markup}.png")
    assert tab.page.locator("#injected").count() == 0
