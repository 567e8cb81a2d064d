"""Ridge CCA: Hotelling 1936. For more than two views, its sum-of-correlations form.

    maximise Σ_{u≠v} tr(A_uᵀ S_uv A_v)    subject to    Σ_v A_vᵀ (S_vv + r I) A_v = V I

The representation is [X_1 A_1, …, X_V A_V].
"""

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.linalg import eigh, qr, svd

from benchmark.models.estimator import Count, Inductive, Views, Weight

SMALL_RIDGE = 1e-4
ROWS_A_FEATURE = 4  # with fewer, even two views of noise correlate at 0.87 or more


@dataclass(kw_only=True, eq=False, repr=False)
class CCA(Inductive):
    title = "CCA"
    citation = "Hotelling, Relations Between Two Sets of Variates, Biometrika 1936"
    deterministic = True
    decomposes = True
    format_1_defaults: ClassVar[dict[str, Any]] = {"ridge": SMALL_RIDGE}
    search_space: ClassVar[dict[str, Any]] = {"n_components": (5, 100, "log"), "ridge": (1e-4, 10.0, "log")}

    n_components: Count = 10  # for each view; at most the ranks of all the views but the largest
    ridge: Weight | Literal["auto"] = "auto"  # by each view's shape

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        self.means_ = [view.mean(0) for view in views]
        whitened = [self._whitener(view - mean) for view, mean in zip(views, self.means_, strict=True)]
        whiteners, ridges = zip(*whitened, strict=True)
        self.details_ = {"ridge": [float(f"{ridge:.4g}") for ridge in ridges]}
        white = [(view - mean) @ axes for view, mean, axes in zip(views, self.means_, whiteners, strict=True)]
        ranks = [view.shape[1] for view in white]
        spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *ranks]))]
        total = sum(ranks)
        # With two views that is the smaller rank. With more, one narrow view does not cut the others down.
        kept = min(self.n_components, total - max(ranks), max(ranks))
        cross = np.zeros((total, total), order="F")
        for u, v in combinations(range(len(views)), 2):
            cross[spans[v], spans[u]] = white[v].T @ white[u] / (len(views[0]) - 1)
        values, vectors = eigh(cross, subset_by_index=(total - kept, total - 1), overwrite_a=True)
        self.correlations_ = values[::-1] / (len(views) - 1)
        vectors = vectors[:, ::-1] * np.sqrt(len(views))
        self.axes_ = [axes @ vectors[span] for axes, span in zip(whiteners, spans, strict=True)]
        return self._transform(views)

    def _whitener(self, centred: np.ndarray) -> tuple[np.ndarray, float]:
        """(S + r I)^−½ within the rows' span, with no features × features matrix for a wide view; and r."""
        n, width = centred.shape
        _, values, axes = svd(qr(centred, mode="raw")[1] if n > width else centred, full_matrices=False)
        kept = values > 1e-10 * values[0]
        if not kept.any():
            raise ValueError("a view is constant, so it correlates with nothing")
        variances = values[kept] ** 2 / (n - 1)
        ridge: Any = self.ridge
        if ridge == "auto":
            # The largest variance leaves no direction more than half its own, so the weak ones cannot fit noise.
            ridge = SMALL_RIDGE if n >= ROWS_A_FEATURE * width else variances[0]
        return axes[kept].T / np.sqrt(variances + ridge), float(ridge)

    def _other_bytes(self, views: Views) -> int:
        orders = [min(view.shape) for view in views]
        whiteners = sum(order * view.shape[1] for order, view in zip(orders, views, strict=True))
        return 8 * (whiteners + max(sum(orders) ** 2, 6 * max(orders) ** 2))

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        parts = zip(views, self.means_, self.axes_, strict=True)
        return np.hstack([(view - mean) @ axes for view, mean, axes in parts])
