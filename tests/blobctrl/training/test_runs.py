import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler, UNet2DModel
from helpers import TINY, differs, in_two_processes
from PIL import Image
from safetensors.torch import load_file

from blobsmith import BlobCtrl
from blobsmith.blobctrl.model.checkpoint import BRANCH, LORA
from blobsmith.blobctrl.model.conditioning import Conditioning, Reference
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.loader import load_model
from blobsmith.blobctrl.model.pixels.inputs import Controls
from blobsmith.blobctrl.model.pixels.model import PixelModel
from blobsmith.blobctrl.training import run as running
from blobsmith.blobctrl.training.settings import Training
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.progress import no_progress
from blobsmith.training.muon import orthogonalised

PAPER = "--size 64 --iterations 2 --batch-size 2 --at-once 1"
FRESH = f"--base-model {TINY}/stable-diffusion-v1-5 --features-model {TINY}/dinov2-large"
MOVE = "move photo.png --mask mask.png --by 40,0 --engine blobctrl --steps 2 --model"


@pytest.fixture(autouse=True)
def brief_validation(monkeypatch):
    monkeypatch.setattr(running, "_VALIDATION_EXAMPLES", {"paper": 1, "photo": 1, "compact": 1})
    monkeypatch.setattr("blobsmith.blobctrl.training.validation._MOST_STEPS", 2)


def tiny_ddpm(folder, **changes):
    torch.manual_seed(0)
    blocks = {
        "down_block_types": ["DownBlock2D", "AttnDownBlock2D"],
        "up_block_types": ["AttnUpBlock2D", "UpBlock2D"],
    }
    unet = UNet2DModel(
        8, block_out_channels=[8, 16], norm_num_groups=4, layers_per_block=1, **blocks | changes
    )
    unet.save_pretrained(folder)
    DDPMScheduler().save_pretrained(folder)
    return unet


def check_edits(run, model):
    assert run(MOVE, model, "-o", "out.png", "--changes", "changes.png")[0] == 0
    before, after, changes = (np.array(Image.open(f"{n}.png")) for n in ("photo", "out", "changes"))
    assert differs(before, after)[60, [40, 80]].all()
    assert not differs(before, after)[changes == 0].any()


@pytest.mark.parametrize("process", ["gaussian", "beta"])
def test_the_engine_takes_a_compact_model_as_it_was_trained(workspace, run, dataset, process):
    flags = f"--preset compact --process {process} --elements 2 --iterations 2 --batch-size 2"
    assert run(f"train {dataset} -o model {flags}")[0] == 0
    design = {"stacked": True, "papers_beta": process == "beta"}
    expected = Description(preset="compact", process=process, elements=2, side=32, **design)
    assert Description.read(Path("model")) == expected
    assert Path("model/validation/0000002.png").is_file()
    check_edits(run, "model")
    assert run(f"train {dataset} -o next --start-from model --iterations 1 --batch-size 1")[0] == 0
    assert Description.read(Path("next")) == expected


def test_a_beta_run_of_format_2_goes_on_in_its_narrow_range(workspace, run, dataset, monkeypatch):
    command = f"train {dataset} --preset compact --process beta --iterations 1 --batch-size 1"
    with monkeypatch.context() as patch:
        patch.setattr(running, "_design", lambda *_: {"stacked": True})
        assert run(f"{command} -o old")[0] == 0
    assert run(f"{command} -o old")[0] == run(f"{command} -o next --start-from old")[0] == 0
    for name in ("old", "next"):
        assert load_model(BlobCtrl(model=name)).diffusion.process.scale == 0.01


@pytest.mark.parametrize("process", ["gaussian", "beta"])
def test_training_lowers_the_loss_on_photos_that_it_never_sees(
    tmp_path, dataset, monkeypatch, process
):
    monkeypatch.setitem(running._VALIDATION_EXAMPLES, "compact", 16)

    def held_out_loss(name, **settings):
        asked = Training(preset="compact", process=process, batch_size=8, **settings)
        history = running.train_blobctrl(dataset, tmp_path / name, asked, no_progress)
        return history[-1]["held-out loss"]

    untrained = held_out_loss("still", iterations=1, learning_rate=1e-9)
    assert held_out_loss("trained", iterations=25) < 0.85 * untrained


