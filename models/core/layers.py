"""Layers that hold one set of weights for each seed, so that a single product serves the whole stack."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn


class _Tanh(torch.autograd.Function):
    """tanh x = 2 sigmoid(2x) − 1, which on a CPU is several times faster than torch's own."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor) -> Tensor:
        if inputs.is_cuda:
            outputs = inputs.tanh()
        else:
            outputs = inputs.to(torch.float32, copy=True).mul_(2).sigmoid_().mul_(2).sub_(1).to(inputs.dtype)
        ctx.save_for_backward(outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(outer[0], *ctx.saved_tensors)


# Each activation, and its gradient in terms of its output.
ACTIVATIONS: dict[str, tuple[Any, Any]] = {
    "sigmoid": (torch.sigmoid_, torch.ops.aten.sigmoid_backward.default),
    "tanh": (_Tanh.apply, torch.ops.aten.tanh_backward.default),
}


class Dense(nn.Module):
    """An affine map, whose product has the input's precision.

    It starts with Xavier-uniform weights and no bias, or with both uniform within `bound`.
    """

    def __init__(
        self, n_in: int, n_out: int, generators: Sequence[torch.Generator], bias: bool = True, bound: float = 0
    ) -> None:
        super().__init__()

        def uniform(rows: int, most: float) -> nn.Parameter:
            drawn = [torch.empty(rows, n_out).uniform_(-most, most, generator=generator) for generator in generators]
            return nn.Parameter(torch.stack(drawn))

        self.weight = uniform(n_in, bound or (6 / (n_in + n_out)) ** 0.5)  # (seeds, n_in, n_out)
        self.bias = None
        if bias:
            self.bias = uniform(1, bound) if bound else nn.Parameter(torch.zeros(len(generators), 1, n_out))

    def forward(self, inputs: Tensor) -> Tensor:  # (seeds, rows, n_in)
        weight = self.weight.to(inputs.dtype)
        return inputs.bmm(weight) if self.bias is None else self.bias.to(inputs.dtype).baddbmm(inputs, weight)


class MLP(nn.Module):
    """Dense layers, each followed by the activation; the last one only if `squash`."""

    def __init__(
        self, widths: Sequence[int], activation: str, generators: Sequence[torch.Generator], squash: bool = True
    ) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(Dense(n_in, n_out, generators) for n_in, n_out in pairwise(widths))
        self.activate, self.slope = ACTIVATIONS[activation]
        self.activated = len(self.layers) if squash else len(self.layers) - 1

    def forward(self, inputs: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            inputs = self.activate(layer(inputs)) if depth < self.activated else layer(inputs)
        return inputs

    @torch.no_grad()
    def pull_back(self, inputs: Tensor, target: Tensor, scale: Tensor, learn: bool) -> Tensor:
        """The gradient of ½ Σ scale (MLP(inputs) − target)² in the inputs, and with `learn` in the weights' `grad`.

        It is written by hand for inner loops, where autograd's bookkeeping costs more than the arithmetic.
        """
        weights = [layer.weight.to(inputs.dtype) for layer in self.layers]
        outputs = [inputs]
        for depth, (layer, weight) in enumerate(zip(self.layers, weights, strict=True)):
            output = layer.bias.to(inputs.dtype).baddbmm(outputs[-1], weight)
            outputs.append(self.activate(output) if depth < self.activated else output)
        gradient = (outputs[-1] - target).mul_(scale)
        for depth, layer in reversed(list(enumerate(self.layers))):
            if depth < self.activated:
                gradient = self.slope(gradient, outputs[depth + 1])
            if learn:
                layer.weight.grad = outputs[depth].mT.bmm(gradient).to(layer.weight.dtype)
                layer.bias.grad = gradient.sum(1, keepdim=True).to(layer.bias.dtype)
            gradient = gradient.bmm(weights[depth].mT)
        return gradient


class _SquaredError(torch.autograd.Function):
    """Autograd would make five passes over a wide reconstruction where this makes three."""

    @staticmethod
    def forward(ctx: Any, output: Tensor, target: Tensor, share: Tensor) -> Tensor:
        error = output - target
        ctx.save_for_backward(error, share)
        return (torch.linalg.vector_norm(error, dim=-1).float().square() * share).sum(-1)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, Tensor | None, None]:
        error, share = ctx.saved_tensors
        gradient = error * (2 * outer[0][:, None] * share)[..., None].to(error.dtype)
        return gradient, -gradient if ctx.needs_input_grad[1] else None, None


def squared_error(output: Tensor, target: Tensor, share: Tensor) -> Tensor:
    """For each seed, Σ over rows of share × ‖output − target‖²: the mean over a batch's real rows."""
    return _SquaredError.apply(output, target, share)
