"""The dark places around an element, and what can be measured about each.

Lengths are in cells of a small copy. Colours are logarithms, so that shade only shifts them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, labels_of
from blobsmith.geometry import Box
from blobsmith.parallel import lazy
from blobsmith.shadows.surfaces import blurred, flooded, robust_fit, slopes

_FAINTEST = 0.04


@dataclass(frozen=True, eq=False)
class Surroundings:
    colours: Planes
    element: Mask
    size: float  # Of a square with the element's area.

    @lazy
    def smooth(self) -> Planes:
        """Without grain and thin lines, but with a shadow's outline."""
        return cv2.GaussianBlur(cv2.medianBlur(self.colours, 5), (0, 0), 0.7)

    @lazy
    def from_element(self) -> Plane:
        return distance_to(self.element)

    @lazy
    def lower_half(self) -> Mask:
        box = Box.around(self.element)
        return self.element & (np.arange(len(self.element)) >= box.y0 + box.height // 2)[:, None]

    def basins(self) -> list["Basin"]:
        """Those that touch the element's lower half."""
        brightness = np.log(np.exp(self.smooth).mean(axis=2))
        brightness[self.element] = brightness.max()  # A dam, which no basin drains through.
        border = np.ones_like(self.element)
        border[1:-1, 1:-1] = False
        # Where the frame cuts the shadow of an element that fills it, it is a dam too.
        depth = flooded(brightness, border & (self.from_element > self.size / 4)) - brightness
        foot = (distance_to(self.lower_half) <= 2) & ~self.element
        deepest = np.percentile(depth[foot], 97) if foot.any() else 0
        labels = labels_of(depth > max(0.3 * deepest, _FAINTEST))
        touching = np.unique(labels[foot & (depth > deepest / 2)])
        return [Basin(self, labels == label) for label in touching if label]


@dataclass(frozen=True, eq=False)
class Basin:
    around: Surroundings
    core: Mask  # Its deep part.

    @lazy
    def from_core(self) -> Plane:
        return distance_to(self.core)

    @lazy
    def ring(self) -> Mask:
        """The ground around it, presumably in the light."""
        radius = np.clip(2 * self.around.from_element[self.core].max(), 8, self.around.size / 2)
        return (
            (self.from_core > radius / 2) & (self.from_core < 1.5 * radius) & ~self.around.element
        )

    @lazy
    def ground(self) -> Planes:
        terms = slopes(self.ring)
        return terms @ robust_fit(terms[self.ring], self.around.smooth[self.ring])

    @lazy
    def darkening(self) -> Plane:
        return (self.ground - self.around.smooth).mean(axis=2)

    @lazy
    def discolouring(self) -> Plane:
        """What no change of brightness explains, as a share of the ground's."""
        ground, seen = np.exp(self.ground.clip(-5, 1)), np.exp(self.around.smooth)
        return np.linalg.norm(np.cross(seen, ground), axis=2) / np.square(ground).sum(axis=2)

    @lazy
    def deepest(self) -> float:
        return float(np.percentile(self.darkening[self.core], 90))

    @lazy
    def unevenness(self) -> float:
        """Of the ground: about a standard deviation."""
        strays = blurred(self.darkening, self.ring, 1.5)[self.ring]
        return 1.5 * float(np.percentile(np.abs(strays), 60))

    @lazy
    def neighbours(self) -> Mask:
        """What is plainly something else: of another colour, or lighter than the lit ground."""
        slack = 3 * self.unevenness
        is_other = (self.discolouring > 0.12 + slack / 3) | (self.darkening < -0.15 - slack)
        return is_other & ~self.core & ~self.around.element

    @property
    def area(self) -> float:
        """Over the element's."""
        return np.count_nonzero(self.core) / self.around.size**2

    @property
    def lowest_contact(self) -> float:
        """From 0 at the element's top to 1 at its bottom."""
        element = Box.around(self.around.element)
        contact = Box.around(self.core & (self.around.from_element <= 2))
        return (contact.y1 - element.y0) / element.height

    @lazy
    def follows_outline(self) -> bool:
        """Closely, and for long enough that it can't be chance."""
        apart, size = self.around.from_element[self.core], self.around.size
        return bool(np.percentile(apart, 90) < size / 5 and (apart <= 1).sum() > 0.8 * size)

    @property
    def depth_at_contact(self) -> float:
        """Over its deepest. A shadow is darkest beside what casts it."""
        contact = self.core & (self.around.from_element <= 3)
        return float(np.percentile(self.darkening[contact], 90) / self.deepest)

    @property
    def share_underneath(self) -> float:
        drop = round(self.around.size / 4)
        kernel = np.ones((drop, 3), np.uint8)
        under = cv2.dilate(self.around.element.view(np.uint8), kernel, anchor=(1, drop - 1))
        return float(under[self.core].mean())

    @property
    def lit_share_of_rim(self) -> float:
        rim = (self.from_core > 2) & (self.from_core <= 5) & ~self.around.element
        least, most = -0.15 - self.unevenness, 0.4 * self.deepest + self.unevenness
        is_lit = (self.discolouring < 0.1) & (self.darkening > least) & (self.darkening < most)
        return float(is_lit[rim].mean()) if rim.any() else 0

    @property
    def dark_share_of_foot(self) -> float:
        """How much of the rest of what surrounds the element's lower half is about as dark."""
        from_foot = distance_to(self.around.lower_half)
        rest = (from_foot <= 8) & (self.around.from_element > 3) & (self.from_core > 3)
        return float((self.darkening[rest] > 0.6 * self.deepest).mean()) if rest.any() else 0

    @property
    def extra_detail(self) -> float:
        """Over the ground's. A shadow adds none."""
        detail = np.abs(self.around.colours - self.around.smooth).mean(axis=2) + 0.01
        inner = distance_to(~self.core) > 2
        inner = inner if inner.sum() > 10 else self.core
        return float(np.median(detail[inner]) / np.median(detail[self.ring]))
