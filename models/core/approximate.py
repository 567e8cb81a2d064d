"""Neighbours among many rows, by faiss's HNSW graph, in time about linear in the rows.

The graph proposes candidates, from the leading principal components of wide rows. Their true distances then rank them.
`scripts/speed.py recall` measures how many of the true neighbours that finds.
"""

from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from benchmark.models.core.limits import MOST_INDEXED

LINKS = 24  # of a row in the graph
BEAM = 48  # the rows that a search keeps in view
SAMPLE = 5000  # rows, from which the components are found
BLOCK = 2**22  # entries of candidates that are held at once


def approximate_neighbours(rows: np.ndarray, count: int, by_product: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's squared distances to its `count` nearest others, and their indices, nearest first.

    With `by_product`, a distance is minus the inner product.
    """
    points = _indexed(rows, centre=not by_product)
    index = _index(points, by_product)
    proposed = count + 1 if points.shape == rows.shape else 4 * count + 1
    index.hnsw.efSearch = max(BEAM, 2 * proposed)
    distances = np.empty((len(rows), count), rows.dtype)
    indices = np.empty((len(rows), count), np.int64)
    size = max(1, BLOCK // (proposed * rows.shape[1]))
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        candidates = index.search(points[block], proposed)[1]
        if (lost := (candidates < 0).any(1)).any():  # among many copies of one row, a search can run out of links
            candidates[lost] = index.storage.search(points[block][lost], proposed)[1]
        found = _distances(rows[block], rows[candidates], by_product)
        found[candidates == start + np.arange(len(found))[:, None]] = np.inf
        ranks = np.argsort(found, kind="stable")[:, :count]
        distances[block] = np.take_along_axis(found, ranks, 1)
        indices[block] = np.take_along_axis(candidates, ranks, 1)
    return distances, indices


def _indexed(rows: np.ndarray, centre: bool) -> np.ndarray:
    """The rows in float32, near the origin and with at most `MOST_INDEXED` columns."""
    sample = rows[:: max(1, len(rows) // SAMPLE)]
    mean = sample.mean(0) if centre else np.zeros_like(sample[0])
    if rows.shape[1] <= MOST_INDEXED:
        return np.ascontiguousarray(rows - mean, np.float32)
    axes = randomized_svd(sample - mean, MOST_INDEXED, n_iter=3, random_state=0)[2].T
    return np.ascontiguousarray(rows @ axes - mean @ axes, np.float32)


def _index(points: np.ndarray, by_product: bool) -> Any:
    import faiss

    index = faiss.IndexHNSWFlat(points.shape[1], LINKS, faiss.METRIC_INNER_PRODUCT if by_product else faiss.METRIC_L2)
    with threadpool_limits(1, "openmp"):  # threads would race to insert, and give another graph each time
        index.add(points)
    return index


def _distances(rows: np.ndarray, candidates: np.ndarray, by_product: bool) -> np.ndarray:
    if by_product:
        return -np.einsum("rf,rcf->rc", rows, candidates)
    candidates -= rows[:, None]
    return np.einsum("rcf,rcf->rc", candidates, candidates)
