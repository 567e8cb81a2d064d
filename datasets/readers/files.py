"""Reads a folder's files into tables. What one file leaves open, the others may settle."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, reading
from benchmark.datasets.readers import annotated
from benchmark.datasets.readers.containers import read_npy
from benchmark.datasets.readers.keys import sample_columns
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table
from benchmark.datasets.readers.text import MARKS, MarkInDoubt, read_table
from benchmark.datasets.validation import label_vector
from benchmark.messages import counted


def read_files(files: dict[str, Path], needed: list[str], label_files: list[str], request: Request) -> dict[str, Table]:
    """A file that is not needed is left out if it cannot be read."""
    tables = {}
    doubts = {}
    for stem, path in files.items():
        try:
            tables[stem] = _read(path, stem in label_files, request if stem in needed else replace(request, notes=[]))
        except MarkInDoubt as error:
            doubts[stem] = error
        except DataError:
            if stem in needed:
                raise
    marks = [name for name, mark in MARKS.items() if any(table.decimal == mark for table in tables.values())]
    for stem, doubt in doubts.items():
        if mark := doubt.settled_by(marks):
            tables[stem] = _read(files[stem], stem in label_files, replace(request, decimal=mark))
        elif stem in needed:
            raise doubt
    return {stem: tables[stem] for stem in files if stem in tables}


def _read(path: Path, is_labels: bool, request: Request) -> Table:
    with reading(path.name):
        if path.suffix.lower() == ".h5ad":
            return annotated.view(path)
        if path.suffix.lower() != ".npy":
            return _wide(read_table(path, request, is_labels), path.name, request)
        with path.open("rb") as file:
            array = np.atleast_1d(read_npy(file))
        if is_labels or array.dtype.kind in "SU":
            column = label_vector("it", array.astype(str) if array.dtype.kind == "S" else array)
            return replace(Table.of_frame(pd.DataFrame(column)), header=(), index=None)
        if array.ndim > 2:
            request.note(f"{path.name}: flattened to one row for each entry of its first axis")
        return Table(array.reshape(len(array), -1), bare=True)


def _wide(table: Table, name: str, request: Request) -> Table:
    """A long table, with a line for each sample and feature, as one with a row for each sample."""
    if table.shape[1] not in (3, 4):
        return table
    row, column, value = range(table.shape[1])[-3:]
    if value in table.words or not table.words.keys() & {row, column}:
        return table
    long = pd.DataFrame({"row": table.cells(row), "column": table.cells(column), "value": table.values[:, value]})
    rows, columns = long.row.unique(), long.column.unique()
    is_grid = len(rows) * len(columns) == len(long) and not long.duplicated(["row", "column"]).any()
    if min(len(rows), len(columns)) < 2 or not is_grid:
        return table
    request.note(f"{name}: read as a long table, with a line for each {table.title(row)} and {table.title(column)}")
    return Table.of_frame(long.pivot(index="row", columns="column", values="value").loc[rows, columns])


def under_their_headers(tables: dict[str, Table], request: Request) -> dict[str, Table]:
    """A first row that could be a header or data is a header where that makes the files' lengths agree."""
    lengths = {name: range(table.shape[0] - table.doubtful, table.shape[0] + 1) for name, table in tables.items()}
    widths = {name: len(sample_columns(table)) for name, table in tables.items()}
    votes = Counter(length for name in tables for length in {*lengths[name], widths[name]})
    possible = {length for each in lengths.values() for length in each}
    samples = min(possible, key=lambda length: (-votes[length], length), default=0)
    settled = dict(tables)
    for name, table in tables.items():
        is_turned = samples not in lengths[name] and widths[name] == samples
        if table.doubtful and (samples in lengths[name][:-1] or is_turned):
            cut = 1 if is_turned else table.shape[0] - samples
            left = counted(table.shape[0] - cut, "row")
            request.note(f"{name}: took a first line for the header, which leaves {left}")
            settled[name] = table.under(cut - 1)
    return settled
