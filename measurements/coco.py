"""COCO-format photos for the benchmarks, split once into photos to tune on and to report on."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from blobsmith.blobctrl.data.sources.coco import CocoEntry, read_coco

# Our own networks learn from two hands, so only the third can judge them.
_HANDS = {"tuning": (0,), "second": (1,), "unseen": (2,), "held-out": (1, 2), "learning": (0, 1)}


@dataclass(frozen=True)
class LabelledPhoto:
    entry: CocoEntry

    @property
    def id(self) -> int:
        """COCO names its files by their ids."""
        return int(Path(self.entry.name).stem)

    @property
    def height(self) -> int:
        return self.entry.size[0]

    @property
    def width(self) -> int:
        return self.entry.size[1]

    def pixels(self) -> np.ndarray:
        """As stored, whatever the colour profile."""
        pixels = self.entry.photo().pixels
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels

    def masks(self, *, crowds: bool = False) -> list[np.ndarray]:
        return [mask for _, is_crowd, mask in self.entry.labels() if crowds or not is_crowd]

    def objects(self) -> list[np.ndarray]:
        """The masks of single objects that cover more than 1% of the photo."""
        return [mask for mask in self.masks() if mask.mean() > 0.01]


def load(folder: Path, split: str) -> list[LabelledPhoto]:
    """In order of id, the photos are dealt into three hands, of which a split takes some."""
    photos = sorted(map(LabelledPhoto, read_coco(folder)), key=lambda photo: photo.id)
    return [one for place, one in enumerate(photos) if place % 3 in _HANDS[split]]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("coco", type=Path, help="holds images/ and annotations/instances.json")
    parser.add_argument("--split", choices=_HANDS, default="held-out")
    parser.add_argument("--photos", type=int, default=100)
    return parser
