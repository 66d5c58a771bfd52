"""Train on one device, or on many under `accelerate launch`, and resume exactly."""

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from blobsmith.errors import BlobsmithError
from blobsmith.files import make_folder
from blobsmith.plan import Progress, no_progress
from blobsmith.training.settings import Optimisation
from blobsmith.training.state import OtherRunError, TrainingState

CHECKPOINT = "checkpoint.safetensors"
_LOG_EVERY = 100


@dataclass(frozen=True)
class Step:
    """An objective must take its batch and its noise from here. Then a resumed run is exact."""

    index: int
    rng: torch.Generator  # On the model's device; different for every step and process.
    is_logged: bool  # Otherwise only the objective's gradient is used, so its value may be skipped.


Objective: TypeAlias = Callable[[Callable[..., Tensor], Step], Tensor]
Evaluation: TypeAlias = Callable[[nn.Module, int], Mapping[str, float]]


def train(
    model: nn.Module,
    objective: Objective,
    settings: Optimisation,
    folder: Path,
    *,
    config: dict[str, Any],
    overwrite: bool = False,
    evaluate: Evaluation | None = None,
    evaluations: int = 10,
    checkpoint_seconds: float = 60,
    progress: Progress = no_progress,
) -> TrainingState:
    """Go on from the checkpoint in `folder`, if there is one. `config` describes model and data.

    The checkpoint of a different run is refused, or with `overwrite` ignored.
    `evaluate` gets the averaged model and the iteration, at evenly spaced points and at the end.
    """
    # Accelerate fixes its own precision for the life of the process, so autocast is ours.
    accelerator = Accelerator(mixed_precision="no")
    device, is_main = accelerator.device, accelerator.is_main_process
    make_folder(folder)
    state = TrainingState(
        model, settings, config | {"processes": accelerator.num_processes}, device
    )
    if (folder / CHECKPOINT).exists():
        with suppress(OtherRunError) if overwrite else nullcontext():
            state.load(folder / CHECKPOINT)
    network = _mixed_precision(accelerator.prepare_model(model), device, settings.precision)
    milestones = {settings.iterations * part // evaluations for part in range(1, evaluations + 1)}
    saved = time.monotonic()

    # Whatever a killed run logged after its checkpoint is purged.
    board = (
        SummaryWriter(folder / "tensorboard", purge_step=state.iteration + 1) if is_main else None
    )
    with board or nullcontext(), torch.random.fork_rng([device] if device.type == "cuda" else []):
        for index in range(state.iteration, settings.iterations):
            state.iteration = done = index + 1
            is_milestone = done in milestones
            rng = _seed_step(settings.seed, index, accelerator.process_index, device)
            step = Step(index, rng, is_logged=is_milestone or done % _LOG_EVERY == 0)
            loss = _descend(state, objective(network, step), settings, index)
            if not step.is_logged:
                continue

            loss = accelerator.reduce(loss, "mean")
            if not loss.isfinite():
                raise BlobsmithError(
                    f"the loss is NaN at iteration {done}; lower the learning rate"
                )
            if board:
                figures = {"loss": loss.item()}
                if is_milestone:
                    figures |= _evaluated(state, evaluate)
                    state.history.append({"iteration": done} | figures)
                for name, value in figures.items():
                    board.add_scalar(name, value, done)
                if is_milestone or time.monotonic() - saved > checkpoint_seconds:
                    state.save(folder / CHECKPOINT)
                    saved = time.monotonic()
                progress("Training", done / settings.iterations)
    accelerator.wait_for_everyone()
    state.average.eval()
    return state


def _descend(state: TrainingState, loss: Tensor, settings: Optimisation, index: int) -> Tensor:
    for group in state.optimiser.param_groups:
        group["lr"] = settings.learning_rate_at(index)
    state.scaler.scale(loss).backward()
    state.scaler.step(state.optimiser)
    state.scaler.update()
    state.optimiser.zero_grad()
    state.update_average(settings.average_weight_at(index))
    return loss.detach()


@torch.no_grad()
def _evaluated(state: TrainingState, evaluate: Evaluation | None) -> Mapping[str, float]:
    figures = evaluate(state.average.eval(), state.iteration) if evaluate else {}
    state.model.train()
    return figures


def _seed_step(seed: int, index: int, process: int, device: torch.device) -> torch.Generator:
    """Seeds follow from the step, so a checkpoint needs no random state."""
    own, shared = (
        np.random.SeedSequence([seed, index, process]).generate_state(2, np.uint64).tolist()
    )
    # Dropout draws from the device's global generator.
    module = torch.default_generator if device.type == "cpu" else torch.get_device_module(device)
    module.manual_seed(shared)
    return torch.Generator(device).manual_seed(own)


def _mixed_precision(
    model: nn.Module, device: torch.device, precision: str
) -> Callable[..., Tensor]:
    """Only the network runs in low precision. The loss gets its output in float32."""
    model.train()
    if precision == "float32":
        return model

    def network(*inputs: Any) -> Tensor:
        with torch.autocast(device.type, getattr(torch, precision)):
            return model(*inputs).float()

    return network
