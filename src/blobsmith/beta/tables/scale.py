"""Monotone maps between a numeric column and [0, 1]."""

from typing import Self

import numpy as np

from blobsmith.validation import Request

_MARGIN = 0.15  # A beta model only approaches the bounds, so it would miss values that lie on them.
_MOST_KNOTS, _MOST_ATOMS = 128, 1024
_WIDE_GAP = 1 / 8  # Of the range, as before an end date of 9999. Nothing is drawn in such a gap.


class Scale(Request):
    """Piecewise linear.

    An atom is a value that is listed twice: all the places between give exactly that value.
    """

    values: tuple[float, ...]
    places: tuple[float, ...]

    @classmethod
    def spacing(cls, data: np.ndarray, low: float, high: float) -> Self:
        """For training. Each stretch gets room for its length, and for the values in it.

        So a skewed column fills the interval, and its thin tail is not squeezed against the end.
        A repeated value gets room for the root of its count, which sets it apart from the next.
        """
        values, counts = np.unique(data, return_counts=True)
        if len(values) == 1:
            return cls(values=(values[0], values[0]), places=(0, 1))
        room = np.sqrt(counts) / np.sqrt(counts).sum()
        steps = (room[:-1] + room[1:]) / 2 + np.diff(values) / (high - low)
        places = np.concatenate([[0], steps.cumsum() / steps.sum()])
        kept = _thinned(len(values)) | _repeated(counts, 2)
        places = _MARGIN + (1 - 2 * _MARGIN) * places[kept]
        return cls(values=values[kept].tolist(), places=places.tolist())

    @classmethod
    def matching(
        cls, drawn: np.ndarray, data: np.ndarray, low: float, high: float, least_count: int | None
    ) -> Self:
        """For sampling. It takes the places that a model has `drawn` to the data's distribution.

        A value that occurs `least_count` times is an atom. A rarer one stands for the values that
        the data happens to lack, and is spread halfway to its neighbours.
        """
        values, counts = np.unique(data, return_counts=True)
        middles, is_atom = (values[:-1] + values[1:]) / 2, np.zeros(len(values), bool)
        starts, ends = np.append(values[0], middles), np.append(middles, values[-1])
        if least_count:
            is_atom = _repeated(counts, least_count)
            is_wide = np.diff(values) > _WIDE_GAP * np.ptp(values)
            starts = np.where(is_atom | np.append(False, is_wide), values, starts)
            ends = np.where(is_atom | np.append(is_wide, False), values, ends)

        # At each boundary between two values, the map may jump from one's end to the next's start.
        knots = np.stack([np.append(values[0], ends), np.append(starts, values[-1])], axis=1)
        kept = _thinned(len(knots)) | (knots[:, 0] != knots[:, 1])
        tails = int(low < values[0]), int(high > values[-1])  # Each gets the share of one row.
        rows = np.append(0, counts.cumsum())[kept].repeat(2) + tails[0]
        shares = np.concatenate([[0], rows / (len(data) + sum(tails)), [1]])
        return cls(
            values=(low, *knots[kept].ravel().tolist(), high),
            places=np.quantile(drawn, shares, method="hazen").tolist(),
        )

    def place(self, data: np.ndarray) -> np.ndarray:
        """An atom's place is the middle of its stretch."""
        values, places = np.array(self.values), np.array(self.places)
        from_above = np.interp(data, values, places)
        first = np.searchsorted(values, data).clip(max=len(values) - 1)
        return np.where(values[first] == data, (places[first] + from_above) / 2, from_above)

    def value(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, self.places, self.values)


def _thinned(count: int) -> np.ndarray:
    return np.isin(np.arange(count), np.linspace(0, count - 1, _MOST_KNOTS).round())


def _repeated(counts: np.ndarray, least: int) -> np.ndarray:
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return (counts >= least) & (ranks < _MOST_ATOMS)
