"""The handle by which Python code refers to a thing in a scene."""

from dataclasses import dataclass, field

from blobsmith.arrays import Mask
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.selection.request import Selection


@dataclass(frozen=True, eq=False)
class Element:
    """Something selected or added. `blob` and `mask` tell where it was at that moment."""

    id: str
    blob: Ellipse
    selection: Selection | None = field(default=None, repr=False)
    _place: tuple[Region, Box] | None = field(default=None, repr=False)

    @property
    def mask(self) -> Mask:
        """The selected pixels, at the photo's size."""
        if self._place is None:
            raise BlobsmithError("an added element has no mask in the original photo")
        region, photo = self._place
        return region.over(photo)
