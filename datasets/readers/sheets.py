"""Which table and column give the labels, and which tables are then views."""

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, reading, some
from benchmark.datasets.readers.joining import Labels, headed_as_labels
from benchmark.datasets.readers.keys import Key, row_keys
from benchmark.datasets.readers.names import SHEETS
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table
from benchmark.datasets.validation import label_vector

WIDEST_SHEET = 20  # columns, if all are numbers
NO_NUMBERS = "holds text and no numbers"


def choose(
    tables: dict[str, Table], asked: list[str], label_files: list[str], annotations: dict[str, Table], request: Request
) -> tuple[list[str], Labels | None]:
    """`asked` are the views that the user named. `annotations` are the sheets that some views carry with them."""
    candidates = {name: table for name, table in tables.items() if name not in label_files}
    sources = {name: tables[name] for name in label_files} | candidates | annotations
    by_file = label_files and (not request.labels or not _columns_called(request.labels, sources))
    givers: dict[str, int] = {}
    labels: Labels | None
    if (
        by_file
        and request.labels
        and not any(request.labels.casefold().startswith(name.casefold()) for name in label_files)
    ):
        raise DataError(f"holds no file or column called {request.labels}.")
    if by_file:
        with reading(label_files[0]):
            labels = of_file(label_files[0], tables[label_files[0]], request)
    else:
        givers = label_columns(sources, request)
        labels = of_column(sources, givers, request)
    views = asked or _views(candidates, [name for name in givers if name not in annotations], labels, request)
    if not labels and request.need_labels and len(views) > 1:
        raise no_labels(sources, request)
    return views, labels


def _columns_called(wanted: str, tables: dict[str, Table]) -> dict[str, int]:
    """By its heading, or as file.heading. `last` is the last column of a table without headings."""
    found = {}
    for name, table in tables.items():
        titles = [title.casefold() for title in table.header] or [*[""] * (table.shape[1] - 1), "last"]
        for title in (wanted.casefold(), wanted.casefold().removeprefix(f"{name.casefold()}.")):
            if title in titles and not table.bare:
                found[name] = titles.index(title)
    return found


def label_columns(tables: dict[str, Table], request: Request) -> dict[str, int]:
    """The tables with the column that is asked for, or else with one that is headed as labels."""
    if not request.labels:
        return {name: columns[0] for name, table in tables.items() if (columns := headed_as_labels(table))}
    if not (found := _columns_called(request.labels, tables)):
        raise DataError(f"holds no file or column called {request.labels}.")
    return found


def of_column(tables: dict[str, Table], givers: dict[str, int], request: Request) -> Labels | None:
    if not givers:
        return None
    name = max(givers, key=lambda name: _is_sheet(name, tables[name], givers[name], request))
    table, column = tables[name], givers[name]
    headed = headed_as_labels(table)
    disagree = len({pd.factorize(table.cells(j))[0].tobytes() for j in headed}) > 1
    if disagree and request.need_labels and not request.labels:
        raise _choice(name, table, headed, request)
    keys = [key for key in row_keys(table, request) if key.column != column]
    request.note(f"the labels are column {table.title(column)} of {name}")
    return Labels(name, table.cells(column), keys, table.title(column), presumed=not request.labels)


def of_file(name: str, table: Table, request: Request) -> Labels:
    """From a file of labels: a column, a row, or one-hot columns, beside any ids."""
    if table.shape[0] == 1 and table.shape[1] > 2:
        cells = np.array([table.cells(column)[0] for column in range(table.shape[1])], object)
        if len(set(cells)) == len(cells):
            raise DataError("it holds only a header. Save it again.")
        start = int(
            (bool(table.header) and not table.header[0]) or ((cells == cells[0]).sum() == 1 and bool(table.header))
        )
        return Labels(name, cells[start:], [Key(np.array(table.header[start:], object))] if table.header else [])
    keys = row_keys(table, request)
    columns = [
        column for column in range(table.shape[1]) if not any(key.column == column and key.is_distinct for key in keys)
    ]
    if len(columns) > 1 and any(key.column == 0 and key.declared for key in keys):
        columns = [column for column in columns if column]
    if not columns:
        raise DataError("its values all differ, as ids or measurements do. Give classes.")
    keys = [
        Key(key.written, key.title, key.column, key.declared or key.column == 0, key.chosen)
        for key in keys
        if key.column not in columns
    ]
    headed = [column for column in headed_as_labels(table) if column in columns]
    if len(columns) == 1 or len(headed) == 1:
        column = columns[0] if len(columns) == 1 else headed[0]
        if others := [table.title(other) for other in columns if other != column]:
            request.note(f"{name}: the labels are column {table.title(column)}, and not {some(others)}")
        return Labels(name, table.cells(column), keys)
    try:
        is_text = table.words.keys() & set(columns)
        cells = np.column_stack([table.cells(column) for column in columns]) if is_text else table.values[:, columns]
        return Labels(name, label_vector("it", cells), keys)
    except DataError:
        if not table.header or np.isin(table.values[:, columns], (0, 1)).all():
            raise
        raise _choice(name, table, columns, request) from None


