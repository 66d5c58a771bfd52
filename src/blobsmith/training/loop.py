"""Train on one device, or on many under `accelerate launch`, and resume exactly."""

import atexit
import gc
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from accelerate import Accelerator, PartialState
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from blobsmith.arrays import Srgb
from blobsmith.errors import BlobsmithError
from blobsmith.files import make_folder
from blobsmith.progress import Progress, no_progress
from blobsmith.training.settings import Optimisation
from blobsmith.training.state import OtherRunError, TrainingState

if torch.distributed.is_available():
    import torch.distributed.nn  # Imported once a group exists, it would keep that for ever.

CHECKPOINT = "checkpoint.safetensors"


@dataclass(frozen=True)
class Step:
    """An objective must take its batch and its noise from here. Then a resumed run is exact."""

    index: int
    part: int  # Of the batch, if gradients are accumulated.
    rng: torch.Generator  # On the model's device; different for every call and process.
    is_logged: bool  # Otherwise only the objective's gradient is used, so its value may be skipped.


Objective: TypeAlias = Callable[[Callable[..., Tensor], Step], Tensor]
Evaluation: TypeAlias = Callable[[nn.Module, int], Mapping[str, float | Srgb]]


def processes() -> PartialState:
    """This one among the others, and its device."""
    return PartialState(cpu=_gpu_lacks_float64())


@atexit.register
def _leave_the_others() -> None:
    """A thread of the group that is still at work when Python ends would abort the process."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        gc.collect()  # A shared model keeps the group alive.
        torch.distributed.destroy_process_group()


def _gpu_lacks_float64() -> bool:
    """Apple's does, and the levels of noise need it."""
    return torch.backends.mps.is_available()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers take their first weights from the global generator."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        yield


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
    enough: Callable[[list[dict[str, float]]], bool] | None = None,
    log_every: int = 100,
    checkpoint_seconds: float = 60,
    progress: Progress | None = None,
) -> TrainingState:
    """Go on from the checkpoint in `folder`, if there is one. `config` describes model and data.

    The checkpoint of a different run is refused, or with `overwrite` ignored.
    `evaluate` gets the averaged model and the iteration, at evenly spaced points and at the end.
    It answers with figures and pictures. Given all its figures so far, `enough` may end the run.
    """
    # Accelerate fixes its own precision for the life of the process, so autocast is ours.
    accelerator = Accelerator(mixed_precision="no", cpu=_gpu_lacks_float64())
    device, is_main = accelerator.device, accelerator.is_main_process
    progress = progress or no_progress
    make_folder(folder)
    state = TrainingState(
        model, settings, config | {"processes": accelerator.num_processes}, device
    )
    if (folder / CHECKPOINT).exists():
        with suppress(OtherRunError) if overwrite else nullcontext():
            state.load(folder / CHECKPOINT)
    shared = accelerator.prepare_model(model)
    network = mixed_precision(shared, device, settings.precision)
    milestones = {settings.iterations * part // evaluations for part in range(1, evaluations + 1)}
    saved = time.monotonic()

    # Whatever a killed run logged after its checkpoint is purged.
    board = (
        SummaryWriter(folder / "tensorboard", purge_step=state.iteration + 1) if is_main else None
    )
    with board or nullcontext(), torch.random.fork_rng([device] if device.type == "cuda" else []):
        for index in range(state.iteration, settings.iterations):
            if enough and index in milestones:
                if enough(state.history):  # Only the main process knows.
                    accelerator.set_trigger()
                if accelerator.check_trigger():
                    break
            state.iteration = done = index + 1
            is_milestone = done in milestones
            rng = _seed_step(settings.seed, index, accelerator.process_index, device)
            is_logged = is_milestone or done % log_every == 0
            loss = torch.zeros((), device=device)
            for part in range(settings.accumulation):
                is_last = part == settings.accumulation - 1
                with nullcontext() if is_last else accelerator.no_sync(shared):
                    step = Step(index, part, rng, is_logged)
                    share = objective(network, step) / settings.accumulation
                    state.scaler.scale(share).backward()
                loss += share.detach()
            descend(state, settings, index)
            if not is_logged:
                continue

            loss = accelerator.reduce(loss, "mean")
            if not loss.isfinite():
                raise BlobsmithError(
                    f"the loss is NaN at iteration {done}; lower the learning rate"
                )
            if board:
                figures = {"loss": loss.item()}
                if is_milestone:
                    figures |= _evaluated(state, evaluate, board)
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


def descend(state: TrainingState, settings: Optimisation, index: int) -> None:
    for group in state.optimiser.param_groups:
        group["lr"] = settings.learning_rate_at(index)
    state.scaler.step(state.optimiser)
    state.scaler.update()
    state.optimiser.zero_grad()
    state.update_average(settings.average_weight_at(index))


@torch.no_grad()
def _evaluated(
    state: TrainingState, evaluate: Evaluation | None, board: SummaryWriter
) -> dict[str, float]:
    """The figures. Pictures go straight to the board."""
    figures = {}
    for name, value in evaluate(state.average.eval(), state.iteration).items() if evaluate else ():
        if isinstance(value, np.ndarray):
            board.add_image(name, value, state.iteration, dataformats="HWC")
        else:
            figures[name] = value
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


def mixed_precision(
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
