"""In a browser: a gesture does what it shows. Stand-ins do the selecting."""

import io
import re
from zipfile import ZipFile

import numpy as np
import pytest
from browsing import exported, give_file, give_files, hold_back, keys, listed, near, seen, wait_for
from helpers import BLUE, GREEN, RED, disc, looks, rectangle, sticker
from playwright.sync_api import expect

from blobsmith.geometry import Box
from blobsmith.selection.selector import Selector
from blobsmith.studio.workspace import Runtime

pytestmark = pytest.mark.usefixtures("plain_fill")

SHAPE = (256, 256)
CARS = [disc(SHAPE, x, 50, 18) for x in (40, 120, 200)]
BENCH = rectangle(SHAPE, 30, 130, 130, 150) | rectangle(SHAPE, 30, 130, 50, 210)
DOG = disc(SHAPE, 80, 175, 12)  # Within the bench's blob.


@pytest.fixture
def models(stage, offline):
    return Runtime()


@pytest.fixture
def street(studio, stage):
    things = [*(("car", one) for one in CARS), ("bench", BENCH), ("dog", DOG)]
    return studio.open(stage(*things).photo.pixels)


@pytest.fixture
def tab(new_tab, street):
    return new_tab(street)


def mask_of(project):
    return project.mask(project.edits()[0]["select"]["mask"])


@pytest.mark.parametrize("wanted", [[1], [0, 2], [0, 1, 2]])
def test_a_words_matches_are_picked_on_the_photo(tab, street, wanted):
    tab.page.get_by_label("Select by word").fill("car")
    keys(tab, "Enter")
    if len(wanted) == 3:
        tab.page.get_by_role("button", name="Select all 3").dblclick()
    else:
        for index in wanted:
            tab.click((40 + 80 * index, 50))
        keys(tab, "Enter") if len(wanted) == 2 else tab.press("Select 1")
    keys(tab, "Delete")
    left = exported(street)[50, [40, 120, 200], 0] > 200
    assert np.flatnonzero(~left).tolist() == wanted


def test_escape_cancels_the_drag_of_a_handle(tab, street):
    tab.drag((120, 50), (120, 90))
    corner = np.array(tab.handle("bottom-right"))
    tab.hold(corner, corner + 40)
    tab.page.keyboard.press("Escape")
    tab.page.mouse.up()
    keys(tab, "ArrowLeft")
    [edit] = street.edits()
    assert (edit["by"], edit.get("scale")) == ([-1, 40], None)


def test_a_key_acts_on_the_thing_that_was_just_clicked(tab):
    tab.drag((120, 50), (120, 90))
    held = hold_back(tab, "selections")
    tab.page.mouse.click(*tab.on_screen((80, 175)))
    tab.page.keyboard.press("Delete")
    wait_for(tab, lambda: held)
    held[0].continue_()
    tab.settle()
    assert listed(tab) == [["dog", "Removed"], ["car", "Moved"]]


