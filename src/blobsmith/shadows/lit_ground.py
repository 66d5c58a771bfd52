"""What the ground under a shadow would look like in the light."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, dilated, nearest_values
from blobsmith.shadows.surfaces import blurred

_SAMPLES, _STEP = 500, 2
_LIKE_IN_BRIGHTNESS, _LIKE_IN_HUE = 0.3, 0.1  # A guess errs mostly in how deep the shade is.
# Below this likeness to every sample, a place keeps its guess. A darker one is likely just deeper.
_UNLIKE, _UNLIKE_IF_DARKER = 1e-2, 1e-5


def lit_ground(guess: Planes, unknown: Mask, ring: Mask) -> Planes:
    """Each place takes the mean of the samples on the `ring` that are near it and like its guess.

    So where a shadow falls on a path and on a lawn, each is matched to its own lit part.
    """
    there = np.argwhere(ring)
    there = there[np.random.default_rng(0).permutation(len(there))[:_SAMPLES]]
    samples = blurred(guess, ring, 1.5)[*there.T]
    asked = np.zeros_like(unknown)
    asked[::_STEP, ::_STEP] = dilated(unknown)[::_STEP, ::_STEP]
    here, own = np.argwhere(asked), guess[asked]

    nearness = (_squared_distances(here, there) + 9) ** -2
    unlike = _squared_distances(_scaled(own), _scaled(samples))
    weights = nearness * np.exp(-0.5 * unlike.clip(max=30))
    total = nearness.sum(axis=1, keepdims=True)
    usual = nearness @ samples.mean(axis=1, keepdims=True) / total
    is_darker = own.mean(axis=1, keepdims=True) < usual
    doubt = total * np.where(is_darker, _UNLIKE_IF_DARKER, _UNLIKE).astype(np.float32)
    lit = guess.copy()
    lit[asked] = (weights @ samples + doubt * own) / (weights.sum(axis=1, keepdims=True) + doubt)
    return cv2.blur(nearest_values(lit, asked), (3, 3))


def _scaled(colours: np.ndarray) -> np.ndarray:
    brightness = colours.mean(axis=1, keepdims=True)
    return np.hstack([brightness / _LIKE_IN_BRIGHTNESS, (colours - brightness) / _LIKE_IN_HUE])


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = first.astype(np.float32), second.astype(np.float32)
    return (
        np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1) - 2 * first @ second.T
    )
