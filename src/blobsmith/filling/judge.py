"""Which of several drafts of a fill is best, without knowing the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import Image

from blobsmith.arrays import Planes, Srgb, from_unit, resize_plane
from blobsmith.filling.guess import Guess
from blobsmith.filling.synthesis import Draft
from blobsmith.geometry import Box
from blobsmith.models.hub import locate
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network
from blobsmith.models.pins import DINOV2
from blobsmith.models.plans import Plan
from blobsmith.models.store import Models

_TOKENS = 9  # To a side.
_SIDE = 14 * _TOKENS
_FEWEST_KNOWN = 4
_COST_OF_STRAYING = 0.12
_DOUBTFUL = 0.77  # A familiarity.


@dataclass(frozen=True)
class Verdict:
    """Alone, familiarity would prefer bare ground to the hidden half of a neighbour."""

    familiarity: float  # How like the rest of the crop the fill is. A ghost or a haze is not.
    straying: float  # From the guess, in units of the guess's own error.

    @property
    def merit(self) -> float:
        return self.familiarity - _COST_OF_STRAYING * self.straying

    @property
    def is_doubtful(self) -> bool:
        return self.familiarity < _DOUBTFUL


def verdicts_on(drafts: Sequence[Draft], guess: Guess, models: Models) -> list[Verdict] | None:
    """None, with a note, if DINOv2 can't be had."""
    if not (dinov2 := models.optional(_dinov2, DINOV2, "the fill's candidates are not ranked")):
        return None
    strayings = (guess.straying(draft.colours[..., :3], draft.hole) for draft in drafts)
    return [*map(Verdict, _familiarities(drafts, dinov2), strayings)]


def _familiarities(drafts: Sequence[Draft], dinov2: Network) -> list[float]:
    """The mean over the hole of each token's cosine with the likest one outside it."""
    hole, box = drafts[0].hole, Box.around(drafts[0].hole)
    dx, dy = box.width // 6 + 1, box.height // 6 + 1
    view = (Box(box.x0 - dx, box.y0 - dy, box.x1 + dx, box.y1 + dy) & Box.of(hole)).slices
    shares = resize_plane(hole[view], _TOKENS, _TOKENS).ravel()
    tokens = np.array([_tokens(dinov2, draft.colours[view]) for draft in drafts])
    is_known = shares <= max(np.sort(shares)[_FEWEST_KNOWN - 1], 0.05)
    known = _normalised(tokens[:, is_known].mean(axis=0))
    return np.average((tokens @ known.T).max(axis=2), axis=1, weights=shares).tolist()


def _tokens(dinov2: Network, colours: Planes) -> Float[np.ndarray, "tokens width"]:
    picture: Srgb = from_unit(colours[..., :3], np.uint8)
    return _normalised(*dinov2(imagenet_batch(picture, _SIDE, _SIDE, Image.Resampling.BICUBIC)))


def _normalised(tokens: np.ndarray) -> np.ndarray:
    return tokens / np.linalg.norm(tokens, axis=-1, keepdims=True)


def _dinov2(name: str, device: str | None) -> Network:
    network = Network(tokens_plan(locate(name)), device)
    network.load()
    return network


def tokens_plan(dinov2: Path) -> Plan:
    return Plan("the fill's judge", "blobsmith.filling.graphs:PatchTokens", (dinov2,))
