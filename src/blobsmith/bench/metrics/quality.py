"""torchmetrics' measures. No true result exists, so each compares with the original photo."""

import threading
from collections.abc import Iterable

import torch
import torchmetrics
from jaxtyping import UInt8
from torch import Tensor, nn
from torchmetrics.functional.image import (
    peak_signal_noise_ratio,
    structural_similarity_index_measure,
)
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

from blobsmith.arrays import Srgb
from blobsmith.bench.cases import Task
from blobsmith.bench.metrics.card import Card, Scores

_HIGHEST_PSNR = 100.0  # An untouched photo's is infinite.
_LIBRARY = f"torchmetrics {torchmetrics.__version__}"
_ORIGINAL = "The whole original photo, so doing nothing scores best."

PIXELS = Card(
    name="psnr-ssim",
    revision=_LIBRARY,
    against=_ORIGINAL,
    preprocessing=(
        f"8-bit sRGB at full size. PSNR is capped at {_HIGHEST_PSNR:g} dB. "
        "SSIM has an 11 × 11 Gaussian window with σ = 1.5."
    ),
)
LPIPS = Card(
    name="lpips",
    model="LPIPS on torchvision's AlexNet",
    revision=f"IMAGENET1K_V1, {_LIBRARY}",
    against=_ORIGINAL,
    preprocessing="sRGB at full size, scaled to [−1, 1].",
)
FID = Card(
    name="fid",
    model="torch-fidelity's inception-v3-compat",
    revision=f"2015-12-05, {_LIBRARY}",
    against="All of a method's results against their original photos. It falls as sets grow.",
    preprocessing="8-bit sRGB, TensorFlow's bilinear to 299 × 299; 2048 features.",
)


def psnr_and_ssim(task: Task, result: Srgb) -> Scores:
    new, old = _batch(result) / 255, _batch(task.photo) / 255
    psnr = peak_signal_noise_ratio(new, old, data_range=1.0)
    ssim = structural_similarity_index_measure(new, old, data_range=1.0)
    return {"psnr": min(psnr.item(), _HIGHEST_PSNR), "ssim": torch.as_tensor(ssim).item()}


class Lpips:
    def __init__(self, device: torch.device) -> None:
        self._metric = LearnedPerceptualImagePatchSimilarity("alex", normalize=True).to(device)
        self._lock = threading.Lock()  # The metric keeps state.

    @torch.no_grad()
    def __call__(self, task: Task, result: Srgb) -> Scores:
        new, old = (_batch(one).to(self._metric.device) / 255 for one in (result, task.photo))
        with self._lock:
            return {"lpips": self._metric(new, old).item()}


class Fid:
    """It stays on the CPU, because it needs float64."""

    def __init__(self, features: int | nn.Module = 2048) -> None:
        self._metric = FrechetInceptionDistance(features, antialias=False)

    @torch.no_grad()
    def __call__(self, originals_and_results: Iterable[tuple[Srgb, Srgb]]) -> float:
        self._metric.reset()
        for original, result in originals_and_results:
            self._metric.update(_batch(original), real=True)
            self._metric.update(_batch(result), real=False)
        return self._metric.compute().item()


def _batch(picture: Srgb) -> UInt8[Tensor, "1 3 height width"]:
    return torch.tensor(picture).permute(2, 0, 1)[None]
