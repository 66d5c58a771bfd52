"""How a segment meets the thing, and which of the two is in front. Lengths are in cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, border, closed, dilated, distance_to
from blobsmith.geometry import Box
from blobsmith.occlusion.glance import Glance, Segment
from blobsmith.parallel import lazy

SLACK = 3  # How far a mask may lie from the true outline.
_BITE, _JUNCTION = 30, 8  # The radii at which those two show.
# A logistic regression on 344 segments beside 99 things of COCO, whose order was model-labelled.
_WEIGHTS = {"thingness": 3.6, "foot": 4.5, "bite": 2.6, "junctions": 5.9, "quality": 0.7}
_BIAS = -4.3


@dataclass(frozen=True, eq=False)
class Contact:
    glance: Glance
    segment: Segment

    @lazy
    def mask(self) -> Mask:
        """The segment, which may claim the slack of the thing's mask."""
        return self.segment.mask & (distance_to(~self.glance.element) <= SLACK)

    @lazy
    def sides(self) -> tuple[Mask, Mask]:
        """The segment and the thing, with the crack between them shared out."""
        element = self.glance.element & ~self.mask
        to_own, to_element = distance_to(self.mask), distance_to(element)
        crack = to_own + to_element <= 2 * SLACK - 1
        is_nearer = to_own <= to_element
        return self.mask | crack & is_nearer, element | crack & ~is_nearer

    @lazy
    def edge(self) -> Mask:
        """Where the two meet."""
        own, element = self.sides
        return own & dilated(element)

    @property
    def touches(self) -> bool:
        return bool(self.edge.sum() >= 3 and (self.mask & ~self.glance.element).any())

    @property
    def shares(self) -> tuple[float, float]:
        """Of the segment's outline and of the thing's, that the two have in common."""
        own, element = (self.edge.sum() / max((one & dilated(~one)).sum(), 1) for one in self.sides)
        return own, element

    @property
    def size(self) -> float:
        """Times the thing's area."""
        return self.mask.sum() / self.glance.element.sum()

    @property
    def is_its_own(self) -> bool:
        """Whether SAM takes it for a part of the thing."""
        return bool(self.glance.own.mask[self.mask].mean() > 0.5)

    @property
    def is_cut_off(self) -> bool:
        return bool(border(self.mask).any())

    @lazy
    def ring(self) -> Mask:
        """What lies around it, other than the thing."""
        away = distance_to(self.mask)
        return (away > 2) & (away <= 7) & (distance_to(self.glance.element) > SLACK)

    @property
    def thingness(self) -> float:
        return float(self.glance.things[self.mask].mean())

    @property
    def quality(self) -> float:
        return self.segment.quality

    @property
    def foot(self) -> float:
        """How much lower than the thing it stands, or the whole that it is part of, in heights."""
        wholes = [one.mask for one in self.glance.groups if one.mask[self.mask].mean() > 0.7]
        lowest, own = max(Box.around(one).y1 for one in [self.mask, *wholes]), self.glance.box
        return float(np.clip((lowest - own.y1) / own.height, -0.5, 0.2))

    @property
    def bite(self) -> float:
        """From 1 if it fills a bay of the thing, to −1 if the thing fills one of its own."""
        own, element = self.sides
        taken, lost = (closed(element, _BITE) & own).sum(), (closed(own, _BITE) & element).sum()
        return (taken - lost) / (taken + lost + self.edge.sum() / 2)

    @property
    def junctions(self) -> float:
        """Where the common edge ends, the nearer outline runs on, and so takes more of a disc."""
        own, element = self.sides
        to_ground = distance_to(distance_to(self.mask | self.glance.element) > 1.5)
        ends = self.edge & (to_ground <= to_ground[self.edge].min() + 2)
        lead: Plane = own.astype(np.float32) - element
        return float(cv2.GaussianBlur(lead, (0, 0), _JUNCTION)[ends].mean())

    @lazy
    def nearness(self) -> float:
        """The log odds that it lies in front of the thing."""
        cues = sum(weight * getattr(self, name) for name, weight in _WEIGHTS.items())
        return _BIAS + cues + 0.3 * float(np.log(min(self.size, 2)))
