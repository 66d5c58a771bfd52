"""In a browser: nothing is lost, whatever happens to a tab or to an answer."""

import io
import json
import random
from contextlib import suppress

import numpy as np
import pytest
from browsing import give_file, give_files, hold_back, keys, listed, near, seen, wait_for
from helpers import BLUE, GREEN, RED, centroid, looks, sticker
from PIL import Image
from playwright.sync_api import Error, expect

pytestmark = pytest.mark.usefixtures("plain_fill")


def lose_answer(route):
    route.fetch()
    route.abort()


def offset(project):
    return project.edits()[0]["by"]


@pytest.mark.parametrize("has_arrived", [False, True])
def test_a_reload_while_it_is_saving(tab, moved, studio, has_arrived):
    held = hold_back(tab, "document")
    tab.page.keyboard.press("Shift+ArrowUp")
    wait_for(tab, lambda: held)
    if has_arrived:
        held[0].fetch()
    tab.page.keyboard.press("Shift+ArrowUp")
    expect(tab.page.locator("#saved")).to_have_text("Saving…")
    tab.page.reload()
    wait_for(tab, lambda: len(held) > 1)
    held[-1].continue_()
    tab.settle()
    assert (offset(moved), len(studio.projects())) == ([70, -10], 1)
    assert seen(tab, RED) == near((110, 50))


def test_unsaved_work_outlasts_an_upgrade(new_tab, moved, move):
    """This is how the page of release 00a5673 kept it."""
    thing = {"pose": {"by": [0, 30], "scale": [1, 1], "rotate": 0}, "removed": False, "options": {}}
    copy = {"op": "duplicate", "select": move["select"], "from_photo": True, "by": [0, 0]}
    ball = {"id": "ball", "select": move["select"], "pick": {}, "notes": ["a note"], "steps": []}
    things = [
        thing | ball | {"removed": True, "options": {"exposure": 1}},
        thing | {"id": "ball 2", "steps": [copy]},
    ]
    work = {"things": things, "draft": None, "chosenId": "ball", "engine": "patch", "seed": 0}
    kept = {"revision": 1, "isSaved": False, "unanswered": [], "past": [], "future": []}
    kept["work"] = work | {"controls": {"steps": 20}}
    tab, key = new_tab(), f"blobsmith-tab-2-{moved.opened['id']}"
    tab.page.evaluate("(entry) => sessionStorage.setItem(...entry)", [key, json.dumps(kept)])
    tab.page.locator("#recent a").click()
    tab.page.wait_for_selector("[data-screen=editor]")
    tab.settle()
    assert [edit["op"] for edit in moved.edits()] == ["remove", "duplicate", "move"]
    assert seen(tab, RED) == near((40, 90))


def test_undo_never_takes_back_another_tabs_work(tab, new_tab, moved):
    keys(tab, "Shift+ArrowUp")
    new_tab(moved).drag((110, 60), (60, 95))
    tab.page.reload()
    tab.settle()
    keys(tab, "Control+z")
    assert offset(moved) == [20, 35]
    assert seen(tab, RED) == near((60, 95))


def test_the_back_button_shows_the_present_project(tab, moved, move):
    tab.page.evaluate(
        "addEventListener('pageshow', (event) => sessionStorage.cached = event.persisted)"
    )
    wait_for(tab, lambda: tab.page.locator("#activity").is_hidden())
    tab.page.wait_for_timeout(500)  # A page with a request under way isn't cached.
    tab.page.get_by_role("link", name="Blobsmith").click()
    moved.save([move | {"by": [20, 35]}], revision=1).raise_for_status()
    with tab.page.expect_event("load"):
        tab.page.evaluate("history.back()")
    tab.settle()
    assert tab.page.evaluate("sessionStorage.cached") == "true"
    assert seen(tab, RED) == near((60, 95))


def test_closing_asks_only_while_something_is_unsaved(tab, new_tab, moved):
    other = new_tab(moved)
    other.click((110, 70))
    hold_back(tab, "document")
    tab.page.keyboard.press("ArrowUp")
    for one in (tab, other):
        with one.page.expect_event("close"):
            one.page.close(run_before_unload=True)
    assert (tab.questions, other.questions) == (["beforeunload"], [])


