"""MFLVC, GCFAgg, COMPLETER and DIVIDE for two views, one seed at a time, in plain float32 PyTorch.

They use torch's own layers, and share no code with the benchmark. `speed.py deep` times them, and the tests compare
losses with them. Each class's `stages` are its losses, in order.
"""

from copy import deepcopy
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as fn


def perceptron(widths: list[int], norm: bool = False, bias: bool = True) -> nn.Sequential:
    layers: list[nn.Module] = []
    for n_in, n_out in pairwise(widths):
        layers += [nn.Linear(n_in, n_out, bias), *([nn.BatchNorm1d(n_out)] if norm else []), nn.ReLU()]
    return nn.Sequential(*layers[: -2 if norm else -1])


def simclr(one: Tensor, other: Tensor, temperature: float, attention: Tensor | None = None) -> Tensor:
    both = fn.normalize(torch.cat([one, other]))
    logits = both @ both.T / temperature
    partner = torch.arange(len(both)).roll(len(one))
    if attention is not None:
        logits = torch.where(fn.one_hot(partner).bool(), logits, logits * (1 - attention.repeat(2, 2)))
    return fn.cross_entropy(logits.masked_fill(torch.eye(len(both)).bool(), -torch.inf), partner)


class Autoencoders(nn.Module):
    batch_size, rate, betas = 256, 3e-4, (0.9, 0.999)

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(perceptron([width, 500, 500, 2000, 512]) for width in widths)
        self.decoders = nn.ModuleList(perceptron([512, 2000, 500, 500, width]) for width in widths)
        self.feature_head = nn.Linear(512, 128)
        self.stages = [lambda views: self.rebuild(views)[1], self.forward]

    def rebuild(self, views: list[Tensor]) -> tuple[list[Tensor], Tensor]:
        codes = [encoder(view) for encoder, view in zip(self.encoders, views, strict=True)]
        return codes, fn.mse_loss(self.decoders[0](codes[0]), views[0]) + fn.mse_loss(
            self.decoders[1](codes[1]), views[1]
        )


class MFLVC(Autoencoders):
    def __init__(self, widths: list[int], classes: int = 10) -> None:
        super().__init__(widths)
        self.cluster_head = nn.Linear(512, classes)

    def forward(self, views: list[Tensor]) -> Tensor:
        (one, other), loss = self.rebuild(views)
        p, q = self.cluster_head(one).softmax(1), self.cluster_head(other).softmax(1)
        for sizes in (p.mean(0), q.mean(0)):
            loss = loss + (sizes * (sizes * len(sizes)).log()).sum()
        return loss + simclr(self.feature_head(one), self.feature_head(other), 0.5) + simclr(p.T, q.T, 1.0)


class GCFAgg(Autoencoders):
    def __init__(self, widths: list[int], dropout: float = 0.1) -> None:
        super().__init__(widths)
        self.first_norm, self.second_norm = nn.LayerNorm(1024), nn.LayerNorm(1024)
        self.attention = nn.MultiheadAttention(1024, 1, dropout)
        self.feed_forward = nn.Sequential(nn.Linear(1024, 256), nn.ReLU(), nn.Dropout(dropout), nn.Linear(256, 1024))
        self.drop = nn.Dropout(dropout)
        self.consensus_head = nn.Linear(1024, 128)

    def forward(self, views: list[Tensor]) -> Tensor:
        codes, loss = self.rebuild(views)
        joint = torch.cat(codes, 1)
        normed = self.first_norm(joint)
        attended, weights = self.attention(normed, normed, normed)
        mixed = self.first_norm(joint + self.drop(attended))
        consensus = self.consensus_head(self.second_norm(mixed + self.drop(self.feed_forward(mixed))))
        return loss + sum(simclr(self.feature_head(code), consensus, 0.5, weights) for code in codes)


class Completer(nn.Module):
    batch_size, rate, betas = 256, 1e-4, (0.9, 0.999)

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(perceptron([width, 1024, 1024, 1024, 128], True) for width in widths)
        self.decoders = nn.ModuleList(
            perceptron([128, 1024, 1024, 1024, width], True).extend([nn.BatchNorm1d(width), nn.ReLU()])
            for width in widths
        )
        self.predictors = nn.ModuleList(perceptron([128, 128, 256, 128, 256, 128, 128], True) for _ in widths)
        self.stages = [lambda views: self(views, False), self.forward]

    def forward(self, views: list[Tensor], predicts: bool = True) -> Tensor:
        codes = [encoder(view).softmax(1) for encoder, view in zip(self.encoders, views, strict=True)]
        joint = codes[0].T @ codes[1]
        joint = ((joint + joint.T) / (2 * joint.sum())).clamp(min=2.2e-16)
        loss = -(joint * (joint.log() - 10 * joint.sum(0).log() - 10 * joint.sum(1, keepdim=True).log())).sum()
        for view in range(2):
            loss = loss + 0.1 * fn.mse_loss(self.decoders[view](codes[view]), views[view])
            if predicts:
                loss = loss + 0.1 * fn.mse_loss(self.predictors[view](codes[view]).softmax(1), codes[1 - view])
        return loss


class Divide(nn.Module):
    batch_size, rate, betas = 1024, 2e-3, (0.9, 0.99)

    def __init__(self, widths: list[int], dropout: float = 0.2) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(perceptron([width, 1024, 1024, 1024, 128], True, False) for width in widths)
        for encoder in self.encoders:
            encoder.insert(6, nn.Dropout(dropout)).insert(3, nn.Dropout(dropout)).append(
                nn.BatchNorm1d(128, affine=False)
            )
        self.averages = deepcopy(self.encoders).requires_grad_(False)
        self.maps = nn.ModuleList(perceptron([128, 512, 128]) for _ in widths)
        self.stages = [lambda views: self(views, False), self.forward]

    def forward(self, views: list[Tensor], walks: bool = True) -> Tensor:
        with torch.no_grad():
            for average, weight in zip(self.averages.parameters(), self.encoders.parameters(), strict=True):
                average.lerp_(weight, 0.02)
            keys = [fn.normalize(average(view)) for average, view in zip(self.averages, views, strict=True)]
            targets = [torch.eye(len(views[0]))] * 2
            if walks:
                steps = [(-torch.cdist(key, key).square() / 0.1).softmax(1) for key in keys]
                targets = [(targets[0] + step.matrix_power(5)) / 2 for step in steps]
        loss = torch.zeros(())
        for view in range(2):
            code = self.encoders[view](views[view])
            for query, other in ((code, view), (self.maps[view](code), 1 - view)):
                loss = loss - ((fn.normalize(query) @ keys[other].T / 0.5).log_softmax(1) * targets[other]).mean() / 2
        return loss


def train(model: nn.Module, views: list[Tensor], epochs: list[int]) -> None:
    """Only COMPLETER keeps an epoch's last rows."""
    adam = torch.optim.Adam(
        [each for each in model.parameters() if each.requires_grad], model.rate, model.betas, fused=True
    )
    for stage, count in zip(model.stages, epochs, strict=True):
        for _ in range(count):
            for rows in torch.randperm(len(views[0])).split(model.batch_size):
                if len(rows) == min(model.batch_size, len(views[0])) or isinstance(model, Completer):
                    adam.zero_grad()
                    stage([view[rows] for view in views]).backward()
                    adam.step()
