"""In a browser: a gesture acts on its own target, whenever the answers come, and on no other."""

import random

import numpy as np
import pytest
from browsing import exported, give_file, give_files, hold_back, keys, listed, near, seen
from helpers import BLUE, GREEN, disc, looks, rectangle, sticker
from playwright.sync_api import expect

from blobsmith.geometry import Box
from blobsmith.studio.workspace import Runtime

pytestmark = pytest.mark.usefixtures("plain_fill")

SHAPE = (256, 256)
DOG, GIRL = disc(SHAPE, 50, 60, 22), rectangle(SHAPE, 150, 30, 200, 110)
HORSES = [rectangle(SHAPE, x, 170, x + 60, 210) for x in (20, 150)]
GIRLS_COLOUR = (250, 20, 45)


@pytest.fixture
def models(stage, offline):
    return Runtime()


@pytest.fixture
def park(studio, stage):
    things = [("dog", DOG), ("person", GIRL), *(("horse", one) for one in HORSES)]
    return studio.open(stage(*things).photo.pixels)


@pytest.fixture
def tab(new_tab, park):
    return new_tab(park)


def masks_of(project):
    return [project.mask(edit["select"]["mask"]) for edit in project.edits()]


def let_go(tab, route):
    tab.page.unroute(f"**/{route}")
    tab.settle()


def test_remove_takes_the_thing_that_showed_and_not_the_picture_that_arrives(tab):
    tab.click((50, 60))
    hold_back(tab, "elements")
    give_file(tab, "paste", "blue.png", sticker(BLUE))
    tab.press("Remove")
    let_go(tab, "elements")
    assert listed(tab) == [["blue", "Added"], ["dog", "Removed"]]


def test_new_keeps_two_masks_apart_before_any_answer(tab, park):
    keys(tab, "b")
    hold_back(tab, "selections")
    tab.trace((90, 130), (130, 130))
    tab.page.get_by_role("button", name="New", exact=True).click()
    tab.trace((90, 235), (130, 235))
    let_go(tab, "selections")
    assert [mask[[130, 235], 110].tolist() for mask in masks_of(park)] == [
        [False, True],
        [True, False],
    ]


def test_a_tool_that_is_taken_before_a_lassos_answer_stays(tab, park):
    keys(tab, "l")
    hold_back(tab, "selections")
    tab.trace((90, 120), (130, 120), (130, 150), (90, 150))
    tab.page.keyboard.press("b")
    let_go(tab, "selections")
    tab.paint((110, 135), (110, 175))
    assert (listed(tab), masks_of(park)[0][172, 110]) == ([["Element 1", "In place"]], True)
    keys(tab, "Delete")  # The mask's tools show the original, where this would seem to fail.
    expect(tab.page.locator("[data-command=select]")).to_have_attribute("aria-pressed", "true")


def test_a_drag_beside_a_thing_moves_it_or_nothing_but_never_the_ground(tab, park):
    tab.click((175, 70))
    tab.drag((130, 50), (120, 80))
    assert (park.edits(), listed(tab)) == ([], [["person", "Selected"]])
    tab.drag((148, 50), (128, 60))
    assert [(edit["id"], edit["by"]) for edit in park.edits()] == [("person", [-20, 10])]


def test_what_shows_on_top_is_picked_and_edits_keep_the_order(tab, park):
    give_file(tab, "drop", "blue.png", sticker(BLUE, 16, 16), tab.on_screen((175, 50)))
    tab.settle()
    tab.click((175, 100))
    tab.click((175, 50))
    expect(tab.page.get_by_label("Element’s name")).to_have_value("blue")
    tab.click((175, 100))
    tab.page.get_by_label("Exposure").fill("-0.5")
    tab.page.locator("#stage").focus()
    keys(tab, "ArrowLeft")
    assert listed(tab) == [["blue", "Added"], ["person", "Moved"]]
    assert seen(tab, BLUE) == near((175, 50))


def test_a_lone_picture_goes_behind_the_thing_that_is_clicked(tab, park):
    give_file(tab, "drop", "blue.png", sticker(BLUE, 20, 40), tab.on_screen((145, 70)))
    tab.settle()
    tab.press("Put behind")
    tab.click((185, 100))
    blue = looks(exported(park), BLUE)
    assert (blue[70, 135], blue[70, 158], listed(tab)[0]) == (True, False, ["person", "In place"])


def test_what_was_removed_is_no_match(tab):
    tab.click((50, 190))
    keys(tab, "Delete")
    for _ in range(2):
        tab.page.get_by_label("Select by word").fill("horse")
        keys(tab, "Enter", "Delete")
        assert listed(tab) == [["horse 2", "Removed"], ["horse", "Removed"]]
    expect(tab.page.locator(".notice")).to_contain_text("has been removed")


def test_a_lasso_on_a_moved_thing_takes_only_that_part(tab, park):
    tab.drag((175, 70), (115, 70))
    keys(tab, "l")
    tab.paint((148, 90), (201, 90), (201, 111), (148, 111))
    keys(tab, "Delete")
    box = Box.around(looks(exported(park), GIRLS_COLOUR, 10))
    assert (box.x0, box.y0, box.x1, box.y1) == pytest.approx((90, 30, 140, 90), abs=6)


def test_the_latest_click_wins(tab, park):
    tab.click((50, 60))
    for key, point in (("Shift", (175, 70)), ("Alt", (176, 71))):
        tab.page.keyboard.down(key)
        tab.click(point)
        tab.page.keyboard.up(key)
        [mask] = masks_of(park)
        assert mask[DOG].mean() > 0.9
        assert mask[GIRL].mean() > 0.9 if key == "Shift" else not mask[GIRL].any()
    assert park.mask(park.edits()[0]["select"]["not_mask"])[GIRL].mean() > 0.9


