"""From a rough trace to a shadow at the photo's own resolution."""

import math

import cv2
import numpy as np

from blobsmith.arrays import BLACK_OFFSET, Plane, dilated, distance_to, logarithm
from blobsmith.geometry import Box, Region, scaling, shrunk_shape, translation
from blobsmith.parallel import for_each, strips
from blobsmith.photo import Photo
from blobsmith.shadows.attenuation import Shade
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.trace import Grid, Trace

_MOST_CELLS, _MOST_SHARP_CELLS = 80_000, 2_000_000
_LEAST_DOUBT = 2.5  # Cells.
_COARSE = 1.5  # Pixels. With smaller cells than this, the edge is fine enough as it is.
_FADE = 10  # Cells.


def measure_shadow(picture: Photo, element: Region, trace: Trace) -> Shadow | None:
    grid = Grid.over(trace.box.grown(max(trace.box.shape) // 8 + 16) & picture.box, _MOST_CELLS)
    shade = Shade(
        colours=grid.logs(picture),
        element=distance_to(grid.cover(element) > 0.12) <= 1,
        trace=trace.on(grid),
        doubt=max(1.5 * trace.grid.cell / grid.cell, _LEAST_DOUBT),
    )
    is_measurable = (
        min(grid.shape) > 1 and shade.core.any() and shade.edge.any() and shade.ring.any()
    )
    if trace.is_certain and not (is_measurable and shade.is_only_darker):
        # A reflection, or too small to measure. It is filled over, and leaves nothing to carry.
        harsh = distance_to(shade.trace.halo > 0) <= 2
        return Shadow.faded(np.zeros_like(shade.colours), harsh, grid.to_photo, 0)
    if not is_measurable:
        return None
    seen = np.exp(shade.smooth)
    lit, dark = ((one - BLACK_OFFSET).clip(0.01) for one in (seen * np.exp(shade.depth), seen))
    shadow = Shadow.faded(np.log(lit / dark), shade.harsh, grid.to_photo, _FADE)
    if shadow and grid.cell > _COARSE and shade.steep.any():
        return _sharpened(shadow, shade, picture)
    return shadow


def _sharpened(shadow: Shadow, shade: Shade, picture: Photo) -> Shadow:
    """On a sharp edge, what the pixels add to their cell's brightness is light, not pattern."""
    grid, whole = shade.trace.grid, picture
    if (step := math.ceil(math.sqrt(shadow.box.area / _MOST_SHARP_CELLS))) > 1:
        picture = whole.resized(whole.box, *shrunk_shape(whole.box.shape, 1 / step)[::-1])
    shrink = scaling(whole.box.shape, picture.box.shape)
    shadow, from_grid = shadow.mapped(shrink), shrink @ grid.to_photo
    box, blur = shadow.box, grid.cell / step / 4
    cells = np.dstack([shade.smooth.mean(axis=2), cv2.blur(shade.steep.astype(np.float32), (3, 3))])
    deepest = dilated(shadow.depth)
    depth = np.empty((*box.shape, 3), np.float32)

    def sharpen(rows: slice) -> None:
        strip = Box(box.x0, box.y0 + rows.start, box.x1, box.y0 + rows.stop)
        depth[rows] = shadow.over(strip)
        onto, size = (translation(-strip.x0, -strip.y0) @ from_grid)[:2], strip.shape[::-1]
        enlarged = cv2.warpAffine(cells, onto, size, borderMode=cv2.BORDER_REPLICATE)
        coarse, on_edge = cv2.split(enlarged)
        if edge := Box.around(on_edge > 0).shifted(strip.x0, strip.y0) & picture.box:
            part = edge.within(strip).slices
            excess = on_edge[part] * (coarse[part] - _brightness(picture, edge, blur))
            sharp = depth[rows][part] + excess[..., None] * shade.tint
            depth[rows][part] = np.minimum(sharp.clip(0), shadow.over(edge, deepest))

    for_each(sharpen, strips(box.shape))
    harsh = shadow.harsh_part(box)
    to_photo = np.linalg.inv(shrink) @ translation(box.x0, box.y0)
    return Shadow(depth, to_photo, harsh.over(box) if harsh else None)


def _brightness(picture: Photo, box: Box, blur: float) -> Plane:
    wide = box.grown(round(3 * blur) + 1) & picture.box
    logs = cv2.transform(logarithm(picture.rgba(wide)), np.array([[1, 1, 1, 0]]) / 3)
    return cv2.GaussianBlur(logs, (0, 0), blur)[box.within(wide).slices]
