"""A picture as a grid of descriptions of its patches, which are compared by their cosine."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Srgb, digest
from blobsmith.memo import Memo

Tokens: TypeAlias = Float[np.ndarray, "rows columns width"]
Tokeniser: TypeAlias = Callable[[Srgb], Tokens]  # Such as `Dinov2.tokens`.


def normalised(vectors: Float[np.ndarray, "*n width"]) -> Float[np.ndarray, "*n width"]:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def remembering(tokenise: Tokeniser, pictures: int) -> Tokeniser:
    recent = Memo[Tokens](pictures)
    return lambda picture: recent.get(digest(picture), lambda: tokenise(picture))
