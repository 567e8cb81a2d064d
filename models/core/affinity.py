"""The neighbour graphs of `ae2nets-nbr` and ViewWalk. Memory is linear in the rows."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from torch import Tensor

BLOCK = 2**22  # similarities held at once


def neighbour_graphs(views: Sequence[Tensor], neighbours: int) -> list[sparse.csr_array]:
    """A directed graph by cosine for each view, and, if there are several, one by their mean cosine.

    A link weighs exp(−d² / s²), where d is the distance between unit rows and s that to the row's last neighbour.
    """
    n = len(views[0])
    several = len(views) > 1
    k = min(neighbours, n - 1)
    size = max(32, BLOCK // n)
    lengths = [view.norm(dim=1).clamp(min=1e-12) for view in views]
    cosines = views[0].new_empty(len(views) + 1 if several else 1, n, k)
    columns = torch.empty_like(cosines, dtype=torch.long)
    for start in range(0, n, size):
        rows = slice(start, start + size)
        blocks = [
            (view[rows] / length[rows, None]) @ view.T / length for view, length in zip(views, lengths, strict=True)
        ]
        for index, block in enumerate([*blocks, torch.stack(blocks).mean(0)] if several else blocks):
            block.diagonal(start).fill_(-2)
            cosines[index, rows], columns[index, rows] = block.topk(k)
    squares = (1 - cosines).clamp(min=0)
    weights = (-squares / squares[..., -1:].clamp(min=1e-6)).exp()
    parts = zip(weights.flatten(1).numpy(force=True), columns.flatten(1).numpy(force=True), strict=True)
    return [sparse.csr_array((weight, column, np.arange(0, n * k + 1, k)), (n, n)) for weight, column in parts]


def graph_of_views(views: Sequence[Tensor], neighbours: int) -> sparse.csr_array:
    *own, joint = neighbour_graphs(views, neighbours)
    return joint + sum(own) / len(own)


def trusted(graph: sparse.csr_array) -> sparse.csr_array:
    """A symmetric graph in which each link is weighed by how far its two ends share their neighbours."""
    links = graph.tocoo()
    profiles = sparse.csr_array(normalize(graph + sparse.diags_array(graph.max(1).toarray())))
    for start in range(0, links.nnz, 2**16):
        part = slice(start, start + 2**16)
        links.data[part] *= profiles[links.row[part]].multiply(profiles[links.col[part]]).sum(1)
    return sparse.csr_array(links + links.T)
