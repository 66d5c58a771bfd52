"""The scheduler for diffusers, and data with mass on its bounds."""

import pytest
import torch
from diffusers import DDPMPipeline, UNet2DModel

from blobsmith.diffusion import atoms, schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.normal import Normal
from blobsmith.diffusion.preconditioning import preconditioned, residual
from blobsmith.diffusion.process import denoiser_of
from blobsmith.diffusion.sampling import sample
from blobsmith.diffusion.scheduler import BetaScheduler


def seeded():
    return torch.Generator().manual_seed(0)


@pytest.fixture
def unet():
    torch.manual_seed(0)
    blocks = {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
    return UNet2DModel(4, 1, 1, block_out_channels=[8], norm_num_groups=2, **blocks)


@torch.no_grad()
def test_it_draws_what_the_sampler_draws_from_the_same_seed(unet):
    def inner(standard, label):  # The label is −logit(α)/8, and logit(α) is 10 − 23t.
        return unet(standard, ((10 + 8 * label) / 23 * 999)[None]).sample

    process, start = BetaProcess(), torch.full((3, 1, 4, 4), 0.5)
    denoiser = denoiser_of(process, preconditioned(process, inner))
    expected = sample(process, denoiser, start, schedules.time_grid(schedules.sigmoid, 6), seeded())

    scheduler, images, rng = BetaScheduler(), torch.randn(start.shape), seeded()
    scheduler.set_timesteps(6)
    for step in scheduler.timesteps:
        images = scheduler.step(unet(images, step).sample, step, images, rng).prev_sample
    assert expected.estimate.std() > 0.05
    assert torch.allclose((images + 1) / 2, expected.estimate, atol=1e-3)


def test_it_runs_in_a_stock_pipeline_and_is_stored_with_it(unet, tmp_path):
    DDPMPipeline(unet, BetaScheduler(eta=500)).save_pretrained(tmp_path)
    scheduler = BetaScheduler.from_pretrained(tmp_path, subfolder="scheduler")
    assert scheduler.process.eta == 500
    pipeline = DDPMPipeline(unet, scheduler)
    pipeline.set_progress_bar_config(disable=True)
    first, again = (
        pipeline(2, seeded(), num_inference_steps=3, output_type="np").images for _ in range(2)
    )
    assert 0 < first.min() < first.max() < 1
    assert (first == again).all()


def test_its_loss_is_least_for_the_true_image():
    scheduler, clean = BetaScheduler(), torch.rand(4, 1, 4, 4, generator=seeded()) * 1.8 - 0.9
    steps = torch.tensor([0, 300, 600, 999])
    noisy = scheduler.add_noise(clean, torch.randn_like(clean), steps)
    right = ((clean + 1) / 2).logit() - noisy
    least, other = (scheduler.loss(right + off, noisy, clean, steps) for off in (0, 0.1))
    assert least < 1e-3 * other


def test_a_zero_is_refused_where_no_noise_could_hide_it():
    with pytest.raises(ValueError, match="set_apart"):
        BetaProcess(shift=0, scale=1).corrupt(torch.zeros(3), torch.tensor(0.5), seeded())


def test_a_network_gives_back_the_mass_on_the_bounds():
    torch.manual_seed(0)
    along = torch.rand(4000, 1)
    data = (torch.cat([along, 1 - along], dim=1) * 1.2 - 0.1 + 0.02 * torch.randn(4000, 2)).clamp(
        0, 1
    )
    apart, process, rng = atoms.set_apart(data), BetaProcess(eta=1e6), seeded()
    assert torch.allclose(atoms.put_back(apart), data, atol=1e-6)
    layers = [torch.nn.Linear(5, 64), torch.nn.SiLU(), torch.nn.Linear(64, 64), torch.nn.SiLU()]
    mlp, normal = torch.nn.Sequential(*layers, torch.nn.Linear(64, 2)), Normal.of(apart)

    def inner(views, level):
        return mlp(torch.cat([views, level.expand(len(views), 1) / 4 + 1], dim=1))

    denoiser = denoiser_of(process, residual(process, inner, normal))
    schedule = schedules.geometric_noise(process, 0.02, 1.5)
    optimiser = torch.optim.Adam(mlp.parameters(), 0.02)
    falling = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 300)
    for _ in range(300):
        batch = apart[torch.randint(4000, (256,))]
        levels = [one[:, None] for one in schedules.training_levels(schedule, 256, rng)]
        estimate = denoiser(process.corrupt(batch, levels[0], rng), levels[0])
        optimiser.zero_grad()
        estimate.backward(process.loss_gradient(estimate, batch, *levels))
        optimiser.step()
        falling.step()
    with torch.no_grad():
        start, levels = normal.draw(4000, rng), schedules.time_grid(schedule, 30)
        first, fresh = sample(process, denoiser, start, levels, rng).estimate.chunk(2)
    drawn = atoms.put_back(fresh, atoms.Cuts.matching(first, data))
    real, found = (((one == 0) | (one == 1)).float().mean().item() for one in (data, drawn))
    assert real == pytest.approx(0.17, abs=0.01)
    assert found == pytest.approx(real, abs=0.03)
    assert drawn[drawn[:, 0] == 0, 1].mean() > 0.9  # The zeros lie where the data's do.
