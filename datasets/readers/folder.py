"""A folder of files. Each is a view, gives the labels, or is named in a note as ignored."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, reading, some
from benchmark.datasets.readers import annotated, sheets
from benchmark.datasets.readers.containers import read_npy
from benchmark.datasets.readers.joining import join
from benchmark.datasets.readers.keys import sample_columns
from benchmark.datasets.readers.names import BOOKKEEPING, LABELS, PROSE, natural
from benchmark.datasets.readers.parts import parts_of, stacked
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples
from benchmark.datasets.readers.table import Table
from benchmark.datasets.readers.text import OneColumnOrTwo, read_table
from benchmark.datasets.validation import label_vector

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
COMPRESSED = (".gz", ".bz2", ".xz")
UNREAD = (
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".feather",
    ".mtx",
    ".rds",
    ".mat",
    ".npz",
    ".h5",
    ".hdf5",
    ".h5mu",
    ".zip",
)


def read_folder(folder: Path, request: Request) -> Samples:
    # Office's lock files begin with ~$.
    listed = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    listed.sort(key=lambda path: natural(path.name))
    files = _by_stem(
        [path for path in listed if _split(path)[1] in (*TEXT, ".npy", ".h5ad") and path.is_file()], request
    )
    if not files:
        held = f"only {some([path.name for path in listed])}" if listed else "no files"
        raise DataError(f"holds {held}. Give one CSV or .npy file a view, or the path of a .mat or .npz file itself.")
    used: list[Path] = []
    parts = parts_of(files, request)
    read = {part: _read_files(its_files, used, request) for part, its_files in (parts or {"": files}).items()}
    samples = stacked(read, request) if parts else read[""]
    ignored = [path for path in listed if path not in used]
    unread = [path.name for path in ignored if _split(path)[1] in UNREAD and _split(path)[0] not in files]
    if unread and not request.views:
        raise DataError(
            f"{some(unread)} may be a view, and cannot be read in a folder. Save it as CSV, or leave it out: "
            f"{request.option(views=list(samples.views))}"
        )
    if ignored:
        request.note(f"ignored: {some([path.name for path in ignored], 30)}")
    return samples


def _split(path: Path) -> tuple[str, str]:
    """The stem and the kind, under any compression."""
    inner = Path(path.stem) if path.suffix.lower() in COMPRESSED and Path(path.stem).suffix.lower() != ".npy" else path
    return inner.stem, inner.suffix.lower()


def _by_stem(paths: list[Path], request: Request) -> dict[str, Path]:
    asked = {name.casefold() for name in [*(request.views or ()), request.labels or ""]}
    chosen = {_split(path)[0] for path in paths if path.name.casefold() in asked}
    paths = [path for path in paths if path.name.casefold() in asked or _split(path)[0] not in chosen]
    files = {_split(path)[0]: path for path in paths}
    if twice := [path for path in paths if path not in files.values()]:
        names = some([path.name for path in paths if _split(path)[0] == _split(twice[0])[0]])
        raise DataError(
            f"{names} have one name. Remove one, or give the one to read by its whole name in views= or labels=."
        )
    return files


def _read_files(files: dict[str, Path], used: list[Path], request: Request) -> Samples:
    def called(name: str) -> list[str]:
        return [stem for stem, path in files.items() if name.casefold() in (stem.casefold(), path.name.casefold())]

    if unknown := [name for name in request.views or () if not called(name)]:
        raise DataError(f"holds no file called {unknown[0]}. Choose from: {some(list(files), 20)}.")
    views = [called(name)[0] for name in request.views or ()]
    named = [stem for stem in files if LABELS.fullmatch(stem) and not BOOKKEEPING.fullmatch(stem) and stem not in views]
    # Beside labels.csv, Y.csv is a view and classes.txt a list of names.
    label_files = called(request.labels or "") or [stem for stem in named if "label" in stem.lower()] or named
    if request.labels and not called(request.labels):
        label_files = [stem for stem in label_files if stem.lower() not in ("y", "lab")]
    if len(label_files) > 1 and not request.labels:
        choices = " or ".join(request.option(labels=files[stem].name) for stem in label_files[:3])
        raise DataError(
            f"{some([files[stem].name for stem in label_files])} could each be the labels. Choose: {choices}"
        )
    others = [stem for stem in files if stem not in views + label_files and not BOOKKEEPING.fullmatch(stem)]
    others = [stem for stem in others if stem not in named or stem.lower() in ("y", "lab")]
    if len(others) == 1 and label_files == ["Y"] and not (request.labels or views):
        raise DataError(
            f"found only one view, if Y is the labels. If it is a view: {request.option(views=[*others, 'Y'])}"
        )

    tables = _read_tables({stem: files[stem] for stem in views + others + label_files}, views, label_files, request)
    sheet_of = {stem: table.sheet for stem, table in tables.items() if table.sheet}
    views, labels = sheets.choose(tables, views, label_files, sheet_of, request)
    used += [files[stem] for stem in files if stem in views or (labels and stem == labels.file)]
    return join({stem: tables[stem] for stem in views}, labels, request)


def _read_tables(
    files: dict[str, Path], views: list[str], label_files: list[str], request: Request
) -> dict[str, Table]:
    tables = {}
    undecided = {}
    for stem, path in files.items():
        may_be_prose = PROSE.fullmatch(stem) and _split(path)[1] == ".txt"
        is_needed = stem in views + label_files or not (views or may_be_prose)
        try:
            with reading(path.name):
                table = _read_table(path, stem in label_files, request if is_needed else replace(request, notes=[]))
        except OneColumnOrTwo as error:
            undecided[stem] = error
        except DataError:
            if is_needed:
                raise
        else:
            if is_needed or not may_be_prose or (table.shape[0] > 3 and not table.words):
                tables[stem] = table
    # The folder's other files say how its numbers are written.
    marks = {table.decimal for table in tables.values() if table.decimal}
    for stem, doubt in undecided.items():
        if len(marks) != 1:
            raise doubt
        with reading(files[stem].name):
            tables[stem] = read_table(files[stem], replace(request, decimal="point" if marks == {"."} else "comma"))
    return _under_their_headers({stem: tables[stem] for stem in files if stem in tables}, request)


def _read_table(path: Path, is_labels: bool, request: Request) -> Table:
    if path.suffix.lower() == ".h5ad":
        return annotated.view(path)
    if path.suffix.lower() != ".npy":
        return _wide(read_table(path, request, is_labels), path.name, request)
    with path.open("rb") as file:
        array = read_npy(file)
    if is_labels or array.dtype.kind in "SU":
        return replace(Table.of_frame(pd.DataFrame(label_vector("it", array))), header=(), index=None)
    if array.ndim > 2:
        request.note(f"{path.name}: flattened to one row for each entry of its first axis")
    return Table(np.atleast_1d(array).reshape(len(np.atleast_1d(array)), -1), bare=True)


def _wide(table: Table, name: str, request: Request) -> Table:
    """A long table, with a line for each sample and feature, as one with a row for each sample."""
    *names, last = range(table.shape[1])[-3:]
    if len(names) < 2 or table.shape[1] > 4 or last in table.words or not table.words.keys() & set(names):
        return table
    long = pd.DataFrame({"row": table.cells(names[0]), "column": table.cells(names[1]), "value": table.values[:, last]})
    rows, columns = long.row.unique(), long.column.unique()
    if (
        min(len(rows), len(columns)) < 2
        or len(rows) * len(columns) != len(long)
        or long.duplicated(["row", "column"]).any()
    ):
        return table
    request.note(
        f"{name}: read as a long table, with a line for each {table.title(names[0])} and {table.title(names[1])}"
    )
    return Table.of_frame(long.pivot(index="row", columns="column", values="value").loc[rows, columns])


def _under_their_headers(tables: dict[str, Table], request: Request) -> dict[str, Table]:
    """A first row that could be a header or data is a header where that makes the files' lengths agree."""
    lengths = {name: range(table.shape[0] - table.doubtful, table.shape[0] + 1) for name, table in tables.items()}
    votes = Counter(length for name, table in tables.items() for length in {*lengths[name], len(sample_columns(table))})
    possible = {length for each in lengths.values() for length in each}
    samples = min(possible, key=lambda length: (-votes[length], length), default=0)
    settled = dict(tables)
    for name, table in tables.items():
        is_turned = samples not in lengths[name] and len(sample_columns(table)) == samples
        if table.doubtful and (samples in lengths[name][:-1] or is_turned):
            cut = 1 if is_turned else table.shape[0] - samples
            request.note(f"{name}: took a first line for the header, which leaves {table.shape[0] - cut} rows")
            settled[name] = table.under(cut - 1)
    return settled
