"""Our preconditioning, against the normal distribution's closed forms."""

import pytest
import torch

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.normal import Normal
from blobsmith.diffusion.preconditioning import residual
from blobsmith.diffusion.process import denoiser_of

PROCESSES = pytest.mark.parametrize("process", [BetaProcess(eta=1e6), GaussianProcess()])


@pytest.fixture
def rng():
    return torch.Generator().manual_seed(0)


@pytest.fixture
def data(rng):
    mixing = torch.tensor([[4, 3, 0], [0, 2, 1], [0, 0, 1]], dtype=torch.float64) / 100
    return 0.5 + torch.randn(20_000, 3, generator=rng, dtype=torch.float64) @ mixing


def test_a_normals_draws_have_the_datas_covariance(data, rng):
    drawn = Normal.of(data).draw(50_000, rng)
    torch.testing.assert_close(drawn.T.cov(), data.T.cov(), atol=3e-5, rtol=0)


@PROCESSES
def test_the_schedule_spans_the_noise_that_it_names(process, rng):
    levels = schedules.geometric_noise(process, 0.002, 0.2)(torch.tensor([0, 0.5, 1]).double())
    half = torch.full((50_000, 1), 0.5, dtype=torch.float64).expand(-1, 3)
    seen = process.to_data(process.corrupt(half, levels, rng), levels)
    assert seen.std(dim=0).tolist() == pytest.approx([0.002, 0.02, 0.2], rel=0.03)


@PROCESSES
def test_with_no_correction_the_estimate_is_the_linear_one(process, data, rng):
    alpha = process.level_with(torch.tensor(0.03**2, dtype=torch.float64))
    state = process.corrupt(data, alpha, rng)
    network = residual(process, lambda views, _: 0 * views[:, :3], Normal.of(data))
    covariance = data.T.cov()
    gain = covariance @ (covariance + 0.03**2 * torch.eye(3)).inverse()
    expected = data.mean(dim=0) + (process.to_data(state, alpha) - data.mean(dim=0)) @ gain
    estimate = denoiser_of(process, network)(state, alpha)
    torch.testing.assert_close(estimate, expected, atol=1e-4, rtol=0)
