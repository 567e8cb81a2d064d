"""A folder with one file a view and a labels file: their id and label columns, and the order of their rows."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.datasets.canonical import class_indices
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, reading, some
from benchmark.datasets.readers.containers import read_npy
from benchmark.datasets.readers.layout import Request, assemble, orient
from benchmark.datasets.readers.names import BOOKKEEPING, IDS, LABELS, natural
from benchmark.datasets.readers.table import Table, is_number, read_table
from benchmark.datasets.validation import label_vector

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".npy")
PROSE = re.compile(
    r"(read.?me|licen[cs]e|notes?|citation|credits?|description|info|changelog)([\W_].*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Ids:
    values: np.ndarray
    incidental: bool  # unnamed row numbers in order, which say nothing about the samples


def read_folder(request: Request) -> Dataset:
    view_files, label_file = _choose_files(request)
    label_name = label_file.name if label_file else ""
    tables, arrays = {}, {}
    for path in [*view_files, *filter(None, [label_file])]:
        with reading(path.name):
            if path.suffix.lower() != ".npy":
                tables[path.name] = read_table(path, labels=path == label_file)
                continue
            with path.open("rb") as file:
                array = read_npy(file)
            arrays[path.name] = label_vector("it", array) if path == label_file else array
    tables = _settle_headers(tables, arrays, label_name, request.notes)

    ids = {}
    headed: dict[tuple[str, str], np.ndarray] = {}  # label columns, by file and title
    for name, table in tables.items():
        with reading(name):
            if id_columns := _id_columns(name, tables, name == label_name, request.notes):
                ids[name] = _ids(table, id_columns)
            columns = [j for j in range(table.values.shape[1]) if j not in id_columns]
            named = _label_columns(table, columns, request)
            headed |= {(name, table.header[j]): table.column(j) for j in named}
            if name != label_name:
                request.notes.extend(f"{name}: column {table.header[j]} holds labels, not a feature" for j in named)
                arrays[name] = _features(name, table, [j for j in columns if j not in named], request)
            elif not named:
                arrays[name] = _labels(table, columns, request)
    if label_name in arrays:
        headed[label_name, label_name] = arrays[label_name]
    chosen = _choose_labels(headed, label_name, request)

    views = {path.name: arrays[path.name] for path in view_files}
    views = orient(views, next(iter(chosen.values()), None), request)
    # In a transposed table it is the header that names the samples.
    for name in [name for name in tables if name in views and views[name] is not arrays[name]]:
        ids.pop(name, None)
        if len(header := np.array(tables[name].header[-len(views[name]) :])):
            ids[name] = Ids(_comparable(header), incidental=_counts_up(header))
    orders = _alignment(ids, [*views, *filter(None, [label_name])], request.notes)
    views = {Path(name).stem: view[orders[name]] if name in orders else view for name, view in views.items()}
    found = [column[orders.get(name, slice(None))] for (name, _), column in chosen.items()]
    if any(not np.array_equal(class_indices(found[0])[0], class_indices(other)[0]) for other in found[1:]):
        places = some([f"{title} in {name}" for name, title in chosen])
        option = request.option(labels=next(iter(chosen))[1])
        raise DataError(f"the label columns disagree: {places}. Save the rows in one order, or choose: {option}")
    if not found and request.need_labels and len(views) > 1:
        raise DataError(f"found no labels. Add labels.csv, or name a file or column: {request.option(labels='NAME')}")
    return assemble(views, found[0] if found else None, request)


def _choose_labels(
    headed: dict[tuple[str, str], np.ndarray], label_name: str, request: Request
) -> dict[tuple[str, str], np.ndarray]:
    """The columns that the user named, else those of the labels file, else those inside the views."""
    asked = (request.labels or label_name).casefold()
    if asked in (label_name.casefold(), Path(label_name).stem.casefold()):
        return {key: column for key, column in headed.items() if key[0] == label_name} or headed
    if chosen := {key: column for key, column in headed.items() if key[1].casefold() == asked}:
        return chosen
    raise DataError(f"holds no file or column called {request.labels}.")


def _choose_files(request: Request) -> tuple[list[Path], Path | None]:
    # Office's lock files begin with ~$.
    listed = [path for path in request.path.iterdir() if path.is_file() and not path.name.startswith((".", "~$"))]
    listed.sort(key=lambda path: natural(path.name))
    files = [path for path in listed if path.suffix.lower() in SUFFIXES]
    if not files:
        held = f"only {some([path.name for path in listed])}" if listed else "no files"
        raise DataError(f"holds {held}. Give one CSV or .npy file a view, or the path of a .mat or .npz file itself.")

    def called(name: str) -> list[Path]:
        return [path for path in files if name.casefold() in (path.name.casefold(), path.stem.casefold())]

    if unknown := [name for name in request.views or () if not called(name)]:
        raise DataError(f"holds no file called {unknown[0]}. Choose from: {some([path.stem for path in files], 20)}.")
    views = [path for name in request.views or () for path in called(name)]
    named = [path for path in files if LABELS.fullmatch(path.stem) and path not in views]
    named = [path for path in named if not BOOKKEEPING.fullmatch(path.stem)]
    # Beside labels.csv, Y.csv is a view and classes.txt a list of names.
    labels = (request.labels and called(request.labels)) or [p for p in named if "label" in p.stem.lower()] or named
    if len(labels) > 1:
        choices = some([path.name for path in labels])
        raise DataError(f"{choices} could each be the labels. Choose one: {request.option(labels=labels[0].name)}")
    views = views or [
        path
        for path in files
        if path not in labels
        and (path not in named or path.stem.lower() in ("y", "lab"))
        and not (PROSE.fullmatch(path.stem) or BOOKKEEPING.fullmatch(path.stem))
    ]
    if len(views) == 1 and labels and labels[0].stem == "Y" and not request.labels:
        option = request.option([views[0].stem, "Y"])
        raise DataError(f"found only one view, if {labels[0].name} is the labels. If it is a view: {option}")
    stems = Counter(path.stem for path in views)
    if twice := [path.name for path in views if stems[path.stem] > 1]:
        once = list({path.stem: path.name for path in views}.values())
        raise DataError(f"{some(twice)} hold views of one name. Choose: {request.option(once)}")
    if ignored := [path.name for path in listed if path not in views + labels and not PROSE.fullmatch(path.stem)]:
        request.notes.append(f"ignored: {some(ignored, 12)}")
    return views, labels[0] if labels else None


def _settle_headers(
    tables: dict[str, Table], arrays: dict[str, np.ndarray], label_name: str, notes: list[str]
) -> dict[str, Table]:
    """Drops the first rows that might be headers, where that makes the files' lengths agree."""
    if label_name in tables and len((row := tables[label_name]).values) == 1 and row.values.shape[1] > 1:
        cells = np.array([row.column(j)[0] for j in range(row.values.shape[1])])
        tables = tables | {label_name: Table(np.full((len(cells), 1), np.nan), {0: cells})}
    lengths = {name: range(len(t.values) - t.doubtful, len(t.values) + 1) for name, t in tables.items()}
    votes = Counter(
        [*(n for options in lengths.values() for n in options), *(len(a) for a in arrays.values() if a.ndim)]
    )
    samples = min(votes, key=lambda n: (-votes[n], n), default=0)
    settled = {}
    for name, table in tables.items():
        if 0 < len(table.gaps) <= samples - len(table.values):
            raise DataError(
                f"{name} has {len(table.values)} rows for {samples} samples: lines {some(table.gaps)} are empty. "
                "Missing views are not supported: fill them in or drop those samples."
            )
        if cut := 0 < samples < len(table.values) and samples in lengths[name]:
            notes.append(f"{name}: took the first line for a header, which leaves {samples} rows")
        settled[name] = table.last(samples) if cut else table
    return settled


