"""A photo in memory: its stored pixels, upright, and what must travel with them."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from blobsmith.arrays import Pixels, Rgba, Srgb, averaged, from_unit, to_unit
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.notes import Notes
from blobsmith.parallel import for_each, strips
from blobsmith.photo import colour
from blobsmith.photo.metadata import Metadata

MAX_PIXELS = 200_000_000


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BlobsmithError(f"{width}×{height} is above the limit of 200 megapixels")


@dataclass(frozen=True, eq=False)
class Photo:
    """Grey, grey + alpha, RGB or RGBA pixels: uint8, uint16, or floats in [0, 1]."""

    pixels: Pixels
    metadata: Metadata = field(default_factory=Metadata)
    notes: Notes = ()  # What reading it changed or left out.

    def __post_init__(self) -> None:
        shape, dtype = self.pixels.shape, self.pixels.dtype
        if len(shape) not in (2, 3) or 0 in shape or self.channels > 4:
            raise BlobsmithError(f"expected height × width pixels of 1 to 4 channels, got {shape}")
        if dtype.kind == "f":
            if not 0 <= self.pixels.min() <= self.pixels.max() <= 1:
                raise BlobsmithError("floating-point pixels must lie in [0, 1]")
        elif dtype not in (np.uint8, np.uint16):
            raise BlobsmithError(f"expected uint8, uint16 or floating-point pixels, got {dtype}")
        check_size(shape[1], shape[0])

    @property
    def box(self) -> Box:
        return Box.of(self.pixels)

    @property
    def channels(self) -> int:
        return np.atleast_3d(self.pixels).shape[2]

    @property
    def is_grey(self) -> bool:
        return self.channels <= 2

    @property
    def has_alpha(self) -> bool:
        return self.channels in (2, 4)

    @property
    def alpha(self) -> Pixels | None:
        """The alpha channel as stored, or None if every pixel is opaque."""
        if self.has_alpha and to_unit(self.pixels[..., -1].min(keepdims=True)).item() < 1:
            return self.pixels[..., -1]
        return None

    def rgba(self, box: Box) -> Rgba:
        stored, rgba = self.pixels[box.slices], np.empty((*box.shape, 4), np.float32)

        def convert(rows: slice) -> None:
            planes = to_unit(stored[rows])
            if self.channels == 3:  # Several times quicker than the general way.
                cv2.cvtColor(planes, cv2.COLOR_RGB2RGBA, rgba[rows])
            else:
                rgba[rows, :, :3] = planes[..., : 1 if self.is_grey else 3]
                rgba[rows, :, 3] = planes[..., -1] if self.has_alpha else 1

        for_each(convert, strips(box.shape) if box else ())
        return rgba

    def shrunk(self, box: Box, width: int, height: int) -> Rgba:
        """`rgba` at a smaller size, without a full-size copy in floats."""
        small = self.resized(box, width, height)
        return small.rgba(small.box)

    def resized(self, box: Box, width: int, height: int) -> "Photo":
        pixels = self.pixels[box.slices]
        if pixels.dtype.kind == "f":  # Averages of floats could round to just above 1.
            pixels = from_unit(to_unit(pixels), np.uint16)
        return Photo(averaged(pixels, width, height))

    def stored(self, rgba: Rgba) -> Pixels:
        """The inverse of `rgba`: this photo's own depth and channels."""
        colours = colour.luma(rgba) if self.is_grey else cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        planes = np.dstack([colours, rgba[..., 3]]) if self.has_alpha else colours
        pixels = from_unit(planes, self.pixels.dtype)
        if self.has_alpha:  # A hidden colour would still show what was there.
            pixels[pixels[..., -1] == 0] = 0
        return pixels.reshape(rgba.shape[:2] + self.pixels.shape[2:])

    def srgb(self, longest_side: int | None = None) -> Srgb:
        """The photo as it looks on white, shrunk if need be."""
        height, width = self.box.shape
        scale, profile = (
            min((longest_side or math.inf) / max(height, width), 1),
            self.metadata.profile,
        )
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        if self.channels == 3 and self.pixels.dtype == np.uint8:  # Ten times as quick.
            small = averaged(self.pixels, *size)
            return colour.transform(small, profile, None) if profile else small
        rgba = self.shrunk(self.box, *size) if scale < 1 else self.rgba(self.box)
        return from_unit(colour.on_white(colour.convert(rgba, profile, None)), np.uint8)
