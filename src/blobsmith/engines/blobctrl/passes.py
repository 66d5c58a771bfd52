"""From a window's work to passes of the model, each on one square. This is geometry alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.engines.blobctrl.conditioning import source_hole
from blobsmith.geometry import Box, bounding
from blobsmith.plan import Placement, Vacancy, Work

_CONTEXT, _LEAST_CONTEXT = 2, 1.25  # A square's side over the extent of the work in it.
_SHARING_LOSS = 2  # How much resolution a source and target may give up to share a square.


@dataclass(frozen=True)
class Pass:
    """One element's removal, its placement, or both at once."""

    vacancy: Vacancy | None = None
    placement: Placement | None = None

    @property
    def subject(self) -> Work:
        """The one whose seed and prompt count."""
        return next(part for part in (self.placement, self.vacancy) if part)

    @property
    def hole(self) -> Ellipse | None:
        is_removal = self.placement is None
        return source_hole(self.vacancy.blob, is_removal=is_removal) if self.vacancy else None

    @property
    def target(self) -> Ellipse | None:
        return self.placement.blob if self.placement else None

    @property
    def extent(self) -> Box:
        parts = (self.hole, self.target, self.vacancy)
        return bounding(part.box for part in parts if part)

    def wanted_side(self, frame: Box, model_side: int) -> int:
        return max(_CONTEXT * max((self.extent & frame).shape), model_side)

    def square(self, frame: Box, model_side: int) -> Box:
        """Centred on the work and moved into `frame`. It overhangs only if the work needs that."""
        work = self.extent & frame or frame
        side = min(self.wanted_side(frame, model_side), *frame.shape)
        if max(work.shape) > side:
            side = min(round(_LEAST_CONTEXT * max(work.shape)), max(frame.shape))

        def start(centre: float, low: int, high: int) -> int:
            first, last = sorted((low, high - side))
            return min(max(round(centre - side / 2), first), last)

        x = start((work.x0 + work.x1) / 2, frame.x0, frame.x1)
        y = start((work.y0 + work.y1) / 2, frame.y0, frame.y1)
        return Box(x, y, x + side, y + side)


def plan_passes(work: Sequence[Work], frame: Box, model_side: int) -> list[Pass]:
    """Removals first, then placements from back to front.

    An element's own vacancy joins its placement if the two are close, unless that would erase
    something placed before.
    """
    vacancies = {item.element: item for item in work if isinstance(item, Vacancy)}
    placing: list[Pass] = []
    for placement in (item for item in work if isinstance(item, Placement)):
        chosen = Pass(placement=placement)
        if vacancy := vacancies.get(placement.element):
            removal, both = Pass(vacancy), Pass(vacancy, placement)
            apart = max(one.wanted_side(frame, model_side) for one in (removal, chosen))
            is_close = both.wanted_side(frame, model_side) <= _SHARING_LOSS * apart
            covers = any(removal.extent & earlier.extent for earlier in placing)
            if is_close and not covers:
                chosen = Pass(vacancies.pop(placement.element), placement)
        placing.append(chosen)
    return [*map(Pass, vacancies.values()), *placing]
