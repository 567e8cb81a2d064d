"""Adam for a CPU, as one compiled pass over each weight.

In bfloat16 the layers hold rounded weights, and so get bfloat16 gradients. The pass reads those, updates an exact
float32 copy and its moments, and rounds the result back. So nothing is cast in a forward or a backward pass.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmark.models.core.bfloat16 import memory, narrowed, widened
from benchmark.models.core.compiled import compiled

EPSILON = np.float32(1e-8)


class CPUAdam(torch.optim.Optimizer):
    """`exact` has the float32 copy of each bfloat16 weight. Optimisers that share a weight share its copy."""

    def __init__(
        self, parameters: Iterable[Tensor], exact: dict[Tensor, Tensor], rate: Any, decay: float, betas: Any
    ) -> None:
        super().__init__(parameters, {"lr": rate, "weight_decay": decay, "betas": betas})
        self.state.update({weight: _state(weight, exact.get(weight)) for weight in self.param_groups[0]["params"]})

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        rate = float(group["lr"])
        factors = float(group["weight_decay"]), *map(float, group["betas"])
        for weight, state in self.state.items():
            if (gradient := weight.grad) is not None:
                _update(*state, memory(gradient).ravel(), rate, factors)
                weight.grad = None  # so the next gradient takes its place in the cache


def _state(weight: Tensor, exact: Tensor | None) -> Any:
    """The exact weight, any rounded one, its two moments, and the count of its updates."""
    held = memory(weight.view(-1))
    pair = (held, None) if exact is None else (memory(exact.view(-1)), held)
    return *pair, np.zeros(len(held), np.float32), np.zeros(len(held), np.float32), np.zeros(1)


@compiled
def _update(
    exact: Any, rounded: Any, means: Any, squares: Any, count: Any, gradients: Any, rate: Any, factors: Any
) -> None:
    count += 1
    weight_decay, beta1, beta2 = factors
    decay = np.float32(weight_decay)
    first = np.float32(1 - beta1)
    second = np.float32(1 - beta2)
    size = np.float32(rate / (1 - beta1 ** count[0]))
    unbias = np.float32((1 - beta2 ** count[0]) ** -0.5)
    for i in range(len(exact)):
        gradient = widened(gradients[i]) + decay * exact[i]
        mean = means[i] + first * (gradient - means[i])
        square = squares[i] + second * (gradient * gradient - squares[i])
        weight = exact[i] - size * mean / (np.sqrt(square) * unbias + EPSILON)
        means[i] = mean
        squares[i] = square
        exact[i] = weight
        if rounded is not None:
            rounded[i] = narrowed(weight, rounded)
