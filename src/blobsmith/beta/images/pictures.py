"""What a model of images makes, and the two chains that lead from images to noise and back."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from blobsmith.arrays import sheet
from blobsmith.beta.images.model import ImageModel
from blobsmith.beta.images.pixels import Images, to_images, to_tensor
from blobsmith.photo import Photo, write_photo
from blobsmith.progress import Progress

_FRAMES, _CHAINS = 10, 4
_SAMPLES_ACROSS, _MOST_CLASSES = 8, 10
_SHOWN_SIDE = 96


def write_pictures(model: ImageModel, images: Images, folder: Path, progress: Progress) -> None:
    """The samples have a row for each class."""
    labels = np.repeat(model.classes[:_MOST_CLASSES], _SAMPLES_ACROSS).tolist()
    samples = model.sample(
        len(labels) or _SAMPLES_ACROSS**2, label=labels or None, seed=0, progress=progress
    )
    _write(samples, _SAMPLES_ACROSS, folder / "samples.png")
    write_chains(model, images, folder)


def write_chains(model: ImageModel, images: Images, folder: Path) -> None:
    examples = images[np.linspace(0, len(images) - 1, _CHAINS).astype(int)]
    _write(forward_chains(model, examples), _FRAMES, folder / "forward.png")
    _write(reverse_chains(model), _FRAMES, folder / "reverse.png")


def _write(frames: Images, across: int, path: Path) -> None:
    zoom = max(_SHOWN_SIDE // max(frames.shape[1:3]), 1)
    enlarged = frames.repeat(zoom, axis=1).repeat(zoom, axis=2)
    write_photo(Photo(sheet(enlarged, across)), path, overwrite=True)


def forward_chains(model: ImageModel, images: Images) -> Images:
    """For each image, its states from the cleanest level to the noisiest."""
    process, rng = model.diffusion.process, torch.Generator().manual_seed(0)
    data, levels = to_tensor(images), model.diffusion.levels(_FRAMES)[:-1].flip(0)
    states = [process.corrupt(data, levels[0], rng)]
    for cleaner, alpha in pairwise(levels):
        states.append(process.forward_step(states[-1], data, alpha, cleaner, rng))
    frames = torch.stack([*map(process.to_data, states, levels)], dim=1)
    return to_images(frames.flatten(0, 1))


def reverse_chains(model: ImageModel) -> Images:
    """For each sample, a row of its states and then a row of the model's estimates from them."""
    process, seen = model.diffusion.process, []
    network = model.network(torch.zeros(_CHAINS, dtype=torch.long))

    def watched(state: Tensor, alpha: Tensor) -> Tensor:
        output = network(state, alpha)
        pair = [process.to_data(state, alpha), process.estimate(output, state, alpha)]
        seen.append(torch.stack(pair, dim=1))
        return output

    rng = torch.Generator(model.device).manual_seed(0)
    model.diffusion.draw(watched, _CHAINS, model.usual_steps, rng)
    frames = [seen[round(place)] for place in np.linspace(0, len(seen) - 1, _FRAMES)]
    return to_images(torch.stack(frames, dim=2).flatten(0, 2))
