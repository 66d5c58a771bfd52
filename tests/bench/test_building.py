import json
import shutil
from collections import Counter

import numpy as np
import pytest
from helpers import BLUE, GREEN, RED, disc, looks, painted, rectangle
from PIL import Image

from blobsmith import Scene
from blobsmith.bench.cases import read_bench
from blobsmith.bench.scenes import in_split
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box


def test_cases_are_even_seeded_and_plausible(run, coco, crowd, tmp_path):
    for name, seed in [("one", 0), ("same", 0), ("other", 1)]:
        assert run("bench build --cases 10 --seed", seed, coco, "-o", tmp_path / name)[0] == 0
    one, same, other = (read_bench(tmp_path / name) for name in ("one", "same", "other"))
    assert [case.content for case in one] == [case.content for case in same]
    assert [case.content for case in one] != [case.content for case in other]
    ops = Counter(case.brief.op for case in one)
    assert ops == {"move": 2, "resize": 2, "remove": 2, "replace": 2, "add": 2}
    assert len({case.brief.origin.partition(",")[0] for case in one}) == 10

    ys, xs = np.mgrid[-200:320, -200:360]
    for case in (case for case in one + other if case.brief.target):
        cx, cy, a, b, degrees = case.brief.target
        turned = (xs - cx + 1j * (ys - cy)) * np.exp(-1j * np.radians(degrees))
        inside = (turned.real / a) ** 2 + (turned.imag / b) ** 2 < 0.999
        in_photo = inside[200:-200, 200:-200]
        assert in_photo.sum() == inside.sum() > 0
        assert not (in_photo & crowd).any()
        if case.brief.op in ("move", "add"):
            assert not (in_photo & (case.open().photo.std(axis=2) > 40)).any()


def test_things_stand_only_on_their_own_kind_of_surface(run, write_coco, tmp_path):
    shape, homes = (120, 160), {"cow": GREEN, "hen": GREEN, "boat": BLUE, "duck": BLUE}

    def shore(number):
        """Below a white sky, the thing's own surface on the left and the other on the right."""
        kind = [*homes][number % 4]
        thing = rectangle(shape, 10, 50, 22, 86) if number % 2 else rectangle(shape, 8, 66, 30, 86)
        photo = painted(
            np.full((*shape, 3), 255, np.uint8),
            (rectangle(shape, 0, 74, 160, 120), BLUE if homes[kind] == GREEN else GREEN),
            (rectangle(shape, 0, 74, 64, 120), homes[kind]),
            (thing, RED),
            (thing & (np.arange(160) % 2 == 0), 0),
        )
        return photo, [(kind, thing, False)]

    source = write_coco(map(shore, range(45)))
    status, lines = run("bench build --cases 20 --split held-out", source, "-o", tmp_path)
    assert status == 0
    assert "by colour alone" in lines[0]
    for case in (case for case in read_bench(tmp_path) if case.brief.target):
        task = case.open()
        assert in_split(case.brief.origin.partition(",")[0], "held-out")
        box = Box.around(task.expected.mask)
        below = task.photo[box.y1 + 1, box.x0 : box.x1]
        assert looks(below, homes[case.brief.kind]).mean() > 0.6, case.name
        if case.brief.op in ("resize", "replace"):
            old = Box.around(task.mask)
            assert (box.y1, box.x0 + box.x1) == pytest.approx((old.y1, old.x0 + old.x1), abs=1)


@pytest.mark.parametrize("side", [None, 96])
def test_each_recipe_leads_to_its_target(run, bench, tmp_path, side):
    if side:
        assert run("bench shrink", bench, "--side", side, "-o", tmp_path)[0] == 0
        bench = tmp_path
    for case in (case for case in read_bench(bench) if case.brief.target):
        scene, task = Scene.open(case.folder / "photo.png"), case.open()
        scene.apply(case.recipe.with_options(shadow="none", harmonize=0, fill="patch"))
        coloured = scene.render().pixels.std(axis=2) > 40
        if case.brief.op == "add":
            coloured &= task.photo.std(axis=2) <= 40
        expected = task.expected.mask
        for found in (coloured, np.array(Image.open(case.folder / "target.png")) > 0):
            assert (found & expected).sum() > 0.8 * (found | expected).sum(), case.name


