"""From a window's work to passes of the model, each on one square. This is geometry alone."""

from dataclasses import dataclass

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.engines.blobctrl.conditioning import source_hole
from blobsmith.geometry import Box, bounding
from blobsmith.plan import Placement, Vacancy, Window

_CONTEXT = 2  # A square's side over the extent of the work in it.
_SHARING_LOSS = 2  # How much resolution a source and target may give up to share a square.


@dataclass(frozen=True)
class Pass:
    """One element's removal, its placement, or both at once."""

    vacancy: Vacancy | None = None
    placement: Placement | None = None

    @property
    def subject(self) -> Vacancy | Placement:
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

    def square(self, frame: Box, model_side: int) -> Box:
        """Centred on the work and moved into `frame`. It overhangs only if the work needs that."""
        work = self.extent & frame or frame
        needed = max(work.shape)
        side = max(min(max(round(_CONTEXT * needed), model_side), min(frame.shape)), needed)

        def start(centre: float, low: int, high: int) -> int:
            first, last = sorted((low, high - side))
            return min(max(round(centre - side / 2), first), last)

        x = start((work.x0 + work.x1) / 2, frame.x0, frame.x1)
        y = start((work.y0 + work.y1) / 2, frame.y0, frame.y1)
        return Box(x, y, x + side, y + side)


def plan_passes(window: Window, model_side: int) -> list[Pass]:
    """Removals first, then placements from back to front.

    An element's own vacancy joins its placement if the two are close, unless that would erase
    something placed before.
    """
    frame = Box.of(window.pixels)
    vacancies = {vacancy.element: vacancy for vacancy in window.vacancies}
    placing: list[Pass] = []
    for placement in window.placements:
        chosen = Pass(placement=placement)
        if vacancy := vacancies.get(placement.element):
            removal, both = Pass(vacancy), Pass(vacancy, placement)
            apart = max(one.square(frame, model_side).width for one in (removal, chosen))
            is_close = both.square(frame, model_side).width <= _SHARING_LOSS * apart
            covers = any(removal.extent & earlier.extent for earlier in placing)
            if is_close and not covers:
                chosen = Pass(vacancies.pop(placement.element), placement)
        placing.append(chosen)
    return [*map(Pass, vacancies.values()), *placing]
