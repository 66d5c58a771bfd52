"""A monotone map between a numeric column and [0, 1]."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from blobsmith.validation import Request

_QUANTILES = 32
_FEW_VALUES = 32
_ATOM_WIDTH = 0.2  # Beside 1 for all the other values' mass, and 1 for their range.


class Scale(Request):
    """Piecewise linear. Each stretch gets room for its length and for the values in it.

    So a skewed column fills the interval, and its thin tail is not squeezed against the end.
    An atom is a value that is listed twice: all the places between give exactly that value.
    """

    values: tuple[float, ...]
    places: tuple[float, ...]

    @classmethod
    def of(cls, data: np.ndarray, low: float, high: float, atoms: np.ndarray) -> Self:
        rest = np.sort(data[~np.isin(data, atoms)])
        knots, widths, room = atoms, np.zeros(len(atoms))[1:], np.full(len(atoms), _ATOM_WIDTH)
        if len(rest):
            quantiles = np.quantile(rest, np.linspace(0, 1, _QUANTILES + 1), method="nearest")
            knots = np.unique([low, high, *atoms, *quantiles])
            below, up_to = (np.searchsorted(rest, knots, side) for side in ("left", "right"))
            mass = np.diff(below + up_to) / (2 * len(data))
            between_atoms = np.isin(knots[:-1], atoms) & np.isin(knots[1:], atoms) & (mass == 0)
            widths = np.where(between_atoms, 0, mass + np.diff(knots) / (high - low))
            # With more room than its share, a light atom would swallow its neighbours.
            room = room.clip(max=[2 * (data == atom).mean() for atom in atoms])

        values = np.sort(np.concatenate([knots, atoms]))
        steps, is_atom = np.empty(len(values) - 1), np.diff(values) == 0
        steps[is_atom], steps[~is_atom] = room, widths
        places = np.concatenate([[0], steps.cumsum()])
        return cls(values=values.tolist(), places=(places / places[-1]).tolist())

    def place(self, data: np.ndarray) -> np.ndarray:
        """An atom's place is the middle of its stretch."""
        values, places = np.array(self.values), np.array(self.places)
        from_above = np.interp(data, values, places)
        first = np.searchsorted(values, data).clip(max=len(values) - 1)
        return np.where(values[first] == data, (places[first] + from_above) / 2, from_above)

    def value(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, self.places, self.values)


def find_atoms(data: np.ndarray, special: Sequence[float]) -> np.ndarray:
    """The values to keep exactly: all of a few, or else the frequent and the repeated `special`."""
    values, counts = np.unique(data, return_counts=True)
    if len(values) <= min(_FEW_VALUES, len(data) / 4) or len(values) == 1:
        return values
    frequent = counts >= max(len(data) / _FEW_VALUES, 5)
    return values[frequent | (np.isin(values, special) & (counts >= 3))]
