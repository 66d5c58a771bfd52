"""Changing some of a JPEG's blocks. The others keep their coefficients, and so their pixels."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import jpeglib
import numpy as np

from blobsmith.arrays import Mask, Pixels
from blobsmith.geometry import Box

_SIDE = 8
_WAVES = np.cos(np.pi * np.outer(range(_SIDE), np.arange(_SIDE) + 0.5) / _SIDE)
_DCT = (_WAVES / np.linalg.norm(_WAVES, axis=1, keepdims=True)).astype(np.float32)
_YCC = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_BAND = 24 * _SIDE  # Rows. It holds whole units of every kind of subsampling.
_LARGEST = 1023  # Of a coefficient.


def with_blocks(source: bytes, samples: Pixels, changed: Mask, is_ycc: bool) -> bytes:
    """The blocks that hold a `changed` pixel are drawn anew from `samples`, grey or RGB."""
    with TemporaryDirectory() as folder, jpeglib.version("turbo210"):
        (file := Path(folder, "a.jpg")).write_bytes(source)  # The library takes only files.
        jpeg = jpeglib.read_dct(str(file))
        jpeg.load()
        for top in range(0, len(changed), _BAND):  # So that no float copy is of the whole photo.
            if changed[top : top + _BAND].any():
                touched = Box.around(changed[top : top + _BAND]).shifted(0, top)
                _redraw(jpeg, np.atleast_3d(samples), changed, touched, is_ycc)
        jpeg.write_dct(str(file), flags=["+OPTIMIZE_CODING"])  # It writes no progressive files.
        return file.read_bytes()


def _redraw(
    jpeg: jpeglib.DCTJPEG, samples: Pixels, changed: Mask, touched: Box, is_ycc: bool
) -> None:
    unit = _SIDE * jpeg.samp_factor.max(axis=0)
    start = np.array([touched.y0, touched.x0]) // unit * unit
    size = -(-(np.array([touched.y1, touched.x1]) - start) // unit) * unit
    centred = _cut(samples, start, size) - np.float32(128)
    components = centred @ _YCC.T if is_ycc else centred
    is_changed = _cut(changed[..., None], start, size)[..., 0]

    for index, factors in enumerate(jpeg.samp_factor):
        counts, corner = size // unit * factors, start // unit * factors
        plane = cv2.resize(
            components[..., index], _SIDE * counts[::-1], interpolation=cv2.INTER_AREA
        )
        stored = getattr(jpeg, ("Y", "Cb", "Cr")[index])[corner[0] :, corner[1] :]
        is_new = _blocks(is_changed, counts)[: len(stored), : stored.shape[1]].any(axis=(2, 3))
        where = np.nonzero(is_new)
        coefficients = _DCT @ _blocks(plane, counts)[where] @ _DCT.T
        steps = jpeg.qt[jpeg.quant_tbl_no[index]]
        stored[where] = np.rint(coefficients / steps).clip(-_LARGEST, _LARGEST)


def _cut(planes: np.ndarray, start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Beyond the picture, its last row and column repeat."""
    part = planes[start[0] : start[0] + size[0], start[1] : start[1] + size[1]]
    return np.pad(part, [*((0, more) for more in size - part.shape[:2]), (0, 0)], "edge")


def _blocks(plane: np.ndarray, counts: np.ndarray) -> np.ndarray:
    rows, columns = counts
    return plane.reshape(rows, len(plane) // rows, columns, -1).swapaxes(1, 2)
