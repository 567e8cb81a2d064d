"""The protocol of the AE²-Nets paper: k-means (Table 1) and the nearest neighbour (Table 2) on a representation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score
from sklearn.metrics.cluster import contingency_matrix, pair_confusion_matrix

from benchmark.datasets.dataset import Dataset
from benchmark.models.core.kmeans import fitted_kmeans
from benchmark.models.core.laplacian import affinity_map
from benchmark.models.core.limits import BLOCK_BYTES
from benchmark.models.core.neighbours import nearest_in_sparse
from benchmark.models.core.order import shuffled, unshuffled
from benchmark.protocols.metrics import Metric
from benchmark.protocols.nearest import nearest_from_lists, nearest_in_dense
from benchmark.protocols.representation import Representation

GALLERIES = (80, 70, 50, 20)  # percent of the rows
LISTED = 64  # neighbours of a sparse row that are found once for all splits


@dataclass(frozen=True, eq=False)
class Outcome:
    """A representation beside the labels, for one seed."""

    rows: Any  # None if the method gives no representation
    labels: np.ndarray
    seed: int
    neighbours: np.ndarray | None = None  # of each row, nearest first
    own_clusters: np.ndarray | None = None
    eigenmap: np.ndarray | None = None  # of the method's affinity

    @cached_property
    def clusters(self) -> np.ndarray:
        if self.own_clusters is not None:
            return self.own_clusters
        rows = self.rows if self.eigenmap is None else self.eigenmap
        return fitted_kmeans(rows, len(np.unique(self.labels)), self.seed).labels_

    @cached_property
    def neighbour_accuracy(self) -> dict[int, float]:
        """By gallery, on unstratified splits that depend only on the seed and the number of rows."""
        if self.rows is None:
            return {}
        generator = np.random.default_rng(self.seed)
        count = len(self.labels)
        accuracy = {}
        for percent in GALLERIES:
            gallery, probe = np.split(generator.permutation(count), [max(1, count * percent // 100)])
            nearest = self._nearest(probe, gallery)
            accuracy[percent] = 100 * np.mean(self.labels[nearest] == self.labels[probe])
        return accuracy

    def _nearest(self, probe: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        if self.neighbours is not None:
            return nearest_from_lists(self.rows, self.neighbours, probe, gallery)
        return gallery[nearest_in_dense(self.rows[probe], self.rows[gallery])]


def matched_accuracy(outcome: Outcome) -> float:
    """Under the best one-to-one matching of clusters to classes."""
    table = contingency_matrix(outcome.labels, outcome.clusters)
    return float(100 * table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def pairwise_f(outcome: Outcome) -> float:
    (_, only_cluster), (only_class, both) = pair_confusion_matrix(outcome.labels, outcome.clusters)
    return float(200 * both / (2 * both + only_class + only_cluster)) if both else 0.0


def purity(outcome: Outcome) -> float:
    """The share of the rows that are of their cluster's commonest class."""
    table = contingency_matrix(outcome.labels, outcome.clusters)
    return float(100 * table.max(0).sum() / table.sum())


def of_clusters(name: str, heading: str, function: Callable[[Outcome], float], label: str = "") -> Metric:
    method = "k-means has as many clusters as there are classes, and keeps the best of 10 starts."
    return Metric(name, heading, function, label=label, method=method, of_clusters=True)


def in_percent(agreement: Callable[[np.ndarray, np.ndarray], float]) -> Callable[[Outcome], float]:
    return lambda outcome: 100 * agreement(outcome.labels, outcome.clusters)


def nearest_neighbour(percent: int) -> Metric:
    return Metric(
        f"knn{percent}",
        f"G{percent}%/P{100 - percent}%",
        lambda outcome: outcome.neighbour_accuracy.get(percent),
        method="G/P is the accuracy of the nearest neighbour, on a new split into gallery and probe for each seed.",
    )


class Clustering(Representation):
    scoring_is_seeded = True
    scores_clusters = True
    judged_on = " against the labels of all rows"
    without_labels = "structure"
    metrics = (
        of_clusters("acc", "ACC", matched_accuracy),
        of_clusters("nmi", "NMI", in_percent(normalized_mutual_info_score)),
        of_clusters("f", "F_score", pairwise_f),
        of_clusters("ri", "RI", in_percent(rand_score)),
        of_clusters("ari", "ARI", in_percent(adjusted_rand_score)),
        of_clusters("purity", "Purity", purity, label="purity"),
        *map(nearest_neighbour, GALLERIES),
    )

    def outcomes(
        self, output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]
    ) -> Iterable[Outcome]:
        return _outcomes(output, np.asarray(dataset.labels), seeds, details)

    def clusters_of(self, outcome: Outcome) -> np.ndarray:
        return outcome.clusters[unshuffled(len(outcome.labels))]

    def scoring_memory(self, output: int, dataset: Dataset) -> int:
        may_be_sparse = any(map(sparse.issparse, dataset.views))
        distances = min(3 * BLOCK_BYTES, 24 * dataset.n_samples**2) if may_be_sparse else 0
        return super().scoring_memory(output, dataset) + distances


PROTOCOL = Clustering()


def score_representation(
    representation: np.ndarray, labels: np.ndarray, seeds: Sequence[int]
) -> list[dict[str, float]]:
    """For each seed, every metric in percent."""
    return [PROTOCOL.scores_of(outcome) for outcome in _outcomes(representation, labels, seeds, {})]


def _outcomes(
    representation: np.ndarray, labels: np.ndarray, seeds: Sequence[int], beside: dict[str, Any]
) -> Iterable[Outcome]:
    order = shuffled(len(labels))
    rows = neighbours = None
    if sparse.issparse(representation):
        rows = representation[order]
        neighbours = nearest_in_sparse(rows, LISTED)
    elif representation.shape[1]:
        rows = narrowed(representation[order])
    own = beside["clusters"][order] if "clusters" in beside else None
    mapped = affinity_map(beside["affinity"], len(np.unique(labels)))[order] if "affinity" in beside else None
    return (Outcome(rows, labels[order], seed, neighbours, own, mapped) for seed in seeds)


def narrowed(representation: np.ndarray) -> np.ndarray:
    """The same points, to rounding, in at most as many columns as there are rows."""
    rows = representation - representation.mean(0, dtype=float)
    if rows.shape[1] <= len(rows):
        return rows
    gram = rows @ rows.T
    # The shift makes the matrix definite. It lengthens every squared distance equally, so no neighbour changes.
    return np.linalg.cholesky(gram + (1e-12 * gram.trace() or 1) * np.eye(len(gram)))
