"""Training a model of either kind on examples held in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeAlias

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from blobsmith.beta.choices import Choices, Method
from blobsmith.beta.diffusion import Diffusion
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.progress import Progress
from blobsmith.training.loop import CHECKPOINT, Step, processes, train
from blobsmith.training.settings import Optimisation
from blobsmith.training.state import config_of
from blobsmith.validation import Seed

_DIGEST = "data or description"
MOST_VALIDATED = 2048
_CHECKS, _PATIENCE = 10, 2

# Given the backbone and the indices of some examples: those examples, and the backbone for them.
Batches: TypeAlias = Callable[
    [Callable[..., Tensor], Tensor, torch.Generator], tuple[Tensor, Inner]
]


class TrainingSettings(Choices):
    """What users may choose for any model. What they leave out comes from its `Hyperparameters`."""

    method: Method = "klub"
    iterations: int | None = Field(default=None, ge=1, le=10**9)
    batch_size: int | None = Field(default=None, ge=1, le=65_536)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    seed: Seed = 0
    overwrite: bool = False  # The checkpoint of a different run.

    @model_validator(mode="after")
    def _only_for_beta(self) -> Self:
        if self.method == "gauss" and (names := self.given("eta", "omega", "pi")):
            raise ValueError(f"{names[0]} belongs to beta diffusion, not to the method gauss")
        return self

    @property
    def choices(self) -> Choices:
        return Choices(**{name: getattr(self, name) for name in Choices.model_fields})


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    iterations: int
    batch_size: int  # Over all processes.
    learning_rate: float
    optimiser: Literal["adamw", "muon"] = "adamw"
    cosine_decay: bool = True
    weight_decay: float = 0
    averaged_examples: float = 0  # The half-life of the weights' average.
    calibration_examples: int = 0


@dataclass(frozen=True, kw_only=True)
class Examples:
    count: int
    batches: Batches
    digest: str  # Of the data and the model's description. Only the same run is resumed.
    held_back: int = 0  # The first so many are not trained on. By default they tell when to stop.


def begun_with(folder: Path) -> str | None:
    """The digest of the examples of the run in `folder`."""
    return config_of(folder / CHECKPOINT).get(_DIGEST) if (folder / CHECKPOINT).exists() else None


def fit_backbone(
    backbone: nn.Module,
    diffusion: Diffusion,
    examples: Examples,
    hyperparameters: Hyperparameters,
    asked: TrainingSettings,
    folder: Path,
    progress: Progress,
) -> None:
    """Leaves the averaged weights in `backbone`, and `diffusion` calibrated to them."""
    iterations, batch = (
        asked.iterations or hyperparameters.iterations,
        asked.batch_size or hyperparameters.batch_size,
    )
    settings = Optimisation(
        iterations=iterations,
        learning_rate=asked.learning_rate or hyperparameters.learning_rate,
        optimiser=hyperparameters.optimiser,
        warm_up=iterations // 20,  # The paper's 10M images of 200M.
        cosine_decay=hyperparameters.cosine_decay,
        weight_decay=hyperparameters.weight_decay,
        average_half_life=hyperparameters.averaged_examples / batch,
        precision=asked.precision,
        seed=asked.seed,
    )
    world = processes()
    diffusion.statistics.move_to(world.device)
    held_back = examples.held_back
    stops_early = held_back and not asked.iterations

    def draw(
        network: Callable[..., Tensor], count: int, rng: torch.Generator
    ) -> tuple[Tensor, Inner]:
        picks = torch.randint(
            examples.count - held_back, (count,), generator=rng, device=rng.device
        )
        return examples.batches(network, held_back + picks.cpu(), rng)

    def objective(network: Callable[..., Tensor], step: Step) -> Tensor:
        data, inner = draw(network, -(-batch // world.num_processes), step.rng)
        return diffusion.objective(inner, data, step)

    def validate(network: nn.Module, iteration: int) -> dict[str, float]:
        rng = torch.Generator(world.device).manual_seed(0)  # The same noise each time.
        data, inner = examples.batches(network, torch.arange(MOST_VALIDATED) % held_back, rng)
        return {
            "validation": diffusion.objective(inner, data, Step(iteration, 0, rng, True)).item()
        }

    config = {"method": asked.method, "batch size": batch, _DIGEST: examples.digest}
    state = train(
        backbone,
        objective,
        settings,
        folder,
        config=config,
        overwrite=asked.overwrite,
        evaluate=validate if stops_early else None,
        evaluations=_CHECKS,
        enough=_has_stopped_improving if stops_early else None,
        progress=progress,
    )
    backbone.eval().load_state_dict(state.average.state_dict())
    if hyperparameters.calibration_examples:
        progress("Calibrating", 1)
        rng = torch.Generator(world.device).manual_seed(asked.seed)
        data, inner = draw(backbone, hyperparameters.calibration_examples, rng)
        diffusion.calibrate(diffusion.network(inner), data, rng)


def _has_stopped_improving(history: list[dict[str, float]]) -> bool:
    losses = [point["validation"] for point in history]
    return bool(losses) and losses.index(min(losses)) < len(losses) - _PATIENCE
