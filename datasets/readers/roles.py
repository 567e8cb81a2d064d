"""Which of a folder's tables are views, and which only describe the samples."""

import numpy as np

from benchmark.datasets.errors import DataError, reading
from benchmark.datasets.readers import sheets
from benchmark.datasets.readers.joining import Labels
from benchmark.datasets.readers.keys import row_keys
from benchmark.datasets.readers.names import SHEETS
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table

VIEW = "is a view"
SHEET = "is no view"
# Each of these is a doubt, in the words of its message.
NO_NUMBERS = "holds text and no numbers"
CLASSES = "is one column of classes, which could be other labels"
NAMED_SO = "is named like a sample sheet"
GIVES_LABELS = "gives the labels"


def choose(
    tables: dict[str, Table], asked: list[str], label_files: list[str], request: Request
) -> tuple[list[str], Labels | None]:
    """The views, unless the user asked for some, and the labels."""
    candidates = {name: table for name, table in tables.items() if name not in label_files}
    annotations = {name: table.sheet for name, table in tables.items() if table.sheet}
    sources = {name: tables[name] for name in label_files} | candidates | annotations
    wanted = (request.labels or "").casefold()
    names_a_file = any(wanted.startswith(name.casefold()) for name in label_files)
    givers = {}
    labels: Labels | None
    if label_files and (not wanted or (names_a_file and not sheets.columns_called(wanted, sources))):
        with reading(label_files[0]):
            labels = sheets.of_file(label_files[0], tables[label_files[0]], request)
    else:
        givers = sheets.label_columns(sources, request)
        labels = sheets.of_column(sources, givers, request)
    givers = {name: column for name, column in givers.items() if name in candidates and name not in annotations}
    views = asked or _views(candidates, givers, bool(labels) or not request.need_labels, request)
    if not labels and request.need_labels and len(views) > 1:
        raise sheets.no_labels(sources, request)
    for name in givers.keys() - views:
        request.note(f"{name} gives the labels, and is no view")
    return views, labels


def _views(tables: dict[str, Table], givers: dict[str, int], is_settled: bool, request: Request) -> list[str]:
    """Until the labels are settled, a doubtful table may be them."""
    found = {name: _role(name, table, request) for name, table in tables.items() if name not in givers}
    few = list(found.values()).count(VIEW) < 2
    featured = [name for name in givers if _measured(tables[name], givers[name], request) and not SHEETS.search(name)]
    for name in featured:
        found[name] = _role_of_giver(tables[name], givers[name], few, len(featured) > 1, request)
    views = [name for name in tables if found.get(name) == VIEW]
    doubts = [name for name in tables if found.get(name, SHEET) not in (VIEW, SHEET)]
    with_them = [name for name in tables if name in views + doubts]
    if len(views) < 2 and GIVES_LABELS not in found.values():  # the doubtful ones are needed
        return with_them
    if doubts and is_settled:
        usable = [name for name in with_them if found[name] != NO_NUMBERS]
        choices = dict.fromkeys(request.option(views=choice) for choice in (views, usable) if len(choice) > 1)
        if choices:
            doubt = f"{doubts[0]} {found[doubts[0]]}, and may be no view"
            raise DataError(f"{doubt}. Name the views: {' or '.join(choices)}")
    return views


def _role(name: str, table: Table, request: Request) -> str:
    columns = _beside_the_ids(table, request)
    is_text = set(columns) <= table.words.keys()
    if is_text and table.shape[0] < 2:
        raise DataError(f"{name} holds only a header, or one line. Save it again, or move it away.")
    if not columns or (is_text and np.isnan(table.values[:, columns]).all()):
        return NO_NUMBERS if len(columns) > 1 and not SHEETS.search(name) else SHEET
    is_classes = len(columns) == 1 and sheets.is_classes(table, columns[0])
    if SHEETS.search(name) and not table.bare:
        return SHEET if is_classes or table.words.keys() & set(columns) else NAMED_SO
    return CLASSES if is_classes else VIEW


def _role_of_giver(table: Table, labels: int, few_others: bool, one_of_several: bool, request: Request) -> str:
    """A file that gives the labels is not a view, unless it is plainly a table of features with a column of labels."""
    measured = _measured(table, labels, request)
    is_plain = measured == len(set(_beside_the_ids(table, request)) - {labels})
    is_expected = few_others or one_of_several
    if measured > sheets.WIDEST_SHEET or (is_plain and is_expected):
        return VIEW
    return GIVES_LABELS if is_expected or (is_plain and not request.labels) else SHEET


def _measured(table: Table, labels: int, request: Request) -> int:
    """How many of its other columns are numbers without a gap."""
    is_whole = ~np.isnan(table.values).any(0)
    return sum(bool(is_whole[column]) for column in _beside_the_ids(table, request) if column != labels)


def _beside_the_ids(table: Table, request: Request) -> list[int]:
    ids = {key.column for key in row_keys(table, request) if key.declared}
    return [column for column in range(table.shape[1]) if column not in ids]
