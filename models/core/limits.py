"""The sizes past which a method refuses to start."""

from collections.abc import Sequence

import numpy as np
import psutil

MOST_DECOMPOSED = 30_000
MOST_SEARCHED = 250_000


def check_size(
    name: str, shapes: Sequence[tuple[int, int]], dtype: type = float, decomposes: bool = False, searches: bool = False
) -> None:
    """Raise ValueError if a method cannot decompose, search or hold dense views of these shapes."""
    rows, features = shapes[0][0], sum(width for _, width in shapes)
    size, order = f"{name} cannot take {rows:,} rows of {features:,} features", decomposes * sum(map(min, shapes))
    if order > MOST_DECOMPOSED:
        raise ValueError(f"{size}: it would decompose a matrix of order {order:,}; the limit is {MOST_DECOMPOSED:,}")
    if searches and rows > MOST_SEARCHED:
        raise ValueError(f"{size}: its exact neighbour search is limited to {MOST_SEARCHED:,} rows")
    needed, memory = (3 * rows * features + 2 * order**2) * np.dtype(dtype).itemsize, psutil.virtual_memory().total
    if needed > memory:
        raise ValueError(f"{size}: it needs about {needed / 1e9:.0f} GB, and this machine has {memory / 1e9:.0f}")
