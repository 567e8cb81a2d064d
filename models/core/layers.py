"""Layers that hold one set of weights for each seed, so that a single product serves the whole stack."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from benchmark.models.core.passes import passes_for


class _Activation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, floor: float) -> Tensor:
        outputs = inputs.clone(memory_format=torch.contiguous_format)
        ctx.floor = floor
        ctx.save_for_backward(outputs)
        return passes_for(inputs).activate(outputs, torch.zeros_like(outputs[:, :1]), floor)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None]:
        gradient = outer[0].clone(memory_format=torch.contiguous_format)
        return passes_for(gradient).through_activation(gradient, *ctx.saved_tensors, ctx.floor), None


def activated(inputs: Tensor, floor: float) -> Tensor:
    """The activation of that floor, for autograd. On a CPU it is several times as fast as torch's tanh."""
    return _Activation.apply(inputs, floor)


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
