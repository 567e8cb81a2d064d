"""ODAE's one hidden layer, held as a block for each view so that the masked weights are never stored."""

from collections.abc import Iterator
from math import cos, pi
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from benchmark.models.core.layers import Dense, activated, squared_error
from benchmark.models.core.network import Batch, Network
from benchmark.models.core.passes import FLOORS
from benchmark.models.core.regularisers import Dropout

if TYPE_CHECKING:
    from benchmark.models.odae.method import ODAE


class Branch(nn.Module):
    """One view's weights: [S_v, P_v] in, and [U_v, V_v] with c_v out."""

    mean: Tensor
    gain: Tensor
    low: Tensor
    span: Tensor

    def __init__(self, width: int, units: int, activation: str, generators: list[torch.Generator]) -> None:
        super().__init__()
        self.encoder = Dense(width, units, generators, bias=False)
        self.decoder = Dense(units, width, generators)
        self.floor = FLOORS[activation]
        # Statistics of the training rows, (seeds, 1, width or 1): a seed's saved state needs its own copy.
        for name, size in {"mean": width, "gain": 1, "low": 1, "span": 1}.items():
            self.register_buffer(name, torch.zeros(len(generators), 1, size))

    @torch.no_grad()
    def calibrate(self, view: Tensor) -> None:
        """Give the input total variance 1, fit the activation's range to the view's, and start at its mean."""
        variance, mean = torch.var_mean(view.float(), 0, correction=0)
        self.mean.copy_(mean)
        self.gain.fill_(variance.sum() ** -0.5 if variance.any() else 0)
        low, high = view.min().float(), view.max().float()
        self.low.fill_(low)
        self.span.fill_(high - low if high > low else 1)
        # tanh(a) = 2 sigmoid(2a) − 1
        self.decoder.get_parameter("bias").copy_(((self.mean - low) / self.span).logit(1e-4) / (1 - self.floor))

    def encode(self, view: Tensor) -> Tensor:
        return self.encoder(view - self.mean.to(view.dtype)).float() * self.gain

    def error(self, code: Tensor, view: Tensor, share: Tensor) -> Tensor:
        """The squared error as a share of the view's variance, so that predicting the mean costs 1."""
        # Centred hidden units are the same model with another c_v, and a better conditioned one.
        hidden = activated(code, self.floor) - (1 + self.floor) / 2
        unit = self.span / (1 - self.floor)
        target = torch.addcmul((self.floor - self.low / unit).to(view.dtype), view, (1 / unit).to(view.dtype))
        output = activated(self.decoder(hidden.to(view.dtype)), self.floor)
        return squared_error(output, target, share) * (unit * self.gain).flatten().square()


class ODAENetwork(Network):
    def __init__(self, method: ODAE, widths: list[int], seeds: list[int]) -> None:
        super().__init__(seeds)
        self.method = method
        self.shared, *private = method.block_widths(len(widths))
        self.branches: Any = nn.ModuleList(
            Branch(width, self.shared + units, method.activation, self.generators)
            for width, units in zip(widths, private, strict=True)
        )
        self.bias = nn.Parameter(torch.zeros(len(seeds), 1, self.shared))
        self.corrupt = Dropout(method.noise, max(widths), self.generators) if method.noise else nn.Identity()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        for branch, view in zip(self.branches, self.views, strict=True):
            branch.calibrate(view)
        self.rate = torch.tensor(self.method.learning_rate, device=self.device)
        self.optimizer = self.adam(self.parameters(), self.rate, self.method.weight_decay)
        return self.optimizer

    def schedule(self) -> Iterator[Batch]:
        """The rate falls to zero along a cosine."""
        method = self.method
        for done, batch in enumerate(self.batches(self.denoise, method.batch_size, method.steps)):
            rate = torch.tensor(method.learning_rate * (1 + cos(pi * done / method.steps)) / 2, device=self.device)
            yield *batch, rate

    def denoise(self, rows: Tensor, share: Tensor, rate: Tensor) -> Tensor:
        """One step on the error of reconstructing the clean views from corrupted ones."""
        views = self.gather(rows)
        blocks = self.encode(list(map(self.corrupt, views)))
        objective = self.errors(blocks, views, share).sum(1)
        if self.method.orthogonality:
            objective = objective + self.method.orthogonality * correlation_penalty(blocks, share)
        self.rate.copy_(rate)
        self.descend(self.optimizer, objective)
        return objective

    def encode(self, views: list[Tensor]) -> list[Tensor]:
        """[Y, Z_1, …, Z_V] before the activation, each (seeds, rows, units)."""
        codes = [branch.encode(view) for branch, view in zip(self.branches, views, strict=True)]
        shared = sum((code[..., : self.shared] for code in codes), self.bias)
        return [shared, *(code[..., self.shared :] for code in codes)]

    def errors(self, blocks: list[Tensor], views: list[Tensor], share: Tensor) -> Tensor:  # (seeds, views)
        parts = zip(self.branches, blocks[1:], views, strict=True)
        return torch.stack([branch.error(torch.cat([blocks[0], z], 2), view, share) for branch, z, view in parts], 1)

    @torch.no_grad()
    def represent(self) -> Tensor:  # (seeds, rows, units)
        return torch.cat([torch.cat(self.encode(self.gather(rows)), 2) for rows in self.blocks()], 1)

    @torch.no_grad()
    def mean_errors(self) -> Tensor:  # (seeds, views)
        total = torch.zeros(len(self.generators), len(self.views), device=self.device)
        for rows in self.blocks():
            views = self.gather(rows)
            total += self.errors(self.encode(views), views, total.new_ones(rows.shape[1]))
        return total / len(self.views[0])


def correlation_penalty(blocks: list[Tensor], share: Tensor) -> Tensor:
    """For each seed, the sum over pairs of blocks of the mean squared correlation between their units."""
    weights = share[:, None]
    centred = [(block - (block * weights).sum(1, keepdim=True)) * weights.sqrt() for block in blocks]
    units = [block * (block.square().sum(1, keepdim=True) + 1e-12).rsqrt() / block.shape[2] ** 0.5 for block in centred]
    pairs = [units[index].mT.bmm(torch.cat(units[:index], 2)) for index in range(1, len(units))]
    return torch.stack([pair.square().sum((1, 2)) for pair in pairs]).sum(0)
