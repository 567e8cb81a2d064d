"""Scores the toy problem: absolute correlations with the true signals, and between the code's blocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmark.datasets.dataset import Dataset


def score(output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]) -> list[Any]:
    """A method with blocks must find each signal in its own block; any other may use its best column."""
    x, z1, z2, c = np.hsplit(np.asarray(dataset.labels), 4)
    blocks = np.hsplit(output, np.cumsum(details["blocks"])[:-1]) if "blocks" in details else None
    shared, first, second = blocks or [output] * 3
    pairs = {"x": (shared, x), "z1": (first, z1), "z2": (second, z2), "c": (output, c)}
    if blocks:
        pairs |= {"private-private": (first, second), "shared-private": (shared, np.hstack([first, second]))}
    return [{metric: strongest(*pair) for metric, pair in pairs.items()}] * len(seeds)


def strongest(left: np.ndarray, right: np.ndarray) -> float:
    """The largest |correlation| between a column of one and a column of the other; 0 for a constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.abs(np.nan_to_num(np.corrcoef(left.T, right.T)[: left.shape[1], left.shape[1] :])).max())
