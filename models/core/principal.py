"""A thin singular value decomposition, through the smaller of a matrix's two Gram matrices."""

import numpy as np
from scipy.linalg import eigh


def principal_axes(rows: np.ndarray, most: int | None = None) -> np.ndarray:
    """The leading right singular vectors, (features, axes). Those below 1e-6 of the first are rounding noise."""
    wide = rows.shape[1] > len(rows)
    gram = rows @ rows.T if wide else rows.T @ rows
    subset = None if most is None or most >= len(gram) else (len(gram) - most, len(gram) - 1)
    squares, vectors = eigh(gram, subset_by_index=subset, driver="evr" if subset else "evd")
    kept = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    if not len(kept):
        raise ValueError("a view is constant, so it has no direction to project on")
    return rows.T @ (vectors[:, kept] / np.sqrt(squares[kept])) if wide else vectors[:, kept]
