"""Lets one compiled loop read and write both float32 and bfloat16. NumPy has no bfloat16, so that comes as its bits."""

from typing import Any

import numpy as np
import torch
from numba import types
from numba.extending import overload
from torch import Tensor


def memory(tensor: Tensor) -> np.ndarray:
    """The tensor's own, not a copy."""
    return tensor.view(torch.uint16).numpy() if tensor.dtype is torch.bfloat16 else tensor.numpy(force=True)


def widened(held: Any) -> Any:
    """An entry of `memory` as a float32. Only in compiled code."""


def narrowed(value: Any, like: Any) -> Any:
    """A float32 as an entry of the array `like`. Only in compiled code."""


@overload(widened, strict=False)
def _widened(held: Any) -> Any:
    if held == types.uint16:
        return lambda held: np.uint32(np.uint32(held) << 16).view(np.float32)
    return lambda held: held


@overload(narrowed, strict=False)
def _narrowed(value: Any, like: Any) -> Any:
    def rounded(value: Any, like: Any) -> Any:
        """To the nearest, and at a tie the even."""
        bits = np.float32(value).view(np.uint32)
        return np.uint16(np.uint32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)

    return rounded if like.dtype == types.uint16 else lambda value, like: value
