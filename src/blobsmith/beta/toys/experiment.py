"""Training one method on one toy, with the paper's settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from blobsmith.beta.toys.data import TOYS, distances
from blobsmith.beta.toys.network import ToyNetwork
from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.process import Denoiser, Process, denoiser_of
from blobsmith.diffusion.sampling import sample
from blobsmith.progress import Progress
from blobsmith.training.loop import Step, seeded, train
from blobsmith.training.settings import Optimisation

_KLUB = BetaProcess(shift=0, scale=1, omega=0.5)
METHODS: dict[str, Process] = {
    "gauss": GaussianProcess(shift=0, scale=1),
    "elbo": replace(_KLUB, swapped=True),
    "klub": _KLUB,
    "klub-conditional": replace(_KLUB, omega=1),
    "klub-marginal": replace(_KLUB, omega=0),
}
_BATCH, _STEPS = 1000, 200
_EVALUATED_EVERY = 10_000  # Iterations, as in the authors' logs.
_SAMPLES_ON_THE_WAY = 5000  # Enough for a curve. The final figures use all of `samples`.


@dataclass(frozen=True)
class Experiment:
    toy: str
    method: str
    iterations: int
    seed: int
    samples: int

    def run(self, folder: Path, progress: Progress) -> tuple[list[dict[str, float]], np.ndarray]:
        """The distances over training, and the final samples."""
        with seeded(self.seed):
            network = ToyNetwork()
        settings = Optimisation(iterations=self.iterations, learning_rate=5e-4, seed=self.seed)
        config = {"toy": self.toy, "method": self.method}
        state = train(
            network,
            self._objective,
            settings,
            folder,
            config=config,
            evaluate=self._evaluate,
            evaluations=max(self.iterations // _EVALUATED_EVERY, 10),
            progress=progress,
        )
        progress("Sampling", 1)
        generated = self._generate(state.average, self.samples)
        *before, last = state.history
        return [*before, last | distances(generated, self.truth(self.samples))], generated

    def truth(self, count: int) -> np.ndarray:
        return TOYS[self.toy](count, torch.Generator().manual_seed(self.seed + 1)).numpy()

    def _objective(self, network: Callable[..., Tensor], step: Step) -> Tensor:
        process, data = METHODS[self.method], TOYS[self.toy](_BATCH, step.rng)
        alpha, next_alpha = schedules.training_levels(schedules.linear, _BATCH, step.rng)
        estimate = self._denoiser(network)(process.corrupt(data, alpha, step.rng), alpha)
        if step.is_logged:
            return process.loss(estimate, data, alpha, next_alpha).mean()
        return (estimate * process.loss_gradient(estimate, data, alpha, next_alpha)).mean()

    def _evaluate(self, network: nn.Module, _: int) -> dict[str, float]:
        count = min(self.samples, _SAMPLES_ON_THE_WAY)
        return distances(self._generate(network, count), self.truth(count))

    @torch.no_grad()
    def _generate(self, network: nn.Module, count: int) -> np.ndarray:
        device = next(network.parameters()).device
        start, levels = (
            torch.full((count,), 0.5, device=device),
            schedules.time_grid(schedules.linear, _STEPS),
        )

        def in_chunks(state: Tensor, time: Tensor) -> Tensor:  # That fit in the processor's cache.
            return torch.cat([network(chunk, time) for chunk in state.split(_BATCH)])

        rng = torch.Generator(device).manual_seed(self.seed + 2)
        drawn = sample(METHODS[self.method], self._denoiser(in_chunks), start, levels, rng)
        return drawn.estimate.cpu().numpy()

    def _denoiser(self, network: Callable[..., Tensor]) -> Denoiser:
        return denoiser_of(
            METHODS[self.method],
            lambda state, alpha: network(state, schedules.linear_time(alpha).to(state)),
        )
