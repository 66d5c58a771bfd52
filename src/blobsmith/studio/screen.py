"""Pictures and outlines for a browser."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import product
from typing import Any

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import Pixels, from_unit, to_unit
from blobsmith.geometry import Affine, Box, Region, affine, heart_of, holds, map_points, translation
from blobsmith.photo import Photo, colour
from blobsmith.rendering.result import Result
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.studio.messages import Neighbour, Preview, Role, Sprite

_SCREEN, _SPRITE, _THUMBNAIL = 2048, 1280, 480  # Longest sides.
_BLOCK = 8  # A JPEG's. A part that keeps to them has the same artefacts as the whole.
_CRUMB = 0.005  # Of an element's area. A smaller neighbour isn't worth showing.
_OUTLINE_ERROR = 0.7  # In pixels.


def preview(result: Result, box: Box, stack: Stack) -> Preview:
    pixels = _shrunk(result.pixels[box.slices], _SCREEN)
    return Preview(
        picture=_data_url(pixels, result.photo.metadata.profile),
        box=astuple(box),
        changes=outline(Region.of(result.changes)),
        neighbours=[one for layer in stack.layers if layer.origin for one in _neighbours(layer)],
    )


def part_of_preview(photo: Photo, box: Box, part: Box) -> Preview:
    """The blocks of the preview that cover `part`. Nothing else of the photo is read."""
    width, height = _size_within(box.shape, _SCREEN)
    pixel = np.tile([box.width / width, box.height / height], 2)
    corners = np.array(astuple(part.within(box))) / pixel // _BLOCK + (0, 0, 1, 1)
    blocks = Box(*(_BLOCK * int(one) for one in corners)) & Box(0, 0, width, height)
    blocks = blocks or Box(0, 0, min(_BLOCK, width), min(_BLOCK, height))
    source = Box(*(round(one) for one in astuple(blocks) * pixel)).shifted(box.x0, box.y0)
    pixels = cv2.resize(
        photo.pixels[source.slices], blocks.shape[::-1], interpolation=cv2.INTER_AREA
    )
    picture = _data_url(pixels, photo.metadata.profile)
    return Preview(picture=picture, box=astuple(box), offset=(blocks.x0, blocks.y0))


def _neighbours(layer: Layer) -> Iterator[Neighbour]:
    """A neighbour that runs on behind the element isn't in front, and has nothing to correct."""
    assert layer.origin is not None
    smallest = _CRUMB * layer.origin.region.area
    found: dict[Role, Sequence[Region]] = {
        "front_at": [one.region for one in layer.vicinity.neighbours if not one.hidden.box],
        "along_at": layer.vicinity.leftovers,
        "back_at": [],
    }
    for name, (role, regions) in product(layer.names, found.items()):
        clicks: Any = layer.around.get(role, ())
        for region in regions:
            at = next((one for one in clicks if holds(region, one)), None)
            if at or region.area >= smallest:
                yield Neighbour(
                    of=name, role=role, at=at or heart_of(region), outline=outline(region)
                )
        for at in clicks:
            if not any(holds(region, at) for region in regions):
                yield Neighbour(of=name, role=role, at=at, outline="")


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


def _size_within(shape: tuple[int, ...], longest_side: int) -> tuple[int, int]:
    height, width = shape[:2]
    scale = min(longest_side / max(height, width), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _shrunk(pixels: Pixels, longest_side: int) -> Pixels:
    size = _size_within(pixels.shape, longest_side)
    if size[::-1] == pixels.shape[:2]:
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _data_url(pixels: Pixels, profile: colour.Profile) -> str:
    """The profile goes along, because the browser converts colours far faster than we could."""
    if pixels.dtype != np.uint8:
        pixels = from_unit(to_unit(pixels), np.uint8)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    file, format = io.BytesIO(), "png" if image.has_transparency_data else "jpeg"
    image.save(file, format, icc_profile=profile, quality=92, subsampling=0, compress_level=1)
    return f"data:image/{format};base64,{base64.b64encode(file.getvalue()).decode()}"
