"""Nearest-neighbour graphs, found exactly and in blocks, and stored sparse."""

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import kneighbors_graph


def distance_graph(rows: np.ndarray, neighbours: int) -> sparse.csr_array:
    """For each row, the distances to its nearest others, nearest first. A duplicate is a stored zero."""
    return sparse.csr_array(kneighbors_graph(rows, min(neighbours, len(rows) - 1), mode="distance"))


def heat_graph(rows: np.ndarray, neighbours: int) -> sparse.csr_array:
    """Symmetric weights exp(−distance² / 2t²), where t is the mean distance among at most 3,000 rows."""
    sample = rows if len(rows) <= 3000 else rows[np.random.default_rng(0).choice(len(rows), 3000, replace=False)]
    width = sum(block.sum() for block in pairwise_distances_chunked(sample)) / len(sample) ** 2
    graph = distance_graph(rows, neighbours)
    graph.data = np.exp(-(graph.data**2) / (2 * width**2 or 1))
    return graph.maximum(graph.T)
