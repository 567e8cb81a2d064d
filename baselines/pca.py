"""PCA of the concatenated views: Pearson 1901. Shows how much of a method's gain is mere reduction."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmark.models.core.principal import principal_axes
from benchmark.models.core.scaling import side_by_side
from benchmark.models.estimator import Count, Inductive, Views


@dataclass(kw_only=True, eq=False, repr=False)
class PCA(Inductive):
    title = "PCA"
    citation = "Our control; Pearson, On Lines and Planes of Closest Fit to Systems of Points in Space, 1901"
    deterministic = True
    decomposes = True
    takes_sparse = True
    copies = 2
    search_space: ClassVar[dict[str, Any]] = {"n_components": (5, 200, "log")}

    n_components: Count = 40

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        rows = side_by_side(views)
        self.mean_ = rows.mean(axis=0)
        if sparse.issparse(rows):
            from sklearn import decomposition

            kept = min(self.n_components, min(rows.shape) - 1)
            self.axes_ = decomposition.PCA(kept, svd_solver="arpack", random_state=0).fit(rows).components_.T
            return self._transform(views)
        rows -= self.mean_
        self.axes_ = principal_axes(rows, self.n_components)
        return rows @ self.axes_

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        rows = side_by_side(views)
        if sparse.issparse(rows):  # centring would fill in the zeros
            return rows @ self.axes_ - self.mean_ @ self.axes_
        return (rows - self.mean_) @ self.axes_

    def _other_bytes(self, views: Views) -> int:
        rows = views[0].shape[0]
        features = sum(view.shape[1] for view in views)
        if any(self._sparse(views)):
            return 32 * self.n_components * (rows + features)
        return 16 * min(rows, features) ** 2
