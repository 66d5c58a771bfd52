"""How a model does on held-out photos: its losses, and a sheet of its edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from blobsmith.arrays import Srgb, from_unit, sheet
from blobsmith.blobctrl.training.examples import Example
from blobsmith.blobctrl.training.objective import Learner, Losses
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.files import make_folder
from blobsmith.photo import Photo, write_photo
from blobsmith.progress import no_progress

_MOST_STEPS, _SHOWN_SIDE = 20, 128
_SHOWN_PIXELS, _MOST_SHOWN = 2 * 512**2, 8


@dataclass(frozen=True)
class Validation:
    learner: Learner
    examples: Sequence[Example]
    at_once: int
    folder: Path

    def __call__(self, module: nn.Module, iteration: int) -> dict[str, float | Srgb]:
        picture = self._sheet(module)
        make_folder(self.folder)
        write_photo(Photo(picture), self.folder / f"{iteration:07}.png", overwrite=True)
        fused, identity = self._losses(module)
        return {"held-out loss": fused, "held-out identity loss": identity, "edits": picture}

    def _losses(self, module: nn.Module) -> list[float]:
        """With the same noise every time."""
        rng, losses = torch.Generator(next(module.parameters()).device).manual_seed(0), []
        for first in range(0, len(self.examples), self.at_once):
            batch = self.examples[first : first + self.at_once]
            errors = self.learner.errors(module, batch, rng)
            losses.append([*map(float, Losses.of(errors, batch))])
        return np.mean(losses, axis=0).tolist()

    def _sheet(self, module: nn.Module) -> Srgb:
        """Rows: background, foreground, the head's own guess, the edit, and the right answer."""
        painter, side = self.learner.painter(module), len(self.examples[0].answer)
        shown = self.examples[: min(max(_SHOWN_PIXELS // side**2, 1), _MOST_SHOWN)]
        conditionings = [one.conditioning for one in shown]
        settings = BlobCtrl(steps=min(painter.habits["steps"], _MOST_STEPS))
        edits = [painter.paint(one, settings, 0, no_progress) for one in conditionings]
        drawn = [*self.learner.own_estimates(module, shown), *edits]
        frames = np.array(
            [one.background for one in conditionings]
            + [one.foreground for one in conditionings]
            + [from_unit(one, np.uint8) for one in drawn]
            + [one.answer for one in shown]
        )
        zoom = max(_SHOWN_SIDE // side, 1)
        return sheet(frames.repeat(zoom, axis=1).repeat(zoom, axis=2), len(shown))
