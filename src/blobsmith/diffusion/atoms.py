"""Data with mass on its bounds, such as counts that are often zero.

A denoiser only ever approaches 0 and 1, and with no shift a beta state never forgets a zero. So the
two bounds are set apart from the other values, and a sample that lands near one becomes it.
"""

import math
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import pad

_GAP = 0.1  # From each end of the range to its atom, and from there to the other values.


def set_apart(data: Tensor) -> Tensor:
    """What to train on, for `data` in [0, 1]."""
    inner = 2 * _GAP + (1 - 4 * _GAP) * data
    return inner + _GAP * ((data >= 1).to(data) - (data <= 0).to(data))


class Cuts(NamedTuple):
    """A sample up to `low` is a zero, and one from `high` on a one. By default, mid-gap."""

    low: Tensor | float = 1.5 * _GAP
    high: Tensor | float = 1 - 1.5 * _GAP

    @classmethod
    def matching(cls, drawn: Tensor, data: Tensor) -> Self:
        """For each coordinate, from a thousand samples or more. A network blurs the gaps."""
        ordered = pad(drawn.sort(dim=0).values.movedim(0, -1), (1, 1), value=math.inf)
        ordered[..., 0] = -math.inf
        zeros, ones = (
            (len(drawn) * one.to(drawn).mean(dim=0)).round().long()
            for one in (data <= 0, data >= 1)
        )
        ranks = torch.stack([zeros, len(drawn) + 1 - ones], dim=-1)
        return cls(*ordered.gather(-1, ranks).unbind(-1))


def put_back(drawn: Tensor, cuts: Cuts | None = None) -> Tensor:
    """The inverse of `set_apart`, for samples."""
    (low, high), tiny = cuts or Cuts(), torch.finfo(drawn.dtype).eps
    inner = ((drawn - 2 * _GAP) / (1 - 4 * _GAP)).clamp(tiny, 1 - tiny)
    return inner.masked_fill(drawn <= low, 0).masked_fill(drawn >= high, 1)
