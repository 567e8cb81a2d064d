"""Finds the columns of a view that restate the labels: a copy under other names, one-hot columns, or any other code."""

from typing import Any

import numpy as np

from benchmark.datasets.canonical import dense

LEAST_ROWS_A_CLASS = 4  # on average. With fewer, only a column that tells every class apart is beyond chance
LEAST_EVIDENCE = 8  # rows that do not have the column's commonest value


def restating_columns(view: Any, classes: np.ndarray) -> list[int]:
    """Those that are constant within each class and not overall, unless chance explains them all."""
    _, first, sizes = np.unique(classes, return_index=True, return_counts=True)
    if len(classes) - len(first) < LEAST_EVIDENCE:
        return []
    firsts = view[first]  # a row of each class
    suspects = np.flatnonzero(_differ(firsts, firsts[np.zeros(len(first), int)]))
    probe = np.linspace(0, len(classes) - 1, 64).astype(int)  # a few rows rule out most
    suspects = suspects[~_differ(view[probe][:, suspects], firsts[:, suspects][classes[probe]])]
    suspects = suspects[~_differ(view[:, suspects], firsts[:, suspects][classes])]
    by_class = dense(firsts[:, suspects])
    if len(classes) < LEAST_ROWS_A_CLASS * len(first):
        return [int(j) for j, column in zip(suspects, by_class.T, strict=True) if len(set(column)) == len(first)]
    commonest = [np.bincount(np.unique(column, return_inverse=True)[1], sizes).max() for column in by_class.T]
    tell_all_apart = len(np.unique(by_class, axis=0)) == len(first) if len(suspects) else False
    if tell_all_apart or any(len(classes) - count >= LEAST_EVIDENCE for count in commonest):
        return [int(column) for column in suspects]
    return []


def _differ(one: Any, other: Any) -> np.ndarray:
    """By column."""
    return np.ravel((one != other).sum(axis=0)) > 0
