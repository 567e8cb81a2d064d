"""Arrays and data frames in memory. A frame is read as a file is, with its index as one more place for ids."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers import sheets
from benchmark.datasets.readers.joining import Labels, join
from benchmark.datasets.readers.keys import row_keys
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples
from benchmark.datasets.readers.table import Table
from benchmark.datasets.validation import label_vector, matrix


def read_frames(views: Mapping[str, Any], labels: Any, request: Request) -> Samples:
    tables = {name: _table(name, view) for name, view in views.items()}
    request = request if request.samples else replace(request, samples=["rows"])
    if isinstance(labels, str):
        request = replace(request, labels=labels)
        found = sheets.of_column(tables, sheets.label_columns(tables, request), request)
    elif isinstance(labels, pd.DataFrame):
        found = sheets.of_file("labels", _table("labels", labels), request)
    elif isinstance(labels, pd.Series):
        table = _table("labels", labels)
        found = Labels("labels", table.cells(0), row_keys(table, request))
    else:
        found = None if labels is None else Labels("labels", label_vector("labels", np.asarray(labels)))
    return join(tables, found, request)


class _Fitting(Request):
    """`fit` and `transform` take no options."""

    def option(self, **changes: Any) -> str:
        return f"pass from_arrays(views, {super().option(**changes)}).views"


def pair_frames(views: Sequence[Any], fitted: Samples | None) -> Samples:
    """For `fit`, and with what it found for `transform`. The rows are in the first view's order."""
    tables = {f"view {index}": _table(f"view {index}", view) for index, view in enumerate(views)}
    ids = None
    if fitted:
        tables = {name: _as_fitted(name, table, fitted) for name, table in tables.items()}
        ids = [title for title in fitted.id_columns if any(title in table.header for table in tables.values())]
    request = _Fitting(None, need_labels=False, samples=["rows"], ids=ids or None)
    samples = join(tables, None, request)
    for note in [] if fitted else request.notes:
        warnings.warn(note, stacklevel=2)
    return samples


def _as_fitted(name: str, table: Table, fitted: Samples) -> Table:
    features = fitted.features.get(name, table.header) if table.header else ()
    if lacking := Counter(features) - Counter(table.header):
        raise DataError(f"{name} lacks the columns {some(list(lacking))}, which the method was fitted on.")
    return replace(table, features=tuple(features))


def _table(name: str, view: Any) -> Table:
    if isinstance(view, pd.DataFrame | pd.Series):
        if view.empty:
            raise DataError(f"{name} is empty. Give a row for each sample.")
        return Table.of_frame(pd.DataFrame(view))
    return Table(matrix(name, view, least_rows=1), bare=True)
