"""What a model has computed for a photo, kept on disk so that the next command can skip it."""

from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError
from blobsmith.files import cache_folder, write_atomically

_BYTES_KEPT = 540_000_000  # An embedding takes 8 MB.
_LEAST_BYTES = 1_000_000  # A file counts as this much, so that there are never thousands.


def cached(key: str, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """A cache that is damaged or can't be written only costs time."""
    path = cache_folder() / "selection-1" / f"{key}.safetensors"
    with suppress(OSError, SafetensorError), safe_open(path, "numpy") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if file.metadata() == _checksum(tensors):
            with suppress(OSError):
                path.touch()
            return tensors

    tensors = {name: np.ascontiguousarray(array) for name, array in compute().items()}
    with suppress(OSError, BlobsmithError):
        path.parent.mkdir(parents=True, exist_ok=True)
        data = save(tensors, _checksum(tensors))
        write_atomically(path, data, allowed=0o600)  # It shows the photo.
        _drop_the_oldest(path.parent)
    return tensors


def _drop_the_oldest(folder: Path) -> None:
    total, files = 0, {file: file.stat() for file in folder.glob("*.safetensors")}
    for file in sorted(files, key=lambda one: -files[one].st_mtime):
        if (total := total + max(files[file].st_size, _LEAST_BYTES)) > _BYTES_KEPT:
            file.unlink(missing_ok=True)


def _checksum(tensors: dict[str, np.ndarray]) -> dict[str, str]:
    """Of their names, types, shapes and values. The file's format has none of its own."""
    return {"digest": digest(*chain.from_iterable(sorted(tensors.items())))}
