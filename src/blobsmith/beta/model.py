"""What models of tables and of images have in common."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from blobsmith.beta.diffusion import Diffusion
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.storage import MODEL, Stored, write_model
from blobsmith.diffusion.given import Given
from blobsmith.diffusion.process import Network
from blobsmith.files import check_writable, make_folder
from blobsmith.models.devices import check_finite
from blobsmith.progress import Progress
from blobsmith.validation import Request, Seed, one_line_errors

Description = TypeVar("Description", bound=Request)
OWN_NETWORK = "the model has a network of its maker's own; in Python, pass one to load as network="

SCORED_STEPS = 64


class Sampling(Request):
    count: int = Field(ge=1)
    steps: int = Field(ge=2, le=10_000)
    guidance: float = Field(default=1, ge=0, le=100)
    seed: Seed


class Model(ABC, Generic[Description]):
    def __init__(
        self, description: Description, statistics: Statistics, network: nn.Module | None = None
    ) -> None:
        """`network` is the user's own backbone, if the description has no architecture."""
        self.description = description
        self.diffusion = self._build_diffusion(statistics)
        self.backbone = self._build_backbone() if network is None else network
        self._seeds = itertools.count()

    @property
    def device(self) -> torch.device:
        return self.diffusion.statistics.normal.mean.device

    @property
    def usual_steps(self) -> int:
        return self.diffusion.usual_steps

    @abstractmethod
    def _build_backbone(self) -> nn.Module: ...

    @abstractmethod
    def _build_diffusion(self, statistics: Statistics) -> Diffusion: ...

    @classmethod
    def restored(
        cls,
        description: Description,
        stored: Stored,
        device: torch.device,
        network: nn.Module | None = None,
    ) -> Self:
        statistics = Statistics.from_tensors(stored.statistics)
        statistics.move_to(device)
        with torch.device("meta"):  # So only the stored weights take memory, whatever is described.
            model = cls(description, statistics, network)
        model.backbone.load_state_dict(stored.weights, assign=True)
        model.backbone.to(device).eval()
        return model

    def _sampling(
        self, count: int, steps: int | None, seed: int | None, guidance: float = 1
    ) -> Sampling:
        """Calls without a seed take 0, 1, 2 and so on."""
        steps = self.usual_steps if steps is None else steps
        seed = next(self._seeds) if seed is None else seed
        with one_line_errors():
            return Sampling(count=count, steps=steps, guidance=guidance, seed=seed)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        folder = Path(folder)
        make_folder(folder)
        check_writable(folder / MODEL, overwrite=overwrite)
        description = self.description.model_dump(mode="json")
        statistics = self.diffusion.statistics.tensors()
        write_model(folder, Stored(description, self.backbone.state_dict(), statistics))

    def _draw(
        self,
        network_for: Callable[[slice], Network],
        sampling: Sampling,
        batch: int,
        given: Given | None,
        progress: Progress,
    ) -> Tensor:
        """`network_for` is told which examples make up the batch, so that it can condition them."""
        device = self.device
        rng = torch.Generator(device).manual_seed(sampling.seed)
        batches = []
        for first in range(0, sampling.count, batch):
            progress("Sampling", first / sampling.count)
            rows = slice(first, last := min(first + batch, sampling.count))
            held = given and Given(*(part[rows].to(device) for part in given))
            drawn = self.diffusion.draw(network_for(rows), last - first, sampling.steps, rng, held)
            check_finite("the model", drawn)
            batches.append(drawn.cpu())
        return torch.cat(batches)

    def _score(
        self,
        network_for: Callable[[slice], Network],
        data: Tensor,
        sampling: Sampling,
        batch: int,
        progress: Progress,
        values: int | None = None,
    ) -> np.ndarray:
        rng, scores = torch.Generator(self.device).manual_seed(sampling.seed), []
        for first in range(0, len(data), batch):
            progress("Scoring", first / len(data))
            own = data[rows := slice(first, first + batch)].to(self.device)
            scores.append(self.diffusion.score(network_for(rows), own, sampling.steps, rng, values))
            check_finite("the model", scores[-1])
        return torch.cat(scores).cpu().numpy()
