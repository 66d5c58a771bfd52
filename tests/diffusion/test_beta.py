import numpy as np
import pytest
import torch
from scipy import special, stats

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.sampling import sample

COUNT = 20_000


def number(value):
    return torch.tensor(value, dtype=torch.float64)


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def marginal(process, data, alpha):
    mean = alpha * (process.shift + process.scale * data)
    return stats.beta(process.eta * mean, process.eta * (1 - mean))


def test_schedules_at_known_times():
    times = number([0, 10 / 23, 1])
    assert schedules.linear(times)[[0, 2]].tolist() == pytest.approx([1, np.exp(-10.05)])
    assert schedules.sigmoid(times).tolist() == pytest.approx(special.expit([10, 0, -13]))


def test_grids_follow_the_paper():
    times = [1 - (1 - 1e-5) * i / 4 for i in range(5)] + [0]
    assert schedules.time_grid(lambda time: time, 5).tolist() == pytest.approx(times)
    assert schedules.geometric_grid(1e-4, 1, 4).tolist() == pytest.approx(
        [1e-4, 1e-3, 0.01, 0.1, 1]
    )


@pytest.mark.parametrize("alpha", [1e-4, 0.02, 0.9])
def test_the_forward_marginal_is_the_beta_distribution(alpha):
    process = BetaProcess()
    logit = process.corrupt(number([0.3] * COUNT), number(alpha), seeded())
    assert stats.kstest(logit.sigmoid(), marginal(process, 0.3, alpha).cdf).pvalue > 0.01


def test_draws_do_not_underflow_in_float32():
    process = BetaProcess(eta=1, shift=0, scale=1)
    logit = process.corrupt(torch.ones(COUNT), torch.tensor(0.001), seeded())
    assert logit.mean() == pytest.approx(special.digamma(0.001) - special.digamma(0.999), rel=0.03)


@pytest.mark.parametrize(("alpha", "next_alpha"), [(1e-4, 1e-3), (0.2, 0.7)])
def test_a_reverse_step_from_the_truth_lands_on_the_next_marginal(alpha, next_alpha):
    process, data, rng = BetaProcess(eta=200), number([0.6] * COUNT), seeded()
    before = process.corrupt(data, number(alpha), rng)
    after = process.reverse_step(before, data, number(alpha), number(next_alpha), rng)
    assert (after >= before).all()
    assert stats.kstest(after.sigmoid(), marginal(process, 0.6, next_alpha).cdf).pvalue > 0.01


def test_natural_parameters_give_the_likelihood_ratio():
    process, z = BetaProcess(), 0.16
    slope, offset = process.natural_parameters(number([0.2, 0.7]), number(0.2))
    first, second = slope * special.logit(z) - offset
    expected = marginal(process, 0.2, 0.2).logpdf(z) - marginal(process, 0.7, 0.2).logpdf(z)
    assert first - second == pytest.approx(expected)


def test_the_sampler_recovers_atoms_from_their_exact_posterior_mean():
    process, atoms, weights = BetaProcess(), number([0.1, 0.5, 0.9]), number([0.2, 0.5, 0.3])

    def posterior_mean(logit, alpha):
        slope, offset = process.natural_parameters(atoms, alpha)
        return (logit[:, None] * slope - offset + weights.log()).softmax(dim=1) @ atoms

    levels = schedules.time_grid(schedules.sigmoid, 200)
    start = (weights @ atoms).expand(4000)
    drawn = sample(process, posterior_mean, start, levels, seeded())
    shares = ((drawn.estimate[:, None] - atoms).abs() < 1e-3).double().mean(dim=0)
    assert shares.tolist() == pytest.approx(weights.tolist(), abs=0.04)
    assert (drawn.rescaled - drawn.estimate).abs().mean() < 0.015
    assert sample(process, posterior_mean, start, levels, seeded()).rescaled.equal(drawn.rescaled)


def test_a_range_outside_the_unit_interval_is_refused():
    with pytest.raises(ValueError, match="shift"):
        BetaProcess(shift=0.7, scale=0.5)
