"""Samplers, with exact posterior means in place of networks."""

import numpy as np
import pytest
import torch
from scipy import stats

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.given import Given
from blobsmith.diffusion.process import denoiser_of, guided
from blobsmith.diffusion.sampling import calibrate_spread, sample

TOY = BetaProcess(shift=0, scale=1)
FIVE_ATOMS = torch.arange(1, 6, dtype=torch.float64)[:, None] / 7


def seeded():
    return torch.Generator().manual_seed(0)


def posterior_mean(process, atoms, weights=1.0):
    def denoiser(state, alpha):
        if isinstance(process, BetaProcess):
            slope, offset = process.natural_parameters(atoms, alpha)
            likelihood = state @ slope.T - offset.sum(dim=1)
        else:
            likelihood = -(torch.cdist(state, alpha.sqrt() * (2 * atoms - 1)) ** 2) / (
                2 - 2 * alpha
            )
        return (likelihood + torch.tensor(weights).log()).softmax(dim=1) @ atoms

    return denoiser


def distance_to_five_atoms(drawn):
    return stats.wasserstein_distance(drawn.estimate[:, 0], FIVE_ATOMS[:, 0])


@pytest.mark.parametrize("process", [BetaProcess(eta=30), GaussianProcess()], ids=["beta", "gauss"])
def test_the_forward_and_reverse_joints_agree(process):
    data, rng = torch.full((20_000,), 0.4, dtype=torch.float64), seeded()
    levels = torch.tensor([0.3, 0.6], dtype=torch.float64)
    clean = process.corrupt(data, levels[1], rng)
    forward = torch.stack([process.forward_step(clean, data, *levels, rng), clean])
    noisy = process.corrupt(data, levels[0], rng)
    reverse = torch.stack([noisy, process.reverse_step(noisy, data, *levels, rng)])
    for direction in torch.tensor([[1, 0], [0, 1], [1, 1], [1, -1]]).double():
        assert stats.ks_2samp(direction @ forward, direction @ reverse).pvalue > 0.005


@pytest.mark.parametrize("process", [TOY, GaussianProcess()], ids=["beta", "gauss"])
def test_one_sampler_serves_both_processes(process):
    start, levels = FIVE_ATOMS.mean().expand(10_000, 1), schedules.time_grid(schedules.linear, 200)
    drawn = sample(process, posterior_mean(process, FIVE_ATOMS), start, levels, seeded())
    assert distance_to_five_atoms(drawn) < 0.012


def test_spread_does_in_twenty_steps_what_the_paper_does_in_two_hundred():
    denoiser, rng = posterior_mean(TOY, FIVE_ATOMS), seeded()
    levels = schedules.spread_grid(schedules.linear, TOY.eta, 20)
    assert (len(levels), levels[0], levels[-3]) == pytest.approx((21, 3e-4, 0.5))
    start = FIVE_ATOMS.mean().expand(40_000, 1)
    spread = calibrate_spread(TOY, denoiser, FIVE_ATOMS.repeat(2000, 1), levels, rng)
    with_it = distance_to_five_atoms(sample(TOY, denoiser, start, levels, rng, spread=spread))
    without = distance_to_five_atoms(sample(TOY, denoiser, start, levels, rng))
    assert with_it < 0.006 < 0.01 < without


def test_guidance_acts_on_logits_and_stays_in_range():
    def constant(value):
        return lambda state, alpha: torch.full_like(state, value).logit()

    def estimate(weight):
        denoiser = denoiser_of(TOY, guided(constant(0.8), constant(0.5), weight))
        return denoiser(torch.zeros(1), torch.tensor(0.5)).item()

    assert [estimate(weight) for weight in (0, 1, 2, 500)] == pytest.approx([0.5, 0.8, 16 / 17, 1])


@pytest.mark.parametrize("process", [TOY, GaussianProcess()], ids=["beta", "gauss"])
def test_given_values_are_kept_and_the_rest_follow_their_conditional(process):
    atoms = torch.tensor([[0.2, 0.2], [0.2, 0.8], [0.7, 0.2], [0.7, 0.8]], dtype=torch.float64)
    denoiser = posterior_mean(process, atoms, [0.45, 0.05, 0.05, 0.45])
    start, levels = atoms.mean(dim=0).expand(3000, 2), schedules.time_grid(schedules.linear, 60)
    given = Given(torch.tensor([0.7, np.nan]).double(), torch.tensor([True, False]))
    drawn = sample(process, denoiser, start, levels, seeded(), given=given)
    assert (drawn.estimate[:, 0] == given.values[0]).all()
    assert (drawn.rescaled[:, 0] == given.values[0]).all()
    assert (drawn.estimate[:, 1] > 0.5).double().mean() == pytest.approx(0.9, abs=0.03)
