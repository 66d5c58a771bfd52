"""The human study, with made-up answers."""

import json
import re

import numpy as np
import pytest
from helpers import BLUE, RED, lacking
from PIL import Image

from test_support.studio_driver import chromium, find_chromium

COLOURS = {"ours": RED, "theirs": BLUE}
WRITE = "bench study study --results ours --results theirs --cases"
REDNESS = """async (image) => {
    await image.decode();
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(image, 0, 0);
    return canvas.getImageData(0, 0, 1, 1).data[0];
}"""


@pytest.fixture
def key(run, bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, colour in COLOURS.items():
        (tmp_path / name).mkdir()
        for case in bench.glob("*/case.json"):
            Image.new("RGB", (160, 120), tuple(colour)).save(f"{name}/{case.parent.name}.png")
    assert run(WRITE, bench)[0] == 0
    (tmp_path / "answers").mkdir()
    return json.loads((tmp_path / "study/key.json").read_bytes())


@pytest.fixture
def tally(run, tmp_path):
    def tally(*files):
        for number, fields in enumerate(files):
            (tmp_path / f"answers/{number}.json").write_text(json.dumps({"format": 1} | fields))
        status, lines = run("bench study study --answers answers")
        return (
            lines[-1] if status else json.loads((tmp_path / "study/preferences.json").read_bytes())
        )

    return tally


def test_made_up_answers_give_their_known_preference_back(key, tally):
    def answers(rater):
        """Four raters in five like ours, on every case."""
        liked = "ours" if rater % 5 else "theirs"
        choices = {
            case: {"fidelity": order.index(liked), "layout": "tie"}
            for case, order in key["cases"].items()
        }
        return {"study": key["study"], "rater": str(rater), "choices": choices}

    found = tally(*map(answers, [*range(100), 0, 0]))
    ours = {name: own["ours"] for name, own in found["preferences"].items()}
    assert (found["raters"], ours["layout"]["share"], "harmony" in ours) == (100, 0.5, False)
    # Each rater counts once, not once for each case: the binomial's interval for 100.
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 100)
    expected = {"share": 0.8, "low": 0.8 - margin, "high": 0.8 + margin, "answers": 500}
    assert ours["fidelity"] == pytest.approx(expected, abs=0.015)


def test_foreign_answers_are_refused_and_the_key_is_kept(key, tally, run, bench):
    case = next(iter(key["cases"]))
    assert "another study" in tally({"study": "x", "rater": "a", "choices": {}})
    assert "lacks" in tally(
        {"study": key["study"], "rater": "a", "choices": {case: {"layout": -1}}}
    )
    assert "--overwrite" in run(WRITE, bench)[1][-1]


def test_a_rater_who_goes_by_the_pictures_is_tallied_right(key, tally, tmp_path):
    if not find_chromium():
        lacking("Chromium is not installed")
    assert not re.search(
        r"\b(ours|theirs)\b(?![+/])", (tmp_path / "study/study.html").read_text("utf-8")
    )
    with chromium() as browser:
        page = browser.new_context(offline=True).new_page()
        page.goto((tmp_path / "study/study.html").as_uri())
        for step in range(5):
            red = int(
                np.argmax([one.evaluate(REDNESS) for one in page.locator("#results img").all()])
            )
            assert page.is_disabled("#next")
            for criterion, place in {"fidelity": red, "layout": 1 - red, "harmony": 2}.items():
                page.locator(f"[name={criterion}]").nth(place).check()
            page.reload()
            if step < 4:
                page.click("#next")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "answers/mine.json")
    found = [
        (own["ours"]["share"], own["ours"]["answers"]) for own in tally()["preferences"].values()
    ]
    assert found == [(1, 5), (0, 5), (0.5, 5)]


def test_ratings_that_go_by_the_pictures_give_each_method_its_mean(
    key, tally, run, bench, tmp_path
):
    if not find_chromium():
        lacking("Chromium is not installed")
    assert run(WRITE, bench, "--ratings", "--overwrite")[0] == 0
    with chromium() as browser:
        page = browser.new_context(offline=True).new_page()
        page.goto((tmp_path / "study/study.html").as_uri())
        for grade in (5, 4):
            red = np.argmax([one.evaluate(REDNESS) for one in page.locator("#results img").all()])
            for index, scale in enumerate(page.locator("fieldset").all()):
                assert page.is_disabled("#next")
                scale.locator("input").nth(grade - 1 if index % 2 == red else index // 2).check()
            page.click("#next")
        page.locator("input").first.check()  # Half an answer counts for neither method.
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "answers/mine.json")
    found = [(own["ours"], own["theirs"]["mean"]) for own in tally()["ratings"].values()]
    assert found == [({"mean": 4.5, "low": 4, "high": 5, "answers": 2}, n) for n in (1, 2, 3)]


@pytest.mark.parametrize(("grades", "complaint"), [([3], "other pictures"), ([3, 6], "ratings")])
def test_ratings_that_the_page_cannot_give_are_refused(key, tally, grades, complaint):
    ratings = {next(iter(key["cases"])): {"layout": grades}}
    assert complaint in tally({"study": key["study"], "rater": "a", "ratings": ratings})
