"""From a window's work to passes of the model, each on one square. This is geometry alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from blobsmith.blobctrl.model.conditioning import source_hole
from blobsmith.blobctrl.model.viewport import wanted_side
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import covering
from blobsmith.engines.contract import Placement, Vacancy, Work
from blobsmith.geometry import Box, bounding

_SHARING_LOSS = 2  # How much resolution two pieces of work may give up to share a square.


@dataclass(frozen=True)
class Pass:
    """One removal; or placements, back to front, with some of their own vacancies."""

    vacancies: tuple[Vacancy, ...] = ()
    placements: tuple[Placement, ...] = ()

    def __add__(self, later: "Pass") -> "Pass":
        return Pass(self.vacancies + later.vacancies, self.placements + later.placements)

    @property
    def subject(self) -> Work:
        """The one whose seed and prompt count."""
        return (self.placements + self.vacancies)[0]

    @property
    def stays(self) -> bool:
        return any(placement.stays for placement in self.placements)

    @property
    def holes(self) -> list[Ellipse]:
        return [source_hole(one.blob, is_removal=not self.placements) for one in self.vacancies]

    @property
    def extent(self) -> Box:
        blobs = [*self.holes, *(placement.blob for placement in self.placements)]
        return bounding([blob.box for blob in blobs] + [one.box for one in self.vacancies])


def covered(work: Work) -> Work:
    """With a blob that holds all of its element."""
    if isinstance(work, Vacancy):
        return replace(work, blob=covering(work.blob, work.region))
    return replace(work, blob=covering(work.blob, work.cutout.region, work.transform))


def plan_passes(work: Sequence[Work], frame: Box, model_side: int, at_once: int = 1) -> list[Pass]:
    """Removals first, then placements from back to front, up to `at_once` in a pass.

    An element's own vacancy joins its placement if the two are close, unless that would erase
    something placed before.
    """

    def are_close(*passes: Pass) -> bool:
        *apart, together = (
            wanted_side(one.extent, frame, model_side) for one in (*passes, sum(passes, Pass()))
        )
        return together <= _SHARING_LOSS * max(apart)

    def can_share(earlier: Pass, later: Pass) -> bool:
        fits = len(earlier.placements) < at_once and not (earlier + later).stays
        return fits and earlier.subject.prompt == later.subject.prompt and are_close(earlier, later)

    vacancies = {item.element: item for item in work if isinstance(item, Vacancy)}
    placing: list[Pass] = []
    for placement in (item for item in work if isinstance(item, Placement)):
        chosen = Pass(placements=(placement,))
        joined = [placing.pop()] if placing and can_share(placing[-1], chosen) else []
        if vacancy := vacancies.get(placement.element):
            removal = Pass((vacancy,))
            covers = any(removal.extent & earlier.extent for earlier in placing)
            if are_close(removal, chosen, *joined) and not covers:
                chosen += Pass((vacancies.pop(placement.element),))
        placing.append(sum([*joined, chosen], Pass()))
    return [*(Pass((vacancy,)) for vacancy in vacancies.values()), *placing]
