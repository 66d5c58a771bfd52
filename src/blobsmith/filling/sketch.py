"""The coarsest level: beta diffusion, with the picture's own patches as the data distribution.

The best denoiser is the posterior mean E[x | z]. Over a finite set of patches it has a closed
form, a softmax of log-likelihoods, so there is nothing to train.
"""

import cv2
import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.arrays import Mask
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.sampling import sample
from blobsmith.diffusion.schedules import geometric_grid
from blobsmith.filling.guess import Guess
from blobsmith.filling.matching import Offsets
from blobsmith.filling.pyramid import RADIUS, SIDE, Level

_PROCESS = BetaProcess()
_LEVELS = geometric_grid(20 / _PROCESS.eta, 3000 / _PROCESS.eta, steps=1)  # More earn nothing.
_MISMATCH = 0.1  # The standard deviation of a known pixel about its match.
_GUESS_WEIGHT, _GUIDE_WEIGHT = 0.02, 0.3  # Of the smooth guess or a guide's, beside a known pixel.
_COST_PER_PIXEL = 0.75  # In log-probability, of the distance to a source.
_MOST_MISSING = 0.3  # Of a source patch.
_MOST_PAIRS = 10_000_000


def sketch(level: Level, channels: int, seed: int, guess: Guess | None = None) -> Offsets:
    """Draw the level's hole, in place. Returns each target patch's likeliest source."""
    level.features[:] = guess.sketched(level) if guess else level.smooth_guess()
    posterior = _PatchPosterior(level, channels, _GUIDE_WEIGHT if guess else _GUESS_WEIGHT)
    rng = torch.Generator().manual_seed(seed)
    estimate = sample(_PROCESS, posterior, posterior.colours, _LEVELS, rng).estimate
    level.features[level.hole, :channels] = estimate.numpy()[level.hole.ravel()]
    return posterior.offsets()


class _PatchPosterior:
    """A denoiser for flattened pixels, given the known ones and a guess at the others."""

    def __init__(self, level: Level, channels: int, guess_weight: float) -> None:
        self.shape = level.hole.shape
        features = torch.from_numpy(level.features).flatten(0, 1)
        self.colours = features[:, :channels].double().clamp(0, 1)
        self.hole = torch.from_numpy(level.hole).flatten().float()

        self.target_centres, self.target_pixels = _patches(level.targets)
        self.source_centres, self.source_pixels = _patches(_candidates(level))

        # −Σ w·(y − x)², less its term in y alone. The guess keeps the hole from drifting to grey.
        weight = (1 - self.hole * (1 - guess_weight))[:, None] / (2 * _MISMATCH**2)
        self.log_prior = self._all_pairs(
            torch.cat([2 * weight * features, -weight], dim=1),
            torch.cat([features, features.square().sum(dim=1, keepdim=True)], dim=1),
        )
        apart = torch.cdist(self.target_centres.float(), self.source_centres.float())
        self.log_prior -= torch.where(apart < 0.5, 1e4, _COST_PER_PIXEL * apart)  # Never itself.
        self.log_posterior = self.log_prior

    def __call__(
        self, logit: Float[Tensor, "pixels c"], alpha: Tensor
    ) -> Float[Tensor, "pixels c"]:
        slope, offset = _PROCESS.natural_parameters(self.colours, alpha)
        # The two terms are huge and nearly cancel. Centred in float64, they fit in float32.
        middle = logit.mean()
        offset = (offset - slope * middle).sum(dim=1, keepdim=True)
        state = torch.cat([logit - middle, -torch.ones_like(offset)], dim=1) * self.hole[:, None]
        terms = torch.cat([slope, offset], dim=1)
        self.log_posterior = self.log_prior + self._all_pairs(state, terms - terms.mean(dim=0))

        # Weights that would be denormal are raised to a harmless size: CPUs crawl through those.
        relative = self.log_posterior - self.log_posterior.amax(dim=1, keepdim=True)
        weights = relative.clamp_min_(-30).softmax(dim=1)
        means = weights @ self.colours[self.source_pixels].flatten(1).float()
        covered = self.target_pixels.flatten()
        means = means.reshape(len(covered), -1).double()
        index = covered[:, None].expand_as(means)
        return self.colours.scatter_reduce(0, index, means, "mean", include_self=False).clamp(0, 1)

    def offsets(self) -> Offsets:
        best = self.source_centres[self.log_posterior.argmax(dim=1)]
        offsets = np.zeros((*self.shape, 2), np.int32)
        offsets[tuple(self.target_centres.T.numpy())] = (best - self.target_centres).numpy()
        return offsets

    def _all_pairs(self, of_targets: Tensor, of_sources: Tensor) -> Float[Tensor, "target source"]:
        """The dot product of per-pixel terms, summed over every pair of patches."""
        targets = of_targets.float()[self.target_pixels].flatten(1)
        return targets @ of_sources.float()[self.source_pixels].flatten(1).T


def _candidates(level: Level) -> Mask:
    """Patches that are partly hole serve too, or the nearest and best would be ruled out."""
    missing = cv2.blur(level.missing, (SIDE, SIDE))
    admitted = level.allowed & (missing <= max(_MOST_MISSING, missing[level.allowed].min()))
    stride = 1 + admitted.sum() * level.targets.sum() // _MOST_PAIRS  # Above 1 only for slivers.
    return admitted & ((admitted.cumsum().reshape(admitted.shape) - 1) % stride == 0)


def _patches(centres: Mask) -> tuple[Tensor, Tensor]:
    """Each patch's (y, x), and the flat indices of its pixels."""
    places, width = torch.from_numpy(centres).nonzero(), centres.shape[1]
    steps = torch.arange(-RADIUS, RADIUS + 1)
    around = (steps[:, None] * width + steps).flatten()
    return places, (places[:, 0] * width + places[:, 1])[:, None] + around
