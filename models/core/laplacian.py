"""The spectral embedding of a graph, which spectral clustering gives to k-means."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.manifold import spectral_embedding

from benchmark.models.core.order import shuffled, unshuffled


def eigenmap(graph: Any, components: int) -> np.ndarray:
    """Of a symmetric affinity, dense or sparse."""
    if sparse.issparse(graph):
        graph = sparse.csr_matrix((graph.data, graph.indices, graph.indptr), graph.shape)  # with 32-bit indices
    # ARPACK factorises the Laplacian, and the factors of a large neighbour graph are nearly dense.
    solver = "arpack" if graph.shape[0] <= 4000 else "lobpcg"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a graph in several pieces is ordinary
        return spectral_embedding(graph, n_components=components, eigen_solver=solver, drop_first=False, random_state=0)


def affinity_map(graph: Any, components: int) -> np.ndarray:
    """The same for a graph whose rows may be sorted by class."""
    order = shuffled(graph.shape[0])
    return eigenmap(graph[order][:, order], components)[unshuffled(len(order))]
