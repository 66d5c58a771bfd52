"""A process, a schedule and a preconditioning, put together to train and sample any backbone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import torch
from torch import Tensor

from blobsmith.beta.choices import Choices, Method
from blobsmith.beta.statistics import Statistics
from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.given import Given
from blobsmith.diffusion.likelihood import log_likelihood
from blobsmith.diffusion.preconditioning import Inner, preconditioned, residual
from blobsmith.diffusion.process import Denoiser, Network, Process, denoiser_of
from blobsmith.diffusion.sampling import Spread, calibrate_spread, sample
from blobsmith.training.loop import Step

MOST_USEFUL_NOISE = 1.5  # ηα is about 2. Below that, a beta state gets no less informative.
_CALIBRATED_STEPS, _SCORED_LEVELS = 32, 1000
_PI = 0.95


@dataclass(frozen=True)
class Diffusion(ABC):
    process: Process
    statistics: Statistics
    choices: Choices = field(kw_only=True)
    extrapolates: ClassVar[bool] = False
    views: ClassVar[int]  # Of the state, which the backbone gets joined along axis 1.
    usual_steps: ClassVar[int]

    @property
    @abstractmethod
    def usual_schedule(self) -> schedules.Schedule: ...

    @property
    def schedule(self) -> schedules.Schedule:
        return self.choices.alpha_at if self.choices.schedule else self.usual_schedule

    @abstractmethod
    def network(self, inner: Inner) -> Network: ...

    def levels(self, steps: int) -> schedules.Levels:
        return schedules.time_grid(self.schedule, steps)

    def start(self, count: int, rng: torch.Generator) -> Tensor:
        mean = self.statistics.normal.mean
        return mean.expand(count, *mean.shape)

    def spread(self, steps: int) -> Spread | None:
        return None

    def calibrate(self, network: Network, data: Tensor, rng: torch.Generator) -> None:
        """Learn what sampling needs to know about the trained network, if anything."""
        return

    def objective(self, inner: Inner, data: Tensor, step: Step) -> Tensor:
        """The loss, summed over an example and averaged over the batch."""
        pair = schedules.training_levels(self.schedule, len(data), step.rng, self.choices.pi or _PI)
        alpha, next_alpha = (levels.reshape(-1, *[1] * (data.ndim - 1)) for levels in pair)
        state = self.process.corrupt(data, alpha, step.rng)
        estimate = denoiser_of(self.process, self.network(inner))(state, alpha)
        if step.is_logged:
            return self.process.loss(estimate, data, alpha, next_alpha).sum() / len(data)
        gradient = self.process.loss_gradient(estimate, data, alpha, next_alpha)
        return (estimate * gradient).sum() / len(data)

    def denoiser(self, network: Network) -> Denoiser:
        """Clipped, which only a Gaussian estimate needs."""
        unclipped = denoiser_of(self.process, network)
        return lambda state, alpha: unclipped(state, alpha).clamp(0, 1)

    @torch.no_grad()
    def draw(
        self,
        network: Network,
        count: int,
        steps: int,
        rng: torch.Generator,
        given: Given | None = None,
    ) -> Tensor:
        start, levels, spread = self.start(count, rng), self.levels(steps), self.spread(steps)
        denoiser, levels = self.denoiser(network), levels.to(rng.device)
        return sample(
            self.process,
            denoiser,
            start,
            levels,
            rng,
            spread=spread,
            given=given,
            extrapolate=self.extrapolates,
        ).estimate

    def score(
        self, network: Network, data: Tensor, steps: int, rng: torch.Generator, values: int | None
    ) -> Tensor:
        """A bound on each example's log-likelihood, from so many `steps` of a far longer chain."""
        levels = schedules.time_grid(self.schedule, _SCORED_LEVELS).to(rng.device)
        start, denoiser = self.statistics.normal.mean, self.denoiser(network)
        return log_likelihood(
            self.process, denoiser, data, start, levels, rng, evaluations=steps, values=values
        )


@dataclass(frozen=True)
class FewStepDiffusion(Diffusion):
    """Ours, for short training and few steps: it leaves to the network only what is not linear."""

    least_noise: float
    views = 2
    usual_steps = 50

    @classmethod
    def of(
        cls, method: Method, statistics: Statistics, least_noise: float, choices: Choices
    ) -> Self:
        return cls(
            choices.process(method, BetaProcess(eta=1e6)), statistics, least_noise, choices=choices
        )

    @property
    def usual_schedule(self) -> schedules.Schedule:
        return schedules.geometric_noise(self.process, self.least_noise, MOST_USEFUL_NOISE)

    def network(self, inner: Inner) -> Network:
        return residual(self.process, inner, self.statistics.normal)

    def start(self, count: int, rng: torch.Generator) -> Tensor:
        # The first state still shows much of a whole example, so the mean is a biased start.
        return self.statistics.rough_examples(count, rng)

    def spread(self, steps: int) -> Spread:
        """Interpolated between the calibrated levels, in logarithms."""
        known = self.statistics.spread.clamp_min(1e-12).log()
        places = torch.linspace(0, len(known) - 1, steps)[:-1].tolist()
        return Spread(None, [known[int(p)].lerp(known[int(p) + 1], p % 1).exp() for p in places])

    def calibrate(self, network: Network, data: Tensor, rng: torch.Generator) -> None:
        levels = self.levels(_CALIBRATED_STEPS).to(rng.device)
        levels = torch.cat([levels, levels[-1:]])  # Calibration leaves out the last two.
        spread = calibrate_spread(self.process, self.denoiser(network), data, levels, rng)
        self.statistics.spread = torch.stack([*spread.steps])


class ExtrapolatingDiffusion(FewStepDiffusion):
    """For tables, whose exact values a spread would smear."""

    extrapolates = True
    usual_steps = 24

    def spread(self, steps: int) -> None:  # type: ignore[override]
        return None


class PaperDiffusion(Diffusion):
    """The paper's choices for CIFAR-10."""

    views = 1
    usual_steps = 200

    @classmethod
    def of(cls, method: Method, statistics: Statistics, choices: Choices) -> Self:
        return cls(choices.process(method, BetaProcess()), statistics, choices=choices)

    @property
    def usual_schedule(self) -> schedules.Schedule:
        return schedules.sigmoid

    def network(self, inner: Inner) -> Network:
        if isinstance(self.process, BetaProcess):
            return preconditioned(self.process, inner)
        return lambda state, alpha: inner(state, (-alpha.logit() / 8).to(state))

    def levels(self, steps: int) -> schedules.Levels:
        evenly_timed = schedules.time_grid(self.schedule, steps)
        if steps > 350 or isinstance(self.process, GaussianProcess):
            return evenly_timed
        return schedules.geometric_grid(evenly_timed[0].item(), 1, steps)
