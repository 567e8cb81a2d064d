"""A row that lacks a view is NaN in that view. In a sparse view, it stores NaN and nothing else.

So no value that was hidden travels with the data, and code that overlooks a gap fails instead of reading it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse


def unmasked(view: Any) -> Any:
    """NumPy's masked arrays keep their hidden values, which become NaN here."""
    return view.astype(float).filled(np.nan) if np.ma.is_masked(view) else view


def observed_rows(view: Any) -> np.ndarray:
    observed = np.ones(view.shape[0], bool)
    if view.dtype.kind != "f" or not view.shape[1]:
        return observed
    if sparse.issparse(view):
        rows = np.searchsorted(view.indptr, np.flatnonzero(np.isnan(view.data)), side="right") - 1
        counts = np.bincount(rows, minlength=view.shape[0])
        return (counts == 0) | (counts < np.diff(view.indptr))
    suspects = np.flatnonzero(np.isnan(view[:, 0]))
    observed[suspects] = ~np.isnan(view[suspects]).all(1)
    return observed


def observed_in(views: Sequence[Any]) -> np.ndarray:
    """(rows, views)"""
    return np.column_stack([observed_rows(view) for view in views])


def without_gaps(view: Any) -> Any:
    observed = observed_rows(view)
    return view if observed.all() else view[observed]


def with_gaps(rows: Any, observed: np.ndarray) -> Any:
    """A view that has these rows where it is observed."""
    if observed.all():
        return rows
    dtype = rows.dtype if rows.dtype.kind == "f" else np.result_type(rows.dtype, np.float32)
    if sparse.issparse(rows):
        gap = sparse.csr_array(([np.nan], [0], [0, 1]), (1, rows.shape[1]), dtype)
        places = np.where(observed, np.cumsum(observed) - 1, rows.shape[0])
        return sparse.csr_array(sparse.vstack([rows, gap], "csr", dtype))[places]
    view = np.full((len(observed), rows.shape[1]), np.nan, dtype)
    view[observed] = rows
    return view


def hidden(views: Sequence[Any], observed: Any) -> list[Any]:
    """The views without the rows that a (rows, views) mask does not mark."""
    mask = np.asarray(observed)
    shape = (views[0].shape[0], len(views))
    if mask.shape != shape or not np.isin(mask, (0, 1)).all():
        raise ValueError(f"observed must have shape {shape}, with 1 where a row has a view and 0 where it lacks it")
    pairs = zip(views, mask.astype(bool).T, strict=True)
    return [view if kept.all() else with_gaps(view[kept], kept) for view, kept in pairs]
