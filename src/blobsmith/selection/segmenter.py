"""SAM 2.1. Places are given as fractions of the picture's width and height."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import TypeAlias

import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.geometry import Box, Point
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network
from blobsmith.models.plans import Plan
from blobsmith.selection.proposal import Corners, Proposal

Embedding: TypeAlias = list[np.ndarray]  # Three levels, finest first.

_STRIDE = 16  # Pixels to a cell of the coarsest level.
_OUTSIDE = -12.0  # A logit.
_NOT_HERE, _HERE, _TOP_LEFT, _BOTTOM_RIGHT = range(4)  # SAM's labels of a prompt's points.


def plans(folder: Path) -> list[Plan]:
    makers = "blobsmith.selection.graphs:SamEncoder", "blobsmith.selection.graphs:SamDecoder"
    return [Plan("the selector model", maker, (folder,)) for maker in makers]


class Segmenter:
    def __init__(self, folder: Path, device: str | None) -> None:
        config = read_json(folder / "config.json")
        if not str(config.get("model_type")).startswith("sam2"):
            raise BlobsmithError(f"{folder} is not a Sam2Model")
        self.folder = folder
        self.side: int = config["prompt_encoder_config"]["image_size"]
        encoder, decoder = plans(folder)
        self._encoder = Network(encoder, device)
        self._decoder = Network(decoder, device, "each click")

    def load(self) -> None:
        self._encoder.load()
        self._decoder.load()

    def embed(self, picture: Srgb) -> Embedding:
        """The slow half of SAM, which doesn't depend on the prompt."""
        return self.glance(picture, self.side, self.side, doing="Encoding the photo")

    def glance(self, picture: Srgb, width: int, height: int, doing: str = "") -> Embedding:
        """An embedding at any multiples of 32 pixels. Its cost follows its area."""
        batch = imagenet_batch(picture, width, height)
        return self._encoder.remembered(batch, doing=doing, kept_as=np.float16)

    def propose(
        self,
        embedding: Embedding,
        *,
        at: Sequence[Point] = (),
        not_at: Sequence[Point] = (),
        box: Corners | None = None,
    ) -> list[Proposal]:
        """SAM's three readings of an ambiguous prompt: roughly the whole, a part and a detail."""
        return self.read(embedding, at=at, not_at=not_at, box=box)[1:]

    def read(
        self,
        embedding: Embedding,
        *,
        at: Sequence[Point] = (),
        not_at: Sequence[Point] = (),
        box: Corners | None = None,
        within: Corners = (0, 0, 1, 1),
    ) -> list[Proposal]:
        """SAM's reading of a prompt that leaves no doubt, and then those that `propose` gives."""
        rows, columns = embedding[-1].shape[-2:]
        window = Box.holding(np.multiply(within, (columns, rows) * 2).tolist())
        # SAM knows one size of cell, so a glance is put to it as the middle of a full picture.
        cells = np.array([columns, rows], np.float32)
        centres = np.dstack(
            np.meshgrid(*(np.arange(0.5, count, dtype=np.float32) for count in cells))
        )
        points, labels = [*at, *not_at], [_HERE] * len(at) + [_NOT_HERE] * len(not_at)
        if box:
            points, labels = [*points, box[:2], box[2:]], [*labels, _TOP_LEFT, _BOTTOM_RIGHT]
        masks, scores = self._decoder(
            *(_part(level, window, columns) for level in embedding),
            (centres[window.slices] - cells / 2) * (_STRIDE / self.side) + 0.5,
            (np.array(points, np.float32) - 0.5) * cells * _STRIDE + (self.side - 1) / 2,
            np.array(labels, np.int64),
        )
        logits = np.full((len(masks), *embedding[0].shape[-2:]), _OUTSIDE, np.float32)
        _part(logits, window, columns)[:] = masks
        return list(map(Proposal, logits, scores.tolist()))


def _part(level: np.ndarray, window: Box, columns: int) -> np.ndarray:
    """The `window` of a level whose width spans so many `columns` of cells."""
    x0, y0, x1, y1 = (side * level.shape[-1] // columns for side in astuple(window))
    return level[..., y0:y1, x0:x1]
