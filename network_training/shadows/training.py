"""Train the reader, and then the matcher on what it reads. Running it again resumes."""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from blobsmith.cli.console import report_progress
from blobsmith.shadows.finder import WEIGHTS
from blobsmith.shadows.network import ShadowNetwork, own_shadow
from blobsmith.training.loop import Objective, Step, seeded, train
from blobsmith.training.settings import Optimisation
from network_training.shadows.examples import READERS_TARGETS, READERS_WEIGHTS
from network_training.shadows.matcher_examples import for_the_matcher

Dataset = dict[str, Tensor]

# How many of each kind a batch holds.
FOR_READER = {"sbu": 2, "pairs": 3, "composites-1": 2, "composites-2": 2, "coco": 2, "rendered": 1}
FOR_MATCHER = FOR_READER | {"sbu": 0, "pairs": 5, "composites-1": 1, "composites-2": 1, "drills": 8}
READER_ITERATIONS, MATCHER_ITERATIONS = 1500, 3000


def inputs_of(examples: Dataset, rows: Tensor) -> list[Tensor]:
    """Colours, tokens and planes."""
    colours, tokens = (examples[part][rows].permute(0, 3, 1, 2) for part in ("colours", "tokens"))
    return [colours / 255, tokens, examples["planes"][rows] / 255]


def reading(examples: dict[str, Dataset]) -> Objective:
    def objective(reader: Callable[..., Tensor], step: Step) -> Tensor:
        picked = [
            inputs_of(examples[kind], _rows(examples[kind]["planes"], count, step))
            for kind, count in FOR_READER.items()
        ]
        colours, tokens, planes = map(torch.cat, zip(*picked, strict=True))
        gains = (0.08 * torch.randn(len(colours), 3, 1, 1, generator=step.rng)).exp()
        colours = (colours * gains).clamp(max=1)
        if torch.rand((), generator=step.rng) < 0.5:  # Mirrored tokens are near enough right.
            colours, tokens, planes = (one.flip(-1) for one in (colours, tokens, planes))
        targets, weights = planes[:, READERS_TARGETS], planes[:, READERS_WEIGHTS]
        errors = cross_entropy(reader(colours, tokens), targets, weights, reduction="none")
        return errors[:, 0].mean() + 0.3 * errors[:, 1].mean()

    return objective


def matching(read: dict[str, Tensor]) -> Objective:
    def objective(matcher: Callable[..., Tensor], step: Step) -> Tensor:
        picked = [read[kind][_rows(read[kind], n, step)] for kind, n in FOR_MATCHER.items() if n]
        hints, shadow, own, sure, halo, halo_sure = _warped(torch.cat(picked).float(), step).split(
            [6, *[1] * 5], dim=1
        )
        offset, trust, halo_logit = matcher(hints).split(1, dim=1)
        own_logit = own_shadow(offset, trust, shadow)
        # Under Dice's loss, a small shadow counts as much as a large one.
        found = own_logit.sigmoid() * sure
        shared, total = ((one).sum(dim=(1, 2, 3)) for one in (found * own, found + own * sure))
        dice = 1 - ((2 * shared + 8) / (total + 8)).mean()
        entropies = 2 * cross_entropy(own_logit, own, sure) + 1.5 * cross_entropy(
            halo_logit, halo, halo_sure
        )
        return entropies + 0.15 * dice

    return objective


@torch.inference_mode()
def read_all(reader: nn.Module, examples: Dataset) -> Tensor:
    read = []
    for rows in torch.arange(len(examples["planes"])).split(16):
        colours, tokens, planes = inputs_of(examples, rows)
        with torch.autocast("cpu", torch.bfloat16):
            logits = reader(colours, tokens)
        read.append(for_the_matcher(logits.float(), colours, planes))
    return torch.cat(read)


def _rows(among: Tensor, count: int, step: Step) -> Tensor:
    return torch.randint(len(among), (count,), generator=step.rng)


def _warped(planes: Tensor, step: Step) -> Tensor:
    """Stretched, sheared and mirrored, so that the few real pairs aren't learnt by heart."""
    change = 0.08 * torch.randn(len(planes), 2, 3, generator=step.rng) + torch.eye(2, 3)
    change[:, :, 0] *= 2 * torch.randint(2, (len(planes), 1), generator=step.rng) - 1
    return grid_sample(planes, affine_grid(change, planes.shape, False), align_corners=False)


def _train(module: nn.Module, objective: Objective, iterations: int, folder: Path) -> None:
    settings = Optimisation(
        iterations=iterations,
        optimiser="muon",
        learning_rate=6e-3,
        warm_up=iterations // 30,
        cosine_decay=True,
        weight_decay=0.05,
        precision="bfloat16",
    )
    with report_progress() as progress:
        train(module, objective, settings, folder, config={}, log_every=20, progress=progress)


def main(prepared: Path, run: Path) -> None:
    examples = {kind: load_file(prepared / f"{kind}.safetensors") for kind in FOR_READER}
    drills = torch.cat([load_file(prepared / f"drills-{n}.safetensors")["drills"] for n in (0, 1)])
    with seeded(0):
        network = ShadowNetwork().to(memory_format=torch.channels_last)
    _train(network.reader, reading(examples), READER_ITERATIONS, run / "reader")

    read = {
        kind: read_all(network.reader, examples[kind]) for kind in examples if FOR_MATCHER[kind]
    }
    read["drills"] = drills
    _train(network.matcher, matching(read), MATCHER_ITERATIONS, run / "matcher")

    weights = network.state_dict().items()
    halved = {name: one.half() if one.is_floating_point() else one for name, one in weights}
    save_file({name: one.contiguous() for name, one in halved.items()}, run / WEIGHTS.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prepared", type=Path, help="the folder that `preparing` and `drills` wrote"
    )
    parser.add_argument("run", type=Path, help="a folder for the checkpoints and the losses")
    main(**vars(parser.parse_args()))
