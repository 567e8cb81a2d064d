"""Nearest-neighbour graphs, stored sparse. They are exact, but among very many dense rows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import kneighbors_graph

from benchmark.models.core import limits
from benchmark.models.core.approximate import approximate_neighbours

COMMON = 0.04  # a column with a larger share of non-zero entries is multiplied faster as a dense one


def distance_graph(rows: np.ndarray, neighbours: int) -> sparse.csr_array:
    """For each row, the distances to its nearest others, nearest first. A duplicate is a stored zero."""
    count = min(neighbours, len(rows) - 1)
    if len(rows) <= limits.MOST_EXACT:
        return sparse.csr_array(kneighbors_graph(rows, count, mode="distance"))
    squares, indices = approximate_neighbours(rows, count)
    return linked(indices, np.sqrt(squares))


def linked(indices: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The graph that links each row to as many others. Both arrays are (rows, links)."""
    rows, links = indices.shape
    return sparse.csr_array((weights.ravel(), indices.ravel(), np.arange(rows + 1) * links), (rows, rows))


def heat_graph(rows: np.ndarray, neighbours: int) -> sparse.csr_array:
    """Symmetric weights exp(−distance² / 2t²), where t is the mean distance among at most 3,000 rows."""
    sample = rows if len(rows) <= 3000 else rows[np.random.default_rng(0).choice(len(rows), 3000, replace=False)]
    width = sum(block.sum() for block in pairwise_distances_chunked(sample)) / len(sample) ** 2
    graph = distance_graph(rows, neighbours)
    graph.data = np.exp(-(graph.data**2) / (2 * width**2 or 1))
    return graph.maximum(graph.T)


def nearest_in_sparse(rows: sparse.csr_array, count: int) -> np.ndarray:
    """For each row, the indices of its `count` nearest others, nearest first."""
    count = min(count, rows.shape[0] - 1)
    half_squares = np.ravel(rows.multiply(rows).sum(axis=1)) / 2
    found = []
    for start, closeness in _products(rows):
        closeness -= half_squares  # a·b − ‖b‖²/2 orders the b as their distances from a do, in reverse
        closeness[np.arange(len(closeness)), start + np.arange(len(closeness))] = -np.inf
        nearest = np.argpartition(closeness, -count)[:, -count:]
        ranks = np.argsort(-np.take_along_axis(closeness, nearest, 1))
        found.append(np.take_along_axis(nearest, ranks, 1))
    return np.vstack(found)


def _products(rows: sparse.csr_array) -> Iterator[tuple[int, np.ndarray]]:
    """Each block of rows times all of them. In text, a few common words make most of that work."""
    n = rows.shape[0]
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    most_dense = min(np.count_nonzero(counts > COMMON * n), 2 * limits.BLOCK_BYTES // (8 * n))
    common, rare = np.split(np.argsort(-counts), [most_dense])
    head = rows[:, common].toarray()
    tail = rows[:, rare]
    turned = sparse.csr_array(tail.T)
    size = max(1, limits.BLOCK_BYTES // (32 * n))
    for start in range(0, n, size):
        block = slice(start, start + size)
        products = (tail[block] @ turned).toarray()
        products += head[block] @ head.T
        yield start, products
