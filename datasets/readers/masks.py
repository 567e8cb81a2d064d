"""Variables that say which samples have which views: a table of 0 and 1, or a list of rows for each view."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.names import MASKS, leaf, natural
from benchmark.datasets.readers.request import Request
from benchmark.datasets.validation import blank_rows
from benchmark.gaps import hidden, observed_rows, with_gaps

Variables = dict[str, Any]
MOST_VIEWS = 32


def marked(views: Variables, others: Variables, request: Request) -> tuple[Variables, list[str]]:
    """The views with their gaps, and the variables that were used. A mask is believed where the rows are blank."""
    lengths = {view.shape[0] if view.ndim == 2 else 0 for view in views.values()}
    if len(lengths) != 1 or not (rows := lengths.pop()) or request.observed == "none":
        return views, []
    views = {name: sparse.csr_array(view) if sparse.issparse(view) else view for name, view in views.items()}
    masks = _masks(others, rows, len(views))
    if request.observed:
        return _as_asked(views, masks, request)
    if any(view.dtype.kind not in "biuf" or not observed_rows(view).all() for view in views.values()):
        return views, []
    for name, (mask, used) in masks.items():
        if (observed := explaining(views, mask)) is not None:
            request.note(f"{name} marks the rows of zeros that are missing views (observed=none keeps them)")
            return _hidden(views, observed), used
    for name, (mask, _) in masks.items():
        if MASKS.fullmatch(leaf(name)) and mask.shape[1] == len(views) and mask.any(1).all() and not mask.all():
            raise DataError(
                f"{name} may say which samples have which views, but the others hold values too. To hide those: "
                f"{request.option(observed=name)}\nTo use all values: {request.option(observed='none')}"
            )
    return views, []


def explaining(views: Variables, mask: np.ndarray) -> np.ndarray | None:
    """(rows, views), from the mask's columns that mark only blank rows of a view, with either 0 or 1."""
    columns = []
    for view in views.values():
        blank = blank_rows(view)
        fitting = [gaps for gaps in (*~mask.T, *mask.T) if blank[gaps].all()]
        columns.append(~max(fitting, key=np.count_nonzero, default=np.zeros(len(mask), bool)))
    return None if np.all(columns) else np.column_stack(columns)


def as_mask(value: Any, rows: int) -> np.ndarray | None:
    """(rows, columns), if it is a narrow table of 0 and 1."""
    if value.ndim != 2 or rows not in value.shape or not 1 < min(value.shape) <= MOST_VIEWS:
        return None
    table = value.toarray() if sparse.issparse(value) else value
    if table.dtype.kind not in "biuf" or not np.isin(table, (0, 1)).all():
        return None
    return (table if len(table) == rows else table.T).astype(bool)


def spread_out(views: Variables, others: Variables, request: Request) -> tuple[Variables, list[str]]:
    """Views that hold only the samples which they have, beside a list of those for each."""
    for stem, names in _series(others, len(views)).items():
        lists = [np.ravel(others[name]).astype(int) for name in names]
        pairs = list(zip(views.values(), lists, strict=True))
        rows = len(np.unique(np.concatenate(lists)))
        is_cut = all(view.ndim == 2 and len(own) in view.shape for view, own in pairs)
        is_whole = all(rows in view.shape for view in views.values())
        if is_cut and not is_whole and (mask := _from_lists(lists, rows)) is not None:
            request.note(f"{stem} lists the samples that each view has")
            turned = [view if view.shape[0] == len(own) else view.T for view, own in pairs]
            turned = [sparse.csr_array(view) if sparse.issparse(view) else view for view in turned]
            parts = zip(views, turned, lists, mask.T, strict=True)
            return {name: with_gaps(view[np.argsort(own)], kept) for name, view, own, kept in parts}, names
    return views, []


def _masks(variables: Variables, rows: int, count: int) -> dict[str, tuple[np.ndarray, list[str]]]:
    found = {name: (as_mask(value, rows), [name]) for name, value in variables.items()}
    for stem, names in _series(variables, count).items():
        found[stem] = _from_lists([np.ravel(variables[name]).astype(int) for name in names], rows), names
    return {name: (mask, used) for name, (mask, used) in found.items() if mask is not None}


def _series(variables: Variables, count: int) -> dict[str, list[str]]:
    """Cells, or numbered variables, with a vector of distinct whole numbers for each view."""
    series: dict[str, list[str]] = {}
    for name, value in variables.items():
        numbered = re.fullmatch(r"(.*?)(\{\d+\}|[_ ]?\d+)", name)
        is_vector = isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.size in value.shape
        if numbered and is_vector and not (value % 1).any() and 0 < len(np.unique(value)) == value.size:
            series.setdefault(numbered[1], []).append(name)
    return {stem: sorted(names, key=natural) for stem, names in series.items() if len(names) == count > 1}


def _from_lists(lists: list[np.ndarray], rows: int) -> np.ndarray | None:
    """Every sample has a view, so the least number tells whether they count from 0 or from 1."""
    listed = np.unique(np.concatenate(lists))
    if len(listed) != rows or listed[0] not in (0, 1) or listed[-1] != listed[0] + rows - 1:
        return None
    return np.column_stack([np.isin(listed, own) for own in lists])


def _as_asked(
    views: Variables, masks: dict[str, tuple[np.ndarray, list[str]]], request: Request
) -> tuple[Variables, list[str]]:
    fitting = {name.casefold(): found for name, found in masks.items() if found[0].shape[1] == len(views)}
    if (asked := str(request.observed).casefold()) not in fitting:
        raise DataError(
            f"observed={request.observed} names no table of 0 and 1 with a column for each of {some(list(views))}, "
            "and no list of rows for each."
        )
    mask, used = fitting[asked]
    return _hidden(views, mask), used


def _hidden(views: Variables, observed: np.ndarray) -> Variables:
    return dict(zip(views, hidden(list(views.values()), observed), strict=True))
