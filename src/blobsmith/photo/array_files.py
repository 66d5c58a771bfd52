"""A mask or an element that was an array, as a file that gives the very same array back."""

import io
from pathlib import Path
from tokenize import TokenError
from typing import TypeGuard

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile, putchunk

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.photo.photo import check_size

_NUMPY = ".npy"
_PNG, _HEADER_END = b"\x89PNG", 33


def encode_array(array: np.ndarray) -> tuple[str, bytes]:
    """A suffix and the file's content: PNG if that holds it, or else NumPy's own format."""
    array = array * np.uint8(255) if array.dtype == bool else array
    if array.dtype in (np.uint8, np.uint16) and _is_picture(array):
        return ".png", bytes(imagecodecs.png_encode(np.ascontiguousarray(array)))
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return _NUMPY, file.getvalue()


def with_private_chunk(png: bytes, name: bytes, body: bytes) -> bytes:
    putchunk(chunk := io.BytesIO(), name, body)
    return png[:_HEADER_END] + chunk.getvalue() + png[_HEADER_END:]


def private_chunk(file: bytes, name: bytes) -> bytes | None:
    chunks = PngImageFile(io.BytesIO(file)).private_chunks if file.startswith(_PNG) else []
    return next((chunk[1] for chunk in chunks if chunk[0] == name), None)


def is_picture_file(source: Path | np.ndarray) -> TypeGuard[Path]:
    return isinstance(source, Path) and source.suffix.lower() != _NUMPY


def array_of(source: Path | np.ndarray) -> np.ndarray:
    if isinstance(source, np.ndarray):
        return source
    try:  # Mapped, so that its size is known before it is read. That also rules out pickles.
        mapped = np.lib.format.open_memmap(source, "r")
        if not _is_picture(mapped):
            raise BlobsmithError(f"expected height × width × 1 to 4 channels, got {mapped.shape}")
        check_size(mapped.shape[1], mapped.shape[0])
        return np.array(mapped)
    except (OSError, ValueError, SyntaxError, TokenError) as error:
        raise BlobsmithError(f"cannot read {source}: {first_line(error)}") from error


def _is_picture(array: np.ndarray) -> bool:
    return array.ndim in (2, 3) and array.size > 0 and np.atleast_3d(array).shape[2] <= 4
