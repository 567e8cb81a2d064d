"""The encoders of DCCA, and its loss."""

from collections.abc import Iterator
from itertools import combinations
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from benchmark.models.core.layers import MLP
from benchmark.models.core.network import Batch, Network

if TYPE_CHECKING:
    from benchmark.baselines.dcca.method import DCCA


def correlation(codes: list[Tensor], share: Tensor, ridge: float) -> Tensor:
    """For each seed, the sum of the canonical correlations, as a mean over pairs of views; NaN for a broken seed."""
    real = (share > 0).double()[:, None]
    outputs = torch.stack(codes, 1).double()  # (seeds, views, rows, outputs)
    centred = (outputs - (outputs * real).sum(2, keepdim=True) / real.sum()) * (real / (real.sum() - 1).sqrt())
    identity = torch.eye(outputs.shape[-1], dtype=outputs.dtype, device=outputs.device)
    factor, failed = torch.linalg.cholesky_ex(centred.mT @ centred + ridge * identity)
    white = centred @ torch.linalg.solve_triangular(factor, identity, upper=False).mT
    cross = torch.stack([u.mT @ v for u, v in combinations(white.unbind(1), 2)], 1)
    # svdvals would raise for the whole stack over one NaN. Unlike eigh's, its gradient is finite at ties.
    sound = cross.isfinite().flatten(1).all(1) & (failed == 0).all(1)
    total = torch.linalg.svdvals(cross.where(sound[:, None, None, None], 0)).sum(2).mean(1)
    return total * torch.where(sound, 1, torch.nan)


class DCCANetwork(Network):
    capturable = False  # svdvals waits for the GPU

    def __init__(self, method: "DCCA", widths: list[int], seeds: list[int]) -> None:
        super().__init__(seeds)
        self.method = method
        self.sizes = [[width, *method.hidden, method.n_components] for width in widths]
        self.encoders = nn.ModuleList(MLP(sizes, "sigmoid", self.generators, squash=False) for sizes in self.sizes)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.optimizer = self.adam(self.parameters(), self.method.learning_rate, self.method.weight_decay)
        return self.optimizer

    def schedule(self) -> Iterator[Batch]:
        n = self.n_rows
        size = self.method.batch_rows(n)
        return self.batches(self.step, size, self.method.epochs * ceil(n / size))

    def step(self, rows: Tensor, share: Tensor) -> Tensor:
        views = self.gather(rows)
        loss = self.loss(self.encode(views), views, share)
        self.descend(self.optimizer, loss)
        return loss

    def loss(self, codes: list[Tensor], views: list[Tensor], share: Tensor) -> Tensor:
        return -correlation(codes, share, self.method.ridge)

    def encode(self, views: list[Tensor]) -> list[Tensor]:
        return [encoder(view) for encoder, view in zip(self.encoders, views, strict=True)]

    @torch.no_grad()
    def encode_all(self) -> list[np.ndarray]:  # each (seeds, rows, outputs)
        blocks = [self.encode(self.gather(rows)) for rows in self.blocks()]
        return [torch.cat(codes, 1).numpy(force=True) for codes in zip(*blocks, strict=True)]
