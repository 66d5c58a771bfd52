"""Guides: networks that say what goes where in a hole. The photo's own patches then draw it."""

from collections.abc import Sequence
from functools import lru_cache
from pkgutil import resolve_name
from threading import Lock
from typing import Protocol

import numpy as np
from cachetools.func import ttl_cache

from blobsmith.arrays import Planes
from blobsmith.errors import BlobsmithError
from blobsmith.filling.guess import Guess
from blobsmith.filling.pyramid import Level
from blobsmith.models.hub import RETRY_SECONDS

_loading = Lock()


class Guide(Protocol):
    """It is made from a model's name or path, and a device's name."""

    def guess(self, level: Level, drafts: Sequence[Planes], rng: np.random.Generator) -> Guess:
        """From the crop at its finest level, and two small fills of it by patches alone."""


def load_guide(where: str, model: str, device: str | None) -> Guide:
    with _loading:
        return _guide(where, model, device)


@ttl_cache(ttl=RETRY_SECONDS)
def why_unavailable(where: str, model: str, device: str | None) -> str | None:
    try:
        load_guide(where, model, device)
    except BlobsmithError as error:
        return str(error)
    return None


@lru_cache(2)
def _guide(where: str, model: str, device: str | None) -> Guide:
    return resolve_name(where)(model, device)
