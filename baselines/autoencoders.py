"""The autoencoders and the feature head that MFLVC and GCFAgg share, with their first stage."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from benchmark.models.core.learner import Learner, Loss, each
from benchmark.models.deep import Deep
from benchmark.models.estimator import Count, Natural, Positive, Widths


class Autoencoders(Learner):
    remainder = "drop"

    def build(self, widths: list[int]) -> None:
        sizes = [[width, *self.method.hidden, self.method.code] for width in widths]
        self.encoders = nn.ModuleList(self.perceptron(own) for own in sizes)
        self.decoders = nn.ModuleList(self.perceptron(own[::-1]) for own in sizes)
        self.feature_head = self.linear(self.method.code, self.method.n_components)

    def stages(self) -> list[tuple[Loss, int]]:
        return [(self.pretraining, self.method.pretrain_epochs), (self.loss, self.method.epochs)]

    def pretraining(self, views: list[Tensor]) -> Tensor:
        return self.reconstruction(each(self.encoders, views), views)

    def reconstruction(self, codes: list[Tensor], views: list[Tensor]) -> Any:
        return sum(map(self.mse, each(self.decoders, codes), views, strict=True))


@dataclass(kw_only=True, eq=False, repr=False)
class Pretrained(Deep):
    hidden: Widths = (500, 500, 2000)  # the decoder mirrors them
    code: Count = 512
    n_components: Count = 128  # of the features that are contrasted
    temperature: Positive = 0.5
    pretrain_epochs: Natural = 200
    learning_rate: Positive = 3e-4
