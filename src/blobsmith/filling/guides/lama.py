"""The `lama` guide: LaMa (Suvorov et al. 2022) from an ONNX file, as OpenCV's model zoo has it."""

from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask, Planes
from blobsmith.errors import BlobsmithError, blaming
from blobsmith.filling.guess import Guess
from blobsmith.filling.pyramid import Level
from blobsmith.models.hub import locate_any
from blobsmith.models.networks import open_session
from blobsmith.models.pins import LAMA_FILE

_FILES = LAMA_FILE, "lama_fp32.onnx"  # OpenCV's and Carve's.
_SIDE = 512
_ERROR = 0.02  # LaMa doesn't say how sure it is, so it is trusted alike everywhere.
_TEST_COLOUR = np.array([0.8, 0.45, 0.2], np.float32)


class LamaGuide:
    is_sharp = True

    def __init__(self, model: str, device: str | None) -> None:
        self._file = _file_of(model)
        with blaming(f"cannot load {self._file}"):
            self._session = open_session(self._file, device)
        self._channels, self._white = self._conventions()

    def guess(self, level: Level, rng: np.random.Generator) -> Guess:
        seen = level.resized(_SIDE, _SIDE)
        painted = self._run(seen.features[..., :3], seen.missing > 0)
        colours = (painted[..., self._channels] / self._white).clip(0, 1)
        return Guess(colours, np.full((_SIDE, _SIDE), _ERROR, np.float32))

    def _conventions(self) -> tuple[slice, int]:
        """Exports differ in their output's channel order and range. An orange card shows both."""
        hole = np.pad(np.ones((32, 32), bool), (_SIDE - 32) // 2)
        painted = self._run(np.tile(_TEST_COLOUR, (_SIDE, _SIDE, 1)), hole)
        means = np.array([painted[part].mean(axis=0) for part in (hole, ~hole)])
        for channels in (np.s_[:], np.s_[::-1]):
            for white in (255, 1):
                if np.allclose(means[:, channels] / white, _TEST_COLOUR, atol=0.1):
                    return channels, white
        raise BlobsmithError(f"{self._file} is no LaMa: it fails to fill a hole in a plain card")

    def _run(self, colours: Planes, hole: Mask) -> Planes:
        image = (colours * ~hole[..., None]).transpose(2, 0, 1)[None]
        inputs = {"image": np.ascontiguousarray(image), "mask": hole[None, None] * np.float32(1)}
        contract = f"takes an image and a mask of {_SIDE} × {_SIDE} pixels and gives an image"
        with blaming(f"{self._file} is no LaMa, which {contract}"):
            painted = self._session.run(None, inputs)[0].reshape(3, _SIDE, _SIDE)
        if not np.isfinite(painted).all():
            raise BlobsmithError(f"{self._file} returned NaN; it may be damaged")
        return painted.transpose(1, 2, 0).astype(np.float32, order="C")


def _file_of(model: str) -> Path:
    """A file, a folder with one ONNX file, or a folder or a model on the hub with a known one."""
    path = Path(model).expanduser()
    if path.suffix == ".onnx":
        return path
    files = list(path.glob("*.onnx"))
    return files[0] if len(files) == 1 else locate_any(model, [[name] for name in _FILES])[0]
