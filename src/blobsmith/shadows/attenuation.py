"""How much light a traced shadow takes from each place, and where dividing can't give it back.

Lengths and colours are as in `edges`.
"""

import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, nearest_values, opened
from blobsmith.parallel import lazy
from blobsmith.shadows.edges import FAINTEST, EdgedShadow
from blobsmith.shadows.lit_ground import lit_ground
from blobsmith.shadows.surfaces import blurred, ramp

_RING = 14  # How wide a band of lit ground is sampled.
_NARROW, _WIDE = 0.8, 4.0  # Blurs of the depth: at an edge, and away from any.
_TAIL = 0.3  # The depth's blur far out in the tail, as a share of the element's size.
_DARK_SPOT, _LIGHT_SPOT = 0.3, 0.12  # From these on, it is the ground's pattern.
_STEEP = 0.05  # For each cell.
_MOSTLY = 0.3  # With more of a core lost than this, the rest is islands of noise.
_SMALL = 0.3  # Times the area of as much of the element as lies beside it.
_NOISY = 1.6  # The grain that dividing would bring up, over the lit ground's.
_BLACK, _DEEP, _STILL_DARK = np.log(0.075), 1.5, 0.3


class Shade(EdgedShadow):
    @lazy
    def reach(self) -> Plane:
        """1 where it darkens the ground, falling to 0 where it surely doesn't."""
        beyond = self.from_edge - 0.9 * self.penumbra
        return np.maximum(ramp(beyond, 2.5, 0.5), ramp(self.trace.halo, 0.12, 0.3))

    @lazy
    def ring(self) -> Mask:
        away = distance_to(self.reach > 0.5)
        ring = (away > 0) & (away <= _RING) & ~self.element
        brightness = self.smooth.mean(axis=2)  # What is darker than the shade is not its ground.
        is_lighter = brightness > np.percentile(brightness[self.core], 25)
        choices = ring & self.may_be_lit & is_lighter, ring & self.is_ground, ring
        return next((one for one in choices if one.sum() > 0.1 * ring.sum()), ring)

    @lazy
    def expected(self) -> Planes:
        """A first guess at the depth, from the outline and the finder's idea of its tail."""
        inside = ramp(self.from_edge / self.penumbra, 0.5, -0.5)[..., None] * self.typical
        return np.maximum(inside, self.trace.tail[..., None] * self.tint)

    @lazy
    def darkening(self) -> Planes:
        """Below what the ground would be in the light. The ground's own pattern is in it too."""
        lit = lit_ground(self.smooth + self.expected, self.reach > 0, self.ring)
        return (lit - self.smooth) * (self.reach > 0)[..., None]

    @lazy
    def steep(self) -> Mask:
        """The part of its penumbra that is too narrow to be told from the ground's pattern."""
        is_sharp = self.contrast / self.penumbra > _STEEP
        return is_sharp & (np.abs(self.from_edge) <= 0.75 * self.penumbra + 0.5) & ~self.element

    @lazy
    def depth(self) -> Planes:
        """Light varies slowly except at an edge, so what varies quickly elsewhere is pattern."""
        unexpected = self.darkening - self.expected
        narrow = blurred(unexpected, self.is_ground, _NARROW)
        is_clean = self.is_ground & ~self.steep
        wide = _robust_blur(unexpected, is_clean, _WIDE)
        span = max(_TAIL * np.sqrt(self.element.sum()), _WIDE)
        is_far = ramp(np.minimum(self.from_edge, distance_to(self.element)), 0, span)[..., None]
        wide += is_far * (blurred(unexpected, is_clean & ~self.core, span) - wide)
        is_calm = ramp(distance_to(self.steep | self.element), 1, 5)[..., None]
        depth = self.expected + narrow + is_calm * (wide - narrow)
        is_ground = ramp(distance_to(~(self.is_ground | self.element)), 0.5, 2)
        return nearest_values(depth.clip(0) * (self.reach * is_ground)[..., None], ~self.element)

    @lazy
    def tint(self) -> np.ndarray:
        tint = self.typical + 0.3  # Where it is faint, it is mostly the sky that is hidden.
        return tint / tint.mean()

    @lazy
    def harsh(self) -> Mask:
        """Where too little ground shows to bring it back: sharp rims, and black or noisy cores."""
        level = self.depth.mean(axis=2)
        brightness = self.smooth.mean(axis=2)
        is_still_dark = brightness + level < np.percentile(brightness[self.ring], 5) - _STILL_DARK
        is_deep = self.depth.max(axis=2) > _DEEP  # In any channel, or it would come back speckled.
        is_black = self.core & ((brightness < _BLACK) | is_deep | is_still_dark)
        if (inner := self.core & ~self.steep).any():
            grain = np.abs(self.colours - self.fine).max(axis=2)
            is_noisy = grain[inner].mean() > _NOISY * grain[self.ring].mean() + 0.004
            if is_noisy or is_black[inner].mean() > _MOSTLY:
                is_black = self.core
        is_contact = (distance_to(self.element) <= 1.5) & (level > 1.5 * _STEEP)
        # A small shadow has too little edge to be measured by, and costs little to fill over.
        plain = (distance_to(self.core) <= self.doubt + self.penumbra) & (level > FAINTEST)
        plain &= self.trace.halo > 0.1
        if (plain & ~self.element).sum() < _SMALL * self.element.sum():
            is_contact |= plain
        lost = ~opened(~((self.steep | is_black | is_contact) & self.is_ground), 5)  # Gaps close.
        # A fill beside a neighbour would grow that neighbour.
        return lost & (distance_to(~self.is_ground & (distance_to(self.element) > self.doubt)) > 2)

    @lazy
    def is_only_darker(self) -> bool:
        """Whether dividing leaves ground like the ring's. A reflection leaves its picture."""
        inside = (self.trace.halo > 0.5) & ~self.element & ~self.harsh
        if self.typical.mean() < FAINTEST or not inside.any():
            return False
        relit = self.smooth + self.depth
        pattern = np.abs(relit - blurred(relit, inside | self.ring, 2 * _WIDE)).max(axis=2)
        is_tinted = np.ptp(self.typical) > 0.15 + 0.8 * self.typical.mean()
        own, usual = (np.percentile(pattern[one], 90) for one in (inside, self.ring))
        return bool(own < 1.6 * usual + 0.04 and not is_tinted)


def _robust_blur(values: Planes, known: Mask, sigma: float) -> Planes:
    """It ignores lines and spots. Blurring what is left over restores the peaks."""
    weights = known.astype(np.float32)
    for _ in range(2):
        deeper = (values - blurred(values, weights, 1.5 * sigma)).mean(axis=2)
        weights = known / (1 + np.maximum(deeper / _DARK_SPOT, -deeper / _LIGHT_SPOT) ** 4)
    once = blurred(values, weights, sigma)
    return once + blurred(values - once, weights, sigma)
