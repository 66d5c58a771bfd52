"""The `mae` guide: a masked autoencoder paints the hole, and our mender finishes the painting."""

from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask, Planes, distance_to, resize, resize_plane
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.filling.guess import Guess
from blobsmith.filling.pyramid import COLOURS, Level
from blobsmith.filling.synthesis import Drawer
from blobsmith.models.hub import locate
from blobsmith.models.inputs import IMAGENET_MEAN, IMAGENET_STD, standardised
from blobsmith.models.networks import Network
from blobsmith.models.plans import Plan
from blobsmith.progress import announce

WEIGHTS = Path(__file__).with_name("mender.safetensors")
MENDER = Plan("the fill's guide", "blobsmith.filling.guides.mender:BothWays", (WEIGHTS,))
SIDE = 112  # The mender's.

_MOST_SHOWN = 72  # Squares. It was trained on 49, and more only take longer.
_GRAZED = 0.03  # A square with less of the hole than this is still shown.


def painter_plan(folder: Path) -> Plan:
    return Plan("the MAE", "blobsmith.filling.graphs:Painter", (folder,))


class Mae:
    def __init__(self, folder: Path, device: str | None) -> None:
        config = read_json(folder / "config.json")
        if config.get("model_type") != "vit_mae":
            raise BlobsmithError(f"{folder} is not a ViTMAEForPreTraining")
        self.side: int = config["image_size"]
        self.square: int = config["patch_size"]
        self._painter = Network(painter_plan(folder), device)
        self._painter.load()

    def paint(self, picture: Planes, shown: Mask) -> Planes:
        """The picture, in [0, 1], with every square that isn't `shown` painted anew."""
        order = np.argsort(~shown, axis=None, kind="stable")
        [painted] = self._painter(standardised(picture), order[: shown.sum()], order.argsort())
        painted = (painted.transpose(1, 2, 0) * IMAGENET_STD + IMAGENET_MEAN).clip(0, 1)
        is_shown = shown.repeat(self.square, axis=0).repeat(self.square, axis=1)
        return np.where(is_shown[..., None], picture, painted)


class MaeGuide:
    is_sharp = False

    def __init__(self, model: str, device: str | None) -> None:
        folder = locate(model)
        announce("Loading the fill's guide")
        self._mae, self._mender = Mae(folder, device), Network(MENDER, device)

    def guess(self, level: Level, rng: np.random.Generator) -> Guess:
        seen, pair = level.resized(SIDE, SIDE), drafts_of(level, rng)
        missing, painting = seen.missing[..., None], paint(self._mae, level, rng)
        mended = self._mend(pair, seen.features[..., COLOURS:], missing, painting)
        colours = np.where(missing > 0, mended[..., :3].clip(0, 1), seen.features[..., :3])
        return Guess(colours, mended[..., 5].copy(), mended[..., 3:5].clip(min=0))

    def _mend(self, *given: Planes) -> Planes:
        return self._mender(*given)[0]


def drafts_of(level: Level, rng: np.random.Generator) -> Planes:
    """The colours of two fills by patches alone, stacked, at the mender's size."""
    drawer = Drawer(level, channels=3)
    return np.dstack([resize(drawer.draft(rng), SIDE, SIDE) for _ in range(2)])


def paint(mae: Mae, level: Level, rng: np.random.Generator) -> Planes:
    """The level's colours at the mender's size, as the MAE has them."""
    seen = level.resized(mae.side, mae.side)
    count = mae.side // mae.square
    missing = resize_plane(seen.missing, count, count)
    shown = _squares_to_show(missing > max(_GRAZED, missing.min()), rng)
    mirror = np.s_[:, :: -1 if rng.random() < 0.5 else 1]  # So that seeds differ more.
    painting = mae.paint(seen.smooth_guess()[..., :3][mirror], shown[mirror])[mirror]
    return resize(np.ascontiguousarray(painting), SIDE, SIDE)


def _squares_to_show(hidden: Mask, rng: np.random.Generator) -> Mask:
    """Those around the hole, and a scatter of the others."""
    away = distance_to(hidden) if hidden.any() else np.ones(hidden.shape)
    turn = np.where(hidden, np.inf, away + 3 * rng.random(hidden.shape) * (away > 1.5))
    return ~hidden & (turn <= np.sort(turn, axis=None)[:_MOST_SHOWN][-1])
