"""The functions of `plain`, each as one compiled pass over memory that computes in float32."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmark.models.core.bfloat16 import memory, narrowed, widened
from benchmark.models.core.compiled import compiled

ZERO, ONE = np.float32(0), np.float32(1)
LOG2_E = np.float32(1 / np.log(2))
MOST_DOUBLINGS = np.float32(100)
FRACTIONS = np.polynomial.chebyshev.chebpts1(6) / 2
# 2^x for x in [−½, ½], to a relative error of 3e-7. The highest power comes first.
POWERS = tuple(np.polyfit(FRACTIONS, np.exp2(FRACTIONS), 5).astype(np.float32))


def activate(products: Tensor, bias: Tensor, floor: float) -> Tensor:
    _activate(memory(products), memory(bias), floor)
    return products


def through_activation(gradient: Tensor, outputs: Tensor, floor: float) -> Tensor:
    _through_activation(memory(gradient), memory(outputs), floor)
    return gradient


def error_gradient(outputs: Tensor, target: Tensor, scale: Tensor, floor: float) -> Tensor:
    _error_gradient(memory(outputs), memory(target.contiguous()), memory(scale.contiguous()), floor)
    return outputs


def row_errors(outputs: Tensor, target: Tensor) -> Tensor:
    errors = torch.empty(outputs.shape[:2], dtype=torch.float32)
    _row_errors(memory(outputs.contiguous()), memory(target.contiguous()), errors.numpy())
    return errors


def column_sums(gradient: Tensor) -> Tensor:
    sums = gradient.new_empty(len(gradient), 1, gradient.shape[2])
    _column_sums(memory(gradient), np.empty(gradient.shape[2], np.float32), memory(sums))
    return sums


@compiled
def _exp(x: Any) -> Any:
    """Written out, since a call to the C library would keep the loop from using vector instructions."""
    doublings = x * LOG2_E
    doublings = MOST_DOUBLINGS if doublings > MOST_DOUBLINGS else doublings  # unlike min, it keeps a NaN
    doublings = -MOST_DOUBLINGS if doublings < -MOST_DOUBLINGS else doublings
    whole = np.rint(doublings)
    total = ZERO
    for coefficient in POWERS:
        total = total * (doublings - whole) + coefficient
    return total * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@compiled
def _activate(products: Any, bias: Any, floor: Any) -> None:
    low = np.float32(floor)
    span = ONE - low
    for seed in range(len(products)):
        shifts = bias[seed, 0]
        for row in range(products.shape[1]):
            values = products[seed, row]
            for i in range(len(values)):
                x = widened(values[i]) + widened(shifts[i])
                values[i] = narrowed(low + span / (ONE + _exp(-span * x)), values)


@compiled
def _through_activation(gradient: Any, outputs: Any, floor: Any) -> None:
    low = np.float32(floor)
    values = gradient.reshape(-1)
    activations = outputs.reshape(-1)
    for i in range(len(values)):
        y = widened(activations[i])
        values[i] = narrowed(widened(values[i]) * (y - low) * (ONE - y), values)


@compiled
def _error_gradient(outputs: Any, target: Any, scale: Any, floor: Any) -> None:
    low = np.float32(floor)
    for seed in range(len(outputs)):
        for row in range(outputs.shape[1]):
            values = outputs[seed, row]
            wanted = target[seed, row]
            factor = widened(scale[seed, row, 0])
            for i in range(len(values)):
                y = widened(values[i])
                values[i] = narrowed(factor * (y - widened(wanted[i])) * (y - low) * (ONE - y), values)


@compiled
def _row_errors(outputs: Any, target: Any, errors: Any) -> None:
    for seed in range(len(outputs)):
        for row in range(outputs.shape[1]):
            total = ZERO
            for i in range(outputs.shape[2]):
                error = widened(outputs[seed, row, i]) - widened(target[seed, row, i])
                total += error * error
            errors[seed, row] = total


@compiled
def _column_sums(gradient: Any, totals: Any, sums: Any) -> None:
    for seed in range(len(gradient)):
        totals[:] = 0
        for row in range(gradient.shape[1]):
            for i in range(len(totals)):
                totals[i] += widened(gradient[seed, row, i])
        for i in range(len(totals)):
            sums[seed, 0, i] = narrowed(totals[i], sums)
