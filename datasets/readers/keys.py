"""Which of a table's columns, or its header, offer ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmark.datasets.readers.cells import whole
from benchmark.datasets.readers.names import FEATURES, IDS, LABELS, MEASURE, ROW_NUMBERS
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table, as_text

SEARCHED = 50  # columns. In a wider table, only the outer ones and the named ones are looked at
NEARLY_ALL = 0.95  # of the numbers of a column of ids differ. One may be repeated by mistake
LEAST_ROWS = 8  # fewer numbers may be another file's by chance
AS_DOTS = str.maketrans("- _", "...")


@dataclass(frozen=True, eq=False)
class Key:
    """Names that could be the samples'."""

    written: np.ndarray
    title: str = ""  # its heading, if that says anything
    column: int | None = None  # None for a header or an index
    declared: bool = True  # or else it is ids only if another file has them too
    chosen: bool = False  # by the user
    never_a_feature: bool = False
    is_index: bool = False  # of a data frame

    @property
    def name(self) -> str:
        """As `ids=` takes it."""
        if self.is_index:
            return "index"
        return self.title or str((self.column or 0) + 1)

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index([whole(cell) for cell in self.written], dtype=object)

    @cached_property
    def loosely(self) -> pd.Index:
        """Without what R and spreadsheets change: the letter case, dashes and dots, and an X before a digit."""
        dotted = (cell.casefold().translate(AS_DOTS) for cell in self.ids.tolist())
        return pd.Index([cell.removeprefix("x") if cell[1:2].isdecimal() else cell for cell in dotted], dtype=object)

    @cached_property
    def is_distinct(self) -> bool:
        return len(set(self.written)) >= NEARLY_ALL * len(self.written)

    @cached_property
    def is_text(self) -> bool:
        return not whole(self.written[0]).lstrip("-").isdecimal()

    @cached_property
    def counts_up(self) -> bool:
        """As row numbers do, starting again where tables were stacked. R heads unnamed columns V1, V2."""
        prefix = "VX" if self.column is None else ""
        if whole(self.written[0]).lstrip(prefix) not in ("0", "1"):
            return False
        numbers = [cell.lstrip(prefix) for cell in self.ids]
        if not all(cell.isdecimal() and len(cell) < 12 for cell in numbers):
            return False
        values = np.array(numbers, int)
        return bool(np.all((np.diff(values) == 1) | (values[1:] == values[0])) and values.max() > values[0])

    @property
    def is_numbering(self) -> bool:
        """Such names say nothing of the samples."""
        return self.counts_up and not (self.chosen or self.is_headed)

    @property
    def is_headed(self) -> bool:
        return bool(IDS.fullmatch(self.title) and not ROW_NUMBERS.fullmatch(self.title))

    def meets(self, other: Key) -> bool:
        """Whether the two name the same things. Integers that may be features must agree beyond chance."""
        ours, theirs = self.loosely.unique(), other.loosely.unique()
        shared = int(ours.isin(theirs).sum())
        fewer = min(len(ours), len(theirs))
        if all(key.declared or key.is_text for key in (self, other)):
            return 2 * shared > fewer
        both_first = not (self.column or other.column)
        one_title = bool(self.title) and self.title.casefold() == other.title.casefold()
        if one_title and not self.title[-1].isdecimal():  # f1 or V1 may head anything
            return shared > 0 if both_first else 2 * shared > fewer
        is_likely = both_first or one_title or self.declared or other.declared
        return is_likely and fewer >= LEAST_ROWS and shared >= 0.8 * fewer


def known_features(table: Table, request: Request) -> set[str]:
    """The headings, in lower case, that are neither ids nor labels, whatever they say."""
    return {title.casefold() for title in [*table.features, *(request.keep or ())]}


def row_keys(table: Table, request: Request) -> list[Key]:
    """The index and the columns that may hold ids."""
    asked = set() if request.by_position else {name.casefold() for name in request.ids or ()}
    keys = [] if table.index is None else [Key(table.index, chosen="index" in asked, is_index=True)]
    width = table.shape[1]
    if table.bare or width == 1:
        return keys
    features = known_features(table, request)
    for column in range(width):
        title = table.header[column] if table.header else ""
        if {title.casefold(), str(column + 1)} & asked:
            keys.append(Key(table.cells(column), title, column, chosen=True))
            continue
        is_outer = width <= SEARCHED or column in (0, 1, width - 1)
        if is_outer or column in table.words or (title and IDS.fullmatch(title)):
            is_other = title.casefold() in features or (column and LABELS.fullmatch(title))
            keys += [] if is_other else _as_key(table, column, title)
    # Beside its ids, a table's other integers are features.
    if table.index is not None and keys[0].is_text:
        return [key for key in keys if key.is_text or key.chosen or key.never_a_feature or key.column is None]
    if any(key.declared and key.is_distinct and not key.is_numbering for key in keys):
        return [key for key in keys if key.declared or key.never_a_feature or key.is_text or key.column == 0]
    return keys


def _as_key(table: Table, column: int, title: str) -> Iterator[Key]:
    says_id = title.casefold().endswith("id")
    is_headed = bool(table.header and IDS.fullmatch(title))
    if not (table.is_whole(column) or (is_headed and says_id)):
        return
    rows = table.shape[0]
    is_text = column in table.words and 2 * table.words[column].sum() > rows
    values = table.text.get(column, table.values[:, column])
    distinct = len(pd.unique(values)) / rows
    is_first = column == 0
    if is_headed:
        # A bare word, such as `id` or `name`, may also head the counts of that word, and NO is a gas.
        is_counts = (table.values[:, column] == 0).mean() > 0.3 or (title == "NO" and distinct < 1)
        declared = (is_first and not is_counts) or distinct == 1 or (distinct > 0.5 and (is_text or says_id))
        is_replicates = distinct > 0.1 and not is_counts and title.casefold() in ("subject", "patient", "participant")
        if declared or is_text or is_replicates or (says_id and len(title) > 2):
            yield Key(table.cells(column), title, column, declared, never_a_feature=True)
    elif is_text:
        declared = distinct > 0.5 if is_first else distinct == 1 and not MEASURE.fullmatch(values[0])
        yield Key(values, title, column, declared)
    elif column not in table.words and (distinct >= NEARLY_ALL or (is_first and title[-1:].isalpha())):
        consecutive = is_first and distinct == 1 and np.ptp(table.values[:, column]) == rows - 1 and rows > 3
        yield Key(table.cells(column), title, column, bool(consecutive))


def sample_columns(table: Table) -> list[int]:
    """If the samples are in columns, all but those that describe the features."""
    described = {column for column, marks in table.words.items() if 2 * marks.sum() > (table.cells(column) != "").sum()}
    for column, title in enumerate(table.header[:5]):
        if not table.bare and (IDS.fullmatch(title) or FEATURES.fullmatch(title)) and table.is_whole(column):
            described.add(column)
    return [column for column in range(table.shape[1]) if column not in described]


def column_key(table: Table) -> Key | None:
    """The header's names. Without a header, a first row of different whole numbers may be one."""
    columns = sample_columns(table)
    if table.header and columns:
        return Key(np.array(table.header, object)[columns])
    if table.bare or len(columns) < (3 if 0 in table.words else LEAST_ROWS):
        return None
    first = table.values[0, columns]
    is_ids = (first == first.round()).all() and len(np.unique(first)) == len(first)
    return Key(as_text(first), declared=False) if is_ids else None
