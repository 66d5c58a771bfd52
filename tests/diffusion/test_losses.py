import json

import numpy as np
import pytest
import torch
from helpers import DATA
from scipy import integrate, optimize, stats

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.divergence import log_beta_divergence
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.preconditioning import logit_moments, preconditioned

VECTORS = json.loads((DATA / "beta-vectors.json").read_text())
LOSSES = ["conditional", "marginal", "conditional_swapped", "marginal_swapped"]


def double(value):
    return torch.tensor(value, dtype=torch.float64)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("case", VECTORS["klub"], ids=lambda case: str(case["id"]))
def test_float32_losses_and_gradients_match_fifty_digits(case, name):
    omega, swapped = float(name.startswith("conditional")), name.endswith("swapped")
    process = BetaProcess(eta=case["eta"], shift=0, scale=1, omega=omega, swapped=swapped)
    levels = getattr(schedules, case["schedule"])(double([case["t"], 0.95 * case["t"]]))
    assert levels.tolist() == pytest.approx([float(case["alpha_t"]), float(case["alpha_s"])])
    estimate = torch.tensor(case["x0_hat"], requires_grad=True)
    loss = process.loss(estimate, torch.tensor(case["x0"]), *levels)
    loss.backward()
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx(float(case[name]), rel=1e-3, abs=0)
    assert estimate.grad.item() == pytest.approx(float(case[f"d_{name}"]), rel=1e-3, abs=0)


def test_the_log_beta_divergence_is_the_integral_that_defines_it():
    p, q = stats.beta(2.5, 4), stats.beta(6, 1.5)
    expected, _ = integrate.quad(lambda z: p.pdf(z) * (p.logpdf(z) - q.logpdf(z)), 0, 1)
    assert log_beta_divergence(*double([2.5, 4, 6, 1.5])) == pytest.approx(expected)


@pytest.mark.parametrize("swapped", [False, True])
def test_the_mix_with_shift_and_scale_is_the_papers_formula(swapped):
    process, alpha, next_alpha = BetaProcess(omega=0.3, swapped=swapped), double(0.02), double(0.03)
    estimate, data = double([0.1, 0.8, 1.0]).requires_grad_(), double([0.5, 0.0, 0.9])
    pair = [0.6 + 0.39 * one for one in ((data, estimate) if swapped else (estimate, data))]

    def divergence(gain, total):
        return log_beta_divergence(*(1e4 * p for x in pair for p in (gain * x, 1 - total * x)))

    expected = 0.3 * divergence(next_alpha - alpha, next_alpha) + 0.7 * divergence(alpha, alpha)
    [gradient] = torch.autograd.grad(expected.sum(), estimate)
    assert torch.allclose(process.loss(estimate, data, alpha, next_alpha), expected)
    assert torch.allclose(process.loss_gradient(estimate, data, alpha, next_alpha), gradient)


@pytest.mark.parametrize(("swapped", "is_the_mean"), [(False, True), (True, False)])
def test_only_klub_is_minimised_by_the_posterior_mean(swapped, is_the_mean):
    process = BetaProcess(shift=0, scale=1, omega=0.5, swapped=swapped)
    posterior, levels = double([0.1, 0.1, 0.4, 0.9]), double([2e-4, 3e-4])
    best = optimize.minimize_scalar(
        lambda guess: process.loss(double(guess), posterior, *levels).mean().item(),
        bounds=(0.01, 0.99),
    )
    error = abs(best.x - posterior.mean().item())
    assert error < 1e-4 if is_the_mean else error > 0.1


def test_a_saturated_estimate_keeps_everything_finite():
    process, rng = BetaProcess(shift=0, scale=1, omega=0.5), torch.Generator().manual_seed(0)
    levels = schedules.training_levels(schedules.linear, 500, rng)
    estimate, data = torch.tensor([[0.0], [1.0], [0.5]]), torch.tensor([[1.0], [0.0], [0.0]])
    assert process.loss(estimate, data, *levels).isfinite().all()
    assert process.loss_gradient(estimate, data, *levels).isfinite().all()


def test_the_gaussian_loss_is_the_squared_error_of_the_noise():
    process, alpha = GaussianProcess(), double(0.3)
    data, noise, output = double([0.2, 0.9]), double([1.0, -0.5]), double([0.4, 0.1])
    state = alpha.sqrt() * (2 * data - 1) + (1 - alpha).sqrt() * noise
    estimate = process.estimate(output, state, alpha).requires_grad_()
    loss = process.loss(estimate, data, alpha, alpha)
    loss.sum().backward()
    assert torch.allclose(loss, (noise - output).square())
    assert torch.allclose(process.loss_gradient(estimate, data, alpha, alpha), estimate.grad)


@pytest.mark.parametrize("case", VECTORS["preconditioning"]["values"], ids=lambda c: f"{c['t']:.2}")
def test_preconditioning_matches_fifty_digits(case):
    moments = logit_moments(BetaProcess(), schedules.sigmoid(double(case["t"])))
    assert [*map(float, moments)] == pytest.approx([float(case["mean"]), float(case["std"])], 1e-7)


@pytest.mark.parametrize("time", [0.01, 0.4, 0.7, 1.0])
def test_a_preconditioned_network_sees_inputs_of_about_unit_size(time):
    process, rng, seen = BetaProcess(), torch.Generator().manual_seed(0), []
    alpha = schedules.sigmoid(double(time))
    state = process.corrupt(torch.rand(20_000, generator=rng), alpha, rng)
    output = preconditioned(process, lambda *inputs: seen.extend(inputs) or 1)(state, alpha)
    standard, level = seen
    assert abs(standard.mean()) < 0.05
    assert 0.95 < standard.std() < 1.5
    assert level == pytest.approx((23 * time - 10) / 8, abs=1e-5)
    assert np.allclose(output, standard + 1)