@pytest.mark.parametrize(("most", "taken"), [(20, 6), (3, 3)])
def test_a_validation_sheet_takes_no_more_steps_than_an_edit(
    workspace, run, dataset, monkeypatch, most, taken
):
    steps = []

    def paint(_, conditioning, settings, *__):
        steps.append(settings.steps)
        return conditioning.background / 255

    monkeypatch.setattr("blobsmith.blobctrl.training.validation._MOST_STEPS", most)
    monkeypatch.setattr(PixelModel, "paint", paint)
    tiny_ddpm("base")
    flags = f"--preset photo --size 16 --base-model base --features-model {TINY}/dinov2-large"
    assert run(f"train {dataset} -o model {flags} --iterations 1 --batch-size 2")[0] == 0
    assert steps == [taken]


def test_a_photo_model_starts_as_its_base_and_then_needs_it_no_more(workspace, run, dataset):
    base = tiny_ddpm("base")
    flags = f"--preset photo --size 16 --base-model base --features-model {TINY}/dinov2-large"
    brief = "--iterations 2 --batch-size 4 --learning-rate"
    assert run(f"train {dataset} -o model {flags} {brief} 1e-9")[0] == 0
    shutil.rmtree("base")
    model = load_model(BlobCtrl(model="model", precision="float32"))
    grey = np.full((16, 16, 3), 153, np.uint8)
    black = np.zeros((16, 16, 4), np.float32)
    black[4:12, 4:12, 3] = 1
    reference = Reference(grey, Ellipse(7.5, 7.5, 32**0.5, 32**0.5, 0), black)
    pictures = model.pictures([Conditioning(grey, [], [reference])])
    assert pictures.elements.any()

    # Of two readings, the precisions add up, and weigh the mean. Plain grey leaves little doubt.
    kept, noisy = DDPMScheduler().alphas_cumprod[50], torch.randn(1, 3, 16, 16)
    drafts, doubts = torch.full((2, 3, 16, 16), 0.2), torch.full((2, 3, 16, 16), 0.02)
    drafts[1, :, 4:12, 4:12], doubts[1, :, 4:12, 4:12] = -1, 0.06
    precision = kept / (1 - kept) - 0.3**-2
    variances = 1 / (precision + doubts**-2)
    means = (variances * (precision * noisy + drafts / doubts**2)).where(pictures.painted, drafts)
    with torch.no_grad():
        noise = base(kept.sqrt() * means, 50).sample
        both = model.network(noisy, -(4 * precision).log(), pictures, Controls(1, 1, 1))
    torch.testing.assert_close(both[:, 0], means - variances.sqrt() * noise, atol=5e-4, rtol=0)

    assert run(f"train {dataset} -o next --start-from model {brief} 1e-3")[0] == 0
    before, after = (load_file(f"{name}/model.safetensors") for name in ("model", "next"))
    fusions = [key for key in after if "blobnet_" in key or key == "last_fusion"]
    assert {(bool(before[key].any()), bool(after[key].any())) for key in fusions} == {(False, True)}
    check_edits(run, "next")

    shares = []
    model.paint(
        Conditioning(grey, [reference.target]), BlobCtrl(), 0, lambda _, at: shares.append(at)
    )
    assert len(shares) == 6


def test_a_base_of_another_design_is_refused(workspace, run, dataset):
    tiny_ddpm("base", downsample_type="resnet")
    status, (error,) = run(f"train {dataset} -o model --preset photo --base-model base")
    assert (status, "DDPM's layers" in error) == (1, True)


def test_a_model_on_pixels_keeps_the_control_to_the_end_unless_told(workspace, run, dataset):
    run(f"train {dataset} -o model --preset compact --iterations 3 --batch-size 2")

    def drawn(flags):
        assert run(f"{MOVE} model -o out.png --overwrite {flags}")[0] == 0
        return np.array(Image.open("out.png"))

    usual = drawn("")
    assert "control_interval" not in BlobCtrl().for_recipe()
    assert (usual == drawn("--control-interval 0,1")).all()
    assert (usual != drawn("--control-interval 0,0.9")).any()


