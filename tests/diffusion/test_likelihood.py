"""The likelihood bound, for data whose true likelihood and best denoiser have a formula."""

import pytest
import torch
from scipy import stats

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.divergence import log_beta_divergence
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.likelihood import log_likelihood

PROCESSES = pytest.mark.parametrize("process", [BetaProcess(eta=1e6), GaussianProcess()], ids=repr)
GRID = torch.linspace(0, 1, 256, dtype=torch.float64)


def bound(process, denoiser, value, start, least_noise, **settings):
    levels = schedules.time_grid(schedules.geometric_noise(process, least_noise, 1.5), 1000)
    data, rng = torch.full((1500, 1), value, dtype=torch.float64), torch.Generator().manual_seed(0)
    start = data.new_tensor([start])
    return log_likelihood(process, denoiser, data, start, levels, rng, **settings).mean().item()


def posterior_mean(process, atoms, log_weights):
    def denoiser(state, alpha):
        if isinstance(process, BetaProcess):
            slope, offset = process.natural_parameters(atoms, alpha)
            fits = state * slope - offset
        else:
            fits = -((process.to_data(state, alpha) - atoms) ** 2) / 2
            fits = fits / process.noise_variance(atoms, alpha)
        return ((fits + log_weights).softmax(dim=1) @ atoms)[:, None]

    return denoiser


@PROCESSES
@pytest.mark.parametrize("value", [0.5, 0.7])
def test_it_lies_just_below_a_normal_log_density(process, value):
    truth = stats.norm(0.5, 0.1)
    denoiser = posterior_mean(process, GRID, torch.from_numpy(truth.logpdf(GRID)))
    gap = truth.logpdf(value) - bound(process, denoiser, value, 0.5, 0.01, evaluations=32)
    assert -0.1 < gap < 0.25


@PROCESSES
def test_it_lies_just_below_the_log_probability_of_an_atom(process):
    atoms, weights = GRID[[0, 102, 255]], torch.tensor([0.6, 0.3, 0.1], dtype=torch.float64)
    denoiser = posterior_mean(process, atoms, weights.log())
    for atom, weight in zip(atoms.tolist(), weights, strict=True):
        found = bound(process, denoiser, atom, float(weights @ atoms), 0.002, values=16)
        assert -0.1 < weight.log() - found < 0.4


def test_a_beta_step_costs_the_divergence_of_its_two_draws():
    process, (x, guess, alpha, cleaner) = (
        BetaProcess(eta=50, shift=0, scale=1),
        torch.tensor([0.3, 0.6, 0.2, 0.5], dtype=torch.float64),
    )
    shapes = [50 * one for u in (x, guess) for one in ((cleaner - alpha) * u, 1 - cleaner * u)]
    found = process.step_divergence(guess, x, alpha, cleaner)
    assert found.item() == pytest.approx(log_beta_divergence(*shapes).item())
