"""The encoders of DCCA, and its loss."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmark.models.core.mlp import MLP, outputs_of, traces
from benchmark.models.core.network import Batch, Network

if TYPE_CHECKING:
    from benchmark.baselines.dcca.method import DCCA

LEAST_CORRELATION = 1e-6  # a weaker one counts for less than it is


def correlation(codes: list[Tensor], share: Tensor, ridge: float) -> Tensor:
    """For each seed, the sum of the canonical correlations, as a mean over pairs of views; NaN for a broken seed."""
    real = (share > 0).double()[:, None]
    outputs = torch.stack(codes, 1).double()  # (seeds, views, rows, outputs)
    centred = (outputs - (outputs * real).sum(2, keepdim=True) / real.sum()) * (real / (real.sum() - 1).sqrt())
    identity = torch.eye(outputs.shape[-1], dtype=outputs.dtype, device=outputs.device)
    factor, failed = torch.linalg.cholesky_ex(centred.mT @ centred + ridge * identity)
    white = centred @ torch.linalg.solve_triangular(factor, identity, upper=False).mT
    cross = torch.stack([u.mT @ v for u, v in combinations(white.unbind(1), 2)], 1)
    total = (polar_factor(cross.detach()) * cross).sum((2, 3)).mean(1)  # tr((UVᵀ)ᵀ UΣVᵀ), whose gradient is UVᵀ
    return total * torch.where((failed == 0).all(1), 1, torch.nan)


def polar_factor(matrices: Tensor) -> Tensor:
    """UVᵀ for each UΣVᵀ with Σ ≤ 1, by Newton and Schulz's iteration, scaled so that it lifts the least of Σ fastest.

    It takes only products. A GPU would decompose one matrix after another, and wait for each.
    """
    factors = matrices.flatten(0, -3) / 1.001  # rounding may take a correlation past 1
    least = LEAST_CORRELATION
    while least < 1 - 1e-9:
        gain = (3 / (1 + least + least**2)) ** 0.5
        factors = factors.baddbmm(factors, factors.mT.bmm(factors), beta=1.5 * gain, alpha=-0.5 * gain**3)
        least = 1.5 * gain * least - 0.5 * (gain * least) ** 3
    return factors.view_as(matrices)


class DCCANetwork(Network):
    capturable = False  # it takes a few hundred large steps, which a CUDA graph would not shorten

    def __init__(self, method: DCCA, widths: list[int], seeds: list[int]) -> None:
        super().__init__(seeds)
        self.method = method
        self.sizes = [[width, *method.hidden, method.n_components] for width in widths]
        self.encoders: Any = nn.ModuleList(MLP(sizes, "sigmoid", self.generators, squash=False) for sizes in self.sizes)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.optimizer = self.adam(self.parameters(), self.method.learning_rate, self.method.weight_decay)
        return self.optimizer

    def schedule(self) -> Iterator[Batch]:
        size = self.method.batch_rows(self.n_rows)
        return self.batches(self.step, size, self.method.epochs * self.batches_an_epoch(size))

    def step(self, rows: Tensor, share: Tensor) -> Tensor:
        views = self.gather(rows)
        encoded = traces(self.encoders, views)
        loss, gradients = self.loss([trace[-1] for trace in encoded], views, share)
        for encoder, trace, gradient in zip(self.encoders, encoded, gradients, strict=True):
            encoder.back(trace, gradient.contiguous())
        self.optimizer.step()
        return loss

    def loss(self, codes: list[Tensor], views: list[Tensor], share: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
        """With its gradient in each code."""
        free = [code.detach().requires_grad_() for code in codes]
        loss = -correlation(free, share, self.method.ridge)
        return loss.detach(), torch.autograd.grad(loss.sum(), free)

    def encode(self, views: list[Tensor]) -> list[Tensor]:
        return outputs_of(self.encoders, views)

    def encode_all(self) -> list[np.ndarray]:  # each (seeds, rows, outputs)
        blocks = [self.encode(self.gather(rows)) for rows in self.blocks()]
        return [torch.cat(codes, 1).numpy(force=True) for codes in zip(*blocks, strict=True)]