def _choice(name: str, table: Table, columns: list[int], request: Request) -> DataError:
    titles = [table.title(column) for column in columns]
    options = " or ".join(request.option(labels=title) for title in titles[:3])
    return DataError(f"{some(titles, 12)} of {name} could each be the labels. Choose one: {options}")


def no_labels(tables: dict[str, Table], request: Request) -> DataError:
    """Offers the columns that could be classes."""
    choices = []
    for name, table in tables.items():
        columns = (
            range(table.shape[1]) if table.shape[1] <= WIDEST_SHEET else sorted({*table.words, table.shape[1] - 1})
        )
        for column in (column for column in columns if _is_classes(table, column)):
            if table.shape[1] == 1 and table.index is None:
                choices.append((0, name))
            elif table.header or column == table.shape[1] - 1:
                choices.append((1 if column in table.words else 2, table.title(column) if table.header else "last"))
    names = list(dict.fromkeys(name for _, name in sorted(choices, key=lambda choice: choice[0])))
    if not names:
        return DataError("found no labels. Add a file labels.csv, or a column headed label.")
    return DataError(f"found no labels. They could be {some(names, 12)}. Name them: {request.option(labels=names[0])}")


def _is_classes(table: Table, column: int) -> bool:
    return (
        not (table.bare and table.shape[1] > 1)
        and table.is_whole(column)
        and 1 < len(set(table.cells(column))) <= table.shape[0] / 3
    )


def _is_sheet(name: str, table: Table, labels: int | None, request: Request) -> bool:
    """Whether it describes the samples: by its name, or by text or gaps beside its ids and its labels."""
    own = {labels, *(key.column for key in row_keys(table, request) if key.declared)}
    others = [column for column in range(table.shape[1]) if column not in own]
    is_mixed = bool(table.words.keys() - own) or bool(np.isnan(table.values[:, others]).any())
    return bool(SHEETS.search(name)) or is_mixed or not others


def _views(tables: dict[str, Table], givers: list[str], labels: Labels | None, request: Request) -> list[str]:
    views = []
    doubts = {}
    for name, table in tables.items():
        columns = _feature_columns(table, request)
        if table.shape[0] < 2 and set(columns) <= table.words.keys():
            raise DataError(f"{name} holds only a header, or one line. Save it again, or move it away.")
        if name in givers or not columns:
            continue
        if set(columns) <= table.words.keys() and np.isnan(table.values[:, columns]).all():
            if len(columns) > 1 and not SHEETS.search(name):
                doubts[name] = NO_NUMBERS
        elif len(columns) == 1 and _is_classes(table, columns[0]):
            doubts[name] = "is one column of classes, which could be other labels"
        elif SHEETS.search(name) and not table.bare:
            doubts[name] = "is named like a sample sheet"
        else:
            views.append(name)
    chosen = views + _givers_that_are_views(tables, givers, len(views), doubts, request)
    views = [name for name in tables if name in chosen]
    if len(views) < 2:  # the doubtful ones are needed
        return [name for name in tables if name in views or name in doubts]
    if doubts and (labels or not request.need_labels):
        name, doubt = next(iter(doubts.items()))
        with_it = [each for each in tables if each in views or each == name]
        choices = [views] if doubt == NO_NUMBERS else [views, with_it]
        options = " or ".join(request.option(views=choice) for choice in choices)
        raise DataError(f"{name} {doubt}, and may be no view. Name the views: {options}")
    return views


def _givers_that_are_views(
    tables: dict[str, Table], givers: list[str], others: int, doubts: dict[str, str], request: Request
) -> list[str]:
    """A file that gives the labels is not a view, unless it is plainly a table of features with a column of labels."""
    columns = (
        label_columns({name: tables[name] for name in givers if name in tables}, request)
        if set(givers) & set(tables)
        else {}
    )
    plain = [name for name in columns if not _is_sheet(name, tables[name], columns[name], request)]
    if others < 2:
        return (
            plain
            if others + len(plain) > 1
            else [
                name for name in columns if not SHEETS.search(name) and len(_feature_columns(tables[name], request)) > 1
            ]
        )
    if len(plain) != 1 or tables[plain[0]].shape[1] > WIDEST_SHEET:
        return plain
    if not request.labels:
        doubts[plain[0]] = "gives the labels"
    return []


def _feature_columns(table: Table, request: Request) -> list[int]:
    ids = {key.column for key in row_keys(table, request) if key.declared}
    return [column for column in range(table.shape[1]) if column not in ids]
