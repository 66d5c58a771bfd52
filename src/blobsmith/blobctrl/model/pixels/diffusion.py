"""Either process on a model's pixels. Only those that were painted out are drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.pixels.inputs import Controls, Pictures
from blobsmith.blobctrl.model.unet import Grid, Network
from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.process import Process

_Predict = Callable[[Grid], Tensor]  # The network, told all but what it sees of the state.

PIXEL_MEAN = 0.5
_SIGNAL = 0.25  # The pixels' usual deviation.
_SOFT_BOUND = 0.02  # How gently a beta estimate bends to stay in range.
_TEXTURE = 0.05  # The deviation of a faint one.
_DETAIL = 0.1  # Under noise of less than this deviation, a photo's errors shrink with it.
_VACATED_WEIGHT = 8  # Errors there are small beside an element's, but just as plain to see.


@dataclass(frozen=True)
class PixelDiffusion:
    process: Process
    least_noise: ClassVar[float] = 0.03
    most_noise: ClassVar[float] = 8
    earlier_beta: ClassVar[BetaProcess] = BetaProcess(eta=1e8, shift=0.8, scale=0.01)  # Format 2's.

    @staticmethod
    def of(model: Description) -> "PixelDiffusion":
        design = PhotoDiffusion if model.preset == "photo" else PixelDiffusion
        design = design if model.stacked else FirstDiffusion
        if model.process == "gaussian":
            return design(GaussianProcess())
        return design(BetaProcess() if model.papers_beta else design.earlier_beta)

    @property
    def schedule(self) -> schedules.Schedule:
        return schedules.geometric_noise(self.process, self.least_noise, self.most_noise)

    def estimates(
        self, network: Network, state: Grid, alpha: Tensor, pictures: Pictures, controls: Controls
    ) -> Float[Tensor, "predictions batch 3 height width"]:
        """The fused estimate of the photo; then the foreground's own, if it ran."""
        process = self.process
        noise = process.noise_variance(state.new_tensor(PIXEL_MEAN), alpha)

        def predict(seen: Grid) -> Tensor:
            return network(seen, noise.log(), pictures, controls)

        guess = self._guess(predict, process.to_data(state, alpha), noise, pictures)
        output = process.output_for(guess, state.new_tensor(_SOFT_BOUND), state, alpha)
        drawn = process.estimate(output, state, alpha)
        return torch.where(pictures.painted, drawn, pictures.background / 2 + 0.5)

    def weight(self, alpha: Tensor, next_alpha: Tensor, pictures: Pictures) -> Tensor:
        """Unweighted, a loss all but ignores heavy noise, where the reference matters most."""
        is_vacated = pictures.painted & (pictures.background[:, :1] > 0)
        evening = self._evening(alpha, next_alpha, pictures)
        return torch.where(is_vacated, _VACATED_WEIGHT, 1) * evening

    def _evening(self, alpha: Tensor, next_alpha: Tensor, pictures: Pictures) -> Tensor:
        """The weight by which an error counts alike at all levels, and under both processes."""
        grey = pictures.background.new_full(alpha.shape, PIXEL_MEAN)
        return 2 * _TEXTURE / self.process.loss_gradient(grey + _TEXTURE, grey, alpha, next_alpha)

    def _guess(self, predict: _Predict, noisy: Grid, noise: Tensor, pictures: Pictures) -> Tensor:
        """The network sees contrast with the surroundings, in which faint texture stands out.

        It predicts pixels. One this narrow would spend itself on carrying the noise through.
        """
        photo = pictures.background / 2 + 0.5
        around = photo.masked_fill(pictures.painted, torch.nan).flatten(2).nanmedian(dim=2).values
        around = around.nan_to_num(PIXEL_MEAN)[..., None, None]
        contrast = torch.where(
            pictures.painted,
            (noisy - around) / (_TEXTURE**2 + noise).sqrt(),
            (photo - around) / _TEXTURE,
        )
        fused, *own = predict(contrast.asinh()) / 4
        return torch.stack([around + fused, *(PIXEL_MEAN + one for one in own)])


class PhotoDiffusion(PixelDiffusion):
    least_noise, most_noise = 0.015, 2

    def weight(self, alpha: Tensor, next_alpha: Tensor, pictures: Pictures) -> Tensor:
        """As Karras et al. 2022 do, since a photo's fine detail is drawn under light noise."""
        noise = self.process.noise_variance(pictures.background.new_tensor(PIXEL_MEAN), alpha)
        return (1 + _DETAIL**2 / noise) * self._evening(alpha, next_alpha, pictures)

    def _guess(self, predict: _Predict, noisy: Grid, noise: Tensor, pictures: Pictures) -> Tensor:
        return (predict(2 * noisy - 1) + 1) / 2


class FirstDiffusion(PixelDiffusion):
    """Format 1's."""

    least_noise = 0.1
    earlier_beta = BetaProcess(eta=1e6, shift=0.8, scale=0.15)

    def weight(self, alpha: Tensor, next_alpha: Tensor, pictures: Pictures) -> Tensor:
        return self.process.noise_variance(pictures.background.new_tensor(PIXEL_MEAN), alpha)

    def _guess(self, predict: _Predict, noisy: Grid, noise: Tensor, pictures: Pictures) -> Tensor:
        scaled = (noisy - PIXEL_MEAN) / (_SIGNAL**2 + noise).sqrt()
        seen = torch.where(pictures.painted, _SIGNAL * 2 * scaled, pictures.background)
        return PIXEL_MEAN + predict(seen) / 2
