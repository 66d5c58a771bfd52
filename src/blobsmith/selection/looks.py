"""What a click means, as judged in one view after another, each closer than the last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from blobsmith.arrays import border
from blobsmith.geometry import Box, Point, Region, holds
from blobsmith.parallel import lazy
from blobsmith.selection.candidates import candidates_at
from blobsmith.selection.frames import is_cut
from blobsmith.selection.proposal import Detection, Proposal, box_overlap
from blobsmith.selection.ranker import ranked
from blobsmith.selection.view import View

_SLIGHT, _FIRM = 0.003, 0.9  # A chance that changes nothing, and one that leaves no doubt.
_SMALLER_FIRST = 0.4  # The ranker met few small things, so chances fall with this power of area.
_SUPPORT = 0.3  # A detection's confidence.
_LARGER = 1.1  # Times the area. With less, it is the same mask with the same holes.
_ITS_BOX, _ALIKE = 0.7, 0.6  # IoU, of boxes and of masks.
_FITTING = 4  # A vote counts by this power of its fit to a detected box.
_BACKDROP = 0.15  # Of the frame's border.
_LOUDEST = 6.0  # A logit. No mask outvotes the others by being surer than this.


@dataclass(frozen=True, eq=False)
class Choice:
    proposal: Proposal
    chance: float
    is_coarse: bool = False  # It has a say in which thing is meant, but not in its outline.


@dataclass(frozen=True, eq=False)
class Look:
    view: View
    click: Point
    detections: Sequence[Detection]  # In the view's own fractions.
    choices: Sequence[Choice]  # The likeliest first.

    @classmethod
    def at(
        cls, view: View, click: Point, detections: Sequence[Detection], outline: Box | None = None
    ) -> Self | None:
        """None if SAM sees nothing at all. An `outline` is the box of an earlier answer."""
        [place] = view.places([click])
        boxes = [view.corners(outline)] if outline else []
        if not (candidates := candidates_at(view, place, detections, boxes)):
            return None
        choices = ranked(candidates, place, detections)
        kept = [Choice(one.proposal, chance) for chance, one in choices if chance > _SLIGHT]
        return cls(view, click, detections, kept)

    def closer(self, view: View, detections: Sequence[Detection]) -> "Look | None":
        """Both looks' choices together. None if the thing doesn't end within that view."""
        if self.click not in view.frame:
            return None
        fits = not is_cut(self.thing.box, view.frame, view.photo.box)
        look = Look.at(view, self.click, detections, self.thing.box if fits else None)
        if look is None:
            return None
        share = min(self.view.zoom / view.zoom, 1) if self.view.is_shrunk else 1.0
        earlier = [
            Choice(
                one.proposal.moved(self.view.frame, view.frame, view.grid),
                share * one.chance,
                one.is_coarse or self.view.is_shrunk,
            )
            for one in self.choices
            if not is_cut(self.view.box(one.proposal.extent), view.frame, view.photo.box)
        ]
        choices = [one for one in (*look.choices, *earlier) if one.proposal.mask.any()]
        look = replace(look, choices=sorted(choices, key=lambda one: -one.chance))
        return look if look.thing.box and not look.is_cut else None

    @lazy
    def best(self) -> Proposal:
        """The likeliest thing under the click, as all the masks of it agree to draw it."""
        if not (under := self.under):
            return self.choices[0].proposal
        # Without the detector's support, a smaller mask is too often a mere part.
        [place] = self.view.places([self.click])
        power = _SMALLER_FIRST * any(
            one.holds(place) and one.confidence > _SUPPORT for one in self.detections
        )
        chances = [one.chance / one.proposal.area**power for one in under]
        overlaps = np.array(
            [[one.proposal.overlap(two.proposal) for two in under] for one in under]
        )
        # Several masks of one thing share its chance, so each is judged by the IoU to expect of it.
        chosen = overlaps[(overlaps @ chances).argmax()]
        alike = [one for one, shared in zip(under, chosen, strict=True) if shared > _ALIKE]
        alike = [one for one in alike if not one.is_coarse] or alike
        votes = [one.proposal.logits.clip(-_LOUDEST, _LOUDEST) for one in alike]
        logits = np.average(votes, axis=0, weights=self._says_of(alike))
        best = Proposal(logits.astype(np.float32), alike[0].proposal.score)

        # A hole that the next larger mask covers is plugged.
        larger = [one.proposal for one in under if one.proposal.area > _LARGER * best.area]
        around = [one for one in larger if box_overlap(one.extent, best.extent) > _ITS_BOX]
        return best.plugged(around[0]) if around else best

    @lazy
    def thing(self) -> Region:
        return self.view.region(self.best, self.view.places([self.click]))

    @property
    def is_known(self) -> bool:
        """To the detector, for sure."""
        sure = (one for one in self.detections if one.is_sure)
        return any(box_overlap(one.box, self.best.extent) > _ITS_BOX for one in sure)

    @property
    def is_cut(self) -> bool:
        return is_cut(self.thing.box, self.view.frame, self.view.photo.box)

    @property
    def is_firm(self) -> bool:
        """Nearly all of the chance lies with this one thing."""
        alike = [one.proposal.overlap(self.best) > _ALIKE for one in self.choices]
        agreed = np.average(alike, weights=[one.chance for one in self.choices])
        return bool(agreed > _FIRM) and not self.is_vague

    @property
    def is_vague(self) -> bool:
        """SAM has taken the backdrop, or something that isn't under the click."""
        is_backdrop = not self.is_known and border(self.best.mask).mean() > _BACKDROP
        return is_backdrop or not (self.choices[0] in self.under and holds(self.thing, self.click))

    def _says_of(self, alike: Sequence[Choice]) -> np.ndarray:
        """Most masks may stop at a cuff. The detector's box shows that the hand belongs too."""
        boxes = [one.box for one in self.detections if one.is_sure]
        fits = [
            max([_ITS_BOX, *(box_overlap(one.proposal.extent, box) for box in boxes)])
            for one in alike
        ]
        return np.power(fits, _FITTING) * [one.chance for one in alike]

    @lazy
    def under(self) -> list[Choice]:
        [place] = self.view.places([self.click])
        return [one for one in self.choices if one.proposal.holds(place)]
