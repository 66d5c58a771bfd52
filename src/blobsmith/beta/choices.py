"""The parameters of the process that a researcher may set. What is None comes from the design."""

from dataclasses import replace
from typing import Annotated, Any, Literal, TypeAlias

import torch
from pydantic import BeforeValidator, Field
from torch import Tensor

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.process import Process
from blobsmith.validation import Request

Method: TypeAlias = Literal["klub", "elbo", "gauss"]

_NAMED = {"linear": schedules.linear, "sigmoid": schedules.sigmoid}
_TIMES = 1001


def _tabulated(schedule: Any) -> Any:
    """A function can't be stored, so its values at evenly spaced times are."""
    if isinstance(schedule, str):
        if schedule not in _NAMED:
            raise ValueError(f"should be {', '.join(_NAMED)} or a function")
        schedule = _NAMED[schedule]
    if callable(schedule):
        schedule = schedule(torch.linspace(0, 1, _TIMES, dtype=torch.float64)).tolist()
    alpha = torch.tensor(schedule, dtype=torch.float64)
    if not (len(alpha) > 1 and (alpha.diff() < 0).all() and 0 < alpha[-1] < alpha[0] <= 1):
        raise ValueError("α must fall as time runs from 0 to 1, from at most 1 to above 0")
    return schedule


class Choices(Request):
    eta: float | None = Field(default=None, ge=10, le=1e9)
    omega: float | None = Field(default=None, ge=0, le=1)
    pi: float | None = Field(default=None, gt=0, lt=1)
    schedule: Annotated[tuple[float, ...], BeforeValidator(_tabulated)] | None = None

    def process(self, method: Method, usual: BetaProcess) -> Process:
        if method == "gauss":
            return GaussianProcess()
        omega = usual.omega if self.omega is None else self.omega
        return replace(usual, eta=self.eta or usual.eta, omega=omega, swapped=method == "elbo")

    def alpha_at(self, time: Tensor) -> Tensor:
        """By the `schedule`, interpolated in logarithms."""
        logs = time.new_tensor(self.schedule).log()
        place = time * (len(logs) - 1)
        before = place.long().clamp_max(len(logs) - 2)
        return logs[before].lerp(logs[before + 1], place - before).exp()
