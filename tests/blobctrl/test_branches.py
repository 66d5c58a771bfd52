import json

import pytest
import torch
from helpers import TINY, VECTORS
from safetensors.torch import load_file
from torch.utils.flop_counter import FlopCounterMode

from blobsmith.blobctrl.model.branches import (
    BackgroundBranch,
    ForegroundBranch,
    enable_gradient_checkpointing,
)

CONFIG = json.loads((TINY / "blobnet/config.json").read_text())
FRONT = load_file(VECTORS / "foreground_forward.safetensors")
BACK = load_file(VECTORS / "background_forward.safetensors")


def fused(foreground, background):
    control = foreground(FRONT["sample"], FRONT["timestep"])
    return background(
        BACK["sample"][:1], BACK["timestep"], BACK["prompt_embeds"], control.residuals
    )


def test_a_fresh_pair_computes_what_the_stock_unet_does(model):
    rng = torch.Generator().manual_seed(0)
    canvas, times = torch.randn(2, 5, 16, 32, generator=rng), torch.tensor([20, 700])
    unet = model.checkpoint.load_unet()
    stock = unet(canvas[:, :4], times, BACK["prompt_embeds"]).sample
    control = ForegroundBranch(CONFIG)(torch.randn(2, 29, 16, 32, generator=rng), times)
    ours = BackgroundBranch(unet)(canvas, times, BACK["prompt_embeds"], control.residuals)
    assert torch.allclose(ours, stock, atol=1e-4)
    assert control.noise is None


def test_the_optional_head_predicts_noise():
    control = ForegroundBranch(CONFIG, head=True)(FRONT["sample"], FRONT["timestep"])
    assert control.noise.shape == (1, 4, 16, 32)


def test_checkpointing_keeps_less_and_gives_the_same_gradients(model):
    def train_step(is_checkpointed):
        branches = model.checkpoint.load_foreground(), model.checkpoint.load_background()
        kept = []
        for branch in branches:
            branch.requires_grad_()
            if is_checkpointed:
                enable_gradient_checkpointing(branch)
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t: kept.append(t.numel()) or t, lambda t: t
        ):
            loss = fused(*branches).square().mean()
        loss.backward()
        return sum(kept), torch.cat([p.grad.flatten() for b in branches for p in b.parameters()])

    (plain_size, plain), (small_size, recomputed) = train_step(False), train_step(True)
    assert small_size < plain_size / 3
    assert plain.abs().max() > 0
    assert torch.allclose(recomputed, plain, atol=1e-6)


def test_both_branches_compile_without_a_graph_break(model):
    branches = model.foreground, model.background
    compiled = [torch.compile(branch, fullgraph=True, backend="eager") for branch in branches]
    assert torch.allclose(fused(*compiled), fused(*branches), atol=1e-5)


@pytest.mark.parametrize("layer", ["conv_in", "down_blocks.0.resnets.0"])
def test_guidance_shares_what_comes_before_the_first_cross_attention(layer, model):
    def cost(pictures):
        with FlopCounterMode(display=False) as counter:
            model.background(BACK["sample"][:pictures], BACK["timestep"], BACK["prompt_embeds"])
        return sum(counter.get_flop_counts()[f"BackgroundBranch.unet.{layer}"].values())

    assert 2 * cost(1) == cost(2)
