"""Two sizes of image model."""

from dataclasses import dataclass

from blobsmith.beta.images.network import Architecture
from blobsmith.beta.training import Hyperparameters


@dataclass(frozen=True)
class Preset:
    architecture: Architecture
    hyperparameters: Hyperparameters
    augment: float = 0  # The probability of each transform. At 0, not even mirroring.


FINE_TUNING = Hyperparameters(
    iterations=500, batch_size=16, learning_rate=5e-5, averaged_examples=500
)
PRESETS = {
    "small": Preset(
        Architecture(widths=(32, 64, 96), blocks=1, patch=2, groups=8, embedding=128, label_gain=5),
        Hyperparameters(
            iterations=5000,
            batch_size=32,
            learning_rate=2e-3,
            averaged_examples=5000,
            calibration_examples=128,
        ),
    ),
    "paper": Preset(
        Architecture(widths=(256, 256, 256), blocks=4, attention=(1,), dropout=0.13),
        Hyperparameters(
            iterations=200_000_000 // 288,
            batch_size=288,
            learning_rate=2e-4,
            cosine_decay=False,
            averaged_examples=500_000,
        ),
        augment=0.12,
    ),
}
