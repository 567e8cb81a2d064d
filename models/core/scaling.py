"""Input scaling, fitted on one set of rows and applied to any other."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from benchmark.gaps import observed_rows, without_gaps

Scaling = Literal["auto", "minmax", "symmetric", "tfidf", "zscore", "none"]
type View = np.ndarray | sparse.csr_array  # (samples, features)


def automatic(view: View) -> Scaling:
    """What `auto` means for a view. Min-max would give the rarest words of a count matrix the most weight."""
    view = without_gaps(view)
    nonzero = np.count_nonzero(view if isinstance(view, np.ndarray) else view.data)
    return "tfidf" if nonzero < 0.1 * view.shape[0] * view.shape[1] and view.min() >= 0 else "minmax"


def stays_sparse(view: View, scaling: Scaling) -> bool:
    """Whether a view is sparse, and its zeros are still zeros once it is scaled."""
    if isinstance(view, np.ndarray) or not observed_rows(view).all():
        return False
    kind = automatic(view) if scaling == "auto" else scaling
    return kind in ("tfidf", "none") or (kind == "minmax" and not as_dense(view.min(axis=0)).any())


def as_dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def side_by_side(views: Sequence[Any]) -> Any:
    if any(map(sparse.issparse, views)):
        return sparse.hstack([sparse.csr_array(view) for view in views], "csr")
    return np.hstack(views)


class Scaler:
    """Scales one view; with `spread`, it then centres it and gives it that overall deviation.

    It learns from the observed rows alone, and fills a missing one with their scaled mean.
    """

    def __init__(self, scaling: Scaling, dtype: type = np.float64, spread: float = 0) -> None:
        self.scaling = scaling
        self.dtype = dtype
        self.spread = spread

    def fit(self, view: View) -> Self:
        view = without_gaps(view)
        rows, width = view.shape
        self.kind_ = automatic(view) if self.scaling == "auto" else self.scaling
        self.offset_ = np.zeros(width)
        self.divisor_ = np.ones(width)
        low = as_dense(view.min(axis=0)).ravel().astype(float)
        high = as_dense(view.max(axis=0)).ravel().astype(float)
        if self.kind_ == "minmax":
            self.offset_, self.divisor_ = low, high - low
        elif self.kind_ == "symmetric":
            self.offset_, self.divisor_ = (high + low) / 2, (high - low) / 2
        elif self.kind_ == "zscore":
            self.offset_, variances = _moments(lambda: _blocks(view), rows)
            self.divisor_ = np.sqrt(variances) * (high > low)
        elif self.kind_ == "tfidf":
            if low.min() < 0:
                raise ValueError("scaling=tfidf needs counts, and a view has negative values")
            documents = np.ravel((view != 0).sum(axis=0))
            self.divisor_ = 1 / (np.log((1 + rows) / (1 + documents)) + 1)
        self.divisor_[self.divisor_ == 0] = 1
        if self.spread:
            self.centre_, variances = _moments(lambda: map(self._scale, _blocks(view)), rows)
            self.gain_ = self.spread / np.sqrt(variances.mean()) if variances.mean() > 1e-24 else 1.0
        self.fill_ = np.zeros(width) if self.spread else self._scaled_mean(view)
        return self

    def transform(self, view: View, order: np.ndarray | None = None) -> np.ndarray:
        """A dense array, of the rows in that order."""
        scaled: np.ndarray = np.empty(view.shape, self.dtype)
        missing = ~observed_rows(view) if order is None else ~observed_rows(view)[order]
        start = 0
        for block in _blocks(view, order):
            gaps = missing[start : start + len(block)]
            block[gaps] = 0
            block = self._scale(block)
            scaled[start : start + len(block)] = (block - self.centre_) * self.gain_ if self.spread else block
            scaled[start + np.flatnonzero(gaps)] = self.fill_
            start += len(block)
        return scaled

    def transform_sparse(self, view: View, order: np.ndarray | None = None) -> sparse.csr_array:
        """The same values, for a scaling that keeps zeros."""
        scaled = sparse.csr_array(view if order is None else view[order]).astype(self.dtype)
        if self.kind_ == "tfidf":
            scaled.data = np.log1p(scaled.data.clip(0))
        scaled.data /= self.divisor_[scaled.indices]
        return sparse.csr_array(normalize(scaled, copy=False)) if self.kind_ == "tfidf" else scaled

    def _scaled_mean(self, view: View) -> np.ndarray:
        if self.kind_ == "tfidf":
            return np.ravel(self.transform_sparse(view).mean(axis=0, dtype=float))
        return (np.ravel(view.mean(axis=0, dtype=float)) - self.offset_) / self.divisor_

    def _scale(self, rows: np.ndarray) -> np.ndarray:
        if self.kind_ == "tfidf":
            return normalize(np.log1p(rows.clip(0)) / self.divisor_)
        return (rows - self.offset_) / self.divisor_


def _moments(blocks: Callable[[], Iterator[np.ndarray]], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and variance, in two passes over the blocks."""
    means = np.asarray(sum(block.sum(0) for block in blocks())) / rows
    variances = np.asarray(sum(np.square(block - means).sum(0) for block in blocks())) / rows
    return means, variances


def _blocks(view: View, order: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """A few rows at a time, so that the float64 arithmetic does not double the memory of a large view."""
    size = max(1, 2**18 // view.shape[1])
    for start in range(0, view.shape[0], size):
        rows = slice(start, start + size)
        yield as_dense(view[rows if order is None else order[rows]]).astype(float)
