"""Whether a removal took the thing's labelled shadow with it, and nothing else."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Srgb, distance_to
from blobsmith.bench.cases import Task
from blobsmith.bench.metrics.card import Card, Scores

_MARGIN = 1 / 50  # Of the photo's longer side. Any removal redraws a rim around the thing.
_LIGHTER = 1.2
_CHANGED = 12  # Levels of 255.

SHADOW = Card(
    name="shadow",
    against=(
        f"The original photo. Cleared is the share of the labelled shadow that became at least "
        f"{_LIGHTER} times as light. Harm is the area outside thing and shadow that changed by "
        f"over {_CHANGED} levels, over the thing's area."
    ),
    preprocessing=(
        f"8-bit sRGB as grey, blurred with σ = 1. A margin of {_MARGIN:.0%} of the longer side is "
        "left out: around the thing for cleared, and around thing and shadow for harm."
    ),
)


def cleared(
    result: Srgb, photo: Srgb, thing: Mask, shadow: Mask, ignored: Mask | None = None
) -> float | None:
    """The share of the shadow that became lighter. None if all of it lies within the margin."""
    if not (judged := shadow & _clear_of(thing, ignored)).any():
        return None
    before, after = _brightness(photo)[judged], _brightness(result)[judged]
    return float(((after >= _LIGHTER * before) & (after > before)).mean())  # Black must change too.


def harm(
    result: Srgb, photo: Srgb, thing: Mask, shadow: Mask, ignored: Mask | None = None
) -> float:
    """The area that changed away from thing and shadow, in units of the thing's."""
    changed = np.abs(_brightness(result) - _brightness(photo)) > _CHANGED
    return float((changed & _clear_of(thing | shadow, ignored)).sum() / thing.sum())


def score_shadow(task: Task, result: Srgb) -> Scores:
    assert task.shadow is not None
    given = result, task.photo, task.mask, task.shadow, task.ignored
    share = cleared(*given)
    return ({} if share is None else {"cleared": share}) | {"harm": harm(*given)}


def _clear_of(mask: Mask, ignored: Mask | None) -> Mask:
    beyond = distance_to(mask) > _MARGIN * max(mask.shape)
    return beyond if ignored is None else beyond & ~ignored


def _brightness(picture: Srgb) -> Plane:
    grey = cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_RGB2GRAY)
    return cv2.GaussianBlur(grey, (0, 0), 1)
