"""The checks that stand between any arrays and a `Dataset`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.canonical import canonical, class_indices, dense
from benchmark.datasets.dataset import Dataset, View
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.memory import check_memory
from benchmark.gaps import observed_in, unmasked, with_gaps, without_gaps


def validated(
    name: str, source: str, views: Mapping[str, Any], labels: np.ndarray | None, notes: Sequence[str] = ()
) -> Dataset:
    """Checks views with samples in rows, and a label vector, and brings them into canonical form."""
    if len(views) < 2:
        found = f"only one view ({some(list(views))})" if views else "no view"
        raise DataError(f"found {found}. Multi-view methods need two or more feature matrices of the same samples.")
    matrices = {key: matrix(key, view) for key, view in views.items()}
    check_lengths(matrices, labels)
    # A sparse view stays sparse here. Each method says whether it can take it.
    check_memory("its dense views", 8 * sum(_cells(view) for view in matrices.values() if not sparse.issparse(view)))

    observed = observed_in(list(matrices.values()))
    indices, class_names = (None, ()) if labels is None else _classes(labels)
    notes = list(notes)
    for (key, whole), kept in zip(matrices.items(), observed.T, strict=True):
        if not kept.any():
            raise DataError(f"view {key} is missing for every sample. Leave it out.")
        view = canonical(without_gaps(whole))
        matrices[key] = with_gaps(view, kept)
        check_finite(key, view, kept)
        if (blank := np.count_nonzero(blank_rows(view))) == view.shape[0]:
            raise DataError(f"view {key} is all zero, so it is missing for every sample. Leave it out.")
        if (view.max(axis=0) - view.min(axis=0)).max() == 0:
            raise DataError(f"view {key} is the same for every sample, so nothing can be learnt from it. Leave it out.")
        if blank:
            notes.append(f"view {key} is all zero in {blank} of its rows, which are taken as measured, not missing")
    if not observed.all():
        lacking = [f"{key} lacks {count}" for key, count in zip(matrices, (~observed).sum(0), strict=True)]
        notes.append(f"{(~observed.all(1)).sum()} of the {len(observed)} rows are incomplete: {', '.join(lacking)}")
    return Dataset(
        name, name, source, tuple(matrices.values()), tuple(matrices), indices, class_names, notes=tuple(notes)
    )


def check_lengths(views: Mapping[str, Any], labels: np.ndarray | None) -> None:
    lengths = {key: view.shape[0] for key, view in views.items()}
    if len({*lengths.values(), *([] if labels is None else [len(labels)])}) > 1:
        sizes = [f"{key} has {length} rows" for key, length in lengths.items()]
        sizes += [] if labels is None else [f"there are {len(labels)} labels"]
        raise DataError(f"unequal lengths: {', '.join(sizes)}. Every view needs one row for each sample.")


def is_class_table(value: Any) -> bool:
    if value.ndim != 2 or min(value.shape) < 2 or value.dtype.kind not in "biuf":
        return False
    return bool(np.isin(value.data if sparse.issparse(value) else value, (-1, 0, 1)).all())


def label_vector(name: str, labels: Any) -> np.ndarray:
    """One label a sample, from a row, a column, a one-hot matrix, or a copy for each view."""
    labels = np.squeeze(dense(labels))
    if labels.ndim < 2:
        return np.atleast_1d(labels)
    table = labels if labels.shape[0] >= labels.shape[1] else labels.T
    if table.ndim == 2 and (table == table[:, :1]).all():
        return table[:, 0]
    if is_class_table(table):
        wrong = np.flatnonzero((table == 1).sum(1) != 1)
        if not wrong.size:
            return np.asarray(table.argmax(1))
        raise DataError(
            f"{name} marks no class, or several, in rows {some(list(wrong + 1))}. Give each sample one. For the AP "
            "table, which takes several, save a training and a test part in one .mat, .npz or HDF5 file."
        )
    raise DataError(
        f"{name} is {shape_text(labels)} and its columns disagree: it is neither one-hot nor the same labels "
        "for each view. Save one label a sample."
    )


def check_finite(name: str, view: View, observed: np.ndarray | None = None) -> None:
    """With `observed`, these are the rows that it marks, and the others are missing."""
    if isinstance(view, np.ndarray):
        rows = np.flatnonzero(~np.isfinite(view).all(1))
    else:
        rows = np.unique(np.searchsorted(view.indptr, np.flatnonzero(~np.isfinite(view.data)), side="right") - 1)
    if rows.size:
        rows = rows if observed is None else np.flatnonzero(observed)[rows]
        gap = "" if observed is None else ", or make that whole row of the view NaN, which marks the view as missing"
        raise DataError(
            f"view {name} has NaN, infinity or an empty cell in row{'s' * (rows.size > 1)} {some(list(rows + 1))} "
            f"(counted from 1). Fill in the value{gap}."
        )


def blank_rows(view: Any) -> np.ndarray:
    return np.asarray((view != 0).sum(1)).ravel() == 0


def shape_text(array: Any) -> str:
    return " × ".join(map(str, array.shape))


def _cells(view: Any) -> int:
    return int(view.shape[0]) * int(view.shape[1])


def matrix(name: str, view: Any, least_rows: int = 2) -> Any:
    if not sparse.issparse(view):
        try:
            view = np.asarray(unmasked(view))
            view = view.astype(float) if view.dtype.kind in "OUS" else view
        except (TypeError, ValueError) as error:
            raise DataError(f"view {name} is not a matrix of numbers ({error}).") from error
    if view.ndim != 2 or view.dtype.kind not in "biuf":
        raise DataError(f"view {name} is {view.dtype} of shape {view.shape}. Give real numbers, samples × features.")
    if view.shape[0] < least_rows or view.shape[1] < 1:
        raise DataError(f"view {name} is empty or a single row ({shape_text(view)}). Give a row for each sample.")
    return sparse.csr_array(view) if sparse.issparse(view) else view


def _classes(labels: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    indices, names = class_indices(labels)
    if len(names) < 2:
        raise DataError(f"the labels hold a single class ({names[0]}). Scoring needs two classes or more.")
    if len(names) > max(2, 0.9 * len(labels)):
        raise DataError(
            f"the labels take {len(names)} values in {len(labels)} samples, as ids or measurements do. Give classes."
        )
    return indices, names
