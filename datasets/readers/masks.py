"""Variables that say which samples have which views: a table of 0 and 1, or a list of rows for each view."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.canonical import dense
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.containers import Variables
from benchmark.datasets.readers.names import MASKS, NUMBERED, leaf, natural
from benchmark.datasets.readers.request import Request
from benchmark.datasets.validation import blank_rows
from benchmark.gaps import hidden, observed_rows, with_gaps

MOST_VIEWS = 32


def marked(views: Variables, others: Variables, request: Request) -> tuple[Variables, list[str]]:
    """The views with their gaps, and the variables that were used.

    A mask is believed if every row that it marks is blank. Any other is used only on request.
    """
    lengths = {view.shape[0] if view.ndim == 2 and view.dtype.kind in "biuf" else 0 for view in views.values()}
    if len(lengths) != 1 or not (rows := lengths.pop()) or request.observed == "none":
        return views, []
    views = {name: sparse.csr_array(view) if sparse.issparse(view) else view for name, view in views.items()}
    masks = _masks(others, rows, len(views))
    if request.observed:
        return _as_asked(views, masks, request)
    for name, (mask, used) in masks.items():
        if (observed := _explaining(name, mask, views)) is not None:
            request.note(f"{name} marks the blank rows that are missing views (observed=none ignores it)")
            return _hidden(views, observed), used
    if all(observed_rows(view).all() for view in views.values()):  # otherwise NaN has said which are missing
        for name in (name for name, (mask, _) in masks.items() if _is_called_a_mask(name, mask, len(views))):
            raise DataError(
                f"{name} may say which samples have which views, but the others hold values too. To hide those: "
                f"{request.option(observed=name)}\nTo use all values: {request.option(observed='none')}"
            )
    return views, []


def is_mask(name: str, value: Any, views: Variables) -> bool:
    """Whether a matrix beside these views, which may lie either way, is no view itself."""
    rows = max(value.shape)
    upright = {key: view if view.shape[0] == rows else view.T for key, view in views.items() if view.ndim == 2}
    if len(views) < 2 or (mask := as_mask(value, rows)) is None:
        return False
    comparable = len(upright) == len(views) and all(view.shape[0] == rows for view in upright.values())
    return _is_called_a_mask(name, mask, len(views)) or (comparable and _explaining(name, mask, upright) is not None)


def _is_called_a_mask(name: str, mask: np.ndarray, count: int) -> bool:
    """A table with no complete row is taken for a split."""
    mask = _with_1_for_present(mask)
    is_likely = mask.shape[1] == count and mask.any(1).all() and 0 < mask.all(1).sum() < len(mask)
    return bool(is_likely and MASKS.fullmatch(leaf(name)))


def _with_1_for_present(mask: np.ndarray) -> np.ndarray:
    """Every sample has a view."""
    return ~mask if not mask.any(1).all() and not mask.all(1).any() else mask


def _explaining(name: str, mask: np.ndarray, views: Variables) -> np.ndarray | None:
    """(rows, views), if each view has a column of its own that marks only blank rows of it."""
    if mask.shape[1] < len(views) or (mask.shape[1] > len(views) and not MASKS.fullmatch(leaf(name))):
        return None
    from scipy.optimize import linear_sum_assignment  # slow to import

    holding = np.column_stack([observed_rows(view) & ~blank_rows(view) for view in views.values()])
    for present in (mask, ~mask):
        hidden_values = holding.T.astype(int) @ ~present  # (views, columns)
        costs = np.where(hidden_values, mask.size + 1, -(~present).sum(0))
        places = linear_sum_assignment(costs)
        if not hidden_values[places].any() and not present[:, places[1]].all():
            return present[:, places[1]]
    return None


def aligned(frame: Any, views: list[str], ids: np.ndarray | None) -> np.ndarray:
    """A mask in a data frame, whose headings may be the views' names and whose index may be the samples' ids."""
    headings = {str(title).casefold(): title for title in frame.columns}
    if {view.casefold() for view in views} <= headings.keys():
        frame = frame[[headings[view.casefold()] for view in views]]
    if ids is None or type(frame.index).__name__ == "RangeIndex":
        return np.asarray(frame)
    rows = frame.index.astype(str).get_indexer(ids) if frame.index.is_unique else [-1]
    if -1 in rows:
        raise DataError("the mask must list each of the views' ids once.")
    return np.asarray(frame)[rows]


def as_mask(value: Any, rows: int) -> np.ndarray | None:
    """(rows, columns), if it is a narrow table of 0 and 1."""
    if value.ndim != 2 or rows not in value.shape or not 1 < min(value.shape) <= MOST_VIEWS:
        return None
    table = dense(value)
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
    for stem, names in _series(variables, count, lambda vector: vector.size == rows).items():
        if MASKS.fullmatch(leaf(stem)):
            found[stem] = as_mask(np.column_stack([np.ravel(variables[name]) for name in names]), rows), names
    return {name: (mask, used) for name, (mask, used) in found.items() if mask is not None}


def _lists_rows(vector: np.ndarray) -> bool:
    return bool(not (vector % 1).any() and 0 < len(np.unique(vector)) == vector.size)


def _series(variables: Variables, count: int, fits: Callable[[np.ndarray], bool] = _lists_rows) -> dict[str, list[str]]:
    """Cells, or numbered variables, with one such vector for each view."""
    series: dict[str, list[str]] = {}
    for name, value in variables.items():
        numbered = NUMBERED.fullmatch(name)
        is_vector = isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size in value.shape
        if numbered and is_vector and fits(value):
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
    request.note(f"{request.observed} says which samples have {some(list(views), 12)}")
    return _hidden(views, _with_1_for_present(mask)), used


def _hidden(views: Variables, observed: np.ndarray) -> Variables:
    return dict(zip(views, hidden(list(views.values()), observed), strict=True))
