"""SAM 2.1. Places are given as fractions of the picture's width and height."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import TypeAlias

import numpy as np

from blobsmith.arrays import Srgb, digest
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.geometry import Box, Point
from blobsmith.models.conversion import Plan
from blobsmith.models.hub import fingerprint
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network
from blobsmith.progress import announce
from blobsmith.selection.cache import cached
from blobsmith.selection.proposal import Corners, Proposal

Embedding: TypeAlias = list[np.ndarray]  # Three levels, finest first.

_OUTSIDE = -12.0  # A logit.
_NOT_HERE, _HERE, _TOP_LEFT, _BOTTOM_RIGHT = range(4)  # SAM's labels of a prompt's points.


class Segmenter:
    def __init__(self, folder: Path, device: str | None) -> None:
        config = read_json(folder / "config.json")
        if not str(config.get("model_type")).startswith("sam2"):
            raise BlobsmithError(f"{folder} is not a Sam2Model")
        self.folder, self._device = folder, device
        self.side: int = config["prompt_encoder_config"]["image_size"]
        self._encoders: dict[int, Network] = {}
        plan = Plan("the selector model", "blobsmith.selection.graphs:SamDecoder", (folder,))
        self._decoder = Network(plan, device, "each click")

    def load(self) -> None:
        self._encoder(self.side).load()
        self._decoder.load()

    def embed(self, picture: Srgb) -> Embedding:
        """The slow half of SAM, which doesn't depend on the prompt."""
        stored = cached(digest(picture, fingerprint(self.folder)), lambda: self._encode(picture))
        return [stored[name].astype(np.float32) for name in sorted(stored)]

    def glance(self, picture: Srgb, side: int) -> Embedding:
        """An embedding at any multiple of 32 pixels. Its cost follows its area."""
        return self._encoder(side)(imagenet_batch(picture, side, side))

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
        cells = embedding[-1].shape[-1]
        window = Box.holding([side * cells for side in within])
        steps = (np.arange(cells, dtype=np.float32) + 0.5) / cells
        centres = np.dstack(np.meshgrid(steps, steps))[window.slices]
        points, labels = [*at, *not_at], [_HERE] * len(at) + [_NOT_HERE] * len(not_at)
        if box:
            points, labels = [*points, box[:2], box[2:]], [*labels, _TOP_LEFT, _BOTTOM_RIGHT]
        masks, scores = self._decoder(
            *(_part(level, window, cells) for level in embedding),
            centres,
            np.array(points, np.float32) * self.side - 0.5,
            np.array(labels, np.int64),
        )
        logits = np.full((len(masks), *embedding[0].shape[-2:]), _OUTSIDE, np.float32)
        _part(logits, window, cells)[:] = masks
        return list(map(Proposal, logits, scores.tolist()))

    def _encode(self, picture: Srgb) -> dict[str, np.ndarray]:
        self._encoder(self.side).load()
        announce("Encoding the photo")
        # Rounded before first use, so that a cached embedding gives the very same mask.
        levels = [level.astype(np.float16) for level in self.glance(picture, self.side)]
        return {f"level{index}": level for index, level in enumerate(levels)}

    def _encoder(self, side: int) -> Network:
        maker = "blobsmith.selection.graphs:SamEncoder"
        plan = Plan("the selector model", maker, (self.folder,), (side,))
        network = Network(plan, self._device, "each photo" if side == self.side else "each edit")
        return self._encoders.setdefault(side, network)


def _part(level: np.ndarray, window: Box, cells: int) -> np.ndarray:
    """The `window` of a level whose side spans so many `cells`."""
    x0, y0, x1, y1 = (side * level.shape[-1] // cells for side in astuple(window))
    return level[..., y0:y1, x0:x1]
