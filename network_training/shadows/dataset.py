"""Crop the examples, and keep each with DINOv2's features, which then needn't run in training."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.torch import save_file

from blobsmith.arrays import Mask, logarithm
from blobsmith.models.devices import Residence
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import locate
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.pins import DINOV2
from blobsmith.shadows.finder import CELLS, SIDE, stretched
from blobsmith.shadows.network import tokens_of
from measurements import coco
from network_training.shadows import photos
from network_training.shadows.composites import composite, plain_ground
from network_training.shadows.examples import Example, Label, faintly_there, plain_to_see
from test_support.rendered import GROUNDS, still_life

COUNTS = {
    "coco": 700,
    "rendered": 250,
    "sbu": 640,
    "pairs": 810,
}
COUNTS |= {"composites-1": 800, "composites-2": 800}  # In halves, for a process each.
# Things whose mask or shadow is wrong, as photo-number. Model-labelled, from sheets of them all.
MISTAKEN = frozenset(Path(__file__).with_name("mistaken.txt").read_text().split())
_REPORTED = {532482, 453302}  # Two COCO photos that tests use.
_RENDERING_SEED = 2  # The benchmark tunes on 0, and reports on 1.


@dataclass
class Library:
    """Every eighth photo is kept back, to tune on."""

    sbu_folder: Path
    outlines: Path
    coco_folder: Path

    @cached_property
    def sbu(self) -> dict[str, tuple[Example, list[Mask]]]:
        images = _kept(sorted(self.sbu_folder.glob("images/*.jpg")))
        return {image.stem: photos.sbu_photo(image, self.outlines) for image in images}

    @cached_property
    def coco(self) -> list[tuple[Example, list[Mask]]]:
        labelled = _kept(coco.load(self.coco_folder, "learning"))
        return [photos.coco_photo(one.entry) for one in labelled if one.id not in _REPORTED]

    @cached_property
    def cutouts(self) -> list[np.ndarray]:
        return [
            one
            for labelled in (*self.sbu.values(), *self.coco)
            for one in photos.cutouts_of(*labelled)
        ]

    def examples(self, kind: str, rng: np.random.Generator) -> Iterator[Example]:
        """Without end."""
        match kind:
            case "sbu":
                yield from cycle(photo for photo, _ in self.sbu.values())
            case "pairs":
                yield from cycle(
                    pair
                    for stem, labelled in self.sbu.items()
                    for number, pair in photos.sbu_pairs(*labelled)
                    if f"{stem}-{number}" not in MISTAKEN
                )
            case "coco":
                for photo, things in cycle(one for one in self.coco if one[1]):
                    yield photos.coco_pair(photo, things[rng.integers(len(things))])
            case "rendered":
                while True:
                    yield from _rendered(rng)
            case _:
                sbu = [*self.sbu.values()]
                while True:
                    grounds = [sbu, self.coco, [(plain_ground(rng), [])]]
                    grounds = grounds[rng.choice(3, p=[0.62, 0.2, 0.18])]
                    if made := composite(grounds[rng.integers(len(grounds))][0], self.cutouts, rng):
                        yield made


def _kept(photos: list) -> list:
    return [photo for number, photo in enumerate(photos) if number % 8]


def _rendered(rng: np.random.Generator) -> Iterator[Example]:
    """A scene, and now and then the same without its shadow. A second thing's is unlabelled."""
    scene = still_life(
        np.random.default_rng([_RENDERING_SEED, rng.integers(2**32)]), rng.choice(GROUNDS)
    )
    lit, shaded = (logarithm(one.mean(axis=2) / 255) for one in (scene.shadowless, scene.photo))
    pictures = [(scene.photo, lit - shaded), (scene.shadowless, 0 * lit)]
    for picture, depth in pictures[: rng.integers(1, 3)]:
        plain = plain_to_see(depth)
        labels = {
            "shadow": Label(plain, np.maximum(scene.mask | (depth > 0.02), 0.5)),
            "thing": Label(scene.mask, np.maximum(scene.mask | (depth > 0.02), 0.3)),
            "own": Label(plain),
            "halo": Label(faintly_there(depth)),
        }
        yield Example(picture, scene.mask, labels)


@torch.inference_mode()
@torch.autocast("cpu", torch.bfloat16)
def main(sbu: Path, outlines: Path, coco_folder: Path, output: Path, kinds: list[str]) -> None:
    library = Library(sbu, outlines, coco_folder)
    dinov2 = Dinov2(locate(DINOV2), Residence(torch.device("cpu")))
    dinov2.model.bfloat16()
    output.mkdir(parents=True, exist_ok=True)
    for kind in kinds:
        rng, rows = np.random.default_rng([*COUNTS].index(kind)), []
        for example in track(islice(library.examples(kind, rng), COUNTS[kind]), kind, COUNTS[kind]):
            picture, planes = example.cropped(rng)
            batch = torch.from_numpy(imagenet_batch(picture, SIDE, SIDE))
            tokens = tokens_of(dinov2.model, batch)[0].permute(1, 2, 0).bfloat16()
            rows.append((torch.tensor(stretched(picture, CELLS)), tokens, torch.tensor(planes)))
        columns = map(torch.stack, zip(*rows, strict=True))
        named = dict(zip(("colours", "tokens", "planes"), columns, strict=True))
        save_file(named, output / f"{kind}.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sbu", "outlines", "coco_folder", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--kinds", nargs="+", choices=COUNTS, default=[*COUNTS])
    main(**vars(parser.parse_args()))