@pytest.mark.parametrize("tool", ["v", "m"], ids=["click", "box"])
def test_a_moved_thing_can_be_picked_before_its_outline_has_arrived(tab, tool):
    tab.drag((120, 50), (190, 180))
    keys(tab, "Escape")
    held = hold_back(tab, "sprites")
    tab.page.reload()
    wait_for(tab, lambda: held)
    tab.page.keyboard.press(tool)
    start, end = [(190, 180)] * 2 if tool == "v" else [(165, 155), (215, 205)]
    tab.hold(tab.on_screen(start), tab.on_screen(end))
    tab.page.mouse.up()
    tab.page.keyboard.press("Delete")
    expect(tab.page.locator("#stage")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    tab.settle()
    assert listed(tab) == [["car", "Removed"]]


@pytest.mark.parametrize(
    "box", [((95, 25), (145, 75)), ((165, 155), (215, 205))], ids=["old", "new"]
)
def test_a_box_around_a_moved_thing_gives_that_element(tab, box):
    tab.drag((120, 50), (190, 180))
    keys(tab, "Escape", "m")
    tab.drag(*box)
    assert listed(tab) == [["car", "Moved"]]
    expect(tab.page.get_by_label("Element’s name")).to_have_value("car")


def test_an_upright_replacement_stays_upright(tab, street):
    tab.click((100, 140))
    give_file(tab, "drop", "post.png", sticker(BLUE, 60, 12), tab.on_screen((100, 140)))
    tab.settle()
    box = Box.around(looks(exported(street), BLUE))
    assert box.height / box.width == pytest.approx(5, rel=0.15)
    expect(tab.page.get_by_label("Angle", exact=True)).to_have_value("0")


def test_a_painted_mask_outlasts_reopening_and_a_click_changes_only_its_own_piece(tab, street):
    keys(tab, "b")
    tab.drag((150, 240), (240, 130))
    painted = mask_of(street)
    expect(tab.page.get_by_role("button", name="Next outline")).to_be_hidden()
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.reload()
    tab.settle()
    tab.click((195, 185))
    keys(tab, "i")
    tab.click((80, 175))
    included = mask_of(street)
    assert included[175, 80]
    assert (included == painted)[~disc(SHAPE, 80, 175, 16)].all()
    keys(tab, "x")
    tab.click((80, 175))
    assert not mask_of(street)[175, 80]
    assert (mask_of(street) == painted)[~disc(SHAPE, 80, 175, 16)].all()


def test_a_resized_and_turned_thing_stays_put_when_its_mask_is_corrected(tab, street):
    def car():
        return (exported(street)[..., 0] > 230)[80:125]

    tab.drag((120, 50), (190, 110))
    for field, value in (("Size %", "150"), ("Angle", "90")):
        tab.page.get_by_label(field, exact=True).fill(value)
        keys(tab, "Enter")
    before = Box.around(car())
    keys(tab, "Escape", "b")
    tab.drag((135, 50), (165, 50))
    assert mask_of(street)[50, 160]
    after = Box.around(car())
    assert (after.x0, after.y0, after.x1) == pytest.approx((before.x0, before.y0, before.x1), abs=1)


def test_the_hint_says_which_mask_the_brush_changes(tab):
    tab.drag((120, 50), (120, 90))
    keys(tab, "b")
    expect(tab.page.locator("#hint")).to_have_text("Paint to add to “car”")
    tab.page.get_by_role("button", name="New", exact=True).click()
    expect(tab.page.locator("#hint")).to_have_text("Paint to add to a new selection")
    tab.drag((150, 200), (200, 200))
    assert listed(tab) == [["car", "Moved"], ["Element 1", "In place"]]


def test_number_fields_agree_with_the_picture(new_tab, moved):
    tab = new_tab(moved)
    tab.click((110, 70))
    x, size = tab.page.get_by_label("X", exact=True), tab.page.get_by_label("Size %")
    for field, typed, shown in (
        (x, "5000", "159"),
        (x, "5000", "159"),
        (x, "62.5", "63"),
        (size, "62.5", "62.5"),
    ):
        field.fill(typed)
        keys(tab, "Enter")
        expect(field).to_have_value(shown)
    assert (seen(tab, RED), moved.edits()[0]["scale"]) == (near((63, 70)), [0.625, 0.625])
    keys(tab, "Control+z")
    expect(size).to_have_value("100")
    assert "scale" not in moved.edits()[0]
    x.fill("90")
    keys(tab, "Control+s")
    expect(tab.page.get_by_role("dialog", name="Export")).to_be_visible()
    assert moved.edits()[0]["by"] == [50, 10]


def test_a_neighbour_within_the_chosen_blob_can_be_selected(tab):
    tab.click((100, 140))
    tab.drag((80, 175), (200, 200))
    assert listed(tab) == [["dog", "Moved"]]


def test_harmonize_shows_the_value_that_is_used(tab, street):
    colours = np.random.default_rng(0).integers(0, 90, (40, 40, 3), np.uint8)
    give_file(
        tab,
        "paste",
        "dark.png",
        np.pad(np.dstack([colours, colours[..., 0] | 255]), ((2, 2), (2, 2), (0, 0))),
    )
    tab.settle()
    [edit], shown = street.edits(), float(tab.page.get_by_label("Harmonize").input_value())
    assert street.export([edit]) == street.export([edit | {"harmonize": shown}])
    assert street.export([edit]) != street.export([edit | {"harmonize": shown - 0.2}])


def test_several_pictures_are_all_added_and_each_has_a_name(tab):
    give_files(tab, "drop", {" .png": sticker(BLUE), "": sticker(GREEN)}, tab.on_screen((190, 150)))
    tab.settle()
    tab.page.get_by_label("Element’s name").fill("  ")
    keys(tab, "Enter")
    assert listed(tab) == [["Picture 2", "Added"], ["Picture", "Added"]]


def test_a_sidecar_among_dropped_photos_stops_none_of_them(new_tab, table):
    give_files(
        tab := new_tab(),
        "drop",
        {"one.png": table, "one.xmp": b"<x/>", "two.png": table, "two.xmp": b"<x/>"},
    )
    expect(tab.page.locator("#recent strong")).to_have_count(2)
    expect(tab.page.get_by_role("alert")).to_contain_text(re.compile("one.xmp.*two.xmp"))


def test_files_that_cannot_be_opened_say_why(new_tab):
    with ZipFile(recipe := io.BytesIO(), "w") as archive:
        archive.writestr("recipe.json", "{}")
    tab = new_tab()
    for name, data, cause in (
        ("a.zip", recipe.getvalue(), "it is a recipe"),
        ("", b"x", "open photo:"),
    ):
        give_file(tab, "drop", name, data)
        expect(tab.page.get_by_role("alert")).to_contain_text(cause)
    tab.page.evaluate(
        "() => { DataTransferItem.prototype.webkitGetAsEntry = () => ({isDirectory: true}); }"
    )
    give_file(tab, "drop", "holiday", b"")
    expect(tab.page.get_by_role("alert")).to_contain_text("That is a folder")


def test_a_double_click_on_the_example_makes_one_project(new_tab, studio, monkeypatch):
    monkeypatch.setattr(Selector, "prepare", lambda *_: None)
    tab = new_tab()
    with tab.page.expect_navigation():
        tab.page.get_by_role("button", name="Try the example").dblclick()
    tab.settle()
    assert len(studio.projects()) == 1


def test_the_page_fits_a_phone_and_keeps_its_icons_without_a_server(tab, studio):
    tab.click((120, 50))
    tab.page.set_viewport_size({"width": 390, "height": 780})
    studio.stop()
    tab.page.keyboard.press("ArrowUp")
    dismiss = tab.page.get_by_role("alert").get_by_label("Dismiss").first
    expect(tab.page.get_by_role("alert").locator("p")).to_have_text(re.compile(r"running\?$"))
    assert dismiss.locator("path").bounding_box()["width"] > 5
    for part in (
        "header [data-command=export]",
        "#stage",
        "#chosen",
        "#saved",
        "[data-command=fit]",
        "#tools button:last-child",
    ):
        box = tab.page.locator(part).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    studio.start()
