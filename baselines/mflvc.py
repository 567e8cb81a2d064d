"""MFLVC: Xu, Tang, Ren, Peng, Zhu and He, CVPR 2022.

    minimise  Σ_v reconstruction_v  +  Σ_{v<w} [ contrast(h_v, h_w) + contrast(q_vᵀ, q_wᵀ) + B(q_v) + B(q_w) ]

Two heads on each view's code give features h and cluster probabilities q, and B keeps the clusters in use. Last, q is
trained towards the k-means clusters of h. The method's clusters are the argmax of the mean q.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import log
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import minmax_scale
from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmark.baselines.autoencoders import Autoencoders, Pretrained
from benchmark.models.core.contrast import contrastive, unit
from benchmark.models.core.kmeans import fitted_kmeans
from benchmark.models.core.learner import each
from benchmark.models.core.network import Batch
from benchmark.models.estimator import Count, Inductive, Natural, Positive, Shapes

STARTS = 100  # of k-means


def cluster_loss(one: Tensor, other: Tensor, temperature: float) -> Tensor:
    sizes = torch.stack([one.mean(1), other.mean(1)])
    imbalance = (log(one.shape[2]) + torch.xlogy(sizes, sizes.clamp(min=1e-30)).sum(2)).sum(0)
    return contrastive(one.mT, other.mT, temperature) + imbalance


def tuning_loss(probabilities: Tensor, targets: Tensor) -> Tensor:
    """The probabilities serve as logits, as in the authors' code."""
    return cross_entropy(probabilities.mT, targets, reduction="none").mean(1)


def renamed(clusters: np.ndarray, predicted: np.ndarray, count: int) -> np.ndarray:
    """The clusters under the names that agree most with the predicted ones."""
    table = np.bincount(count * clusters + predicted, minlength=count**2).reshape(count, count)
    return linear_sum_assignment(table, maximize=True)[1][clusters]


class MFLVCNetwork(Autoencoders):
    def build(self, widths: list[int]) -> None:
        super().build(widths)
        self.cluster_head = self.linear(self.method.code, self.method.n_classes)
        self.pseudo_labels: list[list[np.ndarray]] = []  # by view and seed

    def loss(self, views: list[Tensor]) -> Tensor:
        codes = each(self.encoders, views)
        total = self.reconstruction(codes, views)
        for one, other in combinations(map(self.feature_head, codes), 2):
            total = total + self.contrast(one, other, self.method.temperature)
        for one, other in combinations(map(self.probabilities, codes), 2):
            total = total + cluster_loss(one, other, self.method.cluster_temperature)
        return total

    def probabilities(self, code: Tensor) -> Tensor:
        return self.cluster_head(code).float().softmax(2)

    def schedule(self) -> Iterator[Batch]:
        self.uncaptured.add(self.tune)
        self.planned_steps += self.method.tune_steps
        yield from super().schedule()
        for _ in range(self.method.tune_steps):
            yield (self.tune,)

    def tune(self) -> Tensor:
        """The third stage: one step on all rows, towards each view's k-means clusters."""
        (rows,) = self.blocks(self.n_rows)
        codes = each(self.encoders, self.gather(rows))
        self.pseudo_labels = self.pseudo_labels or list(map(self.kmeans, codes))
        losses = []
        for code, clusters in zip(codes, self.pseudo_labels, strict=True):
            probabilities = self.probabilities(code)
            pairs = zip(clusters, probabilities.argmax(2).numpy(force=True), strict=True)
            targets = np.stack([renamed(*pair, self.method.n_classes) for pair in pairs])
            losses.append(tuning_loss(probabilities, torch.from_numpy(targets).to(self.device)))
        objective = torch.stack(losses).sum(0)
        self.descend(self.optimizer, objective)
        return objective

    def kmeans(self, code: Tensor) -> list[np.ndarray]:
        features = unit(self.feature_head(code)).nan_to_num().numpy(force=True)
        pairs = zip(features, self.generators, strict=True)
        count = self.method.n_classes
        return [
            fitted_kmeans(minmax_scale(rows), count, draws.initial_seed(), n_init=STARTS).labels_
            for rows, draws in pairs
        ]

    def represent(self, views: list[Tensor]) -> Tensor:
        return torch.cat([unit(self.feature_head(code)) for code in each(self.encoders, views)], 2)

    def predict(self, views: list[Tensor]) -> Tensor:
        return torch.stack(list(map(self.probabilities, each(self.encoders, views)))).mean(0).argmax(2)


@dataclass(kw_only=True, eq=False, repr=False)
class MFLVC(Pretrained, Inductive):
    title = "MFLVC"
    citation = "Xu et al., Multi-Level Feature Learning for Contrastive Multi-View Clustering, CVPR 2022"
    network = MFLVCNetwork
    search_space: ClassVar[dict[str, Any]] = {
        "temperature": (0.3, 1.0),
        "cluster_temperature": (0.5, 1.0),
        "epochs": [10, 50, 100],
    }

    n_classes: Count | None = None
    cluster_temperature: Positive = 1.0
    epochs: Count = 50
    tune_steps: Natural = 50

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.n_classes is None or not 2 <= self.n_classes <= shapes[0][0]:
            raise ValueError(f"MFLVC needs n_classes, the number of clusters, from 2 to {shapes[0][0]}")

    def _rows_at_once(self, rows: int) -> int:
        return rows // 4 if self.tune_steps else self.batch_size  # all rows, through the encoders alone

    def _finish(self, network: MFLVCNetwork, views: list[np.ndarray], copies: list[Self]) -> None:
        super()._finish(network, views, copies)
        clusters = torch.cat([network.predict(network.gather(rows)) for rows in network.blocks()], 1)
        for fitted, own in zip(copies, clusters.int().numpy(force=True), strict=True):
            fitted.labels_ = self._in_given_order(own)
            fitted.beside_ = {"clusters": fitted.labels_}
