from dataclasses import replace

import numpy as np
import pytest
import torch

from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.pixels.compact import CompactNetwork
from blobsmith.blobctrl.model.pixels.diffusion import PixelDiffusion
from blobsmith.blobctrl.model.pixels.inputs import Pictures
from blobsmith.blobctrl.model.pixels.model import PixelModel
from blobsmith.blobctrl.training import augmentation
from blobsmith.blobctrl.training.batches import Batches, Examples
from blobsmith.blobctrl.training.objective import Losses
from blobsmith.blobctrl.training.pixels import PixelLearner


@pytest.fixture(scope="module")
def examples(dataset):
    return Examples(Dataset(dataset), side=32, elements=2, covers=True, seed=0)


@pytest.fixture(scope="module")
def many(examples):
    return [examples[number] for number in range(400)]


def test_the_background_gives_nothing_of_the_elements_away(many):
    for example in many:
        background, painted = example.conditioning.background, example.conditioning.painted
        assert not background[example.elements].any()
        assert np.array_equal(background[~painted], example.answer[~painted])


def test_however_it_was_augmented_an_element_is_laid_on_its_true_place(many):
    for example in many:
        for reference in example.conditioning.references:
            matte = reference.laid[..., 3]
            assert matte[~example.elements].sum() < 0.05 * matte.sum()


def test_a_draft_continues_a_slope_and_is_as_rough_as_the_side_that_it_is_near():
    slope = torch.linspace(-1, 1, 48).expand(1, 3, 48, 48)
    painted = torch.zeros(1, 1, 48, 48, dtype=torch.bool)
    painted[..., 14:34, 14:34] = True
    plain = Pictures(slope.masked_fill(painted, 1), None, None, None, painted)
    torch.testing.assert_close(plain.smoothed_over(), slope, atol=0.03, rtol=0)

    grain = 0.1 * torch.randn(slope.shape, generator=torch.Generator().manual_seed(0))
    grainy = plain._replace(background=plain.background + grain * (slope > 0))
    left, right = grainy.roughness(grainy.smoothed_over())[0, 0, 24, [14, 33]]
    assert left < 0.025 < 0.06 < right < 0.1


def test_there_are_moves_additions_removals_and_pairs(many):
    kinds = {(len(one.conditioning.holes), len(one.conditioning.references)) for one in many}
    assert kinds == {(1, 0), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2)}
    assert not any(one.strength for one in many if not one.conditioning.references)


def test_the_four_dropouts_are_independent(many):
    whole, rng = replace(many[0], strength=1, caption="a"), np.random.default_rng(0)
    drawn = [whole.with_dropout(rng) for _ in range(5000)]
    kept = np.array([(one.strength, one.latent, one.features, one.caption == "a") for one in drawn])
    assert kept.mean(axis=0) == pytest.approx([0.9] * 4, abs=0.015)
    assert np.corrcoef(kept.T) == pytest.approx(np.eye(4), abs=0.05)


@pytest.mark.parametrize(
    "change", [augmentation.jittered, augmentation.erased, augmentation.warped]
)
def test_an_augmentation_changes_a_cutout_but_keeps_its_look(change):
    cutout = np.full((40, 30, 4), (0.8, 0.3, 0.1, 1), np.float32)
    changed = change(cutout, np.random.default_rng(0))
    assert not np.array_equal(changed, cutout)
    assert changed[..., 3].sum() == pytest.approx(40 * 30, rel=0.25)
    assert np.abs(changed[changed[..., 3] > 0.5][:, :3] - cutout[0, 0, :3]).max() < 0.2


def test_processes_share_out_the_examples_from_any_start(examples):
    second = Batches(examples, size=3, process=1, processes=2, workers=0)
    taken = [*second.take(5), *second.take(6)]
    for example, number in zip(taken, [33, 34, 35, 39, 40, 41], strict=True):
        assert np.array_equal(
            example.conditioning.background, examples[number].conditioning.background
        )


def test_the_identity_loss_counts_only_inside_the_mask_and_decays(many):
    example = next(one for one in many if one.elements.any())
    own = torch.where(torch.from_numpy(example.elements), 5.0, 100.0).expand(1, 3, 32, 32)
    losses = Losses.of(torch.stack([torch.full_like(own, 2), own]), [example])
    assert [losses.total(1, done).item() for done in (0, 0.5, 1)] == pytest.approx([7, 6, 5])


@pytest.mark.parametrize("process", ["gaussian", "beta"])
def test_a_step_that_is_not_logged_has_the_same_gradient(many, process):
    learner = PixelLearner(
        PixelModel(Description(preset="compact", process=process), CompactNetwork())
    )
    head, gradients = learner.module.branches.background.unet.conv_out.weight, []
    for is_read in (True, False):
        rng = torch.Generator().manual_seed(0)
        errors = learner.errors(learner.module, many[:2], rng, is_read=is_read)
        gradients += torch.autograd.grad(Losses.of(errors, many[:2]).fused, head)
    assert gradients[0].abs().max() > 1e-4
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("time", [0.1, 0.5, 0.9])
def test_the_beta_loss_is_no_squared_error(time):
    model = Description(preset="compact", process="beta", stacked=True, papers_beta=True)
    diffusion, time = PixelDiffusion.of(model), torch.tensor(time, dtype=torch.float64)
    data, levels = torch.linspace(0, 0.9, 10), map(diffusion.schedule, (time, 0.95 * time))
    of_one_error = diffusion.process.loss(data + 0.1, data, *levels)
    assert of_one_error.max() > 1.3 * of_one_error.min()
