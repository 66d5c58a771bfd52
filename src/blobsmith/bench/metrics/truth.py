"""A result against the true one. Distance misses blur and PSNR rewards it: read all three."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb, resize
from blobsmith.bench.cases import Task
from blobsmith.bench.metrics.card import Card, Scores
from blobsmith.bench.tokens import Tokeniser, normalised
from blobsmith.geometry import Box
from blobsmith.models.pins import DINOV2

_DIFFERENT = 10  # Levels of 255.
_DENOISING = 2  # Pixels, as σ. Grain would otherwise lead the area across the photo.
_FLOOR = 0.1  # Levels. It keeps PSNR and texture finite on a blank wall.
_AREA = (
    f"The scored area is the thing and whatever touches it and differs from the truth by over "
    f"{_DIFFERENT} levels (blurred with σ = {_DENOISING}, the channels' mean), less what the "
    "case says to ignore."
)

DISTANCE = Card(
    name="distance",
    model=DINOV2,
    against=f"The truth: 1 − cosine between patch tokens, averaged over the scored area. {_AREA}",
    preprocessing=(
        "The area's box with a quarter's margin, bicubic to 224 × 224, ImageNet's statistics; "
        "the last layer's tokens."
    ),
)
FIDELITY = Card(
    name="psnr-texture",
    against=(
        "The truth, over the scored area. Texture is the result's mean absolute Laplacian over "
        f"the truth's: below 1 is blurred, above 1 is noisy. {_AREA}"
    ),
    preprocessing=f"8-bit sRGB, and its grey for texture. Both have a floor of {_FLOOR} levels.",
)


def scored_area(photo: Srgb, truth: Srgb, thing: Mask, ignored: Mask | None = None) -> Mask:
    """The thing, and what goes with it, such as its shadow or its reflection."""
    counted = np.ones_like(thing) if ignored is None else ~ignored
    difference = cv2.GaussianBlur(photo.astype(np.float32) - truth, (0, 0), _DENOISING)
    differs = (np.abs(difference).mean(axis=2) > _DIFFERENT) & counted
    _, parts = cv2.connectedComponents((thing | differs).view(np.uint8))
    return np.isin(parts, np.unique(parts[thing])) & counted


def distance(result: Srgb, truth: Srgb, area: Mask, tokenise: Tokeniser) -> float:
    """1 − cosine between the two pictures' patch tokens, each weighed by its share of `area`."""
    box = Box.around(area)
    dx, dy = box.width // 4, box.height // 4
    crop = (Box(box.x0 - dx, box.y0 - dy, box.x1 + dx, box.y1 + dy) & Box.of(area)).slices
    cosines = np.vecdot(normalised(tokenise(result[crop])), normalised(tokenise(truth[crop])))
    shares = resize(area[crop][..., None].astype(np.float32), *cosines.shape[::-1])[..., 0]
    return 1 - float(np.average(cosines, weights=shares))


def psnr(result: Srgb, truth: Srgb, area: Mask) -> float:
    error = np.square(result[area] - truth[area].astype(float)).mean()
    return 10 * math.log10(255**2 / (error + _FLOOR**2))


def texture(result: Srgb, truth: Srgb, area: Mask) -> float:
    """The result's fine detail over the truth's. 1 is right."""

    def roughness(picture: Srgb) -> float:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        return float(np.abs(cv2.Laplacian(grey, cv2.CV_32F))[area].mean()) + _FLOOR

    return roughness(result) / roughness(truth)


def truth_and_area(task: Task) -> tuple[Srgb, Mask]:
    assert task.truth is not None
    return task.truth, scored_area(task.photo, task.truth, task.mask, task.ignored)


def score_distance(tokenise: Tokeniser, task: Task, result: Srgb) -> Scores:
    return {"distance": distance(result, *truth_and_area(task), tokenise)}


def score_fidelity(task: Task, result: Srgb) -> Scores:
    truth, area = truth_and_area(task)
    return {"true_psnr": psnr(result, truth, area), "texture": texture(result, truth, area)}
