"""A folder of files. Each is a view, gives the labels or the ids, or is named in a note as ignored."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers import masks, roles
from benchmark.datasets.readers.files import read_files, under_their_headers
from benchmark.datasets.readers.joining import join
from benchmark.datasets.readers.names import ALSO_VIEWS, BOOKKEEPING, ID_VECTORS, LABELS, MASKS, PROSE, natural
from benchmark.datasets.readers.parts import parts_of, stacked
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples
from benchmark.datasets.readers.table import Table

READ = re.compile(r"\.(csv|tsv|tab|txt|dat|npy|h5ad)")
UNREAD = re.compile(r"\.(xlsx?|ods|parquet|feather|mtx|rds|mat|npz|h5|hdf5|h5mu|zip)")
COMPRESSED = (".gz", ".bz2", ".xz")


def read_folder(folder: Path, request: Request) -> Samples:
    # Office's lock files begin with ~$.
    listed = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    listed.sort(key=lambda path: natural(path.name))
    named = [path for path in listed if READ.fullmatch(_kind(path))]
    # A link that cannot be followed is a view all the same: opening it says why.
    files = _by_stem([path for path in named if path.is_file() or not path.exists()], request)
    if not files:
        held = f"only {some([path.name for path in listed])}" if listed else "no files"
        raise DataError(f"holds {held}. Give one CSV or .npy file a view, or the path of a .mat or .npz file itself.")
    used: list[Path] = []
    if parts := parts_of(files, request):
        samples = stacked({part: _samples(its_files, used, request) for part, its_files in parts.items()}, request)
    else:
        samples = _samples(files, used, request)
    ignored = [path for path in listed if path not in used]
    unread = [path.name for path in ignored if UNREAD.fullmatch(_kind(path)) and _stem(path) not in files]
    if unread and not request.views:
        raise DataError(
            f"{some(unread)} may be a view, and cannot be read in a folder. Save it as CSV, or leave it out: "
            f"{request.option(views=list(samples.views))}"
        )
    if ignored:
        request.note(f"ignored: {some([path.name for path in ignored], 30)}")
    return samples


def _unpacked(path: Path) -> Path:
    is_text = Path(path.stem).suffix.lower() not in (".npy", ".h5ad")
    return Path(path.stem) if path.suffix.lower() in COMPRESSED and is_text else path


def _stem(path: Path) -> str:
    return _unpacked(path).stem


def _kind(path: Path) -> str:
    return _unpacked(path).suffix.lower()


def _by_stem(paths: list[Path], request: Request) -> dict[str, Path]:
    asked = {name.casefold() for name in [*(request.views or ()), request.labels or ""]}
    chosen = {_stem(path) for path in paths if path.name.casefold() in asked}
    paths = [path for path in paths if path.name.casefold() in asked or _stem(path) not in chosen]
    files = {_stem(path): path for path in paths}
    if twice := [path for path in paths if path not in files.values()]:
        names = some([path.name for path in paths if _stem(path) == _stem(twice[0])])
        raise DataError(f"{names} have one name. Remove one, or give the whole name of one in views= or labels=.")
    return files


def _samples(files: dict[str, Path], used: list[Path], request: Request) -> Samples:
    """Adds the files that it reads to `used`."""
    if unknown := [name for name in request.views or () if not _called(name, files)]:
        raise DataError(f"holds no file called {unknown[0]}. Choose from: {some(list(files), 20)}.")
    views = [_called(name, files)[0] for name in request.views or ()]
    named = [stem for stem in files if LABELS.fullmatch(stem) and not BOOKKEEPING.fullmatch(stem) and stem not in views]
    label_files = _label_files(named, files, request)
    others = [stem for stem in files if stem not in views + label_files]
    others = [stem for stem in others if stem not in named or stem.lower() in ALSO_VIEWS]
    unlikely = [stem for stem in others if BOOKKEEPING.fullmatch(stem) or PROSE.fullmatch(files[stem].name)]
    unlikely += [stem for stem in others if MASKS.fullmatch(stem) or stem in _called(request.observed or "", files)]
    likely = [stem for stem in others if stem not in unlikely]
    if len(likely) == 1 and label_files == ["Y"] and not (request.labels or views):
        option = request.option(views=[*likely, "Y"])
        raise DataError(f"found only one view, if Y is the labels. If it is a view: {option}")

    wanted = {stem: files[stem] for stem in views + others + label_files}
    read = read_files(wanted, (views or likely) + label_files, label_files, request)
    tables = {stem: table for stem, table in read.items() if stem not in unlikely or _holds_measurements(table)}
    tables = under_their_headers(tables, request)
    id_files = {stem: read[stem] for stem in others if stem in read and ID_VECTORS.fullmatch(stem)}
    for stem in _attach_ids(id_files, tables):
        tables.pop(stem, None)
        used.append(files[stem])
    views, labels = roles.choose(tables, views, label_files, request)
    used += [files[stem] for stem in files if stem in views or (labels and stem == labels.file)]
    samples = join({stem: tables[stem] for stem in views}, labels, request)
    spare = {
        stem: _marks(table, samples) for stem, table in read.items() if stem in unlikely and files[stem] not in used
    }
    with_gaps, marks = masks.marked(samples.views, spare, request)
    used += [files[stem] for stem in marks]
    return replace(samples, views=with_gaps)


def _marks(table: Table, samples: Samples) -> np.ndarray:
    """Its columns of 0 and 1, in the order of the views and of the samples."""
    is_dense = isinstance(table.values, np.ndarray)
    binary: list[int] = np.flatnonzero(np.isin(table.values, (0, 1)).all(0)).tolist() if is_dense else []
    if len(binary) < 2:
        return np.empty(0)
    ids = None if 0 in binary or len(binary) == table.shape[1] else table.cells(0)
    frame = pd.DataFrame(table.values[:, binary], ids, [table.title(column) for column in binary])
    return masks.aligned(frame, list(samples.views), samples.ids)


def _called(name: str, files: dict[str, Path]) -> list[str]:
    return [stem for stem, path in files.items() if name.casefold() in (stem.casefold(), path.name.casefold())]


def _label_files(named: list[str], files: dict[str, Path], request: Request) -> list[str]:
    """Beside labels.csv, Y.csv is a view and classes.txt a list of names."""
    found = [stem for stem in named if "label" in stem.lower()] or named
    if request.labels:
        return _called(request.labels, files) or [stem for stem in found if stem.lower() not in ALSO_VIEWS]
    if len(found) > 1:
        choices = request.either("labels", [files[stem].name for stem in found[:3]])
        raise DataError(f"{some([files[stem].name for stem in found])} could each be the labels. Choose: {choices}")
    return found


def _holds_measurements(table: Table) -> bool:
    """Indices and masks are whole numbers, and prose is no table of numbers."""
    return table.shape[0] > 3 and len(table.words) < 2 and bool(np.any(table.values % 1 > 0))


def _attach_ids(id_files: dict[str, Table], tables: dict[str, Table]) -> list[str]:
    """`rna_ids` names the rows of `rna`, and `ids` those of every file. Returns the ones that fit."""
    attached = []
    for stem, ids in id_files.items():
        prefix = (ID_VECTORS.fullmatch(stem) or ["", ""])[1] or ""
        others = [name for name in tables if name != stem]
        owners = [name for name in others if name == prefix[:-1] or prefix.casefold() in ("", "sample", "sample_")]
        if ids.shape[1] != 1 or not owners:
            continue
        rows = tables[owners[0]].shape[0]
        names = np.concatenate([np.array(ids.header, object), ids.cells(0)])[-rows:]
        if ids.shape[0] - rows in (-1, 0, 1) and {len(set(names))} == {tables[name].shape[0] for name in owners}:
            tables |= {name: replace(tables[name], index=names) for name in owners if tables[name].index is None}
            attached.append(stem)
    return attached
