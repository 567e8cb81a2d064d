"""PCA of the concatenated views: Pearson 1901. Shows how much of a method's gain is mere reduction."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from benchmark.models.core.principal import principal_axes
from benchmark.models.estimator import Count, Inductive


@dataclass(kw_only=True, eq=False, repr=False)
class PCA(Inductive):
    title = "PCA"
    citation = "Our control; Pearson, On Lines and Planes of Closest Fit to Systems of Points in Space, 1901"
    deterministic = True
    decomposes = True
    search_space: ClassVar[dict[str, Any]] = {"n_components": (5, 200, "log")}

    n_components: Count = 40

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        rows = np.hstack(views)
        self.mean_ = rows.mean(0)
        rows -= self.mean_
        self.axes_ = principal_axes(rows, self.n_components)
        return rows @ self.axes_

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return (np.hstack(views) - self.mean_) @ self.axes_
