"""Scores a representation as the AE²-Nets paper does: k-means (Table 1) and the nearest neighbour (Table 2)."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score, pairwise_distances_argmin
from sklearn.metrics.cluster import contingency_matrix

from benchmark.datasets.dataset import Dataset

GALLERIES = (80, 70, 50, 20)  # percent of the rows


def score(output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]) -> list[Any]:
    return score_representation(output, np.asarray(dataset.labels), seeds)


def score_representation(
    representation: np.ndarray, labels: np.ndarray, seeds: Sequence[int]
) -> list[dict[str, float]]:
    """For each seed, every metric in percent."""
    rows, classes = narrowed(representation), len(np.unique(labels))
    return [agreement(labels, clusters(rows, classes, seed)) | nearest_neighbour(rows, labels, seed) for seed in seeds]


def narrowed(representation: np.ndarray) -> np.ndarray:
    """The same points, to rounding, in at most as many columns as there are rows."""
    rows = representation - representation.mean(0, dtype=float)
    if rows.shape[1] <= len(rows):
        return rows
    gram = rows @ rows.T
    # The shift makes the matrix definite. It lengthens every squared distance equally, so no neighbour changes.
    return np.linalg.cholesky(gram + (1e-12 * gram.trace() or 1) * np.eye(len(gram)))


def clusters(rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a collapsed representation simply scores badly
        return KMeans(count, n_init=10, random_state=seed).fit_predict(rows)


def agreement(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """ACC by Hungarian matching, arithmetic NMI, the pairwise F-score, and the unadjusted Rand index."""
    table = contingency_matrix(truth, predicted)
    both, same_class, same_cluster, everyone = (
        np.sum(counts * (counts - 1)) / 2 for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    return {
        "acc": float(100 * table[linear_sum_assignment(table, maximize=True)].sum() / len(truth)),
        "nmi": float(100 * normalized_mutual_info_score(truth, predicted)),
        "f": float(200 * both / (same_class + same_cluster or 1)),
        "ri": float(100 * (everyone + 2 * both - same_class - same_cluster) / everyone),
    }


def nearest_neighbour(rows: np.ndarray, labels: np.ndarray, seed: int) -> dict[str, float]:
    """Accuracy on unstratified splits that depend only on the seed and the number of rows."""
    generator, scores = np.random.default_rng(seed), {}
    for percent in GALLERIES:
        gallery, probe = np.split(generator.permutation(len(rows)), [max(1, len(rows) * percent // 100)])
        nearest = gallery[pairwise_distances_argmin(rows[probe], rows[gallery])]
        scores[f"knn{percent}"] = float(100 * np.mean(labels[nearest] == labels[probe]))
    return scores
