"""Reading an element off its picture: a soft matte, and colours free of the old background."""

import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, unpremultiply
from blobsmith.matting.cells import grown
from blobsmith.matting.compression import damage_around
from blobsmith.matting.mixture import Sides
from blobsmith.matting.opacity import sides_of, solved
from blobsmith.matting.outline import Outline
from blobsmith.matting.palette import mixing, places_of
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout, Matte

_EMPTY = 0.08  # The alpha of a canvas.


def extract(picture: Photo, outline: Outline) -> Cutout:
    """Pixels that the element covers whole keep their exact values."""
    box, edge = outline.box, outline.edge
    rgba, mask = picture.rgba(box), outline.region.over(box)
    as_selected = Cutout(rgba.copy(), mask.astype(np.float32))
    if edge is None or mask.all():
        return Cutout(rgba, as_selected.matte, as_selected)

    planes = mixing(as_selected.pixels) if picture.has_alpha else as_selected.pixels[..., :3]
    if isinstance(edge, Matte):
        matte = edge.over(box)
        band, sides = _given(matte, planes, mask, damage_around(picture, box))
    else:
        matte, band, sides = solved(edge, planes, mask, outline.vacated.over(box))

    at = places_of(band & (matte < 1))
    clean = sides.unmixed(at, matte[at]).T
    if planes.shape[2] == 3:
        rgba[..., :3][at] = clean.clip(0, 1)
        return Cutout(rgba, matte, as_selected)
    rgba[at] = unpremultiply(clean).clip(0, 1)
    if np.median(sides.back.at(places_of(mask & grown(~mask, 1))).mean[3]) < _EMPTY:
        # On an empty canvas, alpha is an outline. It must not punch holes where the element lands.
        matte *= np.where(planes[..., 3] > 0, rgba[..., 3], 0)
        rgba[..., 3] = 1
    return Cutout(rgba, matte, as_selected)


def _given(matte: Plane, planes: Planes, mask: Mask, damage: float) -> tuple[Mask, Sides]:
    spread = max(2, max(matte.shape) // 300)
    band = grown(matte > 0, 1) & (matte < 1)
    ring = grown(band, 2 * spread) & ~band
    own = ring & mask if matte.max() == 1 else matte > 0.95 * matte.max()
    return band, sides_of(planes, mask, own, ring & ~mask, spread, damage)
