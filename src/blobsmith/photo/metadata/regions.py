"""Named regions in XMP, such as faces. They lie on the picture as it is stored.

The Metadata Working Group's, ACDSee's, Microsoft's and IPTC's kinds are known.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from xml.dom.minidom import Document, Element

import numpy as np
from jaxtyping import Float

from blobsmith.geometry import Affine, Box, map_points
from blobsmith.photo.metadata import nodes
from blobsmith.photo.orientation import SIDEWAYS, turning

_LISTS = "RegionList", "Regions", "ImageRegion"
_RELATIVE = {"unit": "normalized", "rbUnit": "relative"}
_NAMES = "Name", "PersonDisplayName", "PersonInImage", "PersonName"


@dataclass(frozen=True)
class NamedRegion:
    """Places are shares of the stored picture's width and height."""

    item: Element
    values: dict[str, list[nodes.Value]]  # By the innermost part of their names.
    size: tuple[int, int]  # Of the stored picture, for a region that is given in pixels.

    @property
    def names(self) -> set[str]:
        return {one.nodeValue.strip() for name in _NAMES for one in self.values.get(name, ())}

    @property
    def corners(self) -> Float[np.ndarray, "points 2"] | None:
        """None if its place is missing or malformed."""
        with suppress(ValueError, IndexError):
            if np.isfinite(corners := self._corners()).all() and len(corners):
                return corners
        return None

    def move(self, transform: Affine) -> None:
        """It stays upright, around where its sides' middles go."""
        if (corners := self.corners) is None:
            return
        size = np.ptp(corners, axis=0)
        sides = np.hypot(*(transform[:2, :2] * size).T)
        centre = map_points(transform, corners.min(axis=0) + size / 2)
        if "x" in self.values:
            self._write(("x", "y", "w", "h"), [*centre, *sides])
        elif "Rectangle" in self.values:
            numbers = *(centre - sides / 2), *sides
            self.values["Rectangle"][0].nodeValue = ", ".join(f"{one:.6f}" for one in numbers)
        elif "rbW" in self.values:
            self._write(("rbX", "rbY", "rbW", "rbH"), [*(centre - sides / 2), *sides])
        elif "rbRx" in self.values:
            self._write(("rbX", "rbY", "rbRx"), [*centre, sides[0] / 2])
        else:
            self._write(("rbX", "rbY"), map_points(transform, corners).T)
        for name, relative in _RELATIVE.items():
            for unit in self.values.get(name, ()):
                unit.nodeValue = relative

    def _corners(self) -> Float[np.ndarray, "points 2"]:
        units = (one.nodeValue for name in _RELATIVE for one in self.values.get(name, ()))
        unit = np.array(self.size if "pixel" in units else (1, 1))
        if "x" in self.values:
            centre = self._read("x", "y")[0]
            sides = self._read("w", "h")[0] if "w" in self.values else np.zeros(2)
            return np.array([centre - sides / 2, centre + sides / 2]) / unit
        if "Rectangle" in self.values:
            text = self.values["Rectangle"][0].nodeValue
            return np.array(text.split(","), float).reshape(2, 2).cumsum(axis=0)
        points = self._read("rbX", "rbY")
        if "rbW" in self.values:
            points = np.vstack([points[0], points[0] + self._read("rbW", "rbH")[0]])
        elif "rbRx" in self.values:  # A share of the width, if it is relative.
            radii = self._read("rbRx")[0] / unit[0] * self.size[0] / self.size * unit
            points = np.vstack([points[0] - radii, points[0] + radii])
        return points / unit

    def _read(self, *names: str) -> Float[np.ndarray, "values names"]:
        columns = [[one.nodeValue for one in self.values.get(name, ())] for name in names]
        return np.array(columns, float).T

    def _write(self, names: tuple[str, ...], columns: Iterable[float | np.ndarray]) -> None:
        for name, column in zip(names, columns, strict=True):
            for value, number in zip(self.values.get(name, ()), cycle(np.atleast_1d(column))):
                value.nodeValue = f"{number:.6f}"


def regions_in(document: Document, photo: Box, orientation: int) -> Iterator[NamedRegion]:
    """`photo` is upright."""
    size = photo.shape if orientation in SIDEWAYS else photo.shape[::-1]
    for item in document.getElementsByTagNameNS(nodes.RDF, "li"):
        owner = item.parentNode and item.parentNode.parentNode
        if isinstance(owner, Element) and owner.localName in _LISTS:
            values = defaultdict(list)
            for value in nodes.values_in(item):
                if value.namespaceURI != nodes.RDF:
                    values[nodes.name_of(value).rpartition("/")[2]].append(value)
            yield NamedRegion(item, dict(values), size)


def turn_regions(document: Document, orientation: int, photo: Box) -> bool:
    """Whether there were any."""
    regions = list(regions_in(document, photo, orientation))
    for region in regions:
        region.move(turning(orientation))
    sides = {"w": photo.width, "h": photo.height}
    for value in nodes.values_in(document):
        holder, _, side = nodes.name_of(value).rpartition("/")
        if holder.endswith("AppliedToDimensions") and side in sides:
            value.nodeValue = str(sides[side])
    return bool(regions)
