"""Distances between all the rows of two matrices.

Between histograms, only the bins where both rows are non-zero need a term of their own:

    χ²(a, b) = Σ (a − b)² / (a + b) = Σa + Σb − 4 Σ ab / (a + b)        L1(a, b) = Σa + Σb − 2 Σ min(a, b)
"""

from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

from benchmark.baselines.classifiers.descriptors import dense
from benchmark.models.core.compiled import compiled
from benchmark.models.core.scaling import View

Metric = Literal["chi2", "l1", "l2"]
TILE = 64  # rows that are compared at once: a few vector registers, and a tile that stays in the cache
CHUNK = 2**27  # terms that a GPU holds at once


def distances(rows: View, others: View, metric: Metric, device: str = "cpu") -> np.ndarray:
    """A (rows, others) matrix in float32. χ² and L1 need non-negative values."""
    if metric == "l2":
        return np.asarray(euclidean_distances(rows, others), np.float32)
    if min(rows.min(), others.min()) < 0:
        raise ValueError(f"the {metric} distance needs histograms, and got negative values")
    chi2 = metric == "chi2"
    result = overlap_numba(rows, others, chi2) if device == "cpu" else overlap_torch(rows, others, chi2, device)
    result *= -4 if chi2 else -2
    result += rows.sum(axis=1)[:, None]
    result += others.sum(axis=1)
    return result.clip(0, out=result)


def overlap_numba(rows: View, others: View, chi2: bool) -> np.ndarray:
    """Σ ab / (a + b) or Σ min(a, b) for each pair, over the non-zero entries of `rows`."""
    symmetric = rows is others
    entries = sparse.csr_array(rows, dtype=np.float32, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    result = np.empty((rows.shape[0], others.shape[0]), np.float32)
    for start in range(0, others.shape[0], TILE):
        block = dense(others[start : start + TILE])
        stop = start + len(block)
        tile = np.zeros((others.shape[1], TILE), np.float32)
        tile[:, : len(block)] = block.T
        needed = stop if symmetric else len(result)
        sums = _overlap_tile(entries.data, entries.indices, entries.indptr[: needed + 1], tile, chi2)[:, : len(block)]
        result[:needed, start:stop] = sums
        if symmetric:
            result[start:stop, :start] = sums[:start].T
    return result


@compiled
def _overlap_tile(values: np.ndarray, bins: np.ndarray, starts: np.ndarray, tile: np.ndarray, chi2: bool) -> np.ndarray:
    sums = np.zeros((len(starts) - 1, TILE), np.float32)
    for row in range(len(sums)):
        total = sums[row]
        for entry in range(starts[row], starts[row + 1]):
            a, b = values[entry], tile[bins[entry]]
            if chi2:
                for k in range(TILE):
                    total[k] += a * b[k] / (a + b[k])
            else:
                for k in range(TILE):
                    total[k] += min(a, b[k])
    return sums


def overlap_torch(rows: View, others: View, chi2: bool, device: str) -> np.ndarray:
    """The same sums over every bin, which suits a GPU."""
    import torch

    a, b = (torch.tensor(dense(view), device=device) for view in (rows, others))
    if chi2:  # ab / (a + b) = 1 / (1/a + 1/b), which an empty bin makes 0 and not 0/0; abs turns -0 into 0
        a, b = 1 / a.abs(), 1 / b.abs()
    chunks = a[:, None].split(max(1, CHUNK // b.numel()))  # each (chunk, 1, bins)
    sums = [((chunk + b).reciprocal_() if chi2 else torch.minimum(chunk, b)).sum(-1) for chunk in chunks]
    return torch.cat(sums).cpu().numpy()
