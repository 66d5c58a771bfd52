"""The kinds of rule. Each tells which rows break it, and mends those that it can."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from blobsmith.beta.tables.categories import Categories
from blobsmith.beta.tables.cells import Name, Rows, Values
from blobsmith.beta.tables.numbers import Numbers
from blobsmith.beta.tables.schema import Schema
from blobsmith.validation import Request

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_FLOAT_ERROR = 1e-12  # Relative.
MANY_PARTS = 10


@dataclass(frozen=True)
class Draft:
    """Rows that are being mended."""

    schema: Schema
    rows: Rows
    free: dict[Name, np.ndarray] = field(default_factory=dict)  # Which cells may still change.
    spare: Rows = field(default_factory=dict)  # What an empty cell would hold if it were filled.
    rng: np.random.Generator = field(default_factory=np.random.default_rng)

    @cached_property
    def numbers(self) -> dict[Name, Numbers]:
        return self.schema.numbers

    def change(self, name: Name, where: np.ndarray, values: Values) -> None:
        values = self.numbers[name].rounded(values) if name in self.numbers else values
        np.copyto(self.rows[name], values, where=where & self.free[name] & np.isfinite(values))


class _Rule(Request, ABC):
    """A row in which one of its columns is empty never breaks it, unless it is about gaps."""

    columns: tuple[Name, ...]

    @abstractmethod
    def broken(self, draft: Draft) -> np.ndarray: ...

    @abstractmethod
    def mend(self, draft: Draft) -> None: ...

    def values(self, draft: Draft) -> list[Values]:
        return [draft.rows[name] for name in self.columns]


class Fixed(_Rule):
    """Each of these values of the first column comes with one value of the second."""

    kind: Literal["fixed"] = "fixed"
    pairs: tuple[tuple[float, float], ...]

    def __str__(self) -> str:
        return "{} -> {}".format(*self.columns)

    def broken(self, draft: Draft) -> np.ndarray:
        return np.abs(self.values(draft)[1] - self._wanted(draft)) > 0

    def mend(self, draft: Draft) -> None:
        draft.change(self.columns[1], self.broken(draft), self._wanted(draft))

    def _wanted(self, draft: Draft) -> Values:
        return pd.Series(self.values(draft)[0]).map(dict(self.pairs)).to_numpy(float)


class Pairs(_Rule):
    """States of two columns that never meet. See `states`."""

    kind: Literal["pairs"] = "pairs"
    levels: tuple[tuple[float, ...], tuple[float, ...]]
    never: tuple[tuple[int, int], ...]

    def __str__(self) -> str:
        return "{} pairs with {}".format(*self.columns)

    def broken(self, draft: Draft) -> np.ndarray:
        return self._table[*map(states, self.values(draft), self.levels)]

    def mend(self, draft: Draft) -> None:
        """By filling or emptying a cell. Another value is better drawn with its whole row."""
        for side, never in ((1, self._table), (0, self._table.T)):
            name, cells = self.columns[side], draft.rows[self.columns[side]]
            never = never[states(self.values(draft)[1 - side], self.levels[1 - side])]
            values = never[:, 2 if isinstance(draft.schema.codecs[name], Categories) else 1 :]
            mendable = self.broken(draft) & draft.free[name]
            filled = mendable & np.isnan(cells)
            cells[mendable & values.all(axis=1) & ~never[:, 0]] = np.nan
            draft.change(name, filled & ~values.all(axis=1), draft.spare[name])

    @property
    def _table(self) -> np.ndarray:
        table = np.zeros([len(levels) + 2 for levels in self.levels], bool)
        table[*np.array(self.never, int).reshape(-1, 2).T] = True
        return table


def states(values: Values, levels: Sequence[float]) -> np.ndarray:
    """0 for an empty cell, 2 and up for the levels, and 1 for any other value."""
    return np.where(
        np.isnan(values), 0, pd.Index(np.array(levels)).get_indexer(pd.Index(values)) + 2
    )


class Weekdays(_Rule):
    kind: Literal["weekdays"] = "weekdays"
    days: tuple[Annotated[int, Field(ge=0, le=6)], ...]

    def __str__(self) -> str:
        return f"{self.columns[0]} on {' '.join(WEEKDAYS[day] for day in self.days)}"

    def broken(self, draft: Draft) -> np.ndarray:
        return ~np.isin(self._days(draft), self.days) & ~np.isnan(self.values(draft)[0])

    def mend(self, draft: Draft) -> None:
        """To any allowed day nearby, since taking the nearest would crowd Mondays and Fridays.

        Intervals keep their length as far as they can.
        """
        [name], days, broken = self.columns, self._days(draft), self.broken(draft)
        shifts = (
            draft.rng.permuted(np.tile(self.days, (len(days), 1)).T, axis=0) - days + 3
        ) % 7 - 3
        is_end = any(one.end == name for one in draft.schema.intervals)
        shift = shifts[np.abs(shifts).argmin(axis=0) * is_end, np.arange(len(days))]
        moved, broken = [name], broken & draft.free[name]
        for one in draft.schema.intervals:
            moved += [one.end] * (one.start in moved)
        for name in moved:
            draft.change(name, broken, draft.rows[name] + shift)

    def _days(self, draft: Draft) -> np.ndarray:
        return draft.numbers[self.columns[0]].weekdays(np.nan_to_num(self.values(draft)[0]))


class Sum(_Rule):
    """The first `parts` columns add up to the other columns and the constant."""

    kind: Literal["sum"] = "sum"
    parts: int
    constant: float = 0
    slack: float = 0  # What rounding left over in the training rows.

    def __str__(self) -> str:
        parts, total = self.columns[: self.parts], self.columns[self.parts :]
        constant = [f"{self.constant:.12g}"] if self.constant or not total else []
        return " = ".join(" + ".join(map(str, side)) for side in (parts, [*total, *constant]))

    def excess(self, draft: Draft) -> Values:
        return self._signs @ self.values(draft) - self.constant

    def broken(self, draft: Draft) -> np.ndarray:
        error = _FLOAT_ERROR * np.abs(self.values(draft)).sum(axis=0)
        return np.abs(self.excess(draft)) > self.slack + error

    def mend(self, draft: Draft) -> None:
        """The cell that lies farthest above its least value gives way first, so that zeros stay.

        No one of many shares could make up for the others, so they first give way in proportion.
        """
        lows = [[draft.numbers[name].range[0]] for name in self.columns]
        free = [draft.free[name] for name in self.columns]
        room = np.where(free, np.subtract(self.values(draft), lows), 0)
        if len(self.columns) > MANY_PARTS:
            broken, share = self.broken(draft), self.excess(draft) / room.sum(axis=0).clip(1e-300)
            for name, sign, own in zip(self.columns, self._signs, room, strict=True):
                draft.change(name, broken, draft.rows[name] - sign * share * own)
        for turn in np.argsort(np.where(free, -room, np.inf), 0):
            broken, excess = self.broken(draft), self.excess(draft)
            if not broken.any():
                break
            for index, (name, sign) in enumerate(zip(self.columns, self._signs, strict=True)):
                draft.change(name, broken & (turn == index), draft.rows[name] - sign * excess)

    @property
    def _signs(self) -> np.ndarray:
        return np.where(np.arange(len(self.columns)) < self.parts, 1, -1)


class Product(_Rule):
    kind: Literal["product"] = "product"

    def __str__(self) -> str:
        return "{} * {} = {}".format(*self.columns)

    def slack(self, draft: Draft) -> Values:
        """What rounding any of the three explains. Whole numbers are taken for exact."""
        first, second, product = np.abs(self.values(draft))
        units = [draft.numbers[name].unit for name in self.columns]
        rounding = (units[0] % 1) * second + (units[1] % 1) * first + units[2]
        return rounding / 2 + 1e-6 * product

    def broken(self, draft: Draft) -> np.ndarray:
        first, second, product = self.values(draft)
        return np.abs(first * second - product) > self.slack(draft)

    def mend(self, draft: Draft) -> None:
        first, second, product = self.values(draft)
        draft.change(self.columns[2], self.broken(draft), first * second)
        with np.errstate(all="ignore"):
            draft.change(self.columns[1], self.broken(draft), product / first)
            draft.change(self.columns[0], self.broken(draft), product / second)


class Order(_Rule):
    kind: Literal["order"] = "order"
    strict: bool = False

    def __str__(self) -> str:
        return (" < " if self.strict else " <= ").join(map(str, self.columns))

    def broken(self, draft: Draft) -> np.ndarray:
        lesser, greater = self.values(draft)
        return lesser >= greater if self.strict else lesser > greater

    def mend(self, draft: Draft) -> None:
        """By mirroring one in the other. Making them equal would draw far too many ties."""
        lesser, greater = self.values(draft)
        step = min(draft.numbers[name].unit for name in self.columns) * (1 if self.strict else -1)
        draft.change(self.columns[1], self.broken(draft), 2 * lesser - greater + step)
        draft.change(self.columns[0], self.broken(draft), 2 * greater - lesser - step)


Rule: TypeAlias = Annotated[
    Pairs | Fixed | Weekdays | Sum | Product | Order, Field(discriminator="kind")
]


def mend(rules: Sequence[Rule], draft: Draft) -> None:
    """Each rule holds its cells fast for those after it. Pairs and orderings leave room to move."""
    for rule in rules:
        rule.mend(draft)
        if not isinstance(rule, Pairs | Order):
            draft.free.update({name: np.zeros_like(draft.free[name]) for name in rule.columns})
