"""The small image preset under each method, scored by the Fréchet distance on DINOv2 features."""

import argparse
import time
from pathlib import Path

import numpy as np

from blobsmith import beta
from blobsmith.beta.images import frechet
from blobsmith.beta.images.files import read_images
from blobsmith.beta.storage import MODEL
from blobsmith.models.devices import pick_device
from blobsmith.progress import no_progress

METHODS = ("klub", "elbo", "gauss")
STEPS = (5, 15, 50)
SAMPLES = 1000


def fitted(train: list[Path], folder: Path, **settings: object) -> beta.ImageModel:
    if not (folder / MODEL).exists():
        start = time.process_time()
        beta.fit(train, folder=folder, **settings)
        print(f"{folder.name}: {(time.process_time() - start) / 60:.1f} CPU minutes", flush=True)
    return beta.load(folder)


def main(data: Path, output: Path) -> None:
    train, test = (sorted(data.glob(f"{split}_*.npz")) for split in ("train", "test"))
    describe = frechet.dinov2(frechet.DINOV2, pick_device(None))
    real = frechet.features_of(read_images(test, None, no_progress).images, describe, no_progress)

    def report(name: str, images: np.ndarray) -> None:
        features = frechet.features_of(images, describe, no_progress)
        print(f"{name:24}{frechet.frechet_distance(features, real):8.1f}", flush=True)

    images, labels = read_images(train, None, no_progress)
    chosen = np.random.default_rng(0).choice(len(images), SAMPLES, replace=False)
    report("training images", images[chosen])
    untrained = fitted(train, output / "untrained", iterations=1, learning_rate=1e-12)
    report("untrained", untrained.sample(SAMPLES, label=labels[chosen], steps=STEPS[1]))
    for method in METHODS:
        model = fitted(train, output / method, method=method)
        for steps in STEPS:
            drawn = model.sample(SAMPLES, label=labels[chosen], steps=steps)
            report(f"{method}, {steps} steps", drawn)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train_N.npz and test_N.npz")
    parser.add_argument("output", type=Path, help="for the models; those already there are used")
    main(**vars(parser.parse_args()))
