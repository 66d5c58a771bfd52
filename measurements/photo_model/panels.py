"""Small pictures, enlarged and captioned for a sheet."""

from pathlib import Path

import cv2
import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.bench.cases import Case
from blobsmith.photo import read_photo

SIDE = 256
_CAPTION, _GAP = 22, 8


def enlarged(picture: Srgb) -> Srgb:
    return cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def result_of(case: Case, results: Path) -> Srgb:
    return enlarged(read_photo(results / f"{case.name}.png").srgb())


def captioned(picture: Srgb, caption: str) -> Srgb:
    panel = np.pad(picture, ((_CAPTION, 0), (0, _GAP), (0, 0)), constant_values=255)
    return cv2.putText(panel, caption, (2, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 0, 1, cv2.LINE_AA)