def _is_whole(column: np.ndarray) -> bool:
    return column.dtype.kind != "f" or bool((column == column.round()).all())


def _is_distinct(column: np.ndarray) -> bool:
    return _is_whole(column) and len(np.unique(column)) == len(column)


def _comparable(ids: np.ndarray) -> np.ndarray:
    """The same for 7, 7.0 and 007."""
    indices, names = class_indices(ids)
    return np.asarray(np.array(names)[indices])


def _counts_up(ids: np.ndarray) -> bool:
    return any(np.array_equal(_comparable(ids), (np.arange(len(ids)) + start).astype(str)) for start in (0, 1))


def _id_columns(name: str, tables: dict[str, Table], is_labels: bool, notes: list[str]) -> list[int]:
    table = tables[name]
    if table.values.shape[1] == 1:
        return []
    found = [
        j
        for j, title in enumerate(table.header)
        if IDS.fullmatch(title)
        and (_is_whole(table.column(j)) if title.lower().endswith("id") else _is_distinct(table.column(j)))
    ]
    first = table.column(0)
    if 0 not in found and _is_distinct(first):
        others = [other.column(0) for other in tables.values() if other is not table]
        shared = any(np.array_equal(np.sort(first), np.sort(other)) for other in others)
        if is_labels or shared or 0 in table.text or np.ptp(first) == len(first) - 1:
            found.insert(0, 0)
        elif len(first) >= 10:
            notes.append(f"{name}: kept column 1 as a feature, though its integers all differ; if ids, head it `id`")
    if found:
        titles = [table.header[j] if table.header and table.header[j] else j + 1 for j in found]
        notes.append(f"{name}: column {some(titles)} holds ids, and is not {'labels' if is_labels else 'a feature'}")
    return found


