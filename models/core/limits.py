"""The sizes past which a method refuses to start, and the terms in which it estimates its memory."""

from collections.abc import Sequence
from typing import Any

from scipy import sparse

from benchmark.machine import memory_limit

MOST_DECOMPOSED = 30_000
MOST_EXACT = 50_000  # rows. Past that, the neighbours of dense rows are approximate
MOST_INDEXED = 256  # columns, in that search
MOST_SEARCHED = 250_000  # rows that are searched exactly on a GPU, or in sparse views, which have no other search
MOST_MADE_DENSE = 2**26  # entries, which are half a gigabyte. Past that, a method that can keeps sparse views sparse
BLOCK_BYTES = 2**28  # of a block of distances


def entries(views: Sequence[Any]) -> int:
    return sum(int(view.shape[0]) * int(view.shape[1]) for view in views)


def held_bytes(view: Any) -> int:
    if sparse.issparse(view):
        return int(view.data.nbytes + view.indices.nbytes + view.indptr.nbytes)
    return int(view.nbytes)


def search_bytes(views: Sequence[Any]) -> int:
    """Of the approximate search, if there is one: a copy of the rows, and four of what is indexed."""
    rows = views[0].shape[0]
    indexed = min(MOST_INDEXED, sum(view.shape[1] for view in views))
    return 4 * entries(views) + rows * (16 * indexed + 100) if rows > MOST_EXACT else 0


def too_large(name: str, views: Sequence[Any], reason: str) -> ValueError:
    features = sum(view.shape[1] for view in views)
    return ValueError(f"{name} cannot take {views[0].shape[0]:,} rows of {features:,} features: {reason}")


def check_memory(name: str, views: Sequence[Any], needed: float) -> None:
    if needed > (limit := memory_limit()):
        raise too_large(name, views, f"it needs about {needed / 1e9:.1f} GB, and {limit / 1e9:.1f} can be used here")
