"""Pictures and outlines for a browser."""

import base64
import io
from dataclasses import astuple

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import Pixels, from_unit, to_unit
from blobsmith.geometry import Affine, Box, Region, affine, map_points, translation
from blobsmith.photo import Photo, colour
from blobsmith.rendering.result import Result
from blobsmith.rendering.stack import Layer, Subject
from blobsmith.studio.messages import Preview, Sprite

_SCREEN, _SPRITE, _THUMBNAIL = 2048, 1280, 480  # Longest sides.
_OUTLINE_ERROR = 0.7  # In pixels.


def preview(result: Result, box: Box) -> Preview:
    pixels = _shrunk(result.pixels[box.slices], _SCREEN)
    return Preview(
        picture=_data_url(pixels, result.photo.metadata.profile),
        box=astuple(box),
        changes=outline(Region.of(result.changes)),
    )


def sprite(layer: Layer, profile: colour.Profile) -> Sprite:
    """The layer's element alone, for the page to drag."""
    content, transform = layer.content, layer.transform
    assert content is not None
    if isinstance(content, Subject):
        box = content.outline.box
        cutout, transform = content.cutout, transform @ translation(box.x0, box.y0)
    else:
        cutout = content
    rgba = _shrunk(cutout.pixels, _SPRITE).copy()
    rgba[..., 3] *= _shrunk(cutout.matte, _SPRITE)
    # A browser's pictures start at a pixel's corner, and ours at its centre.
    enlarge = np.diag(np.divide(cutout.matte.shape, rgba.shape[:2])[::-1])
    matrix = transform @ affine(enlarge, (0, 0), (-0.5, -0.5))
    return Sprite(
        blob=astuple(layer.blob),
        outline=outline(content.region, layer.transform),
        picture=_data_url(rgba, profile if colour.space_of(profile) == "rgb" else None),
        matrix=tuple(matrix[:2].T.flat),
    )


def outline(region: Region, transform: Affine | None = None) -> str:
    if not region.box:
        return ""
    contours, _ = cv2.findContours(
        region.mask.view(np.uint8),
        cv2.RETR_LIST,
        cv2.CHAIN_APPROX_SIMPLE,
        offset=(region.box.x0, region.box.y0),
    )
    loops = [cv2.approxPolyDP(contour, _OUTLINE_ERROR, True)[:, 0] for contour in contours]
    if transform is not None:
        loops = [map_points(transform, loop).round(1) for loop in loops]
    return "".join(f"M{' '.join(map(str, loop.ravel().tolist()))}Z" for loop in loops)


def thumbnail(photo: Photo) -> bytes:
    """A JPEG in sRGB."""
    file = io.BytesIO()
    Image.fromarray(photo.srgb(_THUMBNAIL)).save(file, "JPEG", quality=88)
    return file.getvalue()


def _shrunk(pixels: Pixels, longest_side: int) -> Pixels:
    height, width = pixels.shape[:2]
    if (scale := longest_side / max(height, width)) >= 1:
        return pixels
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _data_url(pixels: Pixels, profile: colour.Profile) -> str:
    """The profile goes along, because the browser converts colours far faster than we could."""
    if pixels.dtype != np.uint8:
        pixels = from_unit(to_unit(pixels), np.uint8)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    file, format = io.BytesIO(), "png" if image.has_transparency_data else "jpeg"
    image.save(file, format, icc_profile=profile, quality=92, subsampling=0, compress_level=1)
    return f"data:image/{format};base64,{base64.b64encode(file.getvalue()).decode()}"
