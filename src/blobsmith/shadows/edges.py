"""Where a traced shadow's edge really lies, and how wide and deep it is.

Lengths are in cells of a small copy. Colours are logarithms, so that shade only shifts them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, dilated, distance_to, nearest_values, signed_depth
from blobsmith.parallel import lazy
from blobsmith.shadows.surfaces import ramp, spread
from blobsmith.shadows.trace import Trace

FAINTEST = 0.05
_WIDEST_PENUMBRA = 30


@dataclass(frozen=True, eq=False)
class EdgedShadow:
    colours: Planes
    element: Mask
    trace: Trace  # On the same cells.
    doubt: float  # How far its edge may lie from the true one.

    @lazy
    def fine(self) -> Planes:
        return cv2.GaussianBlur(nearest_values(self.colours, ~self.element), (0, 0), 0.7)

    @lazy
    def smooth(self) -> Planes:
        """Without grain and thin lines, but with the shadow's outline."""
        return cv2.medianBlur(self.fine, 5)

    @lazy
    def is_ground(self) -> Mask:
        return ~self.element & ((self.trace.things < 0.5) | self.core)

    @lazy
    def may_be_lit(self) -> Mask:
        return ~self.element & (np.maximum(self.trace.things, self.trace.shade) < 0.5)

    @lazy
    def enclosed(self) -> Mask:
        """The element and the traced core with their gaps closed, and a little more."""
        away = distance_to((self.trace.core > 0.5) | self.element)
        return distance_to(away > 4 * self.doubt) > 3 * self.doubt

    @lazy
    def sides(self) -> tuple[Planes, Planes]:
        """The colours nearby, in the shade and in the light."""
        rough = (self.trace.core > 0.5) & ~self.element
        inwards = distance_to(~(rough | self.element))
        is_spine = inwards >= dilated(inwards)
        inside = rough & ((inwards > self.doubt) | is_spine)
        outside = self.may_be_lit & ~self.enclosed
        shaded, lit = (spread(self.smooth, one, 1.5 * self.doubt) for one in (inside, outside))
        return shaded, lit

    @lazy
    def contrast(self) -> Plane:
        return (self.sides[1] - self.sides[0]).mean(axis=2)

    @lazy
    def core(self) -> Mask:
        """With its edge where the picture is halfway from light to shade."""
        (shaded, lit), rough = self.sides, self.trace.core > 0.5
        near = np.maximum(distance_to(rough), distance_to(~(rough | self.element))) <= self.doubt
        share = (lit - self.fine).mean(axis=2) / self.contrast.clip(FAINTEST)
        # The finder may doubt a patch of a deep shadow, but its very colour settles that.
        is_alike = np.abs(self.smooth - shaded).max(axis=2) < 0.25 * self.contrast
        is_alike &= (self.trace.shade < 0.5) | (self.trace.core > 0.2)  # Not another's shadow.
        is_open = near & ((self.trace.things < 0.5) | rough)
        is_open |= is_alike & (self.contrast > 0.35) & (self.enclosed | (self.trace.halo > 0.1))
        evidence = 0.8 * ramp(self.contrast, 0.08, 0.25) * is_open
        merged = self.trace.core + evidence * (share.clip(0, 1) - self.trace.core)
        return (cv2.GaussianBlur(merged, (0, 0), 0.7) > 0.5) & ~self.element

    @lazy
    def from_edge(self) -> Plane:
        """Negative inside the core. Where that meets the element, it has no edge."""
        return -signed_depth(nearest_values(self.core, ~self.element))

    @lazy
    def edge(self) -> Mask:
        """Where the core meets lit ground."""
        edge = (np.abs(self.from_edge) < 1) & ~self.element
        is_open = distance_to(self.may_be_lit & ~self.core) <= self.doubt + 1
        return edge & is_open if (edge & is_open).any() else edge

    @lazy
    def penumbra(self) -> Plane:
        """The width over which the shade sets in, at the nearest edge."""
        slope = np.hypot(*np.gradient(self.smooth.mean(axis=2)))
        steepness, contrast = (spread(one, self.edge, 6) for one in (slope, self.contrast))
        return (contrast.clip(0) / (steepness + 1e-4)).clip(1.5, _WIDEST_PENUMBRA)

    @lazy
    def typical(self) -> np.ndarray:
        """Its depth in each channel, along most of its edge."""
        return np.median((self.sides[1] - self.sides[0])[self.edge], axis=0).clip(1e-3)
