"""The one way that loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}  # all but those that assume there is no NaN or infinity


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function under numba, cached beside its source or else in the user's cache folder.

    numba watches only the function's own file. After an edit here or to bfloat16.py, delete the *.nbi in __pycache__.
    """
    jit = partial(numba.njit, function, fastmath=FAST_MATH, error_model="numpy", nogil=True)
    try:
        return jit(cache=True)
    except RuntimeError:  # neither is writable, so each process compiles for itself
        return jit()
