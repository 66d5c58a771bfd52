"""The memory of fine-tuning at full size, counted on tensors that hold no data."""

from collections.abc import Sequence
from itertools import chain, product

import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode

from blobsmith.blobctrl.model.branches import ForegroundBranch
from blobsmith.blobctrl.model.fusion import Cues
from blobsmith.blobctrl.training.paper import trainable
from blobsmith.training.loop import mixed_precision
from blobsmith.training.rehearsal import LiveTensors
from measurements import random_blobctrl

CLIP_VOCABULARY = 49_408
SIZES, PRECISIONS, AT_ONCE = (256, 512), ("float32", "bfloat16"), (1, 2, 4, 8)


def count_memory(branches: nn.Module, encoders: Sequence[nn.Module]) -> None:
    on_cpu = {name: torch.empty(one.shape) for name, one in branches.state_dict().items()}
    branches.load_state_dict(on_cpu, assign=True)  # The meta device has no mixed precision.
    weights = [*chain(*(one.parameters() for one in (branches, *encoders)))]
    trained = [one for one in branches.parameters() if one.requires_grad]
    moments = [torch.empty_like(one) for one in trained * 2]  # AdamW's.
    for one in trained:  # As in every part of a batch but the first.
        one.grad = torch.empty_like(one)
    held = {"weights": weights, "gradients": [one.grad for one in trained], "moments": moments}
    print(*(f"{name} {sum(t.nbytes for t in own) / 1e9:.1f} GB" for name, own in held.items()))

    for size, precision, count in product(SIZES, PRECISIONS, AT_ONCE):
        network = mixed_precision(branches, torch.device("cpu"), precision)
        with LiveTensors(chain(*held.values())) as live:
            latent, ones = torch.empty(count, 4, size // 8, size // 8), torch.ones(count)
            told = torch.empty(count, 1, 1024), torch.empty(count, 77, 768)
            cues = Cues(latent, latent, latent[:, :1], *told)
            network(latent, ones, cues, ones).square().mean().backward()
        print(f"{size} px, {precision}, {count} at once: {live.peak / 1e9:.1f} GB", flush=True)


if __name__ == "__main__":
    with torch.device("meta"):
        foreground = ForegroundBranch(random_blobctrl.BRANCH_CONFIG, head=True)
        both = trainable(foreground, random_blobctrl.base_unet(), None)
        frozen = random_blobctrl.encoders(vocab_size=CLIP_VOCABULARY)
    with FakeTensorMode(allow_non_fake_inputs=True):
        count_memory(both, frozen)
