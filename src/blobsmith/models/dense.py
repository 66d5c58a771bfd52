"""A linear layer that is as quick on AMD's processors as on Intel's."""

from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import conv2d


class Dense(nn.Linear):
    """torch gives products to MKL, which takes twice as long on AMD, and convolutions to oneDNN."""

    def forward(self, input: Float[Tensor, "*n inputs"]) -> Float[Tensor, "*n outputs"]:
        if not input.is_cpu:
            return super().forward(input)
        column = input.reshape(1, -1, 1, self.in_features).permute(0, 3, 1, 2)
        # A kernel of one pixel is the same at any dilation, but without one it goes to MKL again.
        output = conv2d(column, self.weight[:, :, None, None], self.bias, dilation=2)
        return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], self.out_features)


def make_dense(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Linear:
            layer.__class__ = Dense
