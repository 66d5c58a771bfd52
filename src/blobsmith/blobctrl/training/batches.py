"""Which examples each step gets. That follows from the seed alone, so a run resumes exactly."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.blobctrl.training.examples import Example, make_example
from blobsmith.blobctrl.training.settings import DROPOUT
from blobsmith.blobs.fit import covering
from blobsmith.geometry import Region

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 64


@dataclass(frozen=True)
class Examples:
    """Endless, and numbered. The dataset's first photos are held out."""

    dataset: Dataset
    side: int
    elements: int
    covers: bool  # Whether blobs grow to hold all of their elements.
    seed: int
    dropout: float = DROPOUT

    @property
    def held_out(self) -> int:
        return min(max(int(_HELD_OUT_SHARE * len(self.dataset)), 1), _MOST_HELD_OUT)

    def __getitem__(self, number: int) -> Example:
        rng = np.random.default_rng([self.seed, number])
        index = int(rng.integers(self.held_out, len(self.dataset)))
        return self._example(index, rng).with_dropout(rng, self.dropout)

    def for_validation(self, count: int) -> list[Example]:
        """The same whatever the seed, so that runs can be compared."""
        rng = np.random.default_rng(0)
        return [self._example(number % self.held_out, rng) for number in range(count)]

    def _example(self, index: int, rng: np.random.Generator) -> Example:
        sample = self.dataset[index]
        if self.covers:
            instances = [
                replace(one, ellipse=covering(one.ellipse, Region.of(one.mask)))
                for one in sample.instances
            ]
            sample = replace(sample, instances=instances)
        return make_example(sample, self.side, self.elements, rng)


@dataclass
class Batches:
    """One process's share of the examples, which `workers` prepare ahead."""

    examples: Examples
    size: int
    process: int
    processes: int
    workers: int
    _loader: Iterator[list[Example]] | None = field(default=None, init=False)

    def take(self, number: int) -> list[Example]:
        """Numbers must follow one another, from any start."""
        if self._loader is None:
            stride = self.size * self.processes
            firsts = count(number * stride + self.size * self.process, stride)
            source: Any = self.examples
            loader = DataLoader(
                source,
                batch_sampler=([*range(first, first + self.size)] for first in firsts),
                num_workers=self.workers,
                collate_fn=list,
                multiprocessing_context="spawn" if self.workers else None,
                generator=torch.Generator(),
            )
            self._loader = iter(loader)
        return next(self._loader)
