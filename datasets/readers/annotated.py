"""AnnData's .h5ad and MuData's .h5mu files, through their own libraries."""

import importlib
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from benchmark.datasets.errors import DataError, decoding, some
from benchmark.datasets.readers import sheets
from benchmark.datasets.readers.containers import check_hdf5
from benchmark.datasets.readers.joining import join
from benchmark.datasets.readers.layout import select
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples
from benchmark.datasets.readers.table import Table

READERS = {".h5ad": ("anndata", "read_h5ad"), ".h5mu": ("mudata", "read_h5mu")}


def read_annotated(path: Path, request: Request) -> Samples:
    data = _read(path)
    annotations = {"obs": Table.of_frame(data.obs)}
    if hasattr(data, "mod"):
        usual = matrices = {name: _table(part.X, part) for name, part in sorted(data.mod.items()) if part.X is not None}
        annotations |= {f"{name}.obs": Table.of_frame(part.obs) for name, part in data.mod.items()}
    else:
        usual, matrices = _matrices(data)
    names = [name for wanted in request.views or () for name in select(wanted, list(matrices))] or list(usual)
    if len(names) < 2 <= len(matrices) and not request.views:
        example = request.option(views=list(matrices)[:2])
        raise DataError(f"which of {some(list(matrices), 12)} are views is your choice, such as: {example}")
    if ignored := [name for name in matrices if name not in names]:
        request.note(f"ignored: {some(ignored, 30)}")
    givers = sheets.label_columns(annotations, request)
    _check_agreement({name: annotations[name] for name in givers}, givers, request)
    labels = sheets.of_column(annotations, givers, request)
    if not labels and request.need_labels:
        raise sheets.no_labels(annotations, request)
    return join(
        {name: matrices[name] for name in names},
        labels,
        replace(request, samples=["rows"], ids=request.ids or ["index"]),
    )


def _check_agreement(tables: dict[str, Table], columns: dict[str, int], request: Request) -> None:
    """Each modality may have its own column of that name."""
    labels = [pd.Series(table.cells(columns[name]), table.index) for name, table in tables.items()]
    labels = [each[each != ""] for each in labels]
    if request.need_labels and len(labels) > 1 and (pd.concat(labels).groupby(level=0).nunique() > 1).any():
        names = [f"{name}.{table.title(columns[name])}" for name, table in tables.items()]
        options = request.either("labels", names)
        raise DataError(f"{some(names)} could each be the labels, and they disagree. Choose: {options}")


def view(path: Path) -> Table:
    """Of a .h5ad file in a folder."""
    data = _read(path)
    return replace(_table(data.X, data), sheet=Table.of_frame(data.obs))


def _matrices(data: Any) -> tuple[dict[str, Table], dict[str, Table]]:
    """Those that were measured, and all. By scanpy's custom, X_pca and the like are made from X, as layers are."""
    kinds = next((data.var[name] for name in ("feature_types", "feature_type", "modality") if name in data.var), None)
    if data.X is None:
        measured = {}
    elif kinds is not None and kinds.nunique() > 1:
        measured = {str(kind): data.X[:, np.flatnonzero(kinds == kind)] for kind in kinds.unique()}
    else:
        measured = {"X": data.X}
    measured |= {name: each for name, each in data.obsm.items() if not name.startswith("X_") and _is_numbers(each)}
    every = measured | dict(data.obsm) | {name: each for name, each in data.layers.items() if name}
    tables = {name: _table(each, data) for name, each in every.items()}
    return {name: tables[name] for name in measured}, tables


def _is_numbers(values: Any) -> bool:
    dtypes = values.dtypes if isinstance(values, pd.DataFrame) else [values.dtype]
    return all(dtype.kind in "biuf" for dtype in dtypes)


def _table(values: Any, data: Any) -> Table:
    values = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
    return Table(values, index=np.asarray(data.obs_names, object), bare=True)


def _read(path: Path) -> Any:
    library, function = READERS[path.suffix.lower()]
    with warnings.catch_warnings(action="ignore"):
        try:
            read = getattr(importlib.import_module(library), function)
        except ImportError:
            raise DataError(f"reading it needs {library}: install mvbench with its extra, `.[omics]`.") from None
        with decoding(f"a {path.suffix} file"):
            check_hdf5(path)
            return read(path)
