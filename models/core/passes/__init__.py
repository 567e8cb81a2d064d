"""What a layer does between its products. `plain` defines it in torch, and `fused` does the same faster on a CPU."""

from functools import cache
from typing import Any

from torch import Tensor

from benchmark.models.core.passes import plain

# An activation is named by the floor f of its range (f, 1). It is f + (1 − f) sigmoid((1 − f) x).
FLOORS = {"sigmoid": 0.0, "tanh": -1.0}


def passes_for(tensor: Tensor) -> Any:
    return _fused() if tensor.is_cpu else plain


@cache
def _fused() -> Any:
    """A fit on a GPU need not load the compiler."""
    from benchmark.models.core.passes import fused

    return fused
