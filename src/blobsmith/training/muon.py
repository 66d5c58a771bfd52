"""Muon (Jordan et al. 2024), which gets more out of a short run than AdamW does."""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ITERATIONS, _COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)
_ADAMW_SIZE = 0.2  # The root mean square of a typical AdamW update, so one rate suits both.


class Muon(torch.optim.AdamW):
    """Matrices and kernels move along their orthogonalised momentum, and the rest by AdamW.

    torch's own takes no kernels, and works in bfloat16, which most CPUs only emulate.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.ndim > 1 and weight.grad is not None:
                    update = orthogonalised(self._momentum(weight).flatten(1))
                    rate = group["lr"] * _ADAMW_SIZE * max(update.shape) ** 0.5
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(update.reshape(weight.shape), alpha=rate)
                    weight.grad = None
        super().step()

    def _momentum(self, weight: Any) -> Tensor:
        """Nesterov's."""
        state = self.state[weight]
        if not state:  # AdamW expects a step in any state that it loads.
            state.update(momentum=torch.zeros_like(weight), step=torch.zeros(()))
        return weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton–Schulz steps keep the singular vectors, and bring the values close to 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
