"""MDcR, reconstructed from a description of Zhang, Fu, Hu, Zhu and Cao, IEEE TIP 2017: not checked against their code.

    maximise Σ_v tr(P_vᵀ G_v P_v) + λ Σ_{u<v} ‖P_vᵀ C_vu P_u‖²    subject to    P_vᵀ P_v = I

G_v = X_vᵀ D^−½ W D^−½ X_v keeps each view's neighbours close, and the second term is HSIC with linear kernels.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

from benchmark.models.core.neighbours import heat_graph
from benchmark.models.core.principal import principal_axes
from benchmark.models.estimator import Count, Inductive, Views, Weight


@dataclass(kw_only=True, eq=False, repr=False)
class MDcR(Inductive):
    title = "MDcR"
    citation = (
        "A reconstruction of Zhang, Fu, Hu, Zhu and Cao, Flexible Multi-View Dimensionality Co-Reduction, IEEE TIP 2017"
    )
    caveat = "MDcR is a reconstruction, not checked against its authors' code."
    deterministic = True
    decomposes = searches_neighbours = True
    copies = 2
    search_space: ClassVar[dict[str, Any]] = {"n_components": (5, 100, "log"), "lam": (1e-6, 10.0, "log")}

    n_components: Count = 20  # for each view; at most its width
    lam: Weight = 1.0
    neighbours: Count = 5
    sweeps: Count = 30
    tolerance: Weight = 1e-6

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        # Within its own rows' span a wide view has the same solution, from a smaller eigenproblem.
        bases = [principal_axes(view) if view.shape[1] > len(view) else None for view in views]
        narrow = [view if basis is None else view @ basis for view, basis in zip(views, bases, strict=True)]
        locality = [self._locality(view) for view in narrow]
        axes = [self._top(matrix) for matrix in locality]
        codes = [view @ top for view, top in zip(narrow, axes, strict=True)]
        objectives = [self._objective(locality, axes, codes)]
        for _ in range(self.sweeps):
            for v, view in enumerate(narrow):
                others = np.hstack(codes[:v] + codes[v + 1 :])
                cross = view.T @ (others - others.mean(0))
                axes[v] = self._top(locality[v] + self.lam * cross @ cross.T)
                codes[v] = view @ axes[v]
            objectives.append(self._objective(locality, axes, codes))
            if objectives[-1] - objectives[-2] <= self.tolerance * abs(objectives[-1]):
                break
        self.history_ = np.array(objectives)
        self.axes_ = [top if basis is None else basis @ top for top, basis in zip(axes, bases, strict=True)]
        return np.hstack(codes)

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return np.hstack([view @ axes for view, axes in zip(views, self.axes_, strict=True)])

    def _other_bytes(self, views: Views) -> int:
        orders = [min(view.shape) for view in views]
        bases = sum(view.shape[0] * view.shape[1] for view in views if view.shape[1] > view.shape[0])
        return 8 * (bases + sum(order**2 for order in orders) + 4 * max(orders) ** 2)

    def _locality(self, view: np.ndarray) -> np.ndarray:
        graph = heat_graph(view, self.neighbours)
        root = sparse.diags_array(graph.sum(1).clip(1e-300) ** -0.5)
        return view.T @ (root @ graph @ root @ view)

    def _top(self, matrix: np.ndarray) -> np.ndarray:
        size = len(matrix)
        kept = min(self.n_components, len(matrix))
        if size > 1000 and size > 20 * kept:  # Lanczos is the faster for a few vectors of a large matrix
            return eigsh(matrix, kept, which="LA", v0=np.random.default_rng(0).normal(size=size))[1][:, ::-1]
        return eigh(matrix, subset_by_index=(size - kept, size - 1))[1][:, ::-1]

    def _objective(self, locality: list[np.ndarray], axes: list[np.ndarray], codes: list[np.ndarray]) -> float:
        dependence = sum(np.square(u.T @ (v - v.mean(0))).sum() for u, v in combinations(codes, 2))
        kept = sum(np.vdot(top, matrix @ top) for top, matrix in zip(axes, locality, strict=True))
        return float(kept + self.lam * dependence)
