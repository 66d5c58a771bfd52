"""What a thing's leaving means for all that is around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from blobsmith.geometry import NOTHING, Region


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