def test_a_stalled_save_is_tried_again_and_its_late_twin_does_no_harm(tab, moved, studio):
    held = hold_back(tab, "document")
    keys_pressed = ["Shift+ArrowUp", "Shift+ArrowLeft"]
    tab.page.keyboard.press(keys_pressed[0])
    wait_for(tab, lambda: held)
    tab.page.keyboard.press(keys_pressed[1])
    wait_for(tab, lambda: len(held) > 1)
    held[1].continue_()
    tab.settle()
    moved.http.put(f"{moved.path}/document", json=held[0].request.post_data_json)
    assert (offset(moved), len(studio.projects())) == ([60, 0], 1)


def test_a_lost_answer_does_not_fork_the_project(tab, moved, studio):
    tab.page.route("**/document", lose_answer, times=1)
    tab.page.keyboard.press("Shift+ArrowUp")
    expect(tab.page.locator("#saved")).to_have_text("Not saved")
    keys(tab, "Shift+ArrowUp")
    assert (offset(moved), len(studio.projects())) == ([70, -10], 1)


def test_a_project_that_is_deleted_under_a_tab_can_be_kept(tab, moved, studio):
    moved.http.delete(moved.path)
    tab.page.keyboard.press("Shift+ArrowUp")
    expect(
        tab.page.get_by_role("alert").filter(has_text="This project was deleted")
    ).to_be_visible()
    expect(tab.page.locator("#saved")).to_have_text("Not saved")
    tab.press("Restore it")
    tab.settle()
    assert offset(moved) == [70, 0]


def test_an_export_waits_for_a_picture_that_is_on_its_way(tab):
    held = hold_back(tab, "elements")
    give_file(tab, "paste", "blue.png", sticker(BLUE))
    tab.press("Export")
    with tab.page.expect_download() as download:
        tab.press("Download")
        held[0].continue_()
    exported = Image.open(io.BytesIO(download.value.path().read_bytes()))
    assert looks(np.asarray(exported), BLUE).sum() > 300


def test_what_is_typed_while_a_picture_arrives_goes_to_the_thing_that_showed(tab, moved):
    held = hold_back(tab, "sprites")
    give_file(tab, "paste", "blue.png", sticker(BLUE))
    wait_for(tab, lambda: held)
    for label, value in (("Element’s name", "dot"), ("Angle", "30")):
        tab.page.get_by_label(label, exact=True).fill(value)
        tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_label("Angle", exact=True)).to_have_value("30")
    held[0].continue_()
    tab.settle()
    assert (moved.edits()[0]["id"], moved.edits()[0]["rotate"]) == ("dot", 30)
    assert listed(tab) == [["blue", "Added"], ["dot", "Moved, turned"]]


def test_each_correction_is_a_step_and_a_stray_click_can_be_undone(tab, moved):
    def area():
        return moved.mask(moved.edits()[0]["select"]["mask"]).sum()

    areas = [area()]
    keys(tab, "b")
    for y in (45, 75):
        tab.drag((25, y), (55, y))
        areas.append(area())
    keys(tab, "v")
    tab.click((163, 20))
    expect(tab.page.locator("#chosen")).to_be_hidden()
    assert areas[0] < areas[1] < areas[2]
    for expected in reversed(areas):
        keys(tab, "Control+z")
        assert area() == expected
        expect(tab.page.locator("#chosen")).to_be_visible()


def test_a_held_arrow_key_is_one_step(tab, moved):
    keys(tab, "ArrowUp")
    for _ in range(30):
        tab.page.keyboard.down("ArrowLeft")
    tab.page.keyboard.up("ArrowLeft")
    tab.settle()
    assert offset(moved) == [40, 9]
    keys(tab, "Control+z")
    assert offset(moved) == [70, 9]


def test_the_first_screen(tab, new_tab, moved, studio):
    def thumbnail():
        return np.asarray(Image.open(io.BytesIO(moved.http.get(f"{moved.path}/thumbnail").content)))

    tab.page.get_by_label("Project’s name").fill("Ball game")
    keys(tab, "Enter")
    wait_for(tab, lambda: centroid(looks(thumbnail(), RED)) == near((110, 70)))
    for _ in range(2):
        moved.post("copies", {})
    home = new_tab().page
    names = home.locator("#recent strong")
    expect(names).to_have_text(["Ball game (copy 2)", "Ball game (copy)", "Ball game"])
    expect(home.locator("#recent time")).to_have_count(3)
    home.get_by_label("Delete Ball game", exact=True).click()
    expect(names).to_have_count(2)
    home.get_by_role("button", name="Undo").click()
    expect(names).to_have_count(3)
    assert offset(moved) == [70, 10]


