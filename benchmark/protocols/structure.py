"""A score without labels: whether a row's neighbours in the representation are also near it in the views."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.manifold import trustworthiness

from benchmark.datasets.dataset import Dataset
from benchmark.models.core.scaling import Scaler

SAMPLE, NEIGHBOURS = 2000, 10


def score(output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]) -> list[Any]:
    """Venna and Kaski's trustworthiness in percent, as a mean over the views, on one fixed sample of rows."""
    rows = np.sort(np.random.default_rng(0).permutation(len(output))[:SAMPLE])
    views = [Scaler("auto").fit(view[rows]).transform(view[rows]) for view in dataset.views]
    neighbours = min(NEIGHBOURS, (len(rows) - 1) // 2)
    mean = np.mean([trustworthiness(view, output[rows], n_neighbors=neighbours) for view in views])
    return [{"trustworthiness": float(100 * mean)}] * len(seeds)
