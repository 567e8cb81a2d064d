"""COMPLETER: Lin, Gou, Liu, Li, Lv and Peng, CVPR 2021. For more than two views, its form in DCP, TPAMI 2022.

    minimise  −[ I(z_1; z_2) + α H(z_1) + α H(z_2) ]  +  λ_R Σ_v ‖x_v − g_v(z_v)‖²  +  λ_P Σ_{u≠v} ‖z_v − p_uv(z_u)‖²

A code z_v is a distribution over symbols. A missing code is predicted, and the representation joins the codes.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from benchmark.models.core.learner import Learner, Loss, each
from benchmark.models.deep import Deep
from benchmark.models.estimator import Count, Inductive, Natural, Positive, Weight, Widths

FLOOR = 2.2e-16
LATER_PAIRS = 0.1  # DCP's weight on the information of every pair but the first


def information_loss(one: Tensor, other: Tensor, alpha: float, share: Tensor) -> Tensor:
    joint = (one * share[:, None]).mT @ other
    joint = (joint + joint.mT) / (2 * joint.sum((1, 2), keepdim=True))
    marginal = joint.sum(2).clamp(min=FLOOR)
    joint = joint.clamp(min=FLOOR)
    return 2 * (alpha + 1) * (marginal * marginal.log()).sum(1) - (joint * joint.log()).sum((1, 2))


class CompleterNetwork(Learner):
    def build(self, widths: list[int]) -> None:
        method = self.method
        sizes = [[width, *method.hidden, method.n_components] for width in widths]
        self.encoders = nn.ModuleList(self.perceptron(own, norm=True) for own in sizes)
        self.decoders = nn.ModuleList(
            self.perceptron(own[::-1], norm=True).extend([self.norm(own[0]), nn.ReLU()]) for own in sizes
        )
        self.pairs = [pair for pair in combinations(range(len(widths)), 2) if method.form == "complete" or 0 in pair]
        between = [method.n_components, *method.predictor, method.n_components]
        names = [name for u, v in self.pairs for name in (f"{u} {v}", f"{v} {u}")]
        self.predictors = nn.ModuleDict({name: self.perceptron(between, norm=True) for name in names})

    def train_on_complete_rows(self) -> None:
        if self.observed is not None and self.method.epochs <= self.method.prediction_delay:
            raise ValueError("missing views need the predictors, which train only after prediction_delay: lower that")
        super().train_on_complete_rows()

    def stages(self) -> list[tuple[Loss, int]]:
        return self.after_delay(self.method.prediction_delay, lambda views: self.loss(views, predicts=False))

    def loss(self, views: list[Tensor], predicts: bool = True) -> Tensor:
        method = self.method
        codes = self.encode(views)
        between: Any = 0
        for u, v in self.pairs:
            weight = 1 if (u, v) == (0, 1) else LATER_PAIRS
            between = between + weight * information_loss(codes[u], codes[v], method.alpha, self.share)
            if predicts:
                forward = self.mse(self.predict(codes[u], u, v), codes[v])
                backward = self.mse(self.predict(codes[v], v, u), codes[u])
                between = between + method.prediction * (forward + backward)
        rebuilt = each(self.decoders, [code.to(views[0].dtype) for code in codes])
        within = method.reconstruction * sum(map(self.mse, rebuilt, views, strict=True))
        count = len(views)
        if count == 2:
            return between + within
        return between / (count if method.form == "complete" else count - 1) + within / (count - 2)

    def encode(self, views: list[Tensor]) -> list[Tensor]:
        return [logits.float().softmax(2) for logits in each(self.encoders, views)]

    def predict(self, code: Tensor, source: int, target: int) -> Tensor:
        return self.predictors[f"{source} {target}"](code.to(self.views[0].dtype)).float().softmax(2)

    def represent(self, views: list[Tensor]) -> Tensor:
        return torch.cat(self.encode(views), 2)

    def complete(self, views: list[Tensor], observed: Tensor) -> Tensor:
        codes = self.encode(views)
        seen = list(observed.unbind(1))
        filled = []
        for target, code in enumerate(codes):
            sources = [source for source in range(len(codes)) if f"{source} {target}" in self.predictors]
            total = sum(seen[source] * self.predict(codes[source], source, target) for source in sources)
            filled.append(code.where(seen[target] > 0, total / sum(seen[source] for source in sources)))
            if self.method.form == "core" and target == 0:  # every other view is predicted from it, filled or not
                codes[0] = filled[0]
                seen[0] = torch.ones_like(seen[0])
        return torch.cat(filled, 2)


@dataclass(kw_only=True, eq=False, repr=False)
class Completer(Deep, Inductive):
    title = "COMPLETER"
    citation = "Lin et al., COMPLETER: Incomplete Multi-View Clustering via Contrastive Prediction, CVPR 2021"
    network = CompleterNetwork
    takes_missing = True
    origins: ClassVar[dict[str, str]] = dict.fromkeys(["scene15", "landuse21"], "its authors' setting for that dataset")
    search_space: ClassVar[dict[str, Any]] = {
        "n_components": [32, 64, 128],
        "reconstruction": (0.01, 1.0, "log"),
        "prediction": (0.01, 1.0, "log"),
        "learning_rate": (1e-4, 3e-4, "log"),
    }

    n_components: Count = 128  # for each view
    hidden: Widths = (1024, 1024, 1024)
    predictor: Widths = (128, 256, 128, 256, 128)
    alpha: Weight = 9.0
    reconstruction: Weight = 0.1
    prediction: Weight = 0.1
    prediction_delay: Natural = 100  # in epochs
    form: Literal["core", "complete"] = "core"  # the pairs that hold the first view, or all
    epochs: Count = 500
    learning_rate: Positive = 1e-4

    @classmethod
    def recipes(cls) -> dict[str, dict[str, Any]]:
        return {"default": {}, "scene15": {"scaling": "none"}, "landuse21": {"scaling": "none", "n_components": 64}}
