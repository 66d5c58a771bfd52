"""Boxes, regions and affine maps, in pixels: x right, y down, integers at pixel centres."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self, TypeAlias, TypeVar

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Mask, Pixels, Plane, averaged, distance_to, labels_of, reaching_border

Point: TypeAlias = tuple[float, float]
Linear: TypeAlias = Float[np.ndarray, "2 2"]
Affine: TypeAlias = Float[np.ndarray, "3 3"]  # Acts on columns (x, y, 1).
Item = TypeVar("Item")


@dataclass(frozen=True)
class Box:
    """The pixels with x0 <= x < x1 and y0 <= y < y1. An empty box is false."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def of(cls, array: Pixels) -> Self:
        return cls(0, 0, array.shape[1], array.shape[0])

    @classmethod
    def around(cls, mask: Mask) -> Self:
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
        return cls(x, y, x + width, y + height)

    @classmethod
    def holding(cls, corners: Sequence[float]) -> Self:
        x0, y0, x1, y1 = corners
        return cls(math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1))

    @classmethod
    def spanning(cls, points: Float[np.ndarray, "n 2"] | Sequence[Point]) -> Self:
        """The pixels at these points, and all between."""
        return cls.holding([*np.min(points, axis=0), *np.max(points, axis=0) + 1])

    @property
    def width(self) -> int:
        return max(self.x1 - self.x0, 0)

    @property
    def height(self) -> int:
        return max(self.y1 - self.y0, 0)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def middle(self) -> tuple[int, int]:
        return (self.x0 + self.x1) // 2, (self.y0 + self.y1) // 2

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y0 + self.height), slice(self.x0, self.x0 + self.width)

    def __bool__(self) -> bool:
        return self.width > 0 and self.height > 0

    def __contains__(self, point: Point) -> bool:
        return self.x0 <= round(point[0]) < self.x1 and self.y0 <= round(point[1]) < self.y1

    def __and__(self, other: "Box") -> "Box":
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Box(x0, y0, min(self.x1, other.x1), min(self.y1, other.y1))

    def __or__(self, other: "Box") -> "Box":
        x0, y0 = min(self.x0, other.x0), min(self.y0, other.y0)
        return Box(x0, y0, max(self.x1, other.x1), max(self.y1, other.y1))

    def is_like(self, other: "Box", least: float = 0.6) -> bool:
        """Whether two boxes are probably of one thing."""
        return (self & other).area > least * (self | other).area

    def grown(self, margin: int) -> "Box":
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def shifted(self, dx: int, dy: int) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def within(self, frame: "Box") -> "Box":
        """This box in the coordinates of an array that holds `frame`."""
        return self.shifted(-frame.x0, -frame.y0)

    def mapped(self, transform: Affine) -> "Box":
        """The smallest box that holds this one's image."""
        corners = np.array([(x, y) for x in (self.x0, self.x1) for y in (self.y0, self.y1)]) - 0.5
        edges = (map_points(transform, corners) + 0.5).round(6)
        return Box.holding([*edges.min(axis=0), *edges.max(axis=0)])


