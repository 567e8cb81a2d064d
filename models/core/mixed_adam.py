"""Adam for a CPU that multiplies in bfloat16.

The layers hold bfloat16 weights, and so get bfloat16 gradients. One pass reads those, updates an exact float32 copy
and its moments, and rounds the result back. So nothing is cast in a forward or a backward pass.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmark.models.core.compiled import compiled

EPSILON = np.float32(1e-8)


class MixedAdam(torch.optim.Optimizer):
    """`exact` has the float32 copy of each bfloat16 weight. Optimisers that share a weight share its copy."""

    def __init__(
        self, parameters: Iterable[Tensor], exact: dict[Tensor, Tensor], rate: Any, decay: float, betas: Any
    ) -> None:
        super().__init__(parameters, {"lr": rate, "weight_decay": decay, "betas": betas})
        self.exact = exact

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        rate = float(group["lr"])
        first, second = group["betas"]
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            state = self.state[weight]
            if not state:
                exact = _flat(self.exact.get(weight, weight))
                state.update(count=0, arrays=(exact, np.zeros_like(exact), np.zeros_like(exact)), held=_flat(weight))
            state["count"] += 1
            size = rate / (1 - first ** state["count"])
            unbias = (1 - second ** state["count"]) ** -0.5
            factors = np.array([size, unbias, group["weight_decay"], 1 - first, 1 - second], np.float32)
            update = _update_rounded if weight in self.exact else _update
            update(*state["arrays"], _flat(weight.grad.contiguous()), state["held"], factors)


def _flat(tensor: Tensor) -> np.ndarray:
    """Its own memory. NumPy has no bfloat16, so that comes as its bits."""
    flat = tensor.detach().view(-1)
    return (flat.view(torch.uint16) if flat.dtype == torch.bfloat16 else flat).numpy()


@compiled
def _moved(weight: Any, mean: Any, square: Any, gradient: Any, factors: Any) -> Any:
    size, unbias, decay, first, second = factors
    gradient += decay * weight
    mean += first * (gradient - mean)
    square += second * (gradient * gradient - square)
    return weight - size * mean / (np.sqrt(square) * unbias + EPSILON), mean, square


@compiled
def _update(exact: Any, means: Any, squares: Any, gradients: Any, _: Any, given: Any) -> None:
    factors = given[0], given[1], given[2], given[3], given[4]
    for i in range(len(exact)):
        exact[i], means[i], squares[i] = _moved(exact[i], means[i], squares[i], gradients[i], factors)


@compiled
def _update_rounded(exact: Any, means: Any, squares: Any, gradients: Any, rounded: Any, given: Any) -> None:
    factors = given[0], given[1], given[2], given[3], given[4]
    for i in range(len(exact)):
        gradient = np.uint32(np.uint32(gradients[i]) << 16).view(np.float32)
        weight, means[i], squares[i] = _moved(exact[i], means[i], squares[i], gradient, factors)
        exact[i] = weight
        bits = np.float32(weight).view(np.uint32)
        rounded[i] = np.uint32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16  # to the nearest, and at a tie the even
