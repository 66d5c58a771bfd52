"""Array types and the small pixel operations that every layer shares."""

import hashlib
import math
import zlib
from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np
from jaxtyping import Bool, Float32, Shaped, UInt8
from numpy.typing import DTypeLike

Pixels: TypeAlias = Shaped[np.ndarray, "height width ..."]  # As stored: any depth and channels.
Srgb: TypeAlias = UInt8[np.ndarray, "height width 3"]  # What models and people look at.
Rgba: TypeAlias = Float32[np.ndarray, "height width 4"]  # In [0, 1], in the photo's colour space.
Planes: TypeAlias = Float32[np.ndarray, "height width channels"]
Plane: TypeAlias = Float32[np.ndarray, "height width"]
Mask: TypeAlias = Bool[np.ndarray, "height width"]

BLACK_OFFSET = 0.02
_LARGE = 4_000_000  # Values. Beside so many, an odd last row counts for nothing.


def to_unit(pixels: Pixels) -> Planes:
    """Float32 with a channel axis. Integers are scaled so that their largest value is 1."""
    top = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    return np.divide(np.atleast_3d(pixels), top, dtype=np.float32)


def from_unit(planes: Planes, dtype: DTypeLike) -> Pixels:
    """The exact inverse of `to_unit` for 8 and 16 bits, clipping what lies out of range."""
    if np.dtype(dtype).kind != "u":
        return planes.astype(dtype)
    return np.rint(planes.clip(0, 1) * np.iinfo(np.dtype(dtype).str).max).astype(dtype)


def logarithm(values: np.ndarray) -> np.ndarray:
    """Of values in [0, 1], offset so that the noise in blacks isn't blown up."""
    return np.log(values + BLACK_OFFSET)


def premultiply(planes: Planes) -> Planes:
    """Scale colours by the last channel, so that hidden colours take no part in averages."""
    if (planes[..., -1] == 1).all():
        return planes.copy()
    product = planes * planes[..., -1:]
    product[..., -1] = planes[..., -1]
    return product


def unpremultiply(planes: Planes) -> Planes:
    if (planes[..., -1] == 1).all():
        return planes.copy()
    quotient = planes / np.maximum(planes[..., -1:], 1e-6)
    quotient[..., -1] = planes[..., -1]
    return quotient


def resize(planes: Planes, width: int, height: int) -> Planes:
    """Average areas when shrinking, interpolate when enlarging. Takes any number of channels."""
    method = cv2.INTER_AREA if width * height < planes[..., 0].size else cv2.INTER_LINEAR
    fours = [planes[..., first : first + 4] for first in range(0, planes.shape[2], 4)]
    resized = [cv2.resize(four, (width, height), interpolation=method) for four in fours]
    return np.dstack(resized) if len(resized) > 1 else np.atleast_3d(resized[0])


def averaged(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resized by areas. OpenCV halves far quicker than it shrinks by any other factor."""
    while pixels.size > _LARGE and pixels.shape[1] >= 4 * width and len(pixels) >= 4 * height:
        even = pixels[: len(pixels) & ~1, : pixels.shape[1] & ~1]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def resize_plane(plane: Plane | Mask, width: int, height: int) -> Plane:
    """For a mask, that is the share of each new pixel that it covers."""
    if plane.shape == (height, width):
        return plane.astype(np.float32)
    return resize(plane[..., None].astype(np.float32, copy=False), width, height)[..., 0]


def overlay(pixels: Pixels, new: Pixels | float, where: Mask) -> None:
    """`pixels[where] = new[where]`, which NumPy does slowly over a few channels."""
    repeated = cv2.merge([where.view(np.uint8)] * np.atleast_3d(pixels).shape[2])
    np.copyto(pixels, new, where=repeated.view(bool).reshape(pixels.shape))


def distance_to(mask: Mask) -> Plane:
    """Each pixel's Euclidean distance to the nearest pixel of `mask`; huge if it is empty."""
    rough = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's last digits depend on its number of threads. The true squares are whole numbers.
    return np.sqrt(np.rint(np.square(rough.clip(max=1e9))))


def depth_of(mask: Mask) -> float:
    """The radius of the largest disc that fits inside."""
    inside = np.pad(mask, 1).view(np.uint8)
    return float(cv2.distanceTransform(inside, cv2.DIST_L2, 3).max())


def signed_depth(mask: Mask) -> Plane:
    """The distance from its outline: positive inside, and negative outside."""
    return np.where(mask, distance_to(~mask) - 0.5, 0.5 - distance_to(mask))


def dilated(values: Pixels, side: int = 3) -> Pixels:
    """The largest value in a square around each pixel."""
    pixels = values.view(np.uint8) if values.dtype == bool else values
    return cv2.dilate(pixels, np.ones((side, side), np.uint8)).view(values.dtype)


def opened(mask: Mask, side: int = 3) -> Mask:
    """Without the parts that no square of this side fits in."""
    return dilated(~dilated(~mask, side), side)


def closed(mask: Mask, radius: int) -> Mask:
    """With the gaps that no disc of this radius fits in."""
    pad = radius + 1
    return (distance_to(distance_to(np.pad(mask, pad)) > radius) > radius)[pad:-pad, pad:-pad]


def labels_of(mask: Mask, connectivity: int = 8) -> np.ndarray:
    """A number for each connected piece, and 0 off the mask."""
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)[1]


def nearest_values(values: Pixels, known: Mask) -> Pixels:
    """Every pixel takes the value of the nearest one that is `known`."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )  # Numbers the known pixels from 1, in raster order.
    return values[known][nearest - 1]


def parts_of(mask: Mask) -> Iterator[Mask]:
    """Each connected piece."""
    labels = labels_of(mask)
    return (labels == label for label in range(1, labels.max() + 1))


def border(pixels: Pixels) -> np.ndarray:
    """The outermost pixels, in one row."""
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def reaching_border(mask: Mask) -> Mask:
    """The parts of `mask` that nothing encloses."""
    labels = labels_of(mask, 4)
    return mask & np.isin(labels, np.unique(border(labels)))


def sheet(
    images: UInt8[np.ndarray, "n height width channels"], across: int | None = None
) -> np.ndarray:
    """Row by row, with white lines between."""
    across = across or math.ceil(math.sqrt(len(images)))
    padded = np.pad(
        images, [(0, -len(images) % across), (1, 1), (1, 1), (0, 0)], constant_values=255
    )
    return np.vstack([np.hstack(row) for row in padded.reshape(-1, across, *padded.shape[1:])])


def checksums(pixels: Pixels) -> tuple[int, ...]:
    """Of each row. They tell a changed picture, where a true hash would outlast a redraw."""
    return tuple(zlib.crc32(np.ascontiguousarray(row).data) for row in pixels)


def digest(*parts: object) -> str:
    """A name for the content of arrays and plain values, the same in every process."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(f"{part!r};".encode())
    return hasher.hexdigest()[:32]
