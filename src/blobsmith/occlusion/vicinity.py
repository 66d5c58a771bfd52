"""What a thing's leaving means for all that is around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from blobsmith.edits.options import Around
from blobsmith.geometry import NOTHING, Point, Region, holds, union, without


@dataclass(frozen=True, eq=False)
class Neighbour:
    """It touches the thing and stays. It is lifted off, so that the fill can pass behind it."""

    region: Region
    hidden: Region = NOTHING  # Where it ran on behind the thing. One in front has nothing there.


@dataclass(frozen=True, eq=False)
class Vicinity:
    neighbours: tuple[Neighbour, ...] = ()
    leftovers: tuple[Region, ...] = ()  # They would be stranded, so they go with the thing.
    bystanders: tuple[Region, ...] = ()  # Other things nearby, which no fill may copy.

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            tuple(one for part in parts for one in part.neighbours),
            tuple(one for part in parts for one in part.leftovers),
            tuple(one for part in parts for one in part.bystanders),
        )

    def corrected(self, around: Around, outline: Callable[[Point], Region]) -> Self:
        """`outline` gives the thing at a point where none was found."""
        found = [*self.leftovers, *(one.region for one in self.neighbours)]

        def parts_at(clicks: Any) -> list[Region]:
            return [
                next((one for one in found if holds(one, click)), None) or outline(click)
                for click in clicks
            ]

        front, along = parts_at(around.get("front_at", ())), parts_at(around.get("along_at", ()))
        back: Any = around.get("back_at", ())
        settled = union([*front, *along, *(one for one in found for at in back if holds(one, at))])
        neighbours = (replace(one, region=without(one.region, settled)) for one in self.neighbours)
        leftovers = (without(one, settled) for one in self.leftovers)
        return replace(
            self,
            neighbours=tuple(
                one for one in (*neighbours, *map(Neighbour, front)) if one.region.box
            ),
            leftovers=tuple(one for one in (*leftovers, *along) if one.box),
        )
