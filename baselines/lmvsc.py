"""LMVSC: Kang, Zhou, Zhao, Shao, Han and Xu, AAAI 2020.

    z = argmin ‖x − Aᵀz‖² + α ‖z‖²    subject to    z ≥ 0,  Σ z = 1

A holds a view's anchors, which are k-means centres. The representation is the leading left singular vectors of the
views' codes, side by side.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from benchmark.models.core.kmeans import fitted_kmeans
from benchmark.models.core.principal import principal_axes
from benchmark.models.estimator import Count, Inductive, Positive, Shapes, Views

LEAST_SINGULAR = 1e-5  # of the largest: the authors' cut


def simplex_codes(rows: np.ndarray, anchors: np.ndarray, alpha: float) -> np.ndarray:
    """Exactly. The objective is ‖(R − c1ᵀ) z‖² and a constant, so z is the point of a hull that is nearest to 0.

    That is one non-negative least-squares problem: Lawson and Hanson, Solving Least Squares Problems, chapter 23.
    """
    centre = anchors.mean(0)
    centred = anchors - centre
    gram = centred @ centred.T + alpha * np.eye(len(anchors))
    factor = cholesky(gram + 1e-13 * gram.trace() * np.eye(len(anchors)))
    targets = solve_triangular(factor, centred @ rows.T - (centred @ centre)[:, None], trans="T").T
    system = np.ones((len(anchors) + 1, len(anchors)))
    wanted = np.eye(len(system))[-1]
    codes = np.empty_like(targets)
    for code, target in zip(codes, targets, strict=True):
        corners = factor - target[:, None]
        system[:-1] = corners / (np.linalg.norm(corners, axis=0).min() or 1)
        code[:] = nnls(system, wanted, maxiter=30 * len(anchors))[0]
    return codes / codes.sum(1, keepdims=True)


@dataclass(kw_only=True, eq=False, repr=False)
class LMVSC(Inductive):
    title = "LMVSC"
    citation = "Kang et al., Large-Scale Multi-View Subspace Clustering in Linear Time, AAAI 2020"
    search_space: ClassVar[dict[str, Any]] = {"anchors": ["classes", 50, 100], "alpha": [0.01, 1.0, 100.0]}

    n_classes: Count | None = None
    anchors: Count | Literal["classes"] = 50  # for each view; at most the rows
    alpha: Positive = 1.0

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.n_classes is None:
            raise ValueError("LMVSC needs n_classes, the number of clusters")

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        count = min(self._count(), len(views[0]))
        starts = {"init": "random", "max_iter": 100}
        self.anchors_ = [fitted_kmeans(view, count, self.random_state, **starts).cluster_centers_ for view in views]
        codes = self._codes(views)
        axes = principal_axes(codes, self.n_classes)
        singular = np.linalg.norm(codes @ axes, axis=0)
        self.axes_ = (axes / singular)[:, singular > LEAST_SINGULAR * singular[0]]
        return codes @ self.axes_

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return self._codes(views) @ self.axes_

    def _codes(self, views: list[np.ndarray]) -> np.ndarray:
        pairs = zip(views, self.anchors_, strict=True)
        return np.hstack([simplex_codes(view, anchors, self.alpha) for view, anchors in pairs]) / np.sqrt(len(views))

    def _count(self) -> int:
        return (self.n_classes or 1) if self.anchors == "classes" else int(self.anchors)

    def _other_bytes(self, views: Views) -> int:
        return 4 * 8 * views[0].shape[0] * self._count() * len(views)
