"""Neighbours among many rows, by faiss's inverted lists, in time that grows as rows^1.5.

The rows are sorted into cells by k-means, and a search visits the nearest cells. It proposes candidates, from the
leading principal components of wide rows, and their true distances rank them. No one index suits all data, so each is
tried on some rows whose neighbours are known. `scripts/speed.py recall` measures the outcome.
"""

from collections.abc import Iterator
from math import isqrt
from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from benchmark.models.core.limits import MOST_INDEXED
from benchmark.models.core.order import shuffled

FEW_CELLS = 8  # suffice where the rows lie near a surface of few dimensions
MANY_CELLS = 48
ROWS_A_CELL = 40  # from which k-means finds it
SPARE = 6  # rows that 4-bit codes propose for each that is wanted
TRIED = 300  # rows
ENOUGH = 0.9  # of their neighbours
NEARLY = 0.05
SAMPLE = 5000  # rows, from which the components are found
BLOCK = 2**22  # entries of candidates that are held at once


def approximate_neighbours(rows: np.ndarray, count: int, by_product: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's squared distances to its `count` nearest others, and their indices, nearest first.

    With `by_product`, a distance is minus the inner product.
    """
    points = _points(rows, centre=not by_product)
    proposed = count + 1 if points.shape == rows.shape else 4 * count + 1
    kept = _few_copies(points, proposed)
    exact = _exact_index(_at_one_length(points[kept]) if by_product else points[kept])
    index = _first_sound(exact, proposed)
    distances = np.empty((len(rows), count), rows.dtype)
    indices = np.empty((len(rows), count), np.int64)
    size = max(1, BLOCK // (proposed * rows.shape[1]))
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        sought = np.pad(points[block], [(0, 0), (0, exact.d - points.shape[1])])
        places = index.search(sought, proposed)[1]
        if (lost := (places < 0).any(1)).any():  # their cells hold too few rows
            places[lost] = exact.search(sought[lost], proposed)[1]
        candidates = kept[places]
        found = _distances(rows[block], rows[candidates], by_product)
        found[candidates == start + np.arange(len(found))[:, None]] = np.inf
        ranks = np.argsort(found, kind="stable")[:, :count]
        distances[block] = np.take_along_axis(found, ranks, 1)
        indices[block] = np.take_along_axis(candidates, ranks, 1)
    return distances, indices


def _points(rows: np.ndarray, centre: bool) -> np.ndarray:
    """The rows in float32, near the origin and with at most `MOST_INDEXED` columns."""
    sample = rows[shuffled(len(rows))[:SAMPLE]]
    mean = sample.mean(0) if centre else np.zeros_like(sample[0])
    if rows.shape[1] <= MOST_INDEXED:
        return np.ascontiguousarray(rows - mean, np.float32)
    axes = randomized_svd(sample - mean, MOST_INDEXED, n_iter=3, random_state=0)[2].T
    return np.ascontiguousarray(rows @ axes - mean @ axes, np.float32)


def _few_copies(points: np.ndarray, most: int) -> np.ndarray:
    """The rows to index. Many copies of one, as a filled view has, would make one huge cell."""
    whole_rows = points.view(f"V{points[0].nbytes}").ravel()
    groups = np.unique(whole_rows, return_inverse=True)[1]
    order = np.argsort(groups, kind="stable")
    earlier_copies = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return np.sort(order[earlier_copies < most])


def _at_one_length(points: np.ndarray) -> np.ndarray:
    """With one more column, so that the nearest has the largest product. Short codes keep distances better."""
    squares = np.einsum("rf,rf->r", points, points)
    return np.column_stack([points, np.sqrt(squares.max() - squares)])


def _exact_index(points: np.ndarray) -> Any:
    import faiss

    index = faiss.IndexFlatL2(points.shape[1])
    index.add(points)
    return index


def _first_sound(exact: Any, count: int) -> Any:
    """The first index that finds enough of the exact neighbours, or else the first that is nearly the best."""
    tried = exact.reconstruct_batch(shuffled(exact.ntotal)[:TRIED])
    truth = exact.search(tried, count)[1]
    recalls = []
    for index in _indexes(exact):
        found = index.search(tried, count)[1]
        recall = (truth[:, 1:, None] == found[:, None]).any(2).mean()  # the first is the row itself
        if recall >= ENOUGH:
            return index
        recalls.append((index, recall))
    best = max(recall for _, recall in recalls)
    return next(index for index, recall in recalls if recall >= best - NEARLY)


def _indexes(exact: Any) -> Iterator[Any]:
    """From the quickest to the surest. Scanning 4-bit codes is three times as fast, but blurs tight clusters."""
    import faiss

    points = faiss.rev_swig_ptr(exact.get_xb(), exact.ntotal * exact.d).reshape(-1, exact.d)  # not a copy
    n_cells = max(1, min(2 * isqrt(len(points)), len(points) // ROWS_A_CELL))
    sample = points[shuffled(len(points))[: ROWS_A_CELL * n_cells]]
    cells = faiss.IndexFlatL2(exact.d)
    whole = faiss.IndexIVFFlat(cells, exact.d, n_cells)
    whole.cp.niter = 6
    whole.cp.min_points_per_centroid = 1
    whole.train(sample)
    whole.add(points)
    whole.nprobe = FEW_CELLS
    yield whole

    if n_cells > MANY_CELLS:
        coded = faiss.IndexIVFPQFastScan(cells, exact.d, n_cells, exact.d, 4)
        coded.by_residual = False
        coded.train(sample)
        coded.add(points)
        coded.nprobe = MANY_CELLS
        refined = faiss.IndexRefine(coded, exact)
        refined.k_factor = SPARE
        yield refined

    whole.nprobe = MANY_CELLS
    yield whole


def _distances(rows: np.ndarray, candidates: np.ndarray, by_product: bool) -> np.ndarray:
    if by_product:
        return -np.einsum("rf,rcf->rc", rows, candidates)
    candidates -= rows[:, None]
    return np.einsum("rcf,rcf->rc", candidates, candidates)
