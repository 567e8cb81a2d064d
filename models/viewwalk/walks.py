"""The graph over all rows that ViewWalk walks on. Its memory is linear in the rows."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from benchmark.models.core.affinity import neighbour_graphs, trusted
from benchmark.models.core.contrast import unit

MEASURED_LINKS = 4096


class Graph:
    """The mean of the views' neighbour graphs, plus that of the complete rows in all views together."""

    def __init__(self, views: Sequence[Tensor], neighbours: int) -> None:
        present = [view.any(1) for view in views]
        own = [_among(view, rows, neighbours) for view, rows in zip(views, present, strict=True)]
        joint = _among(torch.cat(list(map(unit, views)), 1), torch.stack(present).all(0), neighbours)
        self.spacings = list(map(_spacing, views, own, strict=True))
        links = trusted(joint + sum(own) / len(own))
        links = sparse.csr_array(links + sparse.diags_array((links.sum(1) == 0).astype(np.float32)))
        links.eliminate_zeros()
        self.starts = links.indptr
        self.targets = links.indices
        chances = links.data / np.repeat(links.sum(1), np.diff(links.indptr))
        self.running_total = np.r_[0, np.cumsum(chances, dtype=float)]

    def walk(self, rows: np.ndarray, steps: int, generator: torch.Generator) -> np.ndarray:
        """Where a random walk from each row ends."""
        for draws in torch.rand(steps, *rows.shape, generator=generator, dtype=torch.float64).numpy():
            first, last = self.starts[rows], self.starts[rows + 1] - 1
            chosen = np.searchsorted(self.running_total, self.running_total[first] + draws, "right") - 1
            rows = self.targets[chosen.clip(first, last)]
        return rows


def _among(view: Tensor, present: Tensor, neighbours: int) -> sparse.csr_array:
    rows = present.nonzero().flatten()
    shape = len(view), len(view)
    if len(rows) < 2:
        return sparse.csr_array(shape, dtype=np.float32)
    links = neighbour_graphs([view[rows]], neighbours)[0].tocoo()
    places = rows.numpy(force=True)
    return sparse.csr_array((links.data, (places[links.row], places[links.col])), shape)


def _spacing(view: Tensor, graph: sparse.csr_array) -> float:
    """The usual distance between neighbours."""
    links = graph.tocoo()
    ends = [view[torch.from_numpy(end[:MEASURED_LINKS]).long()] for end in (links.row, links.col)]
    return float((ends[0] - ends[1]).norm(dim=1).median()) if links.nnz else 0.0
