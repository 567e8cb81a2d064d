"""Which of a text file's first rows are titles, which is the header, and which columns hold numbers."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile, zip_longest

import numpy as np

from benchmark.datasets.errors import DataError
from benchmark.datasets.readers.cells import is_number, missing
from benchmark.datasets.readers.names import FEATURES, IDS, LABELS
from benchmark.datasets.readers.request import Request

Row = list[str]
MOST_ABOVE = 60  # rows above the data


@dataclass(frozen=True)
class Head:
    start: int  # the first row of data
    header: tuple[str, ...]
    doubtful: int  # how many rows from there may yet be a header. Only the other files' lengths can tell
    width: int
    numeric: list[int]
    as_text: list[int]  # the columns that are kept as written, since they may be ids or labels


def read_head(rows: list[Row], request: Request, is_labels: bool) -> Head:
    body = _Body(rows)
    start = body.comments(request)
    headers: list[Row] = []
    while start < min(len(rows) - 1, MOST_ABOVE) and not body.holds(rows[start], bool(headers), request):
        headers += body.as_header(rows[start])
        start += 1
    if start == MOST_ABOVE:
        raise DataError(f"none of its first {MOST_ABOVE} lines is like the rest. Remove what stands above the table.")
    doubtful = body.doubtful(rows[start:-1], bool(headers), request)
    if doubtful and len(_counting(rows[start])) > 3:
        # pandas numbers the columns, and numbers the labels that are put beside them from 0 again.
        counted = _counting(rows[start])
        headers.append(counted + ["label"] * (body.width - len(counted)))
        start += 1
        doubtful = 0
    # Of a title, the names and their units, the names differ most.
    header = max(reversed(headers), key=lambda cells: len(set(cells)), default=[])
    asked = [name.casefold() for name in [*(request.ids or ()), (request.labels or "").rpartition(".")[2]]]
    named = [j for j, title in enumerate(header) if title.casefold() in asked or _is_a_name(title)]
    leading = [j for j in body.filled[:2] if all(cell.isdecimal() for cell in body.columns[j])]
    words = set(range(body.width)) - set(body.numeric)
    as_text = range(body.width) if is_labels or body.width == 1 else {*named, *leading, *words}
    return Head(start, tuple(header), doubtful, body.width, body.numeric, sorted(as_text))


class _Body:
    """What the later rows are like."""

    def __init__(self, rows: list[Row]) -> None:
        later = rows[len(rows) // 2 :]
        self.width = Counter(sorted(map(len, later), reverse=True)).most_common(1)[0][0]
        self.rows = rows
        self.has_whole_header = False
        self.columns = list(zip_longest(*later[:: 1 + len(later) // 20], fillvalue=""))[: self.width]
        self.columns += [("",)] * (self.width - len(self.columns))
        self.filled = [j for j, column in enumerate(self.columns) if any(column)]
        words = {cell for row in (*rows[:MOST_ABOVE], *self.columns) for cell in set(row) if not is_number(cell)}
        self.absent = missing(words)
        words -= self.absent
        self.numeric = [
            j for j in self.filled if 2 * sum(cell in words for cell in self.columns[j]) < len(self.columns[j])
        ]

    def comments(self, request: Request) -> int:
        """How many first lines begin with #, if a header follows them. Otherwise the last may be the header."""
        count = len(list(takewhile(lambda row: row[0].startswith("#"), self.rows[:-1])))
        if not count or self.holds(self.rows[count], True, request):
            return 0
        return count

    def holds(self, row: Row, under_a_header: bool, request: Request) -> bool:
        """Whether a row is data."""
        judged = self.numeric or self.filled
        if len(row) <= judged[-1] and not (under_a_header and len(row) > 1):
            return False
        cells = {j: row[j] for j in judged if j < len(row) and row[j]}
        if self._heads_ids(row):
            return False
        if not self.numeric:
            lone = all(self._is_lone(row, j) for j in cells)
            return not (
                lone and (any(map(_is_a_name, cells.values())) or not (under_a_header or request.header == "no"))
            )
        words = [j for j, cell in cells.items() if not is_number(cell) and cell not in self.absent]
        if under_a_header and not row[0] and not any(map(is_number, row)):  # units
            return False
        if under_a_header:
            is_like_the_rest = 2 * len(words) <= len(cells) or self._has_kin(row)
            lacks_the_view = len(row) == self.width and self._has_kin(row)  # an id, and then empty cells
            return is_like_the_rest and (sum(map(bool, row)) > min(1, len(self.filled) - 1) or lacks_the_view)
        return 2 * len(cells) > len(judged) and not any(self._is_lone(row, j) for j in words[:50])

    def as_header(self, row: Row) -> list[Row]:
        """The row as a header of the table's width, if it can be one."""
        cells = [cell.lstrip("# ") or cell for cell in (row[1:] if row[0] == "#" and len(row) > self.width else row)]
        if len(cells) == self.width - 1:  # R writes no name over its row names
            cells = ["", *cells]
        cells += [""] * (self.width - len(cells))
        titled = [j for j, cell in enumerate(cells) if cell]
        # A title fills the first cell alone.
        is_whole = titled and titled[-1] < self.width and 2 * len(titled) >= len(self.filled)
        is_whole = is_whole and titled[-1] >= self.filled[:2][-1]
        self.has_whole_header |= bool(is_whole) and all(cells[j] for j in self.filled)
        return [cells[: self.width]] if is_whole else []

    def doubtful(self, rows: list[Row], under_a_header: bool, request: Request) -> int:
        if request.header == "no" or not rows:
            return 0
        if not self.numeric:  # a title may have been taken for the header
            return len(list(takewhile(lambda row: all(self._is_lone(row, j) for j in self.filled), rows[:4])))
        if under_a_header:
            return 0
        cells = [rows[0][j] for j in self.numeric]
        return int(request.header == "yes" or bool(_counting(cells)) or self._names_columns(cells))

    def _has_kin(self, row: Row) -> bool:
        """Whether its first cell is spelt as the later ids are, or other rows repeat one of its words."""
        first = self.filled[0]
        pattern = re.sub(r"\d+", "0", row[first])
        if "0" in pattern and first not in self.numeric and pattern == re.sub(r"\d+", "0", self.columns[first][0]):
            return True
        words = [j for j in self.filled[:50] if j < len(row) and row[j] and not is_number(row[j])]
        return any(not self._is_lone(row, j) for j in words)

    def _heads_ids(self, row: Row) -> bool:
        """Whether its first cell is a heading such as `id`, or the blank above the rows' names."""
        first = self.filled[0]
        corner = row[first] if len(row) > first else ""
        if len(self.filled) < 2 or not all(self.columns[first]) or not self._is_lone(row, first):
            return False
        return _is_a_name(corner) if corner else not self.has_whole_header

    def _names_columns(self, cells: Row) -> bool:
        """Such as wavelengths or years, or whole numbers above decimals."""
        if len(set(cells)) < max(len(cells), 2) or not all(re.fullmatch(r"\d+([.,]\d+)?", cell) for cell in cells):
            return False
        steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
        in_order = (steps > 0).all() or (steps < 0).all()
        if in_order and (len(cells) >= 8 or (len(cells) >= 3 and np.allclose(steps, steps[0]))):
            return True
        below = (cell for j in self.numeric[:50] for cell in self.columns[j])
        return all(map(str.isdecimal, cells)) and not any(cell.lstrip("-").isdecimal() for cell in below)

    def _is_lone(self, row: Row, column: int) -> bool:
        """Whether no other row has that cell in that column."""
        cell = row[column : column + 1]
        return not any(other is not row and other[column : column + 1] == cell for other in self.rows)


def _is_a_name(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (IDS, LABELS, FEATURES))


def _counting(cells: Row) -> Row:
    """The cells that count up from 0 or 1, if all do but perhaps the last of many."""
    for run in (cells, cells[:-1] if len(cells) > 4 else cells):
        for first in (0, 1) if len(cells) > 1 else (0,):
            if run == [str(first + step) for step in range(len(run))]:
                return run
    return []