def test_the_bin_takes_one_project_of_a_double_click_and_restores_or_erases(new_tab, studio, table):
    long = "A name that is far too long for one line of a card.png"
    folders = {name: studio.open(table, name).folder for name in ("first.png", long, "last.png")}
    home = new_tab().page
    names, binned = home.locator("#recent strong"), home.locator("#bin strong")
    assert names.nth(1).evaluate("(name) => name.scrollWidth <= name.clientWidth")
    home.get_by_label("Delete last.png").click()
    expect(names).to_have_count(2)
    home.mouse.down(click_count=2)  # On the button that has taken its place.
    home.mouse.up(click_count=2)
    home.get_by_label("Delete first.png").click()
    expect(names).to_have_text([long])
    home.get_by_text("Bin", exact=True).click()  # The note of the deletion doesn't cover it.
    home.reload()
    home.get_by_text("Bin", exact=True).click()
    rows = home.locator("#bin li")
    rows.filter(has_text="first.png").get_by_role("button", name="Restore").click()
    expect(binned).to_have_text(["last.png"])
    rows.get_by_role("button", name="Erase now").click()
    expect(home.locator("#bin")).to_be_hidden()
    expect(names).to_have_text([long, "first.png"])
    assert not [*studio.folder.rglob(folders["last.png"].name)]
    assert studio.http.delete(f"/api/projects/deleted/{folders[long].name}").status_code == 404


def test_a_card_shows_an_edit_that_no_page_has_shown(moved):
    thumbnail = Image.open(io.BytesIO(moved.http.get(f"{moved.path}/thumbnail").content))
    assert centroid(looks(np.asarray(thumbnail), RED)) == near((110, 70))


def test_a_rename_reaches_another_tab_and_an_export_keeps_all_of_it(tab, moved, tmp_path):
    moved.http.patch(moved.path, json={"name": "Mr. Smith 1/2"})
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.page.get_by_label("Project’s name")).to_have_value("Mr. Smith 1/2")
    assert tab.export("photo", tmp_path).name == "Mr. Smith 1-2-edited.png"


def test_a_gesture_that_waits_is_unsaved_work(tab):
    def add():
        give_file(tab, "paste", "blue.png", sticker(BLUE))

    def remove():
        tab.page.mouse.click(*tab.on_screen((20, 100)))
        tab.page.keyboard.press("Delete")

    def drag():
        tab.hold(tab.on_screen((20, 100)), tab.on_screen((50, 100)))
        tab.page.mouse.up()

    for route in ("elements", "selections"):
        hold_back(tab, route)
    for count, gesture in enumerate((add, remove, drag), 1):
        gesture()
        expect(tab.page.locator("#saved")).to_have_text("Saving…")
        tab.page.reload()
        tab.settle()
        assert tab.questions == ["beforeunload"] * count


def test_two_pictures_on_a_tab_that_is_behind_both_go_on_in_its_copy(tab, moved, move, studio):
    moved.save([move | {"by": [20, 35]}], revision=1).raise_for_status()
    held = hold_back(tab, "elements")
    give_files(
        tab, "drop", {"a.png": sticker(BLUE), "b.png": sticker(GREEN)}, tab.on_screen((40, 20))
    )
    wait_for(tab, lambda: held)
    with tab.page.expect_response(lambda answer: answer.status == 409):
        held[0].continue_()
    wait_for(tab, lambda: len(held) > 1)
    tab.page.wait_for_timeout(200)  # Time for a copy that wouldn't wait for the second picture.
    held[1].continue_()
    tab.settle()
    assert [name for name, _ in listed(tab)] == ["b", "a", "ball"]
    assert (offset(moved), len(studio.projects()), bool(seen(tab, GREEN))) == ([20, 35], 2, True)


