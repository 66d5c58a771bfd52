"""A Gaussian model's network under the beta sampler, and what researchers can choose."""

import json
import os
import shutil
from collections import Counter
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
from diffusers import DDPMScheduler, UNet2DModel

from blobsmith import BlobsmithError, beta
from blobsmith.beta.images import frechet
from blobsmith.beta.images.ddim import ddim
from blobsmith.beta.images.training import ImageSettings, pretrained_model
from blobsmith.progress import no_progress

IMAGES = np.random.default_rng(0).integers(180, 220, (48, 8, 8, 3), np.uint8)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    torch.manual_seed(0)
    blocks = {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
    UNet2DModel(
        8, block_out_channels=[16], norm_num_groups=4, layers_per_block=1, **blocks
    ).save_pretrained(folder)
    DDPMScheduler().save_pretrained(folder)
    return folder


@pytest.mark.parametrize("method", ["klub", "gauss"])
def test_the_exact_gaussian_denoiser_gives_its_own_distribution(checkpoint, monkeypatch, method):
    """Each image is one grey, whose level is normal. Too little noise would wash that out."""
    mean, deviation, kept = 0.1, 0.25, DDPMScheduler().alphas_cumprod.numpy()

    def noise_in(self, seen, time, *_):
        share = float(np.interp(time[0], np.arange(1000), kept))
        variance = (1 - share) / share / seen[0].numel()
        average = seen.mean((1, 2, 3), keepdim=True) / share**0.5
        clean = mean + (average - mean) * deviation**2 / (deviation**2 + variance)
        return type("Output", (), {"sample": (seen - share**0.5 * clean) / (1 - share) ** 0.5})

    monkeypatch.setattr(UNet2DModel, "forward", noise_in)
    greys = beta.pretrained(checkpoint, method=method).sample(600).mean((1, 2, 3)) / 127.5 - 1
    assert greys.mean() == pytest.approx(mean, abs=0.04)
    assert greys.std() == pytest.approx(deviation, rel=0.15)


@torch.no_grad()
def test_ddim_follows_its_papers_equation_12(checkpoint):
    ours = ddim(beta.pretrained(checkpoint), 2, 3, torch.Generator().manual_seed(0), no_progress)
    unet, times = UNet2DModel.from_pretrained(checkpoint), [800, 200, 0]
    state = torch.randn(2, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    levels = pairwise([*DDPMScheduler().alphas_cumprod[times].tolist(), 1])
    for time, (now, then) in zip(times, levels, strict=True):
        clean = ((state - (1 - now) ** 0.5 * unet(state, time).sample) / now**0.5).clamp(-1, 1)
        noise = (state - now**0.5 * clean) / (1 - now) ** 0.5
        state = then**0.5 * clean + (1 - then) ** 0.5 * noise
    torch.testing.assert_close(ours, state / 2 + 0.5, atol=2e-3, rtol=0)


@torch.no_grad()
def test_in_bfloat16_a_pretrained_network_gives_nearly_the_same_estimate(checkpoint, bfloat16):
    model, noisy = beta.pretrained(checkpoint), torch.linspace(-1, 1, 384).reshape(2, 3, 8, 8)

    def estimate():
        return model.inner(torch.zeros(2, dtype=torch.long))(noisy, torch.tensor(1.0))

    exact = estimate()
    bfloat16()
    rough = estimate()
    assert not rough.equal(exact)
    # It keeps 8 bits of each value. Only the network is rounded so, and not its result.
    torch.testing.assert_close(rough, exact, atol=8 * 2**-8, rtol=0)
    assert not rough.equal(rough.bfloat16().float())


def test_fine_tuning_learns_the_users_images_and_then_needs_no_checkpoint(checkpoint, tmp_path):
    before = beta.pretrained(checkpoint).sample(8, steps=5)
    beta.fit(IMAGES, start_from=checkpoint, iterations=60, learning_rate=1e-2).save(tmp_path)
    assert str(checkpoint).encode() not in (tmp_path / "model.safetensors").read_bytes()
    model, hole = beta.load(tmp_path), np.arange(64).reshape(8, 8) < 24
    mended = model.inpaint(IMAGES[:8], hole, steps=5)
    assert (mended[:, ~hole] == IMAGES[:8, ~hole]).all()
    assert abs(mended[:, hole].mean() - 200) < abs(before.mean() - 200) / 2


@pytest.fixture
def experiment(run, workspace, monkeypatch):
    """Runs one, with a picture's mean colour for its features, and gives its rows."""
    monkeypatch.setattr(frechet, "dinov2", lambda *_: lambda one: torch.tensor(one.mean((0, 1))))
    np.savez("real.npz", images=IMAGES)

    def rows_of(name, *flags):
        assert run(f"beta experiment {name} real.npz -o out --samples 40", *flags)[0] == 0
        return json.loads((workspace / "out/results.json").read_bytes())["rows"]

    return rows_of


@pytest.fixture
def fits(monkeypatch):
    """What each model is asked to be. It repeats its images, a little lighter for each seed."""
    asked, seen = [], {}

    def fit(images, *, folder, progress, **settings):
        folder.mkdir()
        (folder / "model.safetensors").touch()
        asked.append(settings)
        seen[folder] = images + 9 * settings["seed"]

    def load(folder):
        return Mock(beta.ImageModel, sample=lambda count, **_: seen[folder][:count])

    monkeypatch.setattr("blobsmith.beta.images.experiments.fit", fit)
    monkeypatch.setattr("blobsmith.beta.images.experiments.load", load)
    return asked


@pytest.mark.parametrize(
    ("name", "flags", "rows"), [("samplers", "", 2), ("models", "--iterations 1 --seeds 1", 3)]
)
def test_a_comparison_is_one_command(experiment, checkpoint, name, flags, rows):
    scores = experiment(name, "--steps", 2, "--pretrained", checkpoint, *flags.split())
    assert len({one["distance"] for one in scores.values()}) == rows


def test_the_processes_are_pictured_without_training(run, checkpoint, workspace):
    np.savez("real.npz", images=IMAGES)
    line = "beta experiment processes real.npz -o out"
    assert "trains nothing" in run(f"{line} --iterations 5")[1][0]
    assert run(line, "--pretrained", checkpoint)[0] == 0
    assert {path.name for path in workspace.glob("out/*")} == {"forward.png", "reverse.png"}


def test_each_loss_and_eta_is_trained_once_for_each_seed(experiment, fits):
    assert len(experiment("losses", "--store", "models")) == 3 * 3
    assert [*experiment("eta", "--store", "models")] == [f"η = 1e+0{n}" for n in range(2, 6)]
    kinds = [("klub", 10.0**n) for n in range(2, 6)] + [("elbo", 1e4), ("gauss", None)]
    trained = Counter((one["method"], one.get("eta"), one["seed"]) for one in fits)
    assert trained == {(*kind, seed): 1 for kind in kinds for seed in (0, 1)}


def test_a_row_is_the_mean_of_its_seeds(experiment, fits):
    row = experiment("losses", "--steps", 2)["KLUB, 2 steps"]
    first, second = row["seeds"]
    assert second["distance"] - first["distance"] == pytest.approx(3 * 9**2, rel=0.05)
    assert row["distance"] == pytest.approx((first["distance"] + second["distance"]) / 2)
    assert row["margin"] == pytest.approx(np.hypot(first["margin"], second["margin"]) / 2)


def test_the_papers_scale_trains_its_network_and_scores_by_fid(experiment, fits, monkeypatch):
    monkeypatch.setattr(frechet, "inception", lambda _: lambda one: torch.zeros(2))
    rows = experiment("losses", "--preset", "paper", "--seeds", 1)
    assert rows["ELBO, 2000 steps"]["distance"] == 0
    assert {(one["preset"], one.get("start_from")) for one in fits} == {("paper", None)}


def test_an_experiment_keeps_nothing_from_images_that_have_changed(experiment, fits):
    def scores_after_training_on(images):
        np.savez("train.npz", images=images)
        return experiment("losses", "--train", "train.npz", "--steps", 2, "--seeds", 1)

    first, second = map(scores_after_training_on, (IMAGES, IMAGES // 4))
    assert [*first] == ["KLUB, 2 steps", "ELBO, 2 steps", "Gauss, 2 steps"]
    assert first != second


def test_real_images_are_a_row_only_if_they_are_not_those_to_compare_with(experiment, fits):
    np.savez("train.npz", images=IMAGES // 2)
    assert "Training images" not in experiment("models")
    assert experiment("models", "--train", "train.npz")["Training images"]["distance"] > 100


def test_other_weights_in_the_same_folder_are_fine_tuned_anew(experiment, fits, checkpoint):
    shutil.copytree(checkpoint, "base")
    for time in (1, 1, 2):
        os.utime("base/diffusion_pytorch_model.safetensors", (time, time))
        experiment("losses", "--pretrained", "base", "--seeds", 1)
    assert len(fits) == 2 * 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("pictures -o pictures/out", "among the pictures"),
        ("real.npz --train pictures -o out --store pictures", "among the pictures"),
        ("missing.npz --train real.npz -o out", "there is no missing.npz"),
    ],
)
def test_an_experiment_is_refused_before_it_trains(experiment, fits, run, workspace, flags, cause):
    (workspace / "pictures").mkdir()
    status, [message] = run(f"beta experiment eta {flags}")
    assert (status, cause in message, fits) == (1, True, [])


def test_in_the_papers_range_the_two_losses_pull_apart(checkpoint):
    """In the narrow one, both are all but the squared error."""

    def ratio_of_pulls(preset):
        asked = (ImageSettings(preset=preset, method=method) for method in ("klub", "elbo"))
        both = [pretrained_model(str(checkpoint), one, IMAGES).diffusion for one in asked]
        levels = both[0].schedule(torch.tensor([1, 0.95], dtype=torch.float64))
        klub, elbo = (one.process.loss_gradient(*torch.tensor([0.0, 1]), *levels) for one in both)
        return klub / elbo

    assert 1 < ratio_of_pulls("small") < 0.63 / 0.6
    assert ratio_of_pulls("paper") > 1.3


TABLE = pd.DataFrame({"x": np.linspace(0, 1, 40) ** 2})


@pytest.mark.parametrize(
    "choice",
    [{"eta": 1e4}, {"omega": 0.2}, {"pi": 0.5}, {"schedule": lambda time: 0.9 * 1e-4**time}],
)
def test_each_choice_changes_the_model_and_is_stored(choice, tmp_path):
    usual, chosen = (beta.fit(TABLE, iterations=5, **how) for how in ({}, choice))
    chosen.save(tmp_path)
    first, second, loaded = (
        one.sample(20, steps=4, seed=0) for one in (usual, chosen, beta.load(tmp_path))
    )
    assert loaded.equals(second)
    assert not first.equals(second)


def test_a_network_of_ones_own_is_trained_and_loaded(tmp_path):
    class Linear(torch.nn.Linear):
        def forward(self, views, log_variance):
            return super().forward(views)

    untrained = (network := Linear(2, 1)).weight.clone()
    (model := beta.fit(TABLE, network=network, iterations=5)).save(tmp_path)
    assert not network.weight.equal(untrained)
    assert (
        beta.load(tmp_path, network=Linear(2, 1)).sample(9, seed=0).equals(model.sample(9, seed=0))
    )
    with pytest.raises(BlobsmithError, match="network"):
        beta.load(tmp_path)
