"""The paper's 21–256–256–1 perceptron."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from blobsmith.models.dense import Dense

_WIDTH, _FREQUENCIES = 256, 10


class ToyNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Dense(1 + 2 * _FREQUENCIES, _WIDTH),
            nn.ReLU(inplace=True),
            Dense(_WIDTH, _WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(_WIDTH, 1),
        )

    def forward(self, state: Float[Tensor, "n"], time: Float[Tensor, "#n"]) -> Float[Tensor, "n"]:
        powers = torch.arange(_FREQUENCIES, device=state.device) / _FREQUENCIES
        angles = 1000 * time.reshape(-1, 1) / 10000**powers
        waves = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        return self.layers(torch.cat([state[:, None], waves.expand(len(state), -1)], dim=1))[:, 0]
