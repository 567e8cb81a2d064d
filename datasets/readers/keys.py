"""Which of a table's columns, or its header, offer ids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmark.datasets.readers.cells import whole
from benchmark.datasets.readers.names import FEATURES, IDS, LABELS, MEASURE
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table, as_text

SEARCHED = 50  # columns. In a wider table, only the outer ones and the named ones are looked at
NEARLY_ALL = 0.95  # of the numbers of a column of ids differ. One may be repeated by mistake
LEAST_ROWS = 8  # fewer numbers may be another file's by chance


@dataclass(frozen=True, eq=False)
class Key:
    """Names that could be the samples'."""

    written: np.ndarray
    title: str = ""  # its heading, if that says anything
    column: int | None = None  # None for a header or an index
    declared: bool = True  # or else it is ids only if another file has them too
    chosen: bool = False  # by the user
    never_a_feature: bool = False

    @property
    def name(self) -> str:
        """As `ids=` takes it."""
        return self.title or str((self.column or 0) + 1)

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index([whole(cell) for cell in self.written], dtype=object)

    @cached_property
    def loosely(self) -> pd.Index:
        """Without what R and spreadsheets change: the letter case, dashes and dots, and an X before a digit."""
        return pd.Index(
            [re.sub(r"^x(?=\d)", "", re.sub(r"[-. _]", ".", cell.casefold())) for cell in self.ids], dtype=object
        )

    @cached_property
    def is_distinct(self) -> bool:
        return self.ids.nunique() >= NEARLY_ALL * len(self.ids)

    @cached_property
    def is_text(self) -> bool:
        return not self.ids[0].lstrip("-").isdecimal()

    @cached_property
    def counts_up(self) -> bool:
        """As row numbers do, starting again where tables were stacked. R heads unnamed columns V1, V2."""
        numbers = [cell.lstrip("VX") if self.column is None else cell for cell in self.ids]
        if numbers[0] not in ("0", "1") or not all(cell.isdecimal() and len(cell) < 12 for cell in numbers):
            return False
        values = np.array(numbers, int)
        return bool(np.all((np.diff(values) == 1) | (values[1:] == values[0])) and values.max() > values[0])

    @property
    def is_numbering(self) -> bool:
        """Such names say nothing of the samples."""
        return self.counts_up and not (self.chosen or self.title.casefold().endswith("id"))

    def meets(self, other: "Key") -> bool:
        """Whether most of the shorter one's names are the other's too."""
        ours, theirs = self.loosely.unique(), other.loosely.unique()
        return 2 * int(ours.isin(theirs).sum()) > min(len(ours), len(theirs))


def row_keys(table: Table, request: Request) -> list[Key]:
    """The index and the columns that may hold ids."""
    keys = [] if table.index is None else [Key(table.index)]
    width = table.shape[1]
    if table.bare or width == 1:
        return keys
    asked = [] if request.by_position else [name.casefold() for name in request.ids or ()]
    features = set(table.features)
    for column in range(width):
        title = table.header[column] if table.header else ""
        if {title.casefold(), str(column + 1)} & set(asked):
            keys.append(Key(table.cells(column), title, column, chosen=True))
        elif (LABELS.fullmatch(title) and column) or title in features:
            continue
        elif (
            width <= SEARCHED
            or column in (0, 1, width - 1)
            or column in table.words
            or (table.header and IDS.fullmatch(title))
        ):
            keys += _as_key(table, column, title)
    return keys


def _as_key(table: Table, column: int, title: str) -> Iterator[Key]:
    if not table.is_whole(column):
        return
    rows = table.shape[0]
    is_text = column in table.words and 2 * table.words[column].sum() > rows
    values = table.text.get(column, table.values[:, column])
    distinct = len(pd.unique(values)) / rows
    is_first = column == 0
    if table.header and IDS.fullmatch(title):
        # A bare word, such as `id` or `name`, may also head the counts of that word.
        declared = is_first or distinct == 1 or (distinct > 0.5 and (is_text or title.casefold().endswith("id")))
        if declared or is_text or (len(title) > 2 and title.casefold().endswith("id")):
            yield Key(table.cells(column), title, column, declared, never_a_feature=True)
    elif is_text:
        declared = distinct > 0.5 if is_first else distinct == 1 and not MEASURE.fullmatch(values[0])
        yield Key(values, title, column, declared)
    elif column not in table.words and distinct >= NEARLY_ALL:
        consecutive = is_first and distinct == 1 and np.ptp(table.values[:, column]) == rows - 1 and rows > 3
        if consecutive or rows >= LEAST_ROWS:
            yield Key(table.cells(column), title, column, bool(consecutive))


def sample_columns(table: Table) -> list[int]:
    """If the samples are in columns, all but those that describe the features."""
    described = {column for column, marks in table.words.items() if 2 * marks.sum() > (table.cells(column) != "").sum()}
    for column, title in enumerate(table.header[:5]):
        if not table.bare and (IDS.fullmatch(title) or FEATURES.fullmatch(title)):
            described.add(column)
    return [column for column in range(table.shape[1]) if column not in described]


def column_key(table: Table) -> Key | None:
    """The header's names. Without a header, a first row of different whole numbers may be one."""
    columns = sample_columns(table)
    if table.header and columns:
        return Key(np.array(table.header, object)[columns])
    if table.bare or len(columns) < LEAST_ROWS:
        return None
    first = table.values[0, columns]
    is_ids = (first == first.round()).all() and len(np.unique(first)) == len(first)
    return Key(as_text(first), declared=False) if is_ids else None
