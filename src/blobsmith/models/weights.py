"""A safetensors file as arrays that lie in the file itself. Its library would copy each one."""

import json
import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from blobsmith.errors import blaming

_FLOATS = {"F32": "<f4", "F16": "<f2", "F64": "<f8", "BF16": "<u2"}


def mapped_weights(file: Path) -> dict[str, np.ndarray]:
    """Its floats, as float32. Only those of another precision are read now."""
    with blaming(f"{file} is damaged"):
        content = np.asarray(np.memmap(file, mode="r"))
        start = 8 + int(content[:8].view("<u8")[0])
        header, data = json.loads(content[8:start].tobytes()), content[start:]
        return {
            name: _float32(data[slice(*one["data_offsets"])], one["dtype"]).reshape(one["shape"])
            for name, one in header.items()
            if one.get("dtype") in _FLOATS
        }


def release_pages(weights: Iterable[np.ndarray]) -> None:
    """The system keeps them in its cache, but they no longer count as this process's memory."""
    for file in {id(file := _owner(one)): file for one in weights}.values():
        if isinstance(file, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            file.madvise(mmap.MADV_DONTNEED)


def _owner(array: object) -> object:
    return _owner(array.base) if isinstance(array, np.ndarray) else array


def _float32(content: np.ndarray, kind: str) -> np.ndarray:
    values = content.view(_FLOATS[kind])
    if kind == "BF16":  # The upper half of a float32.
        return (values.astype(np.uint32) << 16).view(np.float32)
    return np.require(values, np.float32, ["ALIGNED"])