def test_whoever_stays_leaves_no_stray_project_and_can_open_later(tab, studio, table, tmp_path):
    Image.fromarray(table).save(other := tmp_path / "other.png")
    hold_back(tab, "document")
    tab.page.keyboard.press("ArrowUp")
    tab.agrees = False
    with tab.page.expect_response("**/deleted/*"):
        tab.choose_file("Open a photo", other)
    assert (tab.questions, len(studio.projects())) == (["confirm"], 1)
    tab.page.unroute("**/document")
    tab.settle()
    tab.open(other)
    expect(tab.page.get_by_label("Project’s name")).to_have_value("other.png")


class Walker:
    """A tab on a bad network. `shown` is the ball's place as it was after the user's last act."""

    def __init__(self, tab, rng):
        self.tab, self.rng, self.late = tab, rng, []
        tab.page.route("**/document", self.carry)
        tab.page.route("**/copies*", self.carry)

    def carry(self, route):
        with suppress(Error):  # The page may have gone.
            match self.rng.choice(["fine"] * 5 + ["lost", "late", "slow"]):
                case "lost":
                    lose_answer(route)
                case "late":
                    self.late.append(route.request)
                    route.abort()
                case "slow":
                    self.tab.page.wait_for_timeout(150)
                    route.continue_()
                case _:
                    route.continue_()

    def read(self):
        script = """async () => {
            const { state } = await import("./js/store.js");
            const { isSaved } = await import("./js/autosave.js");
            const { id, revision } = state.project;
            return [id, revision, state.work.things[0].pose.by, isSaved()];
        }"""
        expect(self.tab.page.locator("#things img")).to_have_count(1)
        return self.tab.page.evaluate(script)


def test_a_random_walk_never_loses_an_edit(new_tab, moved, studio, monkeypatch):
    """No save replaces a state that its tab never showed, and what a tab shows ends up stored."""
    rng, saves = random.Random(1), []
    walkers = [Walker(new_tab(moved), random.Random(10 + n)) for n in range(2)]
    shown = [[[70, 10]], [[70, 10]]]
    projects = studio.library.projects
    real, used = projects.save, {moved.opened["id"]}

    def save(project, *arguments, **keywords):
        before = list(project.read().document.recipe.edits[0].by)
        revision = real(project, *arguments, **keywords)
        if (
            project.id not in used
        ):  # A new copy holds the other tab's state, which its parent keeps.
            before = None
        used.add(project.id)
        saves.append((keywords["stamp"], before, list(keywords["document"].recipe.edits[0].by)))
        return revision

    monkeypatch.setattr(projects, "save", save)
    senders = {}
    for number, walker in enumerate(walkers):
        walker.tab.page.on(
            "request",
            lambda sent, number=number: (
                sent.url.endswith("/document")
                and senders.update({sent.post_data_json["stamp"]: number})
            ),
        )

    for _ in range(30):
        number = rng.randrange(2)
        walker, page = walkers[number], walkers[number].tab.page
        act = rng.choice(["edit"] * 5 + ["Control+z", "Control+y", "reload", "deliver", "pause"])
        _, _, place, was_saved = walker.read()
        if act == "edit":
            page.get_by_role("button", name="ball").click()
            page.keyboard.press(["ArrowLeft", "ArrowUp"][number])
        elif act == "reload":
            page.reload()
            assert was_saved or walker.read()[2] == place or place in [one[2] for one in saves]
        elif act == "deliver" and walker.late:
            late = walker.late.pop(0)
            body = json.loads(late.post_data or "null")
            studio.http.request(late.method, late.url, json=body)
        elif act == "pause":
            page.wait_for_timeout(300)
        elif "+" in act:
            page.keyboard.press(act)
        shown[number].append(walker.read()[2])

    stored = []
    for walker in walkers:
        walker.tab.settle()
        id, revision, place, _ = walker.read()
        record = studio.http.get(f"/api/projects/{id}").json()
        stored.append(record["revision"] == revision)
        assert not stored[-1] or record["document"]["recipe"]["edits"][0]["by"] == place
        assert place in [after for _, _, after in saves] or place == [70, 10]
    assert any(stored)
    assert len(saves) > 5
    for stamp, before, after in saves:
        assert before in (None, after) or before in shown[senders[stamp]]
    assert listed(walkers[0].tab) == [["ball", "Moved"]]
