"""Guided fills: what a guess does to a fill, the guides themselves, and the choice among fills."""

import json
import os
import sys
from importlib.resources import files
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import cv2
import numpy as np
import onnx
import pytest
from helpers import (
    RED,
    differs,
    disc,
    ground,
    iou,
    needed_model,
    painted,
    rectangle,
    run_offline,
    without,
)
from PIL import Image

import blobsmith
from blobsmith import BlobsmithError, Scene
from blobsmith.arrays import distance_to, resize
from blobsmith.bench.metrics.truth import psnr, texture
from blobsmith.edits.recipe_files import bare_png
from blobsmith.filling import FILLS, FillKind, Method, pipeline
from blobsmith.filling.canvas import view_of
from blobsmith.filling.guess import Guess
from blobsmith.filling.guides import choice, mae, trial
from blobsmith.filling.guides.lama import LamaGuide
from blobsmith.geometry import Box
from blobsmith.models.hub import locate
from blobsmith.models.pins import LAMA, LAMA_FILE, MAE
from blobsmith.models.store import PREFERENCE, forget_models
from blobsmith.notes import taking_notes
from blobsmith.photo import Photo
from blobsmith.progress import no_progress
from blobsmith.studio.document import RecipeDocument
from blobsmith.studio.library import Library
from blobsmith.studio.project_files import members_of
from blobsmith.studio.workspace import Runtime

SHAPE = 150, 150
HOLE = disc(SHAPE, 75, 75, 36)
# A dark thing whose corner lies in the hole, where nothing outside says how it ends.
CORNER = rectangle(SHAPE, 0, 55, 95, 150)
TRUTH = ground(*SHAPE) - np.uint8(70) * CORNER[..., None]


class Oracle:
    """A guide that knows the answer, though not its grain."""

    guesses, is_sharp = 0, False

    def __init__(self, model, device):
        pass

    def guess(self, level, rng):
        Oracle.guesses += 1
        crop = view_of(Box.around(HOLE)).slices
        blurred = cv2.GaussianBlur(TRUTH[crop] / np.float32(255), (0, 0), 2)
        return Guess(resize(blurred, 64, 64), np.full((64, 64), 0.02, np.float32))


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr(Oracle, "guesses", 0)
    monkeypatch.setitem(sys.modules, "oracle", SimpleNamespace(Oracle=Oracle))
    kind = FillKind(name="oracle", guide="oracle:Oracle", model="an/oracle", terms="it is free")
    monkeypatch.setitem(FILLS, "oracle", kind)


@pytest.fixture(scope="module")
def guide():
    return needed_model(MAE)


@pytest.fixture(scope="module")
def coffee():
    return np.array(Image.open(files("blobsmith.demo") / "coffee.png").convert("RGB"))


@pytest.mark.parametrize("bearable", [np.inf, 0], ids=["large pieces", "small patches"])
def test_a_new_guide_is_one_entry_and_its_guess_is_drawn_with_real_grain(monkeypatch, bearable):
    monkeypatch.setattr("blobsmith.filling.pieces.search._PATCHY", bearable)
    guided, plain = (blobsmith.fill(TRUTH, HOLE, method=name) for name in ("oracle", "patch"))
    assert psnr(guided, TRUTH, HOLE) > psnr(plain, TRUTH, HOLE) + 3
    assert 0.8 < texture(guided, TRUTH, HOLE) < 1.2
    assert not differs(guided, TRUTH)[~HOLE].any()


@pytest.mark.parametrize("channels", [[1], [1, 3], [0, 1, 2, 3]])
def test_a_guide_takes_grey_and_alpha(channels):
    pixels = np.dstack([TRUTH, np.full(SHAPE, 255, np.uint8)])[..., channels].squeeze()
    filled = blobsmith.fill(pixels, HOLE, method="oracle")
    assert filled.shape == pixels.shape
    assert np.abs(filled[HOLE] - pixels[HOLE].astype(int)).mean() < 14


def test_a_models_terms_are_told_when_it_is_downloaded(no_loaded_models, caplog):
    for seed in (0, 3):
        blobsmith.fill(TRUTH, HOLE, method="oracle", seed=seed)
    assert caplog.messages == ["it is free; fill=patch does without it"]


