"""Python, the command line and batches give the same notes. The studio's tests check its own."""

import pickle
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
from PIL import Image

from blobsmith import Scene
from blobsmith.memo import Memo
from blobsmith.notes import Note, note, taking_notes
from blobsmith.parallel import for_each

CAUSES = ["converted CMYK", "the mask was scaled", "GIF holds 256 colours"]


@pytest.fixture
def awkward(workspace):
    Image.open("photo.png").convert("CMYK").save("cmyk.tif")
    Image.open("mask.png").reduce(2).save("half.png")
    Path("recipe.json").write_text('{"edits": [{"op": "remove", "select": {"mask": "half.png"}}]}')


def test_a_result_holds_the_notes_that_the_command_line_prints(awkward, run, caplog, shadow_finder):
    scene = Scene.open("cmyk.tif")
    scene.remove(scene.select(mask="half.png"))
    result = scene.render(progress=None)
    notes = result.notes + result.save("python.gif")
    assert [cause in text for cause, text in zip(CAUSES, notes, strict=True)] == [True] * 3
    assert caplog.messages == list(notes)
    lines = run("remove cmyk.tif --mask half.png -o out.gif")[1]
    assert lines == [*(f"note: {text}" for text in notes), "Wrote out.gif"]


def test_a_remedy_is_worded_for_each_front_end(workspace, run):
    scene = Scene.open("photo.png")
    scene.select(rect=(0, 0, 160, 80))
    [made] = scene.notes
    assert (made.kind, made.place) == ("selection", (80, 40))
    assert made == "the selection is 67% of the photo; if you meant the rest, add invert"
    assert run("select photo.png --rect 0,0,160,80")[1][0].endswith("the rest, add --invert")


def test_a_note_is_copied_whole():
    made = Note("found {braces}", "attached", "{attached=none} leaves them", (1, 2))
    copied = pickle.loads(pickle.dumps(made))
    assert (copied, vars(copied)) == ("found {braces}; attached=none leaves them", vars(made))


def test_an_ordinary_removal_says_nothing_unless_asked(workspace, run, shadow_finder):
    lines = run("remove photo.png --mask mask.png -o first.png --verbose")[1]
    assert any(line.startswith("the fill is") for line in lines)
    assert run("remove photo.png --mask mask.png -o out.png")[1] == ["Wrote out.png"]


def test_a_batch_says_which_photo_a_note_is_about(awkward, run):
    lines = run("apply recipe.json cmyk.tif photo.png -o out --workers 2")[1]
    about = [[line.split(": ")[1] for line in lines if cause in line] for cause in CAUSES[:2]]
    assert [sorted(names) for names in about] == [["cmyk.tif"], ["cmyk.tif", "photo.png"]]


def test_work_that_is_reused_brings_its_notes_along(awkward):
    blank = Scene.open("photo.png")
    for scene in (blank.copy(), blank.copy()):
        scene.apply("recipe.json")
        assert CAUSES[1] in scene.render().notes[0]
    assert blank.render().notes == ()


def test_notes_come_back_from_worker_threads():
    with taking_notes() as notes:
        for_each(note, "abca", threads=2)
    assert sorted(notes) == ["a", "b", "c"]


def test_threads_that_share_a_memo_agree_on_each_value():
    memo, both, got = Memo(), Barrier(2, timeout=60), []

    def compute():
        both.wait()  # Neither holds up the other.
        return np.zeros(1)

    for_each(lambda _: got.append(memo.get("key", compute)), range(2), threads=2)
    assert got[0] is got[1]


def test_a_memo_forgets_what_was_used_longest_ago():
    memo, computed = Memo(2), []
    for key in "abacab":
        memo.get(key, lambda key=key: computed.append(key))
    assert computed == [*"abcb"]
