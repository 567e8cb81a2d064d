"""The papers' perceptron. Its gradients are written by hand: on layers this small, autograd's own passes over memory
and its bookkeeping cost as much as the products.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from benchmark.models.core.layers import Dense
from benchmark.models.core.passes import FLOORS, passes_for

Trace = list[Tensor]  # the inputs, and then each layer's outputs, all (seeds, rows, width)


class MLP(nn.Module):
    """Dense layers, each followed by the activation; the last one only if `squash`.

    A backward pass leaves the gradient in the weights' `grad` if `learn`, and returns that in the inputs if `pass_on`.
    """

    def __init__(
        self, widths: Sequence[int], activation: str, generators: Sequence[torch.Generator], squash: bool = True
    ) -> None:
        super().__init__()
        layers = [Dense(n_in, n_out, generators) for n_in, n_out in pairwise(widths)]
        self.layers: Any = nn.ModuleList(layers).requires_grad_(False)
        self.floor = FLOORS[activation]
        self.squash = squash
        self.activated: Any = layers if squash else layers[:-1]

    def trace(self, inputs: Tensor) -> Trace:
        passes = passes_for(inputs)
        trace = [inputs]
        for layer in self.activated:
            products = trace[-1].bmm(_as(layer.weight, inputs))
            trace.append(passes.activate(products, _as(layer.bias, inputs), self.floor))
        return trace if self.squash else [*trace, self.layers[-1](trace[-1])]

    def back(self, trace: Trace, gradient: Tensor, learn: bool = True, pass_on: bool = False) -> Any:
        """From a gradient in the outputs, which it overwrites."""
        if self.squash:
            gradient = passes_for(gradient).through_activation(gradient, trace[-1], self.floor)
        return self._back(trace, gradient, learn, pass_on)

    def back_from_error(
        self, trace: Trace, target: Tensor, scale: Tensor, learn: bool = True, pass_on: bool = False
    ) -> Any:
        """From ½ Σ scale (outputs − target)², where `scale` is (seeds, rows, 1). It may overwrite the outputs."""
        assert self.squash
        gradient = passes_for(target).error_gradient(trace[-1], target, scale, self.floor)
        return self._back(trace, gradient, learn, pass_on)

    def _back(self, trace: Trace, gradient: Tensor, learn: bool, pass_on: bool) -> Tensor | None:
        """From a gradient in the last layer's products."""
        passes = passes_for(gradient)
        for depth, layer in reversed(list(enumerate(self.layers))):
            weight = layer.weight
            if learn:
                weight.grad = _as(trace[depth].mT.bmm(gradient), weight)
                layer.bias.grad = _as(passes.column_sums(gradient), weight)
            if depth or pass_on:
                gradient = gradient.bmm(_as(weight, gradient).mT)
            if depth:
                gradient = passes.through_activation(gradient, trace[depth], self.floor)
        return gradient if pass_on else None


def _as(tensor: Tensor, like: Tensor) -> Tensor:
    """`to` is slow to find that it has nothing to do."""
    return tensor if tensor.dtype is like.dtype else tensor.to(like.dtype)


def traces(networks: Any, inputs: Sequence[Tensor]) -> list[Trace]:
    """Each view's network on that view's inputs."""
    return [network.trace(rows) for network, rows in zip(networks, inputs, strict=True)]


def outputs_of(networks: Any, inputs: Sequence[Tensor]) -> list[Tensor]:
    return [trace[-1] for trace in traces(networks, inputs)]


def weighted_error(outputs: Tensor, target: Tensor, scale: Tensor) -> Tensor:  # (seeds,)
    """The value of what `back_from_error` differentiates."""
    return (passes_for(outputs).row_errors(outputs, target) * scale[..., 0]).sum(1) / 2