@pytest.mark.parametrize("size", [1, 4])
def test_a_sharp_guess_stays_sharp_and_gains_the_photos_grain(monkeypatch, size):
    """The guess holds lettering that no patch of the photo could draw."""
    truth = ground(150 * size, 150 * size)
    cv2.putText(truth, "Rk", (52 * size, 88 * size), 0, 1.1 * size, (230, 220, 40), 3 * size)
    hole = disc(truth.shape, 75 * size, 75 * size, 36 * size)
    guess = resize(truth[view_of(Box.around(hole)).slices] / np.float32(255), 131, 131)
    monkeypatch.setattr(Oracle, "is_sharp", True)
    monkeypatch.setattr(Oracle, "guess", lambda *_: Guess(guess, guess[..., 0]))
    filled = blobsmith.fill(truth, hole, method="oracle")
    assert iou(filled[..., 0] > 180, truth[..., 0] > 180) > 0.9
    bare = hole & (distance_to(truth[..., 0] > 180) > 3 * size)
    assert 0.8 < texture(filled, truth, bare) < 1.2


def test_auto_carries_a_curved_outline_on_better_than_patches_do(guide, coffee):
    hole = disc(coffee.shape, 470, 250, 45) | disc(coffee.shape, 180, 120, 35)
    auto, plain = (blobsmith.fill(coffee, hole, method=name) for name in ("auto", "patch"))
    assert psnr(auto, coffee, hole) > psnr(plain, coffee, hole) + 1


def test_samples_differ(guide, coffee):
    hole = disc(coffee.shape, 470, 250, 45)
    fills = [blobsmith.fill(coffee, hole, method="auto", seed=seed)[hole] for seed in range(4)]
    assert min(np.abs(a - b.astype(int)).mean() for a, b in combinations(fills, 2)) > 3


def test_a_ghost_that_the_mae_paints_is_not_drawn(guide, monkeypatch):
    def haunted(*given):
        ghost = cv2.GaussianBlur(disc((112, 112), 56, 56, 18) * np.float32(0.3), (0, 0), 4)
        return paint(*given) - ghost[..., None]

    paint, lawn = mae.paint, ground(*SHAPE)
    monkeypatch.setattr(mae, "paint", haunted)
    middle = disc(SHAPE, 75, 75, 15)
    assert abs(blobsmith.fill(lawn, HOLE, method="mae")[middle].mean() - lawn.mean()) < 8


@pytest.mark.parametrize(("radius", "alpha", "reason"), [(8, 255, "small"), (30, 99, "transp")])
def test_auto_says_why_it_used_no_guide(details, radius, alpha, reason):
    pixels = np.dstack([TRUTH, np.full(SHAPE, alpha, np.uint8)])
    with taking_notes() as notes:
        auto = blobsmith.fill(pixels, hole := disc(SHAPE, 75, 75, radius), method="auto")
    assert np.array_equal(auto, blobsmith.fill(pixels, hole))
    [said] = details.messages
    assert (notes, said.startswith("the fill is patch: "), reason in said) == ([], True, True)


def test_without_a_network_auto_falls_back_and_mae_is_refused(workspace, table, ball):
    line = "remove photo.png --mask mask.png --shadow keep -o out.png"
    refused, done = run_offline(f"{line} --fill mae"), run_offline(line)
    assert (refused.returncode, done.returncode) == (1, 0)
    assert f"error: the model {MAE}" in refused.stderr
    assert f"note: the fill is patch: the model {MAE}" in done.stderr
    assert np.array_equal(Image.open("out.png"), without(table, ball).pixels)


def test_the_environment_stands_in_for_auto_alone(monkeypatch):
    monkeypatch.setenv(PREFERENCE, "oracle")
    blobsmith.fill(TRUTH, HOLE, method="patch")
    assert Oracle.guesses == 0
    blobsmith.fill(TRUTH, HOLE, method="auto")
    assert Oracle.guesses == 1
    monkeypatch.setenv(PREFERENCE, "pach")
    with pytest.raises(BlobsmithError, match="BLOBSMITH_FILL: there is no fill 'pach'"):
        blobsmith.fill(TRUTH, HOLE, method="auto")


