"""A square of the photo as the model sees it: opaque sRGB, at the model's size."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Plane,
    Planes,
    Rgba,
    Srgb,
    from_unit,
    premultiply,
    resize,
    unpremultiply,
)
from blobsmith.blobctrl.model.conditioning import Reference, centre_on_white
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.geometry import Affine, Box, Region, scaling, translation
from blobsmith.photo import colour
from blobsmith.photo.cutout import Cutout
from blobsmith.photo.warping import warp

# A new element's size in the foreground picture. DINOv2 sees only the middle seven eighths.
_NEW_ELEMENT_SHARES = (0.5, 0.875)
_CONTEXT, _LEAST_CONTEXT = 2, 1.25  # A square's side over the extent of the work in it.
_FINER = 3  # An element is laid so finely, and then shrunk just as the photo is.


@dataclass(frozen=True)
class Viewport:
    square: Box
    frame: Box  # The pixels that exist. The square may overhang them.
    side: int
    profile: colour.Profile

    @property
    def visible(self) -> Box:
        return self.square & self.frame

    @property
    def canvas(self) -> Box:
        return Box(0, 0, self.side, self.side)

    @property
    def zoom(self) -> float:
        return self.side / self.square.width

    def picture(self, pixels: Rgba) -> Srgb:
        inside = self.visible.within(self.square)
        beyond = self.square.width - np.array([inside.y1, inside.x1])
        # Not mirrored, which could show the model a second copy of what it must remove.
        padding = (inside.y0, beyond[0]), (inside.x0, beyond[1]), (0, 0)
        return self._as_srgb(np.pad(pixels[self.visible.slices], padding, "edge"), self.canvas)

    def ellipse(self, blob: Ellipse) -> Ellipse:
        x, y = (np.subtract(blob.centre, (self.square.x0, self.square.y0)) + 0.5) * self.zoom - 0.5
        return replace(blob.scaled(self.zoom), cx=float(x), cy=float(y))

    def mask(self, region: Region) -> Mask:
        cover = region.over(self.square)[..., None].astype(np.float32)
        return resize(cover, self.side, self.side)[..., 0] > 0

    def reference(self, element: Cutout, transform: Affine, blob: Ellipse) -> Reference:
        """The element unturned. One from the photo keeps its size, as long as that fits."""
        cutout = element.as_selected or element
        box = Box.around(cutout.matte > 0)
        rgba = cutout.pixels[box.slices].copy()
        rgba[..., 3] *= cutout.matte[box.slices]
        longest = max(box.shape) * self.zoom
        if element.as_selected is None:
            scale = math.sqrt(np.linalg.det(transform))
            longest = self.as_new(longest * scale)
        elif longest > self.side:
            longest = self.side * _NEW_ELEMENT_SHARES[1]
        laid = self.laid(cutout.weighted, transform)  # By its mask, as in training.
        return Reference(self.centred(rgba, longest), self.ellipse(blob), laid)

    def as_new(self, longest: float) -> float:
        """The size at which to show an element that comes from another picture."""
        return self.side * float(np.clip(longest / self.side, *_NEW_ELEMENT_SHARES))

    def centred(self, rgba: Rgba, longest: float) -> Srgb:
        """An element on white, with its longer side scaled to `longest`."""
        box = Box.of(rgba)
        factor = longest / max(box.shape)
        size = Box(0, 0, max(round(box.width * factor), 1), max(round(box.height * factor), 1))
        return centre_on_white(self._as_srgb(rgba, size), self.canvas)

    def laid(self, weighted: Rgba, transform: Affine) -> Planes:
        """An element where `transform` takes it in the photo. Both are premultiplied."""
        fine = Box(0, 0, *[min(self.square.width, _FINER * self.side)] * 2)
        onto = scaling(self.square.shape, fine.shape)
        onto = onto @ translation(-self.square.x0, -self.square.y0) @ transform
        small = _scaled(warp(weighted, onto, fine).clip(0, 1), self.side, self.side)
        rgba = unpremultiply(small).clip(max=1)
        return premultiply(colour.convert(rgba, self.profile, None))

    def restore(self, picture: Planes, weight: Plane) -> tuple[Rgba, Plane]:
        """The model's picture and its weights over `visible`, in the photo's colour space."""
        opaque = np.dstack([picture, np.ones_like(weight)])
        inside, side = self.visible.within(self.square).slices, self.square.width
        rgba = _scaled(colour.convert(opaque, None, self.profile), side, side)[inside]
        if self.zoom < 1:  # Or it would start to fall within the outermost pixels that it takes.
            weight = np.asarray(cv2.dilate(weight, np.ones((3, 3), np.uint8)))
        return rgba, resize(weight[..., None], side, side)[inside][..., 0]

    def _as_srgb(self, rgba: Rgba, size: Box) -> Srgb:
        flat = np.dstack([colour.on_white(rgba), np.ones_like(rgba[..., 3])])
        small = _scaled(flat, size.width, size.height)
        return from_unit(colour.convert(small, self.profile, None)[..., :3], np.uint8)


def square_around(extent: Box, frame: Box, model_side: int) -> Box:
    """Centred on the work and moved into `frame`. It overhangs only if the work needs that."""
    work = extent & frame or frame
    side = min(wanted_side(extent, frame, model_side), *frame.shape)
    if max(work.shape) > side:
        side = min(round(_LEAST_CONTEXT * max(work.shape)), max(frame.shape))

    def start(centre: float, low: int, high: int) -> int:
        first, last = sorted((low, high - side))
        return min(max(round(centre - side / 2), first), last)

    x = start((work.x0 + work.x1) / 2, frame.x0, frame.x1)
    y = start((work.y0 + work.y1) / 2, frame.y0, frame.y1)
    return Box(x, y, x + side, y + side)


def wanted_side(extent: Box, frame: Box, model_side: int) -> int:
    return max(_CONTEXT * max((extent & frame).shape), model_side)


def _scaled(planes: Planes, width: int, height: int) -> Planes:
    if width <= planes.shape[1]:
        return resize(planes, width, height)
    return cv2.resize(planes, (width, height), interpolation=cv2.INTER_LANCZOS4).clip(0, 1)