def _ids(table: Table, columns: list[int]) -> Ids:
    """The most telling of a table's id columns: distinct, and more than the row's number."""
    j = max(columns, key=lambda j: (_is_distinct(table.column(j)), not _counts_up(table.column(j))))
    named = bool(table.header) and table.header[j].lower().endswith("id")
    return Ids(_comparable(table.column(j)), incidental=not named and _counts_up(table.column(j)))


def _alignment(ids: dict[str, Ids], names: list[str], notes: list[str]) -> dict[str, np.ndarray]:
    """For each file that lists the samples in another order than the first, the rows that bring it into line."""
    telling = [set(found.values.tolist()) for found in ids.values() if not found.incidental]
    keys = {
        name: ids[name].values
        for name in names
        if name in ids and (not ids[name].incidental or set(ids[name].values.tolist()) in telling)
    }
    orders = {}
    first, reference = next(iter(keys.items()), ("", np.empty(0)))
    for name, values in keys.items():
        if np.array_equal(values, reference):
            continue
        if len(stray := np.setxor1d(values, reference)):
            raise DataError(
                f"{first} and {name} list other ids: {some(list(stray))} in one only. Give the same samples."
            )
        if not (_is_distinct(values) and _is_distinct(reference)):
            raise DataError(f"{first} and {name} repeat ids, in different orders. Save every file in one order.")
        if without := [other for other in names if other not in keys]:
            raise DataError(
                f"{first} and {name} list their ids in different orders, and {some(without)} cannot be matched to "
                "either. Give every file the same id column, or save them in one order."
            )
        orders[name] = np.argsort(values)[np.argsort(np.argsort(reference))]
        notes.append(f"{name}: rows were put in the order of the ids of {first}")
    return orders


def _label_columns(table: Table, columns: list[int], request: Request) -> list[int]:
    """The columns that are asked for or headed as labels. y1, y2, or a y beside an x, are features."""
    titles = [title.casefold() for title in table.header]

    def is_labels(j: int) -> bool:
        if request.labels and titles[j] == request.labels.casefold():
            return True
        coordinate = re.fullmatch(r"y_?\d+", titles[j]) or (titles[j] == "y" and "x" in titles)
        return bool(LABELS.fullmatch(titles[j])) and not coordinate and _is_whole(table.column(j))

    named = list(filter(is_labels, columns)) if titles else []
    # label_0, label_1 are one-hot: they are read together.
    return [] if len(named) == len(columns) > 1 and all(titles[j][-1].isdecimal() for j in named) else named


def _labels(table: Table, columns: list[int], request: Request) -> np.ndarray:
    try:
        return label_vector("it", np.column_stack([table.column(j) for j in columns]))
    except DataError as error:
        if not table.header:
            raise
        option = request.option(labels=table.header[columns[0]])
        raise DataError(f"{error}\nOr choose one of {some([table.header[j] for j in columns])}: {option}") from None


def _features(name: str, table: Table, columns: list[int], request: Request) -> np.ndarray:
    """The columns of numbers. Remarks are left out, but `5 kg` or `12%` is a feature that cannot be read."""
    for j in sorted(table.text.keys() & columns):
        title = table.header[j] if table.header else j + 1
        words = [cell for cell in table.text[j].tolist() if not is_number(cell)]
        if len(words) < len(table.values) or any(re.match(r"\W*\d", word) for word in words):
            raise DataError(f"column {title} holds {words[0][:40]!r}, which is not a number. Correct it or remove it.")
        request.notes.append(f"{name}: column {title} holds text, and is not a feature")
    if not (columns := [j for j in columns if j not in table.text]):
        option = request.option(labels=Path(name).stem)
        raise DataError(
            f"it holds only a header or text, and no numbers. Move it away or, if it is the labels: {option}"
        )
    return table.values if len(columns) == table.values.shape[1] else table.values[:, columns]