@pytest.mark.parametrize("flags", ["--preset compact --batch-size 2", f"{PAPER} {FRESH}"])
def test_a_dry_run_writes_nothing(workspace, run, dataset, flags):
    assert run(f"train {dataset} -o model {flags} --dry-run")[0] == 0
    assert not Path("model").exists()


def test_weights_that_are_there_are_not_replaced_unasked(workspace, run, dataset):
    Path("model.safetensors").write_bytes(b"mine")
    assert "--overwrite" in run(f"train {dataset} -o . --preset compact")[1][0]
    assert Path("model.safetensors").read_bytes() == b"mine"


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, dataset, monkeypatch):
    asked = Training(preset="compact", iterations=4, batch_size=4, at_once=2)
    train = running.train
    monkeypatch.setattr(running, "train", lambda *a, **k: train(*a, **k | {"evaluations": 2}))

    def interrupt(stage, done):
        raise KeyboardInterrupt

    running.train_blobctrl(dataset, tmp_path / "whole", asked, no_progress)
    with pytest.raises(KeyboardInterrupt):
        running.train_blobctrl(dataset, tmp_path / "resumed", asked, interrupt)
    assert load_model(BlobCtrl(model=tmp_path / "resumed")).side == 32
    seen = []
    running.train_blobctrl(dataset, tmp_path / "resumed", asked, lambda _, done: seen.append(done))
    assert seen == [1]
    ours, theirs = (
        load_file(tmp_path / f"{n}/checkpoint.safetensors") for n in ("resumed", "whole")
    )
    assert all(ours[key].equal(theirs[key]) for key in theirs)


def test_the_papers_preset_in_two_processes_writes_the_released_layout(workspace, run, dataset):
    in_two_processes(
        "-m",
        "blobsmith",
        "train",
        dataset,
        "-o",
        "model",
        *f"{PAPER} --learning-rate 1e-3 {FRESH}".split(),
    )
    branch, lora = load_file(Path("model", BRANCH)), load_file(Path("model", LORA))
    shapes = {key: tensor.shape for key, tensor in load_file(TINY / BRANCH).items()}
    assert {key: tensor.shape for key, tensor in branch.items()} == shapes
    fusions = [tensor for key, tensor in branch.items() if key.startswith("blobnet_")]
    assert 0 < max(tensor.abs().max() for tensor in fusions) < 0.003  # Two steps from zero.
    assert {len(tensor) for key, tensor in lora.items() if "lora_A" in key} == {64}
    assert all(tensor.any() for key, tensor in lora.items() if "conv1.lora_B" in key)
    check_edits(run, "model")


def test_the_papers_preset_goes_on_from_released_weights(workspace, run, dataset):
    flags = f"{PAPER} --start-from {TINY} --learning-rate 1e-9"
    assert run(f"train {dataset} -o model {flags}")[0] == 0
    Description.read(Path("model")).model_copy(update={"side": 128}).write(Path("model"))
    for model, output in (("model", "ours.png"), (TINY, "theirs.png")):
        assert run(MOVE, model, "-o", output)[0] == 0
    ours, theirs = (np.array(Image.open(f"{name}.png"), int) for name in ("ours", "theirs"))
    assert np.abs(ours - theirs).max() <= 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--process beta", "preset compact"),
        ("--size 100", "multiple of 8"),
        ("--preset tiny", "'photo' or 'compact'"),
        ("--preset compact --base-model x", "no base model"),
        ("--preset compact --start-from model", "another folder"),
    ],
)
def test_refusals(workspace, run, dataset, flags, message):
    status, (error,) = run(f"train {dataset} -o model {flags}")
    assert (status, message in error, Path("model").exists()) == (1, True, False)


def test_muon_keeps_the_singular_vectors_and_evens_out_the_values():
    matrix = torch.randn(40, 12, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalised(matrix) @ right.T
    assert (core - core.diag().diag()).abs().max() < 1e-4
    assert 0.6 < core.diag().min() <= core.diag().max() < 1.3
