"""The memory and the time that a run will take, from a few steps of it that are not kept."""

import time
import weakref
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from blobsmith.training.loop import Objective, Step, descend, mixed_precision
from blobsmith.training.settings import Optimisation
from blobsmith.training.state import TrainingState


class Estimate(NamedTuple):
    peak_bytes: int
    seconds: float


class LiveTensors(TorchDispatchMode):
    """The bytes of the tensors that are given or used within it, for as long as each lives."""

    def __init__(self, held: Iterable[Tensor]) -> None:
        super().__init__()
        self._seen = weakref.WeakSet[torch.UntypedStorage]()
        self._now = self.peak = 0
        self._count(held)

    def __torch_dispatch__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        self._count(one for one in tree_leaves((args, result)) if isinstance(one, Tensor))
        return result

    def _count(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors:
            if (storage := tensor.untyped_storage()) not in self._seen:
                self._seen.add(storage)
                self._change(storage.nbytes())
                weakref.finalize(storage, self._change, -storage.nbytes())

    def _change(self, size: int) -> None:
        self._now += size
        self.peak = max(self.peak, self._now)


def rehearse(
    model: nn.Module, objective: Objective, settings: Optimisation, device: torch.device
) -> Estimate:
    """For one device. It changes the model's weights."""
    state, rng = TrainingState(model, settings, {}, device), torch.Generator(device)
    network = mixed_precision(model, device, settings.precision)

    def backward(part: int) -> None:
        state.scaler.scale(objective(network, Step(0, part, rng, False))).backward()

    def seconds_for(work: Callable[[], None]) -> float:
        started = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        return time.perf_counter() - started

    with LiveTensors(chain(model.parameters(), state.average.parameters())) as live:
        backward(0)
        descend(state, settings, 0)  # Only now does the optimiser have its state.
        for part in range(min(settings.accumulation, 2)):  # A second holds the first's gradients.
            backward(1 + part)
    one_part = seconds_for(lambda: backward(2 + part))
    iteration = settings.accumulation * one_part + seconds_for(lambda: descend(state, settings, 1))
    return Estimate(live.peak, settings.iterations * iteration)
