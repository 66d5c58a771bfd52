"""A pixel on an outline as a mix, I = αF + (1 − α)B, of a colour from the palette of each side.

This is the model of Bayesian matting (Chuang et al. 2001), except that a pixel may also be purely
one side's. So a side's own noise gives no opacity, and a crisp edge stays crisp.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import Mask, Plane, Planes
from blobsmith.matting.compression import edge_noise
from blobsmith.matting.laplacian import smoothed
from blobsmith.matting.palette import (
    Colours,
    Covariances,
    Gaussians,
    Palette,
    Places,
    Values,
    colours_at,
    dot,
    places_of,
    whitened,
)

_TAILS = 8  # Student's degrees of freedom: a real surface has more odd pixels than a Gaussian.
_PRIOR_SPREAD, _LEAST_SPREAD = 0.3, 0.03  # Of a mixed pixel's opacity, before and after.
_ROUGHNESS = 0.1  # How far opacity may stray from following colour, against those.
_BATCH = 16_000  # Pixels, so that the work stays in the processor's cache.


@dataclass(frozen=True, eq=False)
class Mixture:
    """What the colours alone say of each pixel."""

    share: Values  # Its opacity, if it is a mix.
    precision: Values  # Of that share: one over its variance.
    misfit: Values  # The squared distance from the nearest mix, in standard deviations.
    evidence: Float32[np.ndarray, "3 n"]  # Log likelihoods: of background, a mix, and the element.

    def posterior(self, prior: Values, softness: Values) -> tuple[Values, Values, Values]:
        """The mean and the variance of the opacity, and the chance that the pixel is a mix.

        Beforehand, `prior` is the opacity that is expected, and `softness` the chance of a mix.
        """
        odds = np.exp(self.evidence - self.evidence.max(axis=0))
        odds *= np.stack([(1 - softness) * (1 - prior), softness, (1 - softness) * prior]) + 1e-6
        _, mixed, whole = odds / odds.sum(axis=0)
        variance = 1 / (self.precision + _PRIOR_SPREAD**-2)
        share = (self.share * self.precision + prior * _PRIOR_SPREAD**-2) * variance
        mean = mixed * share + whole
        return mean, (mixed * (share**2 + variance) + whole - mean**2).clip(0), mixed


@dataclass(frozen=True, eq=False)
class Sides:
    """A picture, with the colours of an element and of its background."""

    planes: Planes
    front: Palette
    back: Palette
    damage: float  # By compression.

    def mixture(self, at: Places) -> Mixture:
        found = np.empty((6, len(at[0])), np.float32)
        for batch, pixels in self._batches(at):
            *fit, mixed = pixels.as_mix()
            found[:, batch] = *fit, pixels.as_pure(pixels.back), mixed, pixels.as_pure(pixels.front)
        return Mixture(found[0], found[1], found[2], found[3:])

    def solve(
        self, alpha: Plane, band: Mask, prior: Values, softness: Values, steps: int
    ) -> Values:
        """Write the opacities of `band` into `alpha`, and give the chance that each is a mix.

        Where a pixel's colour leaves doubt, its neighbours decide.
        """
        at = places_of(band)
        alpha[at], variance, mixed = self.mixture(at).posterior(prior, softness)
        trust = _ROUGHNESS**2 / (variance + _LEAST_SPREAD**2)
        alpha[at] = smoothed(self.planes, alpha, band, trust, self.damage, steps)
        return mixed

    def unmixed(self, at: Places, alpha: Values) -> Colours:
        """The element's own colours, F."""
        colours = np.empty((self.planes.shape[2], len(alpha)), np.float32)
        for batch, pixels in self._batches(at):
            colours[:, batch] = pixels.unmixed(alpha[batch])
        return colours

    def _batches(self, at: Places) -> Iterator[tuple[slice, "_Pixels"]]:
        for first in range(0, len(at[0]), _BATCH):
            batch = slice(first, first + _BATCH)
            some = tuple(one[batch] for one in at)
            front, back = self.front.at(some), self.back.at(some)
            noise = edge_noise(self.damage, front.mean - back.mean)
            yield batch, _Pixels(colours_at(self.planes, some), front, back, noise)


@dataclass(frozen=True, eq=False)
class _Pixels:
    seen: Colours
    front: Gaussians
    back: Gaussians
    noise: Covariances

    def as_mix(self) -> tuple[Values, Values, Values, Values]:
        """The share, its precision, the misfit and the log likelihood."""
        change, contrast = self.seen - self.back.mean, self.front.mean - self.back.mean
        share = np.full(change.shape[1], 0.5, np.float32)
        for _ in range(2):  # The spread of a mix depends on its share.
            volume, (away, along) = whitened(self._spread(share), change, contrast)
            precision = dot(along, along) + 1e-6
            share = (dot(away, along) / precision).clip(0, 1)
        rest = away - share * along
        misfit = dot(rest, rest)
        fitting = np.minimum(1, np.sqrt(2 * math.pi / precision))  # Of all shares, those that fit.
        return share, precision, misfit, _likelihood(volume, misfit) + np.log(fitting)

    def as_pure(self, side: Gaussians) -> Values:
        volume, (away,) = whitened(side.covariance + self.noise, self.seen - side.mean)
        return _likelihood(volume, dot(away, away))

    def unmixed(self, alpha: Values) -> Colours:
        """What the mix of the means leaves unexplained goes to the side that varies that way."""
        front, back = self.front, self.back
        rest = self.seen - back.mean - alpha * (front.mean - back.mean)
        _, (rest, *own) = whitened(self._spread(alpha), rest, *front.covariance)
        return front.mean + alpha * np.stack([dot(one, rest) for one in own])

    def _spread(self, alpha: Values) -> Covariances:
        front, back = self.front.covariance, self.back.covariance
        return alpha**2 * front + (1 - alpha) ** 2 * back + self.noise


def _likelihood(volume: Values, misfit: Values) -> Values:
    return -volume - (_TAILS + 3) / 2 * np.log1p(misfit / _TAILS)
