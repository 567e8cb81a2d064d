"""Scores a classifier as the ODAE paper does: VOC's average precision for each class and each C."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmark.baselines.classifiers.average_precision import average_precision
from benchmark.datasets.dataset import Dataset


def score(output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]) -> list[Any]:
    """`output` is (Cs, test rows, classes). A class with no positive test row has no AP."""
    truth = np.asarray(dataset.labels)[~np.asarray(dataset.train)]
    scores = {
        f"ap/{name}": [average_precision(truth[:, column], decisions[:, column]) for decisions in output]
        for column, name in enumerate(dataset.class_names)
        if (truth[:, column] > 0).any()
    }
    return [scores | {"map": np.mean(list(scores.values()), axis=0).tolist()}] * len(seeds)
