"""Finds the columns of a view that restate the labels: a copy under other names, one-hot columns, or any other code."""

from typing import Any

import numpy as np
from scipy import sparse

LEAST_ROWS_A_CLASS = 4  # on average. With fewer, only a column that tells every class apart is beyond chance
LEAST_EVIDENCE = 8  # rows that do not have the column's commonest value


def restating_columns(view: Any, classes: np.ndarray) -> list[int]:
    """Those that are constant within each class and not overall, unless chance explains them all."""
    _, first, sizes = np.unique(classes, return_index=True, return_counts=True)
    if len(classes) - len(first) < LEAST_EVIDENCE:
        return []
    suspects = np.flatnonzero(_differ(view[first], view[first[:1].repeat(len(first))]))
    for rows in (np.linspace(0, len(classes) - 1, 64).astype(int), np.arange(len(classes))):  # a few rule out most
        part = view[rows][:, suspects] if len(rows) == 64 else view[:, suspects]
        suspects = suspects[~_differ(part, view[first][:, suspects][classes[rows]])]
    by_class = view[first][:, suspects]
    by_class = by_class.toarray() if sparse.issparse(by_class) else by_class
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
