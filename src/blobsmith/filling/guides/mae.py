"""The `mae` guide: a masked autoencoder paints the hole, and our mender finishes the painting."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from blobsmith.arrays import Mask, Planes, distance_to, resize
from blobsmith.filling.guess import Guess
from blobsmith.filling.guides.islands import without_islands
from blobsmith.filling.guides.mender import SIDE, Mender
from blobsmith.filling.pyramid import COLOURS, Level
from blobsmith.models.devices import check_finite, pick_device
from blobsmith.models.hub import locate
from blobsmith.models.mae import Mae
from blobsmith.progress import announce

WEIGHTS = Path(__file__).with_name("mender.safetensors")

_MOST_SHOWN = 72  # Squares. It was trained on 49, and more only take longer.
_GRAZED = 0.03  # A square with less of the hole than this is still shown.


class MaeGuide:
    def __init__(self, model: str, device: str | None) -> None:
        folder, self._device = locate(model), pick_device(device)
        announce("Loading the fill's guide")
        self._mae, self._mender = Mae(folder, self._device), Mender()
        self._mender.load_state_dict(load_file(WEIGHTS))
        self._mender.to(self._device).eval()

    def guess(self, level: Level, drafts: Sequence[Planes], rng: np.random.Generator) -> Guess:
        seen, pair = level.resized(SIDE, SIDE), [resize(draft, SIDE, SIDE) for draft in drafts]
        missing, painting = seen.missing[..., None], paint(self._mae, level, rng)
        mended = self._mend(np.dstack(pair), seen.features[..., COLOURS:], missing, painting)
        colours = np.where(missing > 0, mended[..., :3].clip(0, 1), seen.features[..., :3])
        colours = without_islands(colours, seen.missing > 0)
        return Guess(colours, mended[..., 5].copy(), mended[..., 3:5].clip(min=0))

    @torch.inference_mode()
    def _mend(self, *given: Planes) -> Planes:
        """The mean of what the mender makes of the crop and of its mirror image."""
        maps = [torch.from_numpy(one).permute(2, 0, 1).to(self._device) for one in given]
        upright, mirrored = self._mender(*(torch.stack([one, one.flip(2)]) for one in maps))
        check_finite("the fill's guide", upright, mirrored)
        return ((upright + mirrored.flip(2)) / 2).permute(1, 2, 0).cpu().numpy()


def paint(mae: Mae, level: Level, rng: np.random.Generator) -> Planes:
    """The level's colours at the mender's size, as the MAE has them."""
    seen = level.resized(mae.side, mae.side)
    count = mae.side // mae.square
    missing = resize(seen.missing[..., None], count, count)[..., 0]
    shown = _squares_to_show(missing > max(_GRAZED, missing.min()), rng)
    picture = torch.from_numpy(seen.smooth_guess()[..., :3]).permute(2, 0, 1)
    mirror = [-1] if rng.random() < 0.5 else []  # So that seeds differ more.
    painting = mae.paint(picture.flip(mirror), torch.from_numpy(shown).flip(mirror)).flip(mirror)
    return resize(painting.permute(1, 2, 0).contiguous().numpy(), SIDE, SIDE)


def _squares_to_show(hidden: Mask, rng: np.random.Generator) -> Mask:
    """Those around the hole, and a scatter of the others."""
    away = distance_to(hidden) if hidden.any() else np.ones(hidden.shape)
    turn = np.where(hidden, np.inf, away + 3 * rng.random(hidden.shape) * (away > 1.5))
    return ~hidden & (turn <= np.sort(turn, axis=None)[:_MOST_SHOWN][-1])
