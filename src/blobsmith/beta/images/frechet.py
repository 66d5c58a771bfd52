"""The Fréchet distance between two sets of images."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from typing import Self, TypeAlias

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.arrays import Srgb
from blobsmith.beta.images.pixels import Images
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.models.devices import Residence
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import locate
from blobsmith.photo import Photo
from blobsmith.progress import Progress

Describer: TypeAlias = Callable[[Srgb], Float[Tensor, "width"]]


_GROUPS, _STUDENT = 20, 2.093  # For 95% and 19 degrees of freedom.


@dataclass(frozen=True)
class Score:
    distance: float
    margin: float  # Of its 95% interval, over draws of as many samples.
    contrast: float  # The mean deviation within an image, as a share of the real images'.

    @classmethod
    def of(cls, images: Images, features: np.ndarray, real: Images, wanted: np.ndarray) -> Self:
        """The interval is the jackknife's: a bootstrap's repeated images would add to the bias."""
        groups = np.arange(len(features)) % _GROUPS
        without = [frechet_distance(features[groups != one], wanted) for one in range(_GROUPS)]
        margin = _STUDENT * np.std(without) * np.sqrt(_GROUPS - 1)
        ours, theirs = (one.std(axis=(1, 2, 3)).mean() for one in (images, real))
        return cls(frechet_distance(features, wanted), float(margin), float(ours / theirs))

    @classmethod
    def mean(cls, scores: Sequence[Self]) -> Self:
        """Its margin still covers only the drawing of samples, and not the training of models."""
        distances, margins, contrasts = np.array([astuple(one) for one in scores]).T
        margin = np.linalg.norm(margins) / len(scores)
        return cls(float(distances.mean()), float(margin), float(contrasts.mean()))


def dinov2(model: str, device: torch.device) -> Describer:
    return Dinov2(locate(model), Residence(device)).describe


def inception(device: torch.device) -> Describer:
    """The network that defines FID, which torch-fidelity downloads."""
    from torch_fidelity import FeatureExtractorInceptionV3

    try:
        network = FeatureExtractorInceptionV3("inception-v3-compat", ["2048"]).to(device)
    except (OSError, RuntimeError) as error:
        raise BlobsmithError(f"FID needs Inception's weights: {first_line(error)}") from error
    return lambda picture: network(torch.tensor(picture).permute(2, 0, 1)[None].to(device))[0][0]


@torch.inference_mode()
def features_of(
    images: Images, describe: Describer, progress: Progress
) -> Float[np.ndarray, "n d"]:
    features = []
    for index, image in enumerate(images):
        progress("Describing", index / len(images))
        features.append(describe(Photo(image).srgb()).cpu().numpy().astype(np.float64))
    return np.stack(features)


def frechet_distance(first: Float[np.ndarray, "n d"], second: Float[np.ndarray, "m d"]) -> float:
    """Squared, between normals fitted to each, as FID is. It falls as the sets grow."""
    if min(len(first), len(second)) < 2:
        raise BlobsmithError("a Fréchet distance needs at least two images on each side")
    # With Σ = RᵀR, the trace of √(Σ₁Σ₂) is the sum of R₁R₂ᵀ's singular values.
    one, other = (
        np.linalg.qr(rows - rows.mean(axis=0), mode="r") / np.sqrt(len(rows) - 1)
        for rows in (first, second)
    )
    shift = first.mean(axis=0) - second.mean(axis=0)
    overlap = np.linalg.svdvals(one @ other.T).sum()
    return float(shift @ shift + np.square(one).sum() + np.square(other).sum() - 2 * overlap)
