"""DIVIDE: Lu, Lin, Yang, Peng, Hu and Peng, AAAI 2024.

    minimise  mean_v H(z_v, k_v, T_v)  +  mean_{v≠w} H(g_vw(z_v), k_w, T_w),     T = ½ I + ½ M⁵

z is an encoder's code, and k that of its moving average. H is the cross-entropy of the softmax of their cosines against
T, where M is a random walk on the batch. The authors have two views, and the means over more are our extension.
"""

from dataclasses import dataclass
from itertools import permutations
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from benchmark.models.core.contrast import unit
from benchmark.models.core.learner import Learner, Loss, each
from benchmark.models.core.scaling import Scaling
from benchmark.models.deep import Deep
from benchmark.models.estimator import BatchSize, Count, Fraction, Inductive, Natural, Positive, Widths

WALK_TEMPERATURE = 0.1
MAP_GROWTH = 4  # of a cross-view map's hidden layer, over the code


def walked(keys: Tensor, steps: int) -> Tensor:
    """T k for unit rows k. The loss needs no more of T, so no power of M is formed."""
    walk = (keys @ (keys.mT * (2 / WALK_TEMPERATURE))).softmax(2)
    reached = keys
    for _ in range(steps):
        reached = walk @ reached
    return (keys + reached) / 2


def walk_loss(queries: Tensor, keys: Tensor, targets: Tensor, temperature: float) -> Tensor:
    """H, given unit `keys` and `targets` = T k. T's rows sum to 1, so it is a log-sum-exp less one product a row."""
    scaled = unit(queries) / temperature
    spread = (scaled.to(keys.dtype) @ keys.mT).float().logsumexp(2)
    return (spread - (scaled * targets).sum(2)).mean(1) / queries.shape[1]


class DivideNetwork(Learner):
    remainder = "drop"
    betas = (0.9, 0.99)

    def build(self, widths: list[int]) -> None:
        code = self.method.n_components
        self.encoders = nn.ModuleList(map(self.encoder, widths))
        self.averages = nn.ModuleList(map(self.encoder, widths)).requires_grad_(False)
        self.averages.load_state_dict(self.encoders.state_dict())
        self.pairs = list(permutations(range(len(widths)), 2))
        self.maps = nn.ModuleDict({f"{v} {w}": self.perceptron([code, MAP_GROWTH * code, code]) for v, w in self.pairs})

    def encoder(self, width: int) -> nn.Module:
        method = self.method
        layers = self.perceptron([width, *method.hidden, method.n_components], norm=True, bias=False)
        for depth in reversed(range(1, len(method.hidden))):  # after each hidden layer but the last
            layers.insert(3 * depth, self.dropout(method.dropout, method.hidden[depth - 1]))
        return layers.append(self.norm(method.n_components, affine=False))

    def stages(self) -> list[tuple[Loss, int]]:
        return self.after_delay(self.method.walk_delay, lambda views: self.loss(views, walks=False))

    def rate_at(self, epoch: float) -> float:
        warm_up = self.method.warm_up
        return super().rate_at(epoch) * (epoch / warm_up if epoch < warm_up else 1)

    def loss(self, views: list[Tensor], walks: bool = True) -> Tensor:
        method = self.method
        with torch.no_grad():
            for average, weight in zip(self.averages.parameters(), self.encoders.parameters(), strict=True):
                average.lerp_(self.exact.get(weight, weight), 1 - method.momentum)
            keys = list(map(unit, each(self.averages, views)))
            targets = [walked(own, method.walk) for own in keys] if walks else keys
            keys = [own.to(views[0].dtype) for own in keys]
        codes = each(self.encoders, views)
        within = [walk_loss(*own, method.temperature) for own in zip(codes, keys, targets, strict=True)]
        across = [
            walk_loss(self.maps[f"{v} {w}"](codes[v]), keys[w], targets[w], method.temperature) for v, w in self.pairs
        ]
        return torch.stack(within).mean(0) + torch.stack(across).mean(0)

    def represent(self, views: list[Tensor]) -> Tensor:
        return self.mapped(each(self.averages, views))

    def complete(self, views: list[Tensor], observed: Tensor) -> Tensor:
        keys = each(self.averages, views)
        filled = []
        for target, own in enumerate(keys):
            total = sum(observed[:, v] * self.maps[f"{v} {w}"](keys[v]) for v, w in self.pairs if w == target)
            filled.append(own.where(observed[:, target] > 0, total / observed.sum(1)))
        return self.mapped(filled)

    def mapped(self, keys: list[Tensor]) -> Tensor:
        """For each view, what the others predict of it."""
        predicted = {(v, w): unit(self.maps[f"{v} {w}"](keys[v])) for v, w in self.pairs}
        blocks: Any = [sum(predicted[v, w] for v, w in self.pairs if w == target) for target in range(len(keys))]
        return unit(torch.cat(list(map(unit, blocks)), 2))


@dataclass(kw_only=True, eq=False, repr=False)
class Divide(Deep, Inductive):
    title = "DIVIDE"
    citation = "Lu et al., Decoupled Contrastive Multi-View Clustering with High-Order Random Walks, AAAI 2024"
    caveat = "On more than two views, DIVIDE is our extension."
    network = DivideNetwork
    takes_missing = True
    search_space: ClassVar[dict[str, Any]] = {
        "temperature": (0.1, 1.0, "log"),
        "walk": (1, 10),
        "dropout": (0.0, 0.4),
        "learning_rate": (5e-4, 4e-3, "log"),
    }

    scaling: Scaling = "zscore"
    n_components: Count = 128  # for each view
    hidden: Widths = (1024, 1024, 1024)
    dropout: Fraction = 0.2
    momentum: Fraction = 0.98
    temperature: Positive = 0.5
    walk: Count = 5  # its steps
    walk_delay: Natural = 100  # in epochs, until which T is I
    warm_up: Natural = 20
    epochs: Count = 200
    batch_size: BatchSize = 1024
    learning_rate: Positive = 2e-3
