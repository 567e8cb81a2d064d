"""The spectral embedding of the concatenated views' neighbour graph: Belkin and Niyogi, 2003.

    minimise Σ_ij W_ij ‖h_i − h_j‖²    subject to    Hᵀ D H = I

A control that is in neither paper. It is told the number of classes.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmark.models.core.laplacian import eigenmap
from benchmark.models.core.limits import BLOCK_BYTES
from benchmark.models.core.neighbours import distance_graph, linked, nearest_in_sparse
from benchmark.models.core.scaling import side_by_side
from benchmark.models.estimator import Count, Method, Shapes, Views


@dataclass(kw_only=True, eq=False, repr=False)
class Spectral(Method):
    title = "Spectral"
    citation = "Our control; Belkin and Niyogi, Laplacian Eigenmaps, Neural Computation 2003"
    deterministic = True
    searches_neighbours = True
    takes_sparse = True
    copies = 2
    search_space: ClassVar[dict[str, Any]] = {"neighbours": (5, 30, "log"), "scaling": ["auto", "zscore"]}

    n_classes: Count | None = None
    neighbours: Count = 10  # counting the row itself, as scikit-learn does

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.n_classes is None or self.n_classes + 2 > shapes[0][0]:
            raise ValueError(f"Spectral needs n_classes, the number of clusters, of at most {shapes[0][0] - 2}")

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        graph = self._graph(side_by_side(views))
        return eigenmap(sparse.csr_matrix(graph + graph.T) / 2, self.n_classes or 0)

    def _graph(self, rows: Any) -> Any:
        n = rows.shape[0]
        count = min(self.neighbours, n) - 1
        if not count:
            return sparse.eye_array(n)
        others = nearest_in_sparse(rows, count) if sparse.issparse(rows) else distance_graph(rows, count).indices
        indices = np.column_stack([np.arange(n), others.reshape(n, count)])
        return linked(indices, np.ones(indices.shape))

    def _other_bytes(self, views: Views) -> int:
        return 3 * BLOCK_BYTES if any(self._sparse(views)) else 0
