"""How far an element reaches, given a mask that is only roughly right."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from blobsmith.arrays import Mask, distance_to
from blobsmith.geometry import Box, Region, union
from blobsmith.matting.cells import Cells
from blobsmith.matting.soft_parts import soft_parts
from blobsmith.matting.strands import strands_of
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Matte

_CELLS = 3  # To an edge width.
_NEAR, _STRANDS = 6, 10  # How many edge widths from the outline to look.
# Near colours suit a varied ground, but long fur needs a second look from further off.
_FAR = 60, 0.4  # At most, in cells and as a share of the element's size.


@dataclass(frozen=True, eq=False)
class Edge:
    """What is known of an edge before its opacities are."""

    cells: Cells
    soft: Mask  # Fur and blur.
    strands: Mask


@dataclass(frozen=True, eq=False)
class Outline:
    box: Box
    region: Region
    vacated: Region  # All that the element may have stained. Its matte lies within this.
    edge: Edge | Matte | None = None  # To be solved, given, or just the region's.

    @classmethod
    def of(cls, picture: Photo, region: Region, matte: Matte | None = None) -> Self:
        size = math.sqrt(region.area)
        error = max(2, min(max(picture.box.shape) / 400, size / 30))  # Masks are made small.
        if matte:
            parts = region.grown(2 * error, picture.box), matte.extent.grown(error, picture.box)
            vacated = union(parts)
            return cls(vacated.box.grown(math.ceil(error)) & picture.box, region, vacated, matte)

        step = max(1, round(error / _CELLS))
        width = round(error / step)
        far = min(_FAR[0], round(_FAR[1] * size / step))
        box = region.box.grown((max(far, _STRANDS * width) + 3 * width) * step) & picture.box
        cells = Cells.of(picture, region, box, step, width)
        if cells.depth.min() > 0:
            return cls.exact(picture, region)
        soft = soft_parts(cells, _NEAR * width)
        if far > _NEAR * width:
            soft |= soft_parts(cells, far)
        strands = strands_of(picture, cells, _STRANDS * width)

        kept = Box.around((cells.depth > 0) | soft | strands).grown(5 * width) & Box.of(soft)
        edge = Edge(cells.cropped(kept), soft[kept.slices].copy(), strands[kept.slices].copy())
        return cls(edge.cells.box, region, _stained(edge), edge)

    @classmethod
    def exact(cls, picture: Photo, region: Region) -> Self:
        """Of a shape that means just its own pixels."""
        return cls(region.box.grown(2) & picture.box, region, region.grown(2.4, picture.box))


def _stained(edge: Edge) -> Region:
    cells = edge.cells
    depth = cells.depth + 2 * cells.width
    if (wide := edge.soft | edge.strands).any():
        depth = np.maximum(depth, cells.width + 0.5 - distance_to(wide))
    return Region.of(cells.pixels_of((0.49 + depth / 2).clip(0, 1)), cells.box)