@dataclass(frozen=True, eq=False)
class Region:
    """A set of pixels, stored as a mask of its bounding box alone."""

    box: Box
    mask: Mask

    @classmethod
    def of(cls, mask: Mask, frame: Box | None = None) -> Self:
        """The true pixels of `mask`, an array that holds `frame` (by default, from the origin)."""
        tight = Box.around(mask)
        return cls(tight.shifted(frame.x0, frame.y0) if frame else tight, mask[tight.slices].copy())

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def outline(self) -> Float[np.ndarray, "points 2"]:
        """The pixels on the outside of each of its parts."""
        corner = self.box.x0, self.box.y0
        loops, _ = cv2.findContours(
            self.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner
        )
        return np.concatenate(loops)[:, 0]

    def over(self, frame: Box) -> Mask:
        """The region as a mask of `frame`."""
        mask = np.zeros(frame.shape, bool)
        if shared := self.box & frame:
            mask[shared.within(frame).slices] = self.mask[shared.within(self.box).slices]
        return mask

    def cover(self, frame: Box, shape: tuple[int, int]) -> Plane:
        """How much the region takes of each cell, when `frame` is shrunk to `shape`."""
        pixels = self.over(frame).view(np.uint8)
        pixels *= 255
        return averaged(pixels, *shape[::-1]) / np.float32(255)

    def grown(self, radius: float, bounds: Box) -> "Region":
        frame = self.box.grown(math.ceil(radius)) & bounds
        return Region.of(distance_to(self.over(frame)) <= radius, frame)

    def shifted(self, dx: int, dy: int) -> "Region":
        return Region(self.box.shifted(dx, dy), self.mask)

    def parts(self) -> Iterator["Region"]:
        """Each connected piece, with any that it encloses."""
        outlines, _ = cv2.findContours(
            self.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        for outline in outlines:
            box = Box.spanning(outline[:, 0])
            enclosed = np.zeros(box.shape, np.uint8)
            cv2.fillPoly(enclosed, [outline], 1, offset=(-box.x0, -box.y0))
            part = Region(box, enclosed.view(bool) & self.mask[box.slices])
            yield part.shifted(self.box.x0, self.box.y0)

    def tiles(self, side: int) -> Iterator[Box]:
        """The box of its pixels in each square of a grid that holds any."""
        for y in range(0, self.box.height, side):
            for x in range(0, self.box.width, side):
                if box := Box.around(self.mask[y : y + side, x : x + side]):
                    yield box.shifted(self.box.x0 + x, self.box.y0 + y)


NOTHING = Region(Box(0, 0, 0, 0), np.zeros((0, 0), bool))


def holds(region: Region, point: Point) -> bool:
    x, y = round(point[0]) - region.box.x0, round(point[1]) - region.box.y0
    return point in region.box and bool(region.mask[y, x])


def shared(first: Region, second: Region) -> int:
    """The number of pixels in both."""
    box = first.box & second.box
    return int(np.count_nonzero(first.over(box) & second.over(box)))


def overlap(first: Region, second: Region) -> float:
    """IoU."""
    both = shared(first, second)
    return both / max(first.area + second.area - both, 1)


def union(regions: Iterable[Region]) -> Region:
    """At a cost that follows their own boxes, however many they are."""
    if not (parts := [region for region in regions if region.box]):
        return NOTHING
    box = bounding(part.box for part in parts)
    mask = np.zeros(box.shape, bool)
    for part in parts:
        mask[part.box.within(box).slices] |= part.mask
    return Region(box, mask)


def without(region: Region, other: Region) -> Region:
    return Region.of(region.mask & ~other.over(region.box), region.box) if region.box else NOTHING


def within(region: Region, bounds: Region | Box) -> Region:
    box = region.box & (bounds if isinstance(bounds, Box) else bounds.box)
    if not box:
        return NOTHING
    return Region.of(region.over(box) & (isinstance(bounds, Box) or bounds.over(box)), box)


def piece_at(region: Region, point: Point) -> Region:
    """The connected part that holds the point."""
    if not holds(region, point):
        return NOTHING
    labels = labels_of(region.mask)
    x, y = round(point[0]) - region.box.x0, round(point[1]) - region.box.y0
    return Region.of(labels == labels[y, x], region.box)


def filled(region: Region) -> Region:
    """Without its holes."""
    return Region(region.box, ~reaching_border(~region.mask))


def heart_of(region: Region) -> tuple[int, int]:
    """The point deepest inside it."""
    depth = distance_to(~np.pad(region.mask, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return region.box.x0 + int(x), region.box.y0 + int(y)


def size_of(region: Region) -> float:
    """The side of a square of its area."""
    return math.sqrt(region.area)


def separate(region: Region, things: Sequence[Region]) -> list[Region]:
    """Its connected pieces, where those of one thing stay together, and strays join the nearest."""
    labels = labels_of(region.mask)
    group, is_seed = np.arange(labels.max() + 1), np.zeros(labels.shape, bool)
    for thing in things:
        if (own := thing.over(region.box) & region.mask).any():
            joined = np.isin(group, group[np.unique(labels[own])])
            group[joined], is_seed = group[joined].min(), is_seed | own
    if not is_seed.any():
        return [region]
    groups = group[labels]
    for stray in set(group[1:]) - set(np.unique(groups[is_seed])):
        piece = groups == stray
        groups[piece] = groups[is_seed][distance_to(piece)[is_seed].argmin()]
    return [Region.of(groups == one, region.box) for one in np.unique(groups[is_seed])]


def bounding(boxes: Iterable[Box]) -> Box:
    return reduce(Box.__or__, boxes)


def shrunk_shape(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    """Never larger than it is, and never empty."""
    height, width = (max(round(side * min(scale, 1)), 1) for side in shape)
    return height, width


def cluster(
    items: Iterable[Item], joined: Callable[[list[Item], list[Item]], bool]
) -> list[list[Item]]:
    """Merge groups of items until no two groups are `joined`."""
    groups: list[list[Item]] = []
    for item in items:
        group = [item]
        while found := [index for index, other in enumerate(groups) if joined(other, group)]:
            group = groups.pop(found[0]) + group
        groups.append(group)
    return groups


def rotation(degrees: float) -> Linear:
    """Clockwise on screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def affine(linear: Linear, pivot: Point, destination: Point) -> Affine:
    """Apply `linear` about `pivot`, and carry `pivot` to `destination`."""
    transform = np.eye(3)
    transform[:2, :2] = linear
    transform[:2, 2] = np.asarray(destination) - linear @ np.asarray(pivot)
    return transform


def translation(dx: float, dy: float) -> Affine:
    return affine(np.eye(2), (0, 0), (dx, dy))


def scaling(shape: tuple[int, ...], other: tuple[int, ...]) -> Affine:
    """From a picture's pixels to those of a resized copy."""
    factors = other[1] / shape[1], other[0] / shape[0]
    return affine(np.diag(factors), (-0.5, -0.5), (-0.5, -0.5))


def map_points(transform: Affine, points: Float[np.ndarray, "*n 2"]) -> Float[np.ndarray, "*n 2"]:
    return points @ transform[:2, :2].T + transform[:2, 2]
