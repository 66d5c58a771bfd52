"""What is left to fill of a window's vacancies, and which of them are filled as one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from blobsmith.engines.contract import Vacancy
from blobsmith.filling import pipeline
from blobsmith.filling.thin_marks import reach_of
from blobsmith.geometry import Box, Region, cluster, shared, union, without

_SMALL_HOLE = 300  # Pixels to a side.


@dataclass(frozen=True, eq=False)
class Hole:
    vacancy: Vacancy
    region: Region
    context: Box

    @classmethod
    def of(cls, vacancy: Vacancy, frame: Box) -> Self:
        """With the part of its shadow that can't be cleared, and without what its plate shows."""
        region, context = vacancy.region, pipeline.context_of(vacancy.box)
        if harsh := vacancy.shadow and vacancy.shadow.harsh_part(frame):
            # A long, thin rim needs only as much ground as a hole of its area, which saves a large
            # photo time. A small one keeps all of its context, or it would run short of sources.
            region, side = union([region, harsh]), max(math.isqrt(harsh.area), _SMALL_HOLE)
            margin = -pipeline.context_of(Box(0, 0, side, side)).x0
            context = (context | harsh.box.grown(margin)) & pipeline.context_of(region.box)
        elif vacancy.is_thin:
            context = vacancy.box.grown(reach_of(vacancy.width))
        if backing := vacancy.backing:
            region = without(region, Region(backing.box, backing.weight >= 1))
        return cls(vacancy, region, context)


def touching(holes: Sequence[Hole]) -> list[list[Hole]]:
    """In groups, each with its largest hole first."""

    def touch(one: Hole, other: Hole) -> bool:
        # Patches of a wire, and the halves of a thing across a panorama's seam, only lie adjacent.
        steps = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)
        is_near = one.region.box.grown(1) & other.region.box
        moved = (one.region.shifted(*by) for by in steps)
        return bool(is_near) and any(shared(region, other.region) for region in moved)

    groups = cluster(holes, lambda ones, others: any(touch(a, b) for a in ones for b in others))
    return [sorted(group, key=lambda hole: -hole.region.area) for group in groups]


def joint_seed(holes: Sequence[Hole]) -> int:
    """It goes up by one when the render's seed does, or any one element's own."""
    vacancies = [hole.vacancy for hole in holes]
    return sum({one.element if one.has_own_seed else None: one.seed for one in vacancies}.values())
