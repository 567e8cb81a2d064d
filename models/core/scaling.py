"""Input scaling, fitted on one set of rows and applied to any other."""

from collections.abc import Iterator
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

Scaling = Literal["auto", "minmax", "symmetric", "tfidf", "zscore", "none"]
View: TypeAlias = np.ndarray | sparse.csr_array  # (samples, features)


def automatic(view: View) -> Scaling:
    """What `auto` means for a view. Min-max would give the rarest words of a count matrix the most weight."""
    nonzero = np.count_nonzero(view if isinstance(view, np.ndarray) else view.data)
    return "tfidf" if nonzero < 0.1 * view.shape[0] * view.shape[1] and view.min() >= 0 else "minmax"


class Scaler:
    """Scales one view into a dense array; with `spread`, it then centres it and gives it that overall deviation."""

    def __init__(self, scaling: Scaling, dtype: type = np.float64, spread: float = 0) -> None:
        self.scaling, self.dtype, self.spread = scaling, dtype, spread

    def fit(self, view: View) -> Self:
        self.kind_ = automatic(view) if self.scaling == "auto" else self.scaling
        rows = view if isinstance(view, np.ndarray) else view.toarray()
        self.offset_, self.divisor_ = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
        low, high = rows.min(0).astype(float), rows.max(0).astype(float)
        if self.kind_ == "minmax":
            self.offset_, self.divisor_ = low, high - low
        elif self.kind_ == "symmetric":
            self.offset_, self.divisor_ = (high + low) / 2, (high - low) / 2
        elif self.kind_ == "zscore":
            self.offset_, self.divisor_ = rows.mean(0, dtype=float), rows.std(0, dtype=float) * (high > low)
        elif self.kind_ == "tfidf":
            if low.min() < 0:
                raise ValueError("scaling=tfidf needs counts, and a view has negative values")
            self.divisor_ = 1 / (np.log((1 + len(rows)) / (1 + np.count_nonzero(rows, axis=0))) + 1)
        self.divisor_[self.divisor_ == 0] = 1
        self.centre_, self.gain_ = np.zeros(rows.shape[1]), 1.0
        if self.spread:
            self.centre_ = sum((block.sum(0) for block in self._blocks(view)), self.centre_) / len(rows)
            variance = sum(np.square(block - self.centre_).sum() for block in self._blocks(view)) / rows.size
            self.gain_ = self.spread / np.sqrt(variance) if variance > 1e-24 else 1.0
        return self

    def transform(self, view: View) -> np.ndarray:
        scaled: np.ndarray = np.empty(view.shape, self.dtype)
        start = 0
        for block in self._blocks(view):
            scaled[start : start + len(block)] = (block - self.centre_) * self.gain_ if self.spread else block
            start += len(block)
        return scaled

    def _blocks(self, view: View) -> Iterator[np.ndarray]:
        """A few rows at a time, so that the float64 arithmetic does not double the memory of a large view."""
        size = max(1, 2**18 // view.shape[1])
        for start in range(0, view.shape[0], size):
            rows = view[start : start + size]
            rows = (rows if isinstance(rows, np.ndarray) else rows.toarray()).astype(float)
            if self.kind_ == "tfidf":
                yield normalize(np.log1p(rows.clip(0)) / self.divisor_)
            else:
                yield (rows - self.offset_) / self.divisor_
