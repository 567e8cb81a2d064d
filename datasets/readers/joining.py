"""From tables to samples: each is turned the right way, loses what is no feature, and is joined on its ids.

Folders, frames and annotated files all come through here.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from benchmark.datasets.canonical import class_indices
from benchmark.datasets.errors import DataError, reading, some
from benchmark.datasets.readers import matching
from benchmark.datasets.readers.keys import Key, column_key, known_features, sample_columns
from benchmark.datasets.readers.names import LABELS, MEASURE
from benchmark.datasets.readers.orientation import Side, in_columns, sides_of
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples
from benchmark.datasets.readers.table import Table
from benchmark.gaps import with_gaps


@dataclass(frozen=True)
class Labels:
    file: str
    values: np.ndarray
    keys: list[Key] = field(default_factory=list)
    title: str = ""  # of their column
    presumed: bool = False  # only the heading of a view's column says that these are the labels


def join(tables: dict[str, Table], labels: Labels | None, request: Request) -> Samples:
    sides = {name: sides_of(table, request) for name, table in tables.items()}
    turned = in_columns(tables, sides, Side(len(labels.values), labels.keys) if labels else None, request)
    keys = {name: (columns if turned[name] else rows).keys for name, (rows, columns) in sides.items()}
    sheet = labels.file if labels and labels.file not in tables else None
    if labels and sheet:
        keys[sheet] = labels.keys
    best = matching.best_keys(keys, request)

    gappy = {name: table.blank_rows for name, table in tables.items() if table.blank_rows and name not in best}
    if len(set(gappy.values())) > 1:
        raise DataError(
            f"{some(list(gappy))} have empty rows in different places. If those samples lack the view, write NA in "
            "their cells. If not, remove the rows."
        )

    frames = {}
    label_columns = {}
    for name, table in tables.items():
        with reading(name):
            if turned[name]:
                table = _turned(name, table, name in best and not best[name].declared, request)
            ids = [key for key in keys[name] if key.column is not None and _is_ids(key, name, keys, request)]
            for key in keys[name]:
                is_kept = key.column == 0 and key not in ids and not key.is_text
                if is_kept and (key.is_distinct or matching.is_shared(key, name, keys)):
                    request.note(f"{name}: kept column 1 as a feature, though it may be ids (ids=1 drops it)")
            label_columns[name] = {table.title(j): table.cells(j) for j in _label_columns(table, labels, request)}
            frames[name] = _features(name, table, ids, label_columns[name], request)

    lengths = {name: frame.shape[0] for name, frame in frames.items()}
    if labels and sheet:
        lengths[sheet] = len(labels.values)
    rows = matching.pair(lengths, best, sheet, request)
    matching.cross_check(keys, rows, best, request)
    samples = Samples(
        {name: _taken(frame, rows[name]) for name, frame in frames.items()},
        features={
            name: list(frame.columns)
            for name, frame in frames.items()
            if tables[name].header and isinstance(frame, pd.DataFrame)
        },
        id_columns=[key.title for key in best.values() if key.title and not key.is_numbering],
        ids=_first_known([(key.written, rows[name]) for name, key in best.items() if not key.is_numbering]),
    )
    if not labels:
        return samples
    return samples.with_labels(_paired_labels(labels, rows, label_columns, best, samples.ids, request))


def _is_ids(key: Key, name: str, keys: dict[str, list[Key]], request: Request) -> bool:
    if key.declared or key.never_a_feature:
        return True
    if request.by_position:
        return False
    if key.is_distinct:
        return matching.is_shared(key, name, keys)
    others = matching.of_other_files(name, keys)
    return bool(key.title) and any(other.declared and other.title == key.title for other in others)


def _turned(name: str, table: Table, first_row_is_ids: bool, request: Request) -> Table:
    request.note(f"{name}: transposed, as the samples were in columns")
    if not (first_row_is_ids or table.header or request.header) and 0 in table.words and column_key(table):
        options = request.either("header")
        raise DataError(f"its first line could be the samples' ids or a feature. Say whether it is a header: {options}")
    table = table.under(0) if first_row_is_ids else table
    columns = sample_columns(table)
    for column in set(columns) & set(table.words):
        raise _not_a_number(table, column, request)
    others = sorted(set(range(table.shape[1])) - set(columns))
    if others[1:]:
        request.note(f"{name}: {some([table.title(j) for j in others])} describe the features, and are no samples")
    values = table.values[:, columns] if others else table.values
    return Table(values.T, header=tuple(table.cells(others[0])) if others else (), bare=table.bare)


def _label_columns(table: Table, labels: Labels | None, request: Request) -> list[int]:
    """Those that are asked for or headed as labels."""
    asked = (labels.title if labels else "").casefold()
    found = headed_as_labels(table, request)
    if labels and not labels.presumed and found and _is_bag_of_words(table, found):
        found = []  # such words are counted like any other. One that restates the labels is dropped later
    return sorted({*found, *(j for j, title in enumerate(table.header) if asked and title.casefold() == asked)})


def headed_as_labels(table: Table, request: Request) -> list[int]:
    """y1, y2, or a y beside an x, are features. So are integers that mostly differ."""
    titles = [] if table.bare else [title.casefold() for title in table.header]
    features = known_features(table, request)

    def holds_labels(column: int, title: str) -> bool:
        is_coordinate = re.fullmatch(r"y_?\d+", title) or (title == "y" and "x" in titles)
        if is_coordinate or title in features or not table.is_whole(column):
            return False
        mostly_differ = len(np.unique(table.values[:, column])) > max(table.shape[0] / 2, 5)
        return "label" in title or not mostly_differ

    return [j for j, title in enumerate(titles) if LABELS.fullmatch(title) and holds_labels(j, title)]


def _is_bag_of_words(table: Table, headed: list[int]) -> bool:
    """Counts that are mostly 0, also under the words that could head labels."""
    counts = np.nan_to_num(table.values)
    is_counts = (counts == counts.round()).all() and not table.words.keys() & set(headed)
    return bool(is_counts and (counts == 0).mean() > 0.5 and (counts[:, headed] == 0).mean() > 0.4)


def _features(name: str, table: Table, ids: list[Key], labels: dict[str, np.ndarray], request: Request) -> Any:
    """The columns of numbers. Remarks are left out, but `5 kg` or `12%` is a feature that cannot be read."""
    if table.bare:
        return table.values
    if table.features:
        return pd.DataFrame(table.values[:, table.places(table.features)], columns=table.features)
    reasons = {key.column: "ids" for key in ids}
    reasons |= {j: "labels" for j, title in enumerate(table.header) if (title or str(j + 1)) in labels}
    for column in sorted(table.words.keys() - reasons.keys()):
        words = table.text[column][table.words[column]]
        if not np.isnan(table.values[:, column]).all() or all(map(MEASURE.fullmatch, words[:100])):
            raise _not_a_number(table, column, request)
        reasons[column] = "text"
    for column in np.flatnonzero(np.isnan(table.values[0])).tolist():
        if column not in reasons and np.isnan(table.values[:, column]).all():
            reasons[column] = "nothing"
    for reason in dict.fromkeys(reasons.values()):
        titles = [table.title(column) for column, its in reasons.items() if its == reason and column is not None]
        request.note(f"{name}: column {some(titles)} holds {reason}, and is not a feature")
    kept = [column for column in range(table.shape[1]) if column not in reasons]
    if not kept:
        raise DataError("it holds no column of features.")
    lacks_the_view = len(kept) > 1 and np.isnan(table.values[-1, kept]).all()
    if np.flatnonzero(np.isnan(table.values[:, kept[-1]])).tolist() == [table.shape[0] - 1] and not lacks_the_view:
        raise DataError("its last row lacks a value. It may be truncated: copy or save it again.")
    # A range of columns is no copy.
    columns = slice(kept[0], kept[-1] + 1) if kept[-1] - kept[0] == len(kept) - 1 else kept
    return pd.DataFrame(table.values[:, columns], columns=[table.title(column) for column in kept], copy=False)


def _not_a_number(table: Table, column: int, request: Request) -> DataError:
    row = int(table.words[column].argmax())
    cell = table.text[column][row]
    hint = ""
    if request.path and not request.decimal and cell.replace(",", "", 1).lstrip("-").isdecimal():
        hint = f" If the file has decimal commas: {request.option(decimal='comma')}"
    return DataError(f"row {row + 1} of column {table.title(column)} holds {cell[:40]!r}, which is not a number.{hint}")


def _taken(view: Any, rows: np.ndarray) -> Any:
    values = view.to_numpy() if isinstance(view, pd.DataFrame) else view
    if np.array_equal(rows, np.arange(values.shape[0])):
        return values
    return with_gaps(values[rows[rows != matching.ABSENT]], rows != matching.ABSENT)


def _first_known(columns: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray | None:
    """For each sample, its cell in the first of these columns that has a row for it. Each comes with its rows."""
    if not columns:
        return None
    (cells, rows), *others = columns
    if matching.ABSENT not in rows:
        return cells[rows]
    later = _first_known(others)
    return np.where(rows == matching.ABSENT, "" if later is None else later.astype(str), cells[rows].astype(str))


def _paired_labels(
    labels: Labels,
    rows: dict[str, np.ndarray],
    columns: dict[str, dict[str, np.ndarray]],
    best: dict[str, Key],
    ids: np.ndarray | None,
    request: Request,
) -> np.ndarray:
    """A label for each sample, checked against the views' own columns of labels."""
    givers = [(labels.values, rows[labels.file])]
    if labels.file in columns:  # a view's column, which the other views may have too
        givers += [(its[labels.title], rows[name]) for name, its in columns.items() if labels.title in its]
    values = np.asarray(_first_known(givers))
    absent = np.all([its_rows == matching.ABSENT for _, its_rows in givers], axis=0)
    if absent.any() and request.need_labels and request.unlabelled != "drop":
        raise DataError(
            f"{labels.file} lacks {absent.sum()} of the views' ids: {some(list(np.asarray(ids)[absent]))}. "
            f"Add them, or leave those samples out: {request.option(unlabelled='drop')}"
        )
    for name, its_columns in columns.items():
        for title, cells in its_columns.items():
            present = rows[name] != matching.ABSENT
            ours, theirs = (class_indices(each[present])[0] for each in (values, cells[rows[name]]))
            if len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs)):
                continue
            if labels.presumed and title != labels.title:
                raise DataError(
                    f"the label columns disagree: {labels.title} in {labels.file}, and {title} in {name}. Choose one: "
                    f"{request.either('labels', [labels.title, title])}"
                )
            by_position = not (request.by_position or {name, labels.file} <= best.keys())
            if title == labels.title or (by_position and sorted(np.bincount(ours)) == sorted(np.bincount(theirs))):
                raise DataError(
                    f"the labels in {labels.file} and column {title} of {name} disagree. Save the files' rows in one "
                    "order, or give them ids. If that column is something else, rename it."
                )
    return values
