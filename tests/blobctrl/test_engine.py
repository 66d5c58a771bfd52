"""The engine on the tiny checkpoint, as users run it."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from diffusers import StableDiffusionPipeline, UniPCMultistepScheduler
from helpers import BLUE, TINY, differs, sticker
from PIL import Image
from safetensors.torch import load_file, save_file

import blobsmith
from blobsmith import BlobCtrl, Scene
from blobsmith.blobctrl.model.branches import BackgroundBranch, ForegroundBranch
from blobsmith.blobctrl.model.sampler import denoise, make_scheduler

ENGINE = "--engine blobctrl --steps 3 -o out.png"
REMOVE = f"remove photo.png --mask mask.png --shadow keep {ENGINE}"


@pytest.fixture(autouse=True)
def element(workspace):
    Image.fromarray(sticker(BLUE)).save("new.png")


@pytest.fixture
def moved(table, ball):
    scene = Scene(table)
    scene.move(scene.select(mask=ball), by=(30, 10))

    def render(**settings):
        defaults = {"model": TINY, "steps": 4, "prompt": "a ball"}
        return scene.render(BlobCtrl(**defaults | settings)).pixels

    return render


def calls_of(branch, monkeypatch):
    calls, forward = [], branch.forward
    monkeypatch.setattr(branch, "forward", lambda *a: calls.append(a) or forward(*a))
    return calls


@pytest.mark.parametrize(
    "line",
    [
        "move photo.png --mask mask.png --by 20,10",
        "resize photo.png --mask mask.png --scale 1.4",
        "remove photo.png --mask mask.png",
        "replace photo.png --mask mask.png --element new.png",
        "add photo.png --element new.png --to 40,60",
        "apply recipe.json photo.png",
    ],
)
def test_every_operation_changes_only_its_mask_on_an_oblong_photo(line, run, table):
    edits = [
        {"op": "add", "element": "new.png", "to": [x, 60], "prompt": "a box"} for x in (20, 40)
    ]
    Path("recipe.json").write_text(json.dumps({"format": 1, "edits": edits}))
    status, notes = run(f"{line} {ENGINE} --device cpu --changes changes.png --model", TINY)
    assert status == 0
    assert any("on this CPU" in note for note in notes)
    changed, mask = (
        differs(np.asarray(Image.open("out.png")), table),
        np.asarray(Image.open("changes.png")),
    )
    assert changed[60, 40]
    assert not changed[mask == 0].any()
    assert not mask[:, 130:].any()


def test_samples_differ_and_a_seed_repeats(run):
    run(f"{REMOVE} --samples 2 --model", TINY)
    run(f"{REMOVE} --seed 1 --model", TINY)
    first, second, again = (
        Path(name).read_bytes() for name in ("out-1.png", "out-2.png", "out.png")
    )
    assert first != second == again


@pytest.mark.parametrize(
    "control",
    [
        {"prompt": ""},
        {"negative_prompt": "a table"},
        {"guidance": 2},
        {"steps": 5},
        {"control_strength": 0.5},
        {"control_interval": (0.25, 1)},
        {"drop_features": True},
        {"drop_latent": True},
        {"head_start": 0.5},
    ],
    ids=lambda control: next(iter(control)),
)
def test_every_control_has_an_effect(control, moved):
    assert differs(moved(**control), moved()).mean() > 0.01


def test_the_foreground_runs_once_a_step_on_five_channels_and_only_with_weight(moved, monkeypatch):
    calls = calls_of(ForegroundBranch, monkeypatch)
    moved(control_interval=(0, 0.5))
    assert [call[1].shape[:2] for call in calls] == [(1, 5)] * 2


def test_without_a_prompt_there_is_one_pass_and_the_same_result(moved, monkeypatch):
    calls = calls_of(BackgroundBranch, monkeypatch)
    one, two = moved(prompt=""), moved(prompt="", negative_prompt=" ")
    assert [len(call[3]) for call in calls] == [1] * 4 + [2] * 4
    assert np.abs(one.astype(int) - two).mean() < 0.1


def test_a_head_start_skips_steps_and_says_it_is_unchecked(moved, monkeypatch, caplog):
    calls = calls_of(BackgroundBranch, monkeypatch)
    moved(head_start=0.5)
    assert [int(call[2]) for call in calls] == [500, 250]
    assert "not been checked" in caplog.text


def test_a_head_start_noises_the_draft_to_the_level_where_sampling_resumes():
    draft, noise = torch.randn(2, 1, 4, 8, 8, generator=torch.Generator().manual_seed(0))
    *_, last = denoise(lambda *_: noise, make_scheduler({}, 20), noise, 1, draft, skipped=12)
    assert torch.allclose(last, draft, atol=1e-3)


def test_generate_draws_its_background_as_the_stock_pipeline_does(model):
    stock = StableDiffusionPipeline.from_pretrained(TINY / "stable-diffusion-v1-5")
    stock.scheduler = UniPCMultistepScheduler.from_config(
        stock.scheduler.config, timestep_spacing="linspace"
    )
    expected = stock("a table", num_inference_steps=3, generator=torch.Generator().manual_seed(5))
    engine = BlobCtrl(model=TINY, steps=3, device="cpu")
    result = blobsmith.generate("a table", size=(128, 128), engine=engine, seed=5)
    assert np.abs(result.pixels.astype(int) - expected.images[0]).max() <= 1


def test_generate_adds_its_elements_to_that_background(run):
    line = "generate --prompt table --size 400x150 --steps 3"
    elements = (
        "--element new.png --ellipse 50,70,20,20,0 --element new.png --ellipse 350,70,20,9,30"
    )
    assert run(f"{line} -o bare.png --model", TINY)[0] == 0
    assert run(f"{line} {elements} -o out.png --changes changes.png --model", TINY)[0] == 0
    changed = differs(np.asarray(Image.open("out.png")), np.asarray(Image.open("bare.png")))
    assert changed.shape == (150, 400)
    assert changed[70, [50, 200, 350]].tolist() == [True, False, True]
    assert not changed[np.asarray(Image.open("changes.png")) == 0].any()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("remove photo.png --mask mask.png -o out.png", "--model needs --engine"),
        (REMOVE.replace("--steps 3", "--steps 0"), "steps"),
        (f"{REMOVE} --guidance nan", "guidance"),
        (f"{REMOVE} --control-interval 0.8,0.2", "start must come before"),
        (f"{REMOVE} --head-start 1", "head_start"),
        (f"{REMOVE} --precision int8", "float16"),
        (f"{REMOVE} --device gpu7", "no device 'gpu7'"),
        ("generate -o out.png", "--prompt"),
        ("generate --prompt x --element new.png -o out.png", "one --ellipse for each"),
        ("generate --prompt x --size 512 -o out.png", "WxH"),
        ("generate --prompt x --size 99999x512 -o out.png", "4096"),
        ("generate --prompt x --element gone.png --ellipse 9,9,9,9,0 -o out.png", "gone.png"),
        ("generate --prompt x --element new.png --ellipse 900,9,9,9,0 -o out.png", "wholly off"),
    ],
)
def test_bad_input_is_refused_before_the_weights_are_looked_for(line, cause, run):
    status, [message] = run(f"{line} --model .")
    assert status != 0
    assert cause in message


def test_nan_is_an_error_and_never_a_black_picture(run, folder):
    path = folder / "unet_lora/pytorch_lora_weights.safetensors"
    save_file({key: tensor * torch.nan for key, tensor in load_file(path).items()}, path)
    status, [message] = run(f"{REMOVE} --prompt floor --model", folder)
    assert (status, "NaN" in message, Path("out.png").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("failure", "expected", "words"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to\nallocate"), 1, "--offload"),
        (RuntimeError("MPS backend out of memory"), 1, "--offload"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_failure_midway_leaves_no_file(failure, expected, words, run, workspace, monkeypatch):
    def fail(*_):
        raise failure

    monkeypatch.setattr(BackgroundBranch, "forward", fail)
    before = set(workspace.iterdir())
    status, lines = run(f"{REMOVE} --prompt floor --model", TINY)
    assert status == expected
    assert len(lines) <= 1
    assert words in "".join(lines)
    assert set(workspace.iterdir()) == before
