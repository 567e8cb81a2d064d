"""python -m benchmark run --method examples/my_deep_method.py:Twins"""

from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor, nn

from benchmark.models.core.contrast import unit
from benchmark.models.core.learner import Learner, each
from benchmark.models.deep import Deep
from benchmark.models.estimator import Inductive


class TwinsNetwork(Learner):
    def build(self, widths: list[int]) -> None:
        self.encoders = nn.ModuleList(
            nn.Sequential(self.dropout(0.2, width), self.perceptron([width, 256, 32], norm=True)) for width in widths
        )

    def loss(self, views: list[Tensor]) -> Tensor:
        pairs = combinations(each(self.encoders, views), 2)
        return sum(self.contrast(one, other, self.method.temperature) for one, other in pairs)

    def represent(self, views: list[Tensor]) -> Tensor:
        return torch.cat([unit(code) for code in each(self.encoders, views)], 2)


@dataclass(kw_only=True)
class Twins(Deep, Inductive):
    network = TwinsNetwork

    temperature: float = 0.5
    epochs: int = 20
