"""Takes the labels, and their ids, from a file of labels or from a column of a sample sheet."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.joining import Labels, headed_as_labels
from benchmark.datasets.readers.keys import Key, row_keys
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table
from benchmark.datasets.validation import label_vector

WIDEST_SHEET = 20  # columns of numbers


def columns_called(wanted: str, tables: dict[str, Table]) -> dict[str, int]:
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
        return {name: columns[0] for name, table in tables.items() if (columns := headed_as_labels(table, request))}
    if not (found := columns_called(request.labels, tables)):
        raise DataError(f"holds no file or column called {request.labels}.")
    return found


def of_column(tables: dict[str, Table], givers: dict[str, int], request: Request) -> Labels | None:
    """From the table that is most like a sheet: the one with the fewest numbers."""
    if not givers:
        return None
    name = min(givers, key=lambda name: tables[name].shape[1] - len(tables[name].words))
    table, column = tables[name], givers[name]
    headed = headed_as_labels(table, request)
    disagree = len({pd.factorize(table.cells(j))[0].tobytes() for j in headed}) > 1
    if disagree and request.need_labels and not request.labels:
        raise _choice(name, table, headed, request)
    keys = [key for key in row_keys(table, request) if key.column != column]
    request.note(f"the labels are column {table.title(column)} of {name}")
    return Labels(name, table.cells(column), keys, table.title(column), presumed=not request.labels)


def of_file(name: str, table: Table, request: Request) -> Labels:
    """From a file of labels: a column, a row, or one-hot columns, beside any ids."""
    if table.shape[0] == 1 and table.shape[1] > 2:
        return _of_row(name, table)
    keys = row_keys(table, request)
    ids = {key.column for key in keys if key.is_distinct}
    columns = [column for column in range(table.shape[1]) if column not in ids]
    if len(columns) > 1 and any(key.column == 0 and key.declared for key in keys):
        columns = [column for column in columns if column]
    if not columns:
        raise DataError("its values all differ, as ids or measurements do. Give classes.")
    keys = [replace(key, declared=key.declared or key.column == 0) for key in keys]
    headed = [column for column in headed_as_labels(table, request) if column in columns]
    if len(columns) > 1 and len(headed) != 1:
        others = [key for key in keys if key.column not in columns]
        return Labels(name, _of_columns(name, table, columns, request), others)
    column = (headed or columns)[0]
    if unused := [table.title(other) for other in columns if other != column]:
        request.note(f"{name}: the labels are column {table.title(column)}, and not {some(unused)}")
    return Labels(name, table.cells(column), [key for key in keys if key.column != column])


def _of_row(name: str, table: Table) -> Labels:
    cells = np.array([table.cells(column)[0] for column in range(table.shape[1])], object)
    if len(set(cells)) == len(cells):
        raise DataError("it holds only a header. Save it again.")
    if not table.header:
        return Labels(name, cells)
    start = int(not table.header[0] or cells[0] not in cells[1:])  # the row's own name
    return Labels(name, cells[start:], [Key(np.array(table.header[start:], object))])


def _of_columns(name: str, table: Table, columns: list[int], request: Request) -> np.ndarray:
    """One-hot columns, whose headings are the classes' names, or a copy for each view."""
    values = table.values[:, columns]
    is_text = table.words.keys() & set(columns)
    try:
        labels = label_vector("it", np.column_stack([table.cells(j) for j in columns]) if is_text else values)
    except DataError:
        if not table.header or np.isin(values, (0, 1)).all():
            raise
        raise _choice(name, table, columns, request) from None
    titles = [table.title(column) for column in columns]
    is_one_hot = not is_text and (values != values[:, :1]).any() and len(labels) == len(values)
    return np.array(titles)[labels] if table.header and is_one_hot and len(set(titles)) == len(titles) else labels


def _choice(name: str, table: Table, columns: list[int], request: Request) -> DataError:
    titles = [table.title(column) for column in columns]
    options = request.either("labels", titles[:3])
    return DataError(f"{some(titles, 12)} of {name} could each be the labels. Choose one: {options}")


def no_labels(tables: dict[str, Table], request: Request) -> DataError:
    """Offers the columns that could be classes: whole files first, then words, then numbers."""
    choices = []
    for name, table in tables.items():
        last = table.shape[1] - 1
        columns = range(last + 1) if last < WIDEST_SHEET else sorted({*table.words, last})
        for column in (column for column in columns if is_classes(table, column)):
            if not last and table.index is None:
                choices.append((0, name))
            elif table.header or column == last:
                choices.append((1 if column in table.words else 2, table.title(column) if table.header else "last"))
    names = list(dict.fromkeys(name for _, name in sorted(choices, key=lambda choice: choice[0])))
    if not names:
        return DataError("found no labels. Add a file labels.csv, or a column headed label.")
    return DataError(f"found no labels. They could be {some(names, 12)}. Name them: {request.option(labels=names[0])}")


def is_classes(table: Table, column: int) -> bool:
    if (table.bare and table.shape[1] > 1) or not table.is_whole(column):
        return False
    return 1 < len(set(table.cells(column))) <= table.shape[0] / 3
