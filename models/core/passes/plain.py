"""Every tensor is (seeds, rows, width), but that `bias` has one row, and `scale` one column.

`floor` names the activation, as in `FLOORS`. Each of the first three functions may overwrite its first argument.
"""

import torch
from torch import Tensor


def activate(products: Tensor, bias: Tensor, floor: float) -> Tensor:
    products += bias
    return products.tanh_() if floor else products.sigmoid_()


def through_activation(gradient: Tensor, outputs: Tensor, floor: float) -> Tensor:
    """A gradient in the activation's outputs, as one in its inputs."""
    backward = torch.ops.aten.tanh_backward if floor else torch.ops.aten.sigmoid_backward
    return backward.grad_input(gradient, outputs, grad_input=gradient)


def error_gradient(outputs: Tensor, target: Tensor, scale: Tensor, floor: float) -> Tensor:
    """Of ½ Σ scale (outputs − target)², in the activation's inputs."""
    return through_activation((outputs - target).mul_(scale), outputs, floor)


def row_errors(outputs: Tensor, target: Tensor) -> Tensor:  # (seeds, rows), in float32
    """‖outputs − target‖²."""
    return torch.linalg.vector_norm(outputs - target, dim=2).float().square()


def column_sums(gradient: Tensor) -> Tensor:  # (seeds, 1, width)
    return gradient.sum(1, keepdim=True)
