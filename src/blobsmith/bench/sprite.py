"""An element on transparency. It shares no code with the engines that it helps to judge."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import UInt8

from blobsmith.arrays import Mask, Planes, Srgb, from_unit, premultiply, to_unit
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob
from blobsmith.geometry import Box, Region


@dataclass(frozen=True, eq=False)
class Sprite:
    rgba: UInt8[np.ndarray, "height width 4"]
    blob: Ellipse

    @classmethod
    def cut(cls, photo: Srgb, mask: Mask, blob: Ellipse | None = None) -> Self:
        """Cropped to the mask, with a clear margin."""
        box = Box.around(mask).grown(2) & Box.of(mask)
        rgba = np.dstack([photo[box.slices], mask[box.slices] * np.uint8(255)])
        return cls(rgba, (blob or fit_blob(Region.of(mask))).shifted(-box.x0, -box.y0))

    @property
    def region(self) -> Region:
        return Region.of(self.rgba[..., 3] > 127)

    def laid(self, target: Ellipse, frame: Box) -> "Overlay":
        """With its blob carried onto `target`."""
        transform, planes = self.blob.onto(target), premultiply(to_unit(self.rgba))
        if (shrinking := 1 / np.linalg.det(transform)) > 1.1:  # It would alias.
            planes = cv2.GaussianBlur(planes, (0, 0), math.sqrt(shrinking - 1) / 2)
        return Overlay(cv2.warpAffine(planes, transform[:2], frame.shape[::-1]))


@dataclass(frozen=True, eq=False)
class Overlay:
    """A sprite in its place: premultiplied RGBA of a photo's size."""

    planes: Planes

    @property
    def mask(self) -> Mask:
        return self.planes[..., 3] > 0.5

    def on(self, backdrop: Srgb) -> Srgb:
        colours, alpha = self.planes[..., :3], self.planes[..., 3:]
        return from_unit(colours + (1 - alpha) * to_unit(backdrop), np.uint8)