def test_a_set_may_hold_only_some_operations(run, coco, tmp_path):
    assert run("bench build --op move --op remove --cases 6", coco, "-o", tmp_path)[0] == 0
    assert Counter(case.brief.op for case in read_bench(tmp_path)) == {"move": 3, "remove": 3}
    assert "no operation 'fly'" in run("bench build --op fly", coco, "-o", tmp_path / "b")[1][-1]


def test_a_shrunk_hole_spans_half_the_side_and_hides_all_its_paint(run, tmp_path):
    hole, pair = disc((300, 400), 200, 150, 48), tmp_path / "pairs/a"
    pair.mkdir(parents=True)
    plate = np.zeros((300, 400, 3), np.uint8)
    for name, pixels in {
        "photo": painted(plate, (hole, RED)),
        "mask": hole,
        "clean": plate,
    }.items():
        Image.fromarray(pixels).save(pair / f"{name}.png")
    assert run("bench build", pair.parent, "-o", tmp_path / "large")[0] == 0
    assert run("bench shrink --side 32", tmp_path / "large", "-o", tmp_path / "small")[0] == 0
    task = read_bench(tmp_path / "small")[0].open()
    assert task.frame.shape == (32, 32)  # So the engine's square can be no other.
    assert Box.around(task.mask).width == pytest.approx(16, abs=1)
    assert np.array_equal(task.photo[~task.mask], task.truth[~task.mask])


def test_a_recipe_that_shrinking_would_falsify_is_refused(run, bench, tmp_path):
    recipe = shutil.copytree(bench, tmp_path / "large") / "remove-001/recipe.json"
    recipe.write_text(json.dumps({"edits": [{"op": "remove", "select": {"at": [[35, 60]]}}]}))
    _, [*_, line] = run("bench shrink --side 32", tmp_path / "large", "-o", tmp_path / "small")
    assert "remove-001: its recipe's select" in line
    assert not (tmp_path / "small").exists()


def test_a_refused_build_leaves_nothing(run, coco, tmp_path):
    status, [*_, line] = run("bench build --cases 7", coco, "-o", tmp_path / "bench")
    assert status == 1
    assert "multiple of 5" in line
    assert not list(tmp_path.iterdir())


def test_too_few_photos_give_some_of_every_operation(run, coco, tmp_path):
    status, [*_, shortfall, summary] = run("bench build", coco, "-o", tmp_path)
    made = [case.brief.op for case in read_bench(tmp_path)]
    assert (status, len(set(made))) == (0, 5)
    assert f"{made.count('replace')} for replace" in shortfall
    assert f"Wrote {len(made)} cases" in summary


def test_building_never_replaces_cases(run, coco, bench):
    assert "choose a new or empty folder" in run("bench build --cases 5", coco, "-o", bench)[1][0]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 3, "novelty": 1}, "it has format 3"),
        ({"scene": "table"}, "a removal with truth.png or shadow.png"),
        ({"target": None}, "source and target"),
        ({"target": [900, 900, 10, 10, 0]}, "nothing of the element shows"),
        ({"descripton": ""}, "did you mean 'description'"),
    ],
)
def test_a_faulty_case_is_named(bench, tmp_path, change, complaint):
    brief = shutil.copytree(bench / "move-001", tmp_path / "mine") / "case.json"
    brief.write_text(json.dumps(json.loads(brief.read_text()) | change))
    with pytest.raises(BlobsmithError, match=f"the case mine: .*{complaint}"):
        read_bench(tmp_path)


def test_only_a_removal_has_an_answer_and_format_1_has_none(bench, tmp_path):
    folder = shutil.copytree(bench / "move-001", tmp_path / "mine")
    shutil.copy(folder / "photo.png", folder / "truth.png")
    with pytest.raises(BlobsmithError, match=r"a removal with truth\.png or shadow\.png"):
        read_bench(tmp_path)
    brief = folder / "case.json"
    brief.write_text(json.dumps(json.loads(brief.read_text()) | {"format": 1}))
    assert not read_bench(tmp_path)[0].answers