def test_what_is_typed_is_kept_by_a_grab_of_a_handle_and_given_up_by_escape(tab, park):
    tab.drag((175, 70), (115, 110))
    angle, corner = tab.page.get_by_label("Angle", exact=True), np.array(tab.handle("bottom-right"))
    angle.fill("10")
    tab.pull(corner, corner + 30)
    angle.fill("70")
    keys(tab, "Escape")
    expect(angle).to_have_value("10")
    [edit] = park.edits()
    assert (edit["rotate"], edit["scale"][0] > 1.05) == (10, True)


def test_each_replacement_has_the_first_things_size_inside_the_photo(tab, park):
    tab.drag((50, 60), (235, 135))
    for picture in (sticker(BLUE, 8, 60), sticker(GREEN, 60, 8), sticker(BLUE, 8, 60)):
        give_file(
            tab,
            "drop",
            "new.png",
            picture,
            tab.on_screen(seen(tab, BLUE) or seen(tab, GREEN) or (235, 135)),
        )
        tab.settle()
    blue = looks(exported(park), BLUE)
    assert listed(tab) == [["dog", "Replaced"]]
    assert Box.around(blue).width == pytest.approx(1.35 * 45, rel=0.2)
    assert Box.around(blue).width / Box.around(blue).height == pytest.approx(7.5, rel=0.25)


def test_copies_are_numbered_and_offer_no_other_fill(tab):
    tab.click((50, 60))
    keys(tab, "Control+d", "Control+d", "Control+d")
    assert [name for name, _ in listed(tab)] == ["dog 4", "dog 3", "dog 2"]
    expect(tab.page.get_by_role("button", name="Try another fill")).to_be_hidden()


def test_the_frame_opens_when_a_thing_comes_in_from_the_edge(new_tab, studio, stage):
    wedge = np.tril(rectangle(SHAPE, 0, 0, 80, 80))
    tab = new_tab(studio.open(stage(("dog", wedge)).photo.pixels))
    tab.drag((20, 60), (120, 160))
    left, _ = np.subtract(tab.handle("top-left"), tab.on_screen((100, 100)))
    assert left < -12  # The blob of a triangle reaches beyond its straight side.


def test_each_picture_that_fails_is_named(tab):
    give_files(tab, "drop", {"one.png": b"x", "two.png": b"y"}, tab.on_screen((100, 130)))
    tab.settle()
    assert [text[:9] for text in tab.page.locator(".notice p").all_inner_texts()] == [
        "“one.png”",
        "“two.png”",
    ]


# Points of things, of the places that they are dragged to, and of the bare ground.
PLACES = [(50, 60), (175, 70), (50, 190), (180, 190), (110, 135), (110, 225)]
KEYS = [
    "Delete",
    "Shift+ArrowLeft",
    "Control+d",
    "w",
    "Control+z",
    "Control+y",
    "[",
    "u",
    "Escape",
    "r",
]
_IS_ON_A_HANDLE = """([x, y]) => {
    const [stage] = Konva.stages, at = stage.getAbsoluteTransform().point({x, y});
    return Boolean(stage.getIntersection(at));
}"""


def random_gesture(rng):
    """Its steps: keys, files, and paths of the mouse."""
    (x, y), end = start, _ = rng.sample(PLACES, 2)
    square = [(x - 12, y - 12), (x + 12, y - 12), (x + 12, y + 12), (x - 12, y + 12)]
    return rng.choice(
        [
            [[start], rng.choice(KEYS)],
            [[start, end]],
            [[start, end], rng.choice(KEYS)],
            ["l", square, rng.choice(KEYS)],
            ["b", square[:2], "v"],
            ["j", square[:2], "v"],
            [{"at": start}, [end]],  # Whether a picture is chosen does depend on when it comes.
        ]
    )


def play(tab, step):
    if isinstance(step, str):
        tab.page.keyboard.press(step)
    elif isinstance(step, dict):
        give_file(tab, "drop", "blue.png", sticker(BLUE), tab.on_screen(step["at"]))
    else:
        tab.trace(*step)


@pytest.mark.parametrize("seed", [1, 2])
def test_no_delay_changes_what_random_gestures_do_and_all_can_be_undone(
    new_tab, studio, park, seed
):
    rng, steps = random.Random(seed), []
    patient = new_tab(park)
    for step in (step for _ in range(12) for step in random_gesture(rng)):
        # A handle can't be grabbed before it shows.
        if not (isinstance(step, list) and patient.page.evaluate(_IS_ON_A_HANDLE, step[0])):
            play(patient, step)
            patient.settle()
            steps.append(step)
        elif isinstance(steps[-1], dict):
            steps.append("Escape")
            keys(patient, "Escape")

    twin, waiting = studio.open((park.folder / "original").read_bytes()), []
    hasty = new_tab(twin)
    hasty.page.route("**/api/projects/**", lambda request: waiting.append(request))

    def answer_some(share):
        rng.shuffle(waiting)
        while waiting and rng.random() < share:
            waiting.pop().continue_()

    backlog = 0
    for step in steps:
        play(hasty, step)
        answer_some(0.5)
        backlog = max(
            backlog, hasty.page.evaluate("import('./js/store.js').then((it) => it.state.turns)")
        )
    let_go(hasty, "api/projects/**")
    work = park.http.get(park.path).json()["work"]
    assert twin.http.get(twin.path).json()["work"] == work
    assert min(backlog, len(work["elements"]) + len(work["retouches"])) >= 3

    keys(hasty, *["Control+z"] * len(steps))
    assert twin.http.get(twin.path).json()["work"] == twin.opened["work"]
