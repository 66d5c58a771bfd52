"""What `auto` means for one hole."""

from dataclasses import replace

import numpy as np

from blobsmith.arrays import Mask, Planes
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, FILLS, PLAIN_FILL, Method
from blobsmith.filling.guides import guide_maker
from blobsmith.models.store import PREFERENCE, Models
from blobsmith.notes import detail

_BEST_GUIDE = "mae"  # Of those that have been measured.
_SMALLEST = 600  # Pixels. Less than this hides no structure.


def preferred(method: Method) -> Method:
    """The user may have a standing choice of what to use instead of `auto`."""
    if method.name != DEFAULT_FILL:
        return method
    try:
        return replace(method, name=method.models.fill or DEFAULT_FILL)
    except BlobsmithError as error:
        raise BlobsmithError(f"{PREFERENCE}: {error}") from None


def chosen_for(planes: Planes, hole: Mask, models: Models) -> Method:
    """The guide for `auto` to try, or else the plain fill."""
    kind, plain = FILLS[_BEST_GUIDE], f"the fill is {PLAIN_FILL}"
    if np.count_nonzero(hole) < _SMALLEST:
        detail(f"{plain}: the hole is too small to need a guide")
    elif planes.shape[2] == 4 and planes[~hole, 3].min() < 1:
        detail(f"{plain}: no guide knows transparency")
    elif models.optional(guide_maker(kind), kind.model, plain):
        return Method(kind.name, models=models)
    return Method(PLAIN_FILL, models=models)
