"""One stored form for each set of values, so that neither a digest nor a result depends on how a file was saved."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.dataset import View

SPARSE_BELOW = 0.25  # the share of non-zero entries; CSR then takes under half the memory


def canonical(matrix: Any) -> View:
    """CSR if mostly zero, else C-ordered; float32 if that loses nothing, else float64."""
    nonzero = matrix.count_nonzero() if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if nonzero >= SPARSE_BELOW * matrix.shape[0] * matrix.shape[1]:
        return _narrowed(dense(matrix))
    rows = sparse.csr_array(matrix if sparse.issparse(matrix) else _narrowed(matrix), copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    index = np.int32 if max(rows.nnz, *rows.shape) < 2**31 else np.int64
    return sparse.csr_array((_narrowed(rows.data), rows.indices.astype(index), rows.indptr.astype(index)), rows.shape)


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def stacked_rows(matrices: list[Any]) -> Any:
    return sparse.vstack(matrices, "csr") if any(map(sparse.issparse, matrices)) else np.vstack(matrices)


def _narrowed(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        narrow = np.array(values, np.float32, order="C")
    if not np.array_equal(narrow, values):
        narrow = np.array(values, np.float64, order="C")
    narrow += 0.0  # -0.0 has other bytes than 0.0
    return narrow


def class_indices(labels: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Labels as 0..classes-1 in sorted order, and the name of each. Numerals sort as numbers."""
    if labels.dtype.kind not in "biuf":
        labels = np.array([" ".join(label.split()) for label in labels.astype(str).tolist()])
        with suppress(ValueError):
            numbers = labels.astype(float)
            # 1 and 1.0 are one class, but 1.1 and 1.10 are two codes, and so are integers that round to one float.
            whole = (numbers == numbers.round()) & (abs(numbers) < 2**53)
            if len(set(numbers[~whole])) == len(set(labels[~whole])):
                labels = numbers
    values, indices = np.unique(labels, return_inverse=True)
    names = [str(int(v)) if isinstance(v, float) and v.is_integer() else str(v) for v in values.tolist()]
    return indices.astype(np.int64), tuple(names)
