"""What a model has computed for a photo, kept on disk so that the next command can skip it."""

from collections.abc import Callable
from contextlib import suppress
from itertools import chain

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError
from blobsmith.files import cache_folder, write_atomically

_FILES_KEPT = 64  # An embedding takes 8 MB.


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
        files = sorted(path.parent.glob("*.safetensors"), key=lambda file: file.stat().st_mtime)
        for old in files[:-_FILES_KEPT]:
            old.unlink(missing_ok=True)
    return tensors


def _checksum(tensors: dict[str, np.ndarray]) -> dict[str, str]:
    """Of their names, types, shapes and values. The file's format has none of its own."""
    return {"digest": digest(*chain.from_iterable(sorted(tensors.items())))}
