"""Ridge CCA: Hotelling 1936. For more than two views, its sum-of-correlations form.

    maximise Σ_{u≠v} tr(A_uᵀ S_uv A_v)    subject to    Σ_v A_vᵀ (S_vv + r I) A_v = V I

The representation is [X_1 A_1, …, X_V A_V].
"""

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh, qr, svd

from benchmark.models.estimator import Count, Inductive, Weight


@dataclass(kw_only=True, eq=False, repr=False)
class CCA(Inductive):
    title = "CCA"
    citation = "Hotelling, Relations Between Two Sets of Variates, Biometrika 1936"
    deterministic = True
    decomposes = True
    search_space: ClassVar[dict[str, Any]] = {"n_components": (5, 100, "log"), "ridge": (1e-4, 10.0, "log")}

    n_components: Count = 10  # for each view; at most the smallest view's rank
    ridge: Weight = 1e-4

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        self.means_ = [view.mean(0) for view in views]
        whiteners = [self._whitener(view - mean) for view, mean in zip(views, self.means_, strict=True)]
        white = [(view - mean) @ axes for view, mean, axes in zip(views, self.means_, whiteners, strict=True)]
        ranks = [view.shape[1] for view in white]
        spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *ranks]))]
        total, kept = sum(ranks), min(self.n_components, *ranks)
        cross = np.zeros((total, total), order="F")
        for u, v in combinations(range(len(views)), 2):
            cross[spans[v], spans[u]] = white[v].T @ white[u] / (len(views[0]) - 1)
        values, vectors = eigh(cross, subset_by_index=(total - kept, total - 1), overwrite_a=True)
        self.correlations_ = values[::-1] / (len(views) - 1)
        vectors = vectors[:, ::-1] * np.sqrt(len(views))
        self.axes_ = [axes @ vectors[span] for axes, span in zip(whiteners, spans, strict=True)]
        return self._transform(views)

    def _whitener(self, centred: np.ndarray) -> np.ndarray:
        """(S + r I)^−½ within the rows' span, with no features × features matrix for a wide view."""
        n, width = centred.shape
        _, values, axes = svd(qr(centred, mode="raw")[1] if n > width else centred, full_matrices=False)
        kept = values > 1e-10 * values[0]
        if not kept.any():
            raise ValueError("a view is constant, so it correlates with nothing")
        return axes[kept].T / np.sqrt(values[kept] ** 2 / (n - 1) + self.ridge)

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        parts = zip(views, self.means_, self.axes_, strict=True)
        return np.hstack([(view - mean) @ axes for view, mean, axes in parts])
