"""The neighbour graphs of `ae2nets-nbr` and ViewWalk. Memory is linear in the rows."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from torch import Tensor

from benchmark.models.core import limits
from benchmark.models.core.approximate import approximate_neighbours
from benchmark.models.core.contrast import unit
from benchmark.models.core.neighbours import linked

BLOCK = 2**22  # similarities held at once
Found = Iterable[tuple[np.ndarray, np.ndarray]]  # for each graph, the neighbours' cosines and their indices


def neighbour_graphs(views: Sequence[Tensor], neighbours: int) -> list[sparse.csr_array]:
    """A directed graph by cosine for each view, and, if there are several, one by their mean cosine.

    A link weighs exp(−d² / s²), where d is the distance between unit rows and s that to the row's last neighbour.
    """
    most_exact = limits.MOST_SEARCHED if views[0].is_cuda else limits.MOST_EXACT
    search = _exact if len(views[0]) <= most_exact else _approximate
    graphs = []
    for cosines, columns in search(views, min(neighbours, len(views[0]) - 1)):
        squares = (1 - cosines).clip(0)
        graphs.append(linked(columns, np.exp(-squares / squares[:, -1:].clip(1e-6))))
    return graphs


def _exact(views: Sequence[Tensor], count: int) -> Found:
    n = len(views[0])
    several = len(views) > 1
    size = max(32, BLOCK // n)
    lengths = [view.norm(dim=1).clamp(min=1e-12) for view in views]
    cosines = views[0].new_empty(len(views) + 1 if several else 1, n, count)
    columns = torch.empty_like(cosines, dtype=torch.long)
    for start in range(0, n, size):
        rows = slice(start, start + size)
        blocks = []
        for index, (view, length) in enumerate(zip(views, lengths, strict=True)):
            block = ((view[rows] / length[rows, None]) @ view.T).div_(length)
            block.diagonal(start).fill_(-2)
            cosines[index, rows], columns[index, rows] = block.topk(count)
            blocks.append(block)
        if several:
            cosines[-1, rows], columns[-1, rows] = reduce(Tensor.add_, blocks).div_(len(views)).topk(count)
    return zip(cosines.numpy(force=True), columns.numpy(force=True), strict=True)


def _approximate(views: Sequence[Tensor], count: int) -> Found:
    units = torch.cat(list(map(unit, views)), 1).numpy(force=True)
    own = np.split(units, np.cumsum([view.shape[1] for view in views[:-1]], dtype=int), 1)
    for rows in own:
        distances, columns = approximate_neighbours(rows, count, by_product=True)
        yield -distances, columns
    if len(views) > 1:
        distances, columns = approximate_neighbours(units, count, by_product=True)
        yield -distances / len(views), columns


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
