"""Reading an element off its picture: a soft matte, and colours free of the old background."""

import numpy as np

from blobsmith.arrays import dilated, premultiply, unpremultiply
from blobsmith.matting.outline import NOISE, Outline, nearby
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout

_MASK_ERROR = 0.6  # How far the mask's coverage may be off at its outline: a standard deviation.
_SNAP = 0.08  # Coverage this close to 0 or 1 is taken for noise.


def extract(picture: Photo, outline: Outline) -> Cutout:
    """Near the outline a pixel is a mix, I = αF + (1 − α)B, of the colours nearby on each side.

    Where F and B differ clearly, the pixel's colour gives α. Where they don't, the mask does.
    Pixels further inside keep their exact values.
    """
    rgba, depth, width = picture.rgba(outline.box), outline.depth, outline.width
    mask = depth > 0
    as_selected = Cutout(rgba.copy(), mask.astype(np.float32))
    if mask.all():
        return Cutout(rgba, as_selected.matte, as_selected)

    inside, outside = outline.inside, outline.outside
    edge = ~inside & ~outside

    mixed = premultiply(rgba)
    front, front_variance = nearby(mixed, inside if inside.any() else mask, edge, width)
    back, back_variance = nearby(mixed, outside if outside.any() else ~mask, edge, width)
    seen, contrast = mixed[edge], front - back

    reach = np.broadcast_to(outline.inner, edge.shape)[edge]
    by_mask = (0.5 + depth[edge] / np.maximum(1.5, reach / 2)).clip(0, 1)
    doubt = np.where(depth[edge] < -width, 1, 1 - (depth[edge] / (reach + 1)) ** 2)
    mask_variance = (_MASK_ERROR * doubt) ** 2
    colour_variance = NOISE**2 + front_variance + back_variance
    alpha = (((seen - back) * contrast).sum(axis=1) / colour_variance + by_mask / mask_variance) / (
        np.square(contrast).sum(axis=1) / colour_variance + 1 / mask_variance
    )
    # On a plain background, an outermost pixel that is paler than its neighbour is partly
    # background, even where a dark outline's blend with it looks like the inside.
    apart = np.zeros_like(depth)
    apart[edge] = np.linalg.norm(seen - back, axis=1)
    share = apart[edge] / (dilated(apart)[edge] + 1e-6)
    alpha = np.where((depth[edge] < 1) & (back_variance < NOISE**2), alpha.clip(max=share), alpha)
    alpha = ((alpha - _SNAP) / (1 - 2 * _SNAP)).clip(0, 1)[:, None]

    # What the mix leaves unexplained belongs to the element as far as it covers (Forte 2021).
    clean = front + alpha * (seen - back - alpha * contrast)
    rgba[edge] = np.where(alpha == 1, rgba[edge], unpremultiply(clean).clip(0, 1))
    matte = inside.astype(np.float32)
    matte[edge] = alpha[:, 0]
    if np.median(back[:, 3]) < _SNAP:
        # On an empty canvas, alpha is an outline. It must not punch holes where the element lands.
        matte *= np.where(mixed[..., 3] > 0, rgba[..., 3], 0)
        rgba[..., 3] = 1
    return Cutout(rgba, matte, as_selected)
