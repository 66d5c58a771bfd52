"""The coarsest level: beta diffusion, with the picture's own patches as the data distribution.

The best denoiser is the posterior mean E[x | z]. Over a finite set of patches it has a closed
form, a softmax of log-likelihoods, so there is nothing to train. The sampler takes one step, since
more earn nothing. That step is `BetaProcess`'s, in NumPy, so that a fill need not import torch.
"""

import math

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Mask
from blobsmith.filling.guess import Guess
from blobsmith.filling.patchmatch import Offsets
from blobsmith.filling.pyramid import RADIUS, SIDE, Level

ETA, SHIFT, SCALE = 1e4, 0.6, 0.39  # The paper's, for images.
ALPHA = 20 / ETA
_MISMATCH = 0.1  # The standard deviation of a known pixel about its match.
_GUESS_WEIGHT = 0.02  # Of the smooth guess, beside a known pixel.
_COST_PER_PIXEL = 0.75  # In log-probability, of the distance to a source.
_MOST_MISSING = 0.3  # Of a source patch.
_MOST_PAIRS = 10_000_000

_log_gamma = np.vectorize(math.lgamma)


def sketch(level: Level, channels: int, seed: int, guess: Guess | None = None) -> Offsets:
    """Draw the level's hole, in place. Returns each target patch's likeliest source."""
    level.features[:] = guess.features_for(level) if guess else level.smooth_guess()
    posterior = _PatchPosterior(level, channels)
    estimate = posterior.mean(corrupt(posterior.colours, np.random.default_rng(seed)))
    level.features[level.hole, :channels] = estimate[level.hole.ravel()]
    return posterior.offsets()


def corrupt(colours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The logit of z ~ Beta(ηαx, η(1 − αx))."""
    share = _share(colours)
    return np.log(rng.standard_gamma(share) / rng.standard_gamma(ETA - share))


def natural_parameters(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(slope, offset) with ln p(z | colours) = slope·logit z − offset + terms free of them."""
    share = _share(colours)
    return share, _log_gamma(share) + _log_gamma(ETA - share)


def _share(colours: np.ndarray) -> np.ndarray:
    return ETA * ALPHA * (SHIFT + SCALE * colours)


class _PatchPosterior:
    """A denoiser for flattened pixels, given the known ones and a guess at the others."""

    def __init__(self, level: Level, channels: int) -> None:
        self.shape, self.hole = level.hole.shape, level.hole.reshape(-1, 1)
        features = level.features.reshape(level.hole.size, -1)
        self.colours = features[:, :channels].astype(float).clip(0, 1)

        self.target_centres, self.target_pixels = _patches(level.targets)
        self.source_centres, self.source_pixels = _patches(_candidates(level))

        # −Σ w·(y − x)², less its term in y alone. The guess keeps the hole from drifting to grey.
        weight = np.where(self.hole, _GUESS_WEIGHT, 1) / (2 * _MISMATCH**2)
        self.log_prior = self._all_pairs(
            np.hstack([2 * weight * features, -weight]),
            np.hstack([features, np.square(features).sum(axis=1, keepdims=True)]),
        )
        down, across = (
            np.subtract.outer(*places, dtype=np.float32)
            for places in zip(self.target_centres.T, self.source_centres.T, strict=True)
        )
        apart = np.sqrt(down * down + across * across)
        self.log_prior -= np.where(apart < 0.5, 1e4, _COST_PER_PIXEL * apart)  # Never itself.
        self.log_posterior = self.log_prior

    def mean(self, logit: Float[np.ndarray, "pixels c"]) -> Float[np.ndarray, "pixels c"]:
        slope, offset = natural_parameters(self.colours)
        # The two terms are huge and nearly cancel. Centred in float64, they fit in float32.
        middle = logit.mean()
        offset = (offset - slope * middle).sum(axis=1, keepdims=True)
        state = np.hstack([logit - middle, -np.ones_like(offset)]) * self.hole
        terms = np.hstack([slope, offset])
        self.log_posterior = self.log_prior + self._all_pairs(state, terms - terms.mean(axis=0))

        # Weights that would be denormal are raised to a harmless size: CPUs crawl through those.
        relative = self.log_posterior - self.log_posterior.max(axis=1, keepdims=True)
        weights = np.exp(relative.clip(min=-30, out=relative), out=relative)
        means = weights @ _gathered(self.colours, self.source_pixels)
        means /= weights.sum(axis=1, keepdims=True)
        covered, size = self.target_pixels.ravel(), len(self.colours)
        sums = [np.bincount(covered, one, size) for one in means.reshape(len(covered), -1).T]
        counts = np.bincount(covered, minlength=size)[:, None]
        return np.where(counts, np.column_stack(sums) / counts.clip(min=1), self.colours).clip(0, 1)

    def offsets(self) -> Offsets:
        best = self.source_centres[self.log_posterior.argmax(axis=1)]
        offsets = np.zeros((*self.shape, 2), np.int32)
        offsets[tuple(self.target_centres.T)] = best - self.target_centres
        return offsets

    def _all_pairs(
        self, of_targets: np.ndarray, of_sources: np.ndarray
    ) -> Float[np.ndarray, "target source"]:
        """The dot product of per-pixel terms, summed over every pair of patches."""
        targets = _gathered(of_targets, self.target_pixels)
        return targets @ _gathered(of_sources, self.source_pixels).T


def _gathered(terms: np.ndarray, pixels: np.ndarray) -> Float[np.ndarray, "patch terms"]:
    return terms.astype(np.float32).take(pixels, axis=0).reshape(len(pixels), -1)


def _candidates(level: Level) -> Mask:
    """Patches that are partly hole serve too, or the nearest and best would be ruled out."""
    missing = cv2.blur(level.missing, (SIDE, SIDE))
    admitted = level.allowed & (missing <= max(_MOST_MISSING, missing[level.allowed].min()))
    stride = 1 + admitted.sum() * level.targets.sum() // _MOST_PAIRS  # Above 1 only for slivers.
    return admitted & ((admitted.cumsum().reshape(admitted.shape) - 1) % stride == 0)


def _patches(centres: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's (y, x), and the flat indices of its pixels."""
    steps = np.arange(-RADIUS, RADIUS + 1)
    around = np.add.outer(steps * centres.shape[1], steps).ravel()
    return np.argwhere(centres), np.add.outer(np.flatnonzero(centres), around)
