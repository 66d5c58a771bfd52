"""Choosing where a model runs, and checking what it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn

from blobsmith.errors import BlobsmithError, first_line, is_out_of_memory
from blobsmith.notes import note

_ROOM = 2**30  # Bytes, which is about what selecting needs.


def pick_device(name: str | None) -> torch.device:
    """The named device, or else the machine's accelerator if that works, or else its CPU."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        if accelerator and (fault := fault_of(accelerator)):
            note(f"the GPU can't be used ({fault}), so the CPU does the work", "model")
            return torch.device("cpu")
        return accelerator or torch.device("cpu")
    known = ["cpu"]
    if accelerator:
        count = torch.accelerator.device_count()
        known += [accelerator.type, *(f"{accelerator.type}:{index}" for index in range(count))]
    if name not in known:
        raise BlobsmithError(f"there is no device {name!r}; this machine has {', '.join(known)}")
    if name != "cpu" and (fault := fault_of(torch.device(name))):
        raise BlobsmithError(f"the device {name} can't be used ({fault}); try --device cpu")
    return torch.device(name)


@cache  # Later, it would be our own models that fill it.
def fault_of(device: torch.device) -> str | None:
    """A GPU may be too old for this build of PyTorch, or full of another program's work."""
    try:
        torch.ones(_ROOM, dtype=torch.uint8, device=device)[:1].sum().item()
    except RuntimeError as error:
        return first_line(error).partition(". ")[0]
    return None


def pick_float64_device(name: str | None) -> torch.device:
    """Our own processes keep their levels in float64, which Apple's GPUs lack."""
    if (device := pick_device(name)).type == "mps" and name:
        raise BlobsmithError("this model needs float64, which mps lacks; use --device cpu")
    return torch.device("cpu") if device.type == "mps" else device


def pick_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Half precision on an accelerator. Most CPUs would only emulate it, slowly."""
    if precision == "auto":
        return torch.float32 if device.type == "cpu" else torch.float16
    return getattr(torch, precision)


def is_quick_in_bfloat16(device: torch.device) -> bool:
    """Some CPUs are twice as quick in it, and the rest far slower."""
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@dataclass(frozen=True)
class Residence:
    """Models move to the device when first used. With `offload` they leave it again after."""

    device: torch.device
    offload: bool = False

    @contextmanager
    def using(self, *models: nn.Module) -> Iterator[torch.device]:
        try:
            _move(models, self.device)
            yield self.device
        finally:
            if self.offload:
                _move(models, torch.device("cpu"))


@torch.inference_mode(False)  # Weights copied in inference mode could never be compiled or trained.
def _move(models: tuple[nn.Module, ...], device: torch.device) -> None:
    for model in models:
        model.to(device)


@contextmanager
def failures_explained(
    remedy: str = "close other programs, or try --offload or --precision float16",
) -> Iterator[None]:
    """One line for what the machine can't do: find the memory, or compile."""
    from torch._dynamo.exc import BackendCompilerFailed
    from torch._inductor.exc import TritonMissing

    try:
        yield
    except (BackendCompilerFailed, TritonMissing) as error:
        reason = first_line(error)
        raise BlobsmithError(f"cannot compile ({reason}); leave out --compile") from error
    except RuntimeError as error:  # Only CUDA has an exception type for it.
        if not is_out_of_memory(error):
            raise
        raise BlobsmithError(f"the model ran out of memory; {remedy}") from error


def check_finite(model: str, *outputs: Tensor, remedy: str = "its weights may be damaged") -> None:
    if not all(output.isfinite().all() for output in outputs):
        raise BlobsmithError(f"{model} returned NaN; {remedy}")