def test_a_dark_scan_is_filled_like_a_bright_one():
    bright = TRUTH * np.uint16(256)
    filled = blobsmith.fill(bright // 64, HOLE) * 64
    assert np.abs(filled - blobsmith.fill(bright, HOLE).astype(int)).max() <= 64


def test_no_line_is_continued_from_what_is_barred():
    line = rectangle(SHAPE, 0, 73, 150, 77)
    planes = painted(ground(*SHAPE), (line, RED)) / np.float32(255) * ~HOLE[..., None]
    reds = []
    for barred in (None, line & ~HOLE):
        pipeline.fill_planes(filled := planes.copy(), HOLE, Method("patch"), 0, barred)
        reds.append(filled[73:77, 65:85, 0].mean())
    assert reds[0] > 0.75 > 0.6 > reds[1]


def small_lama(path, *, white=255.0, order=(0, 1, 2), mask="mask"):
    """LaMa's contract. It fills the hole with the mean of the rest."""
    text = f"""
        <ir_version: 8, opset_import: ["" : 13]>
        lama (float[1,3,512,512] image, float[1,1,512,512] {mask}) => (float[1,3,512,512] output)
        <float one = {{1}}, float white = {{{white}}}, int64[3] order = {{{str(order)[1:-1]}}}>
        {{
            known = Sub(one, {mask})
            sums = GlobalAveragePool(image)
            share = GlobalAveragePool(known)
            mean = Div(sums, share)
            filling = Mul(mean, {mask})
            filled = Add(image, filling)
            scaled = Mul(filled, white)
            output = Gather<axis = 1>(scaled, order)
        }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return str(path)


@pytest.mark.parametrize("export", [{}, {"white": 1.0}, {"order": (2, 1, 0)}])
def test_lama_guides_whatever_its_range_and_channel_order(tmp_path, export):
    sand = (ground(*SHAPE) * (1.7, 1.0, 0.5)).clip(0, 255).astype(np.uint8)
    model = small_lama(tmp_path / "lama.onnx", **export)
    filled = blobsmith.fill(sand, HOLE, method="lama", model=model)
    assert np.allclose(filled[HOLE].mean(axis=0), sand.mean(axis=(0, 1)), atol=4)


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        ({"white": 40.0}, "changes what lies around"),
        ({"mask": "holes"}, "takes an image and a mask"),
        (None, "cannot load"),
    ],
)
def test_a_file_that_is_no_lama_is_refused_in_one_line(workspace, run, export, cause):
    if export:
        small_lama(workspace / "lama.onnx", **export)
    else:
        (workspace / "lama.onnx").write_text("Not a model.")
    line = "remove photo.png --mask mask.png --shadow keep --fill lama -o out.png --fill-model"
    status, [error] = run(line, workspace / "lama.onnx")
    assert status == 1
    assert cause in error
    assert not (workspace / "out.png").exists()


@pytest.mark.parametrize("file", ["inpainting_lama_2025jan.onnx", "lama_fp32.onnx"])
def test_lama_loads_by_opencvs_or_carves_name_for_it(hub, tmp_path, file):
    weights = Path(small_lama(tmp_path / file)).read_bytes()
    hub.publish("Carve/LaMa-ONNX", {file: weights, "lama.onnx": b"A worse export."})
    LamaGuide("Carve/LaMa-ONNX", None)
    assert hub.fetched == [file]

    hub.requests.clear()
    (tmp_path / "lama.onnx").touch()
    for model in ("Carve/LaMa-ONNX", str(tmp_path)):
        LamaGuide(model, None)
    assert not hub.requests


@pytest.fixture
def guides(hub, no_loaded_models, monkeypatch, tmp_path):
    """Both lie on the hub. Call it to remove a thing as a new command would, and get the scene."""
    hub.publish(LAMA, {LAMA_FILE: Path(small_lama(tmp_path / "lama.onnx")).read_bytes()})
    hub.publish(MAE, {"config.json": b"{}", "model.safetensors": b""})
    monkeypatch.setattr(Oracle, "__init__", lambda _, model, device: locate(model) and None)
    monkeypatch.setattr(mae, "MaeGuide", Oracle)

    def command(recipe=None):
        forget_models()
        hub.requests.clear()
        scene = Scene(TRUTH)
        if recipe:
            scene.apply(recipe)
        else:
            scene.remove(scene.select(mask=HOLE), shadow="keep")
        return scene.render(), scene.recipe()

    return command


@pytest.fixture
def trials(monkeypatch):
    """Every guide passes."""
    monkeypatch.setattr(trial, "check_beats_patches", (held := []).append)
    return held


def test_auto_prefers_lama_and_tries_it_once(guides, trials, hub):
    assert [guides()[1].guide for _ in range(2)] == ["lama", "lama"]
    assert (len(trials), hub.fetched, hub.requests) == (1, [LAMA_FILE], [])


def test_a_lama_that_draws_badly_gives_way_to_the_mae_for_good(guides, monkeypatch):
    assert guides()[1].guide == "mae"
    monkeypatch.setattr(LamaGuide, "__init__", lambda *_: pytest.fail("it was loaded again"))
    assert guides()[1].guide == "mae"


def test_a_lama_that_is_not_the_pinned_file_is_never_run(guides, trials, hub):
    hub.commits[LAMA, hub.mains[LAMA]][LAMA_FILE] += b" "
    assert (guides()[1].guide, trials) == ("mae", [])


def test_a_failed_download_costs_later_commands_no_wait_for_a_week(guides, trials, hub):
    hub.interrupts_at = LAMA_FILE
    guides()
    hub.interrupts_at = None
    result, recipe = guides()
    assert (recipe.guide, result.notes, hub.requests) == ("mae", (), [])
    os.utime(choice._record(), (0, 0))
    assert guides()[1].guide == "lama"


def test_the_mae_is_not_downloaded_because_the_first_command_was_offline(guides, trials, hub):
    hub.is_offline = True
    assert guides()[1].guide is None
    hub.is_offline = False
    assert (guides()[1].guide, hub.fetched) == ("lama", [LAMA_FILE])


def test_a_saved_recipe_keeps_its_guide_or_says_that_it_cannot(guides, trials, tmp_path):
    guides()[1].save(by_lama := tmp_path / "lama.json")
    choice.record(choice.FAILED)
    assert any("drawn with LaMa" in one for one in guides(by_lama)[0].notes)
    before, recipe = guides()
    recipe.save(by_mae := tmp_path / "mae.json")
    assert json.loads(by_mae.read_text())["guide"] == "mae"
    choice.record(choice.PASSED)
    assert np.array_equal(guides(by_mae)[0].pixels, before.pixels)


def test_a_project_keeps_its_guide_also_as_a_file(guides, trials, tmp_path):
    library = Library(tmp_path / "projects", Runtime())
    project = library.add("photo.png", bare_png(Photo(TRUTH)))
    mask = project.keep("masks", bare_png(Photo(HOLE * np.uint8(255))))
    edit = {"op": "remove", "select": {"mask": mask}, "shadow": "keep"}
    document = RecipeDocument.model_validate({"recipe": {"format": 3, "edits": [edit]}})
    choice.record(choice.FAILED)
    before = library.workspace(project).render(document, no_progress)

    choice.record(choice.PASSED)
    with ZipFile(file := tmp_path / "project.ora", "w") as archive:
        for name, data in members_of(project, document, None).items():
            archive.writestr(name, data)
    opened = library.add_file(file)
    assert project.guide == opened.guide == "mae"
    assert np.array_equal(
        library.workspace(opened).render(document, no_progress).pixels, before.pixels
    )


def test_the_trial_passes_a_guess_that_knows_the_outlines_and_fails_one_that_only_blurs():
    views = (truth[view_of(Box.around(hole)).slices] for truth, hole in trial.known_holes())

    def guide(colours_of):
        return SimpleNamespace(is_sharp=True, guess=lambda level, _: Guess(colours_of(level), None))

    trial.check_beats_patches(guide(lambda _: cv2.GaussianBlur(next(views), (0, 0), 3)))
    with pytest.raises(BlobsmithError, match="no better than patches"):
        trial.check_beats_patches(guide(lambda level: level.smooth_guess()[..., :3]))
