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
_SIDE, _MISFIT = 512, 0.1
_ERROR = 0.02  # LaMa doesn't say how sure it is, so it is trusted alike everywhere.


class LamaGuide:
    is_sharp = True

    def __init__(self, model: str, device: str | None) -> None:
        self._file = _file_of(model)
        with blaming(f"cannot load {self._file}"):
            self._session = open_session(self._file, device)

    def guess(self, level: Level, rng: np.random.Generator) -> Guess:
        seen = level.resized(_SIDE, _SIDE)
        colours, hole = seen.features[..., :3], seen.missing > 0
        painted = self._as_colours(self._run(colours, hole), colours, hole)
        return Guess(painted.clip(0, 1), np.full((_SIDE, _SIDE), _ERROR, np.float32))

    def _as_colours(self, painted: Planes, given: Planes, hole: Mask) -> Planes:
        """Exports differ in their output's channel order and range. What was known shows both."""

        def misfit(reading: Planes) -> float:
            return float(np.abs(reading - given)[~hole].mean())

        orders = painted, painted[..., ::-1]
        best = min((order / white for order in orders for white in (255, 1)), key=misfit)
        if misfit(best) > _MISFIT:
            raise BlobsmithError(f"{self._file} is no LaMa: it changes what lies around the hole")
        return best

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
