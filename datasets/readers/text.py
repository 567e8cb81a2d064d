"""Reads one delimited text file. Its first lines tell the separator, the decimal mark and where the data starts."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import fsspec
import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, decoding
from benchmark.datasets.memory import check_memory
from benchmark.datasets.readers.cells import GROUPED, is_number
from benchmark.datasets.readers.head import Head, read_head
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table, split_columns
from benchmark.messages import counted

SAMPLE_CHARACTERS = 2**18
LEAST_LINES = 12
MOST_LINES = 2000
SEPARATORS = "\t;|, "  # of two that fit equally, the earlier is less likely to lie inside a cell
MARKS = {"point": ".", "comma": ","}
Parsed = tuple[np.ndarray, dict[int, Any]]  # the numbers, and the cells of the columns that were read as text


class MarkInDoubt(DataError):
    """A file's numbers do not show its decimal mark."""

    def settled_by(self, marks: list[str]) -> str | None:
        """The mark, given those that the folder's other files show."""
        return None


class OneColumnOrTwo(MarkInDoubt):
    """Lines such as 3,25."""

    def settled_by(self, marks: list[str]) -> str | None:
        return marks[0] if len(marks) == 1 else None


class AlwaysThreeDecimals(MarkInDoubt):
    """Every number is like 2.064."""

    def settled_by(self, marks: list[str]) -> str | None:
        return None if "comma" in marks else "point"


def read_table(path: Path, request: Request, is_labels: bool = False) -> Table:
    check_memory("its numbers", 3 * path.stat().st_size)
    with decoding("a text table"):
        with _opened(path) as file:
            lines = list(_sample(file))
        separator = _separator([line for line in lines if line.strip(SEPARATORS + '"\n')], request, is_labels)
        ends, rows = map(list, zip(*_rows(lines, separator), strict=True))
        head = read_head(rows, request, is_labels)
        skipped = ends[head.start - 1] if head.start else 0
        shown = _decimal(rows[head.start :], head, separator, request)
        decimal = shown or ("." if separator == "," else MARKS[request.decimal or "point"])
        parsed = _plain_numbers(path, skipped, head, separator, decimal) if decimal != separator else None
        values, text = parsed or _any_cells(path, skipped, head, separator, decimal)
    if titles := head.start - bool(head.header):
        request.note(f"{path.name}: {counted(titles, 'line')} above the data taken for a title")
    table = replace(Table.of(values, text, head.header, decimal, head.doubtful), decimal=shown)
    if is_labels and head.width == 1 and table.cells(0)[-1]:  # pandas writes a missing label as ""
        return table
    return table.without_blanks(keep_rows=bool(parsed))  # a row of plain numbers that is all NaN was written so


@contextmanager
def _opened(path: Path, skipped: int = 0) -> Iterator[IO[str]]:
    # Only names can hold other than ASCII, and escaping keeps different names different.
    options = {"compression": fsspec.utils.infer_compression(path.name.lower()), "errors": "backslashreplace"}
    with fsspec.filesystem("file").open(str(path), "rt", encoding="utf-8-sig", **options) as file:
        for _ in islice(file, skipped):
            pass
        yield file


def _sample(file: IO[str]) -> Iterator[str]:
    characters = 0
    for count, line in enumerate(file, 1):
        yield line
        characters += len(line)
        if count == MOST_LINES or (count >= LEAST_LINES and characters > SAMPLE_CHARACTERS):
            return


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that has any, and the number of its last line."""
    lines = (line.strip() for line in lines) if separator == " " else lines
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ([cell.strip() for cell in cells] for cells in reader)
    return ((reader.line_num, cells) for cells in rows if any(cells))


def _separator(lines: list[str], request: Request, is_labels: bool) -> str:
    if not lines:
        raise DataError("the file is empty. Save it again.")
    if "\0" in lines[0]:
        raise DataError("not UTF-8 text. Save it again as CSV UTF-8.")
    # The later lines are past any title. Where nothing splits them, the tab stands for a single column.
    later = [line[:1000] for line in lines[len(lines) // 2 :][:200]]
    separator = max(SEPARATORS, key=lambda mark: _fit(later, mark))
    if separator == "," and all(re.fullmatch(r"-?\d+(,\d+(e[-+]?\d+)?)?", line.strip().lower()) for line in later):
        return ";" if _is_one_column([line.strip() for line in lines], request, is_labels) else ","
    return separator


def _fit(lines: list[str], separator: str) -> float:
    """0 unless this separator splits most of these lines; above that, the more cells are numbers the better."""
    rows = [cells for line in lines for _, cells in _rows([line], separator) if len(cells) > 1]
    if 2 * len(rows) <= len(lines):
        return 0
    if separator == " " and _is_phrases(rows):
        return 0
    numbers = [is_number(cell) for row in rows for cell in row[1:50] if cell]
    share = sum(numbers) / max(len(numbers), 1)
    if separator == " " and share < 0.9:  # any text has spaces
        return 0.5
    # Tabs, semicolons and bars are never part of a number, as a comma or a space may be.
    return (2 if separator in "\t;|" else 1) + share


def _is_phrases(rows: list[list[str]]) -> bool:
    """Whether the spaces lie inside cells, as in `red fox`, `24 h` or `S1,Stage 2`."""
    firsts = [cells[0] for cells in rows]
    if re.search(r"[,;|]", firsts[-1]) and not is_number(firsts[-1]):
        return True
    return len(set(firsts)) < len(firsts) and sum(map(is_number, rows[-1])) < 2


def _is_one_column(lines: list[str], request: Request, is_labels: bool) -> bool:
    """Whether lines such as 3,25 have decimal commas, or are two whole numbers."""
    numerals = [line for line in lines if is_number(line)]
    above = lines[: lines.index(numerals[0])]
    if above and re.fullmatch(r"[^,]*,\S[^,]*", above[-1]):
        return False
    if any(re.match(r"-0,|-?\d+,0\d", line) for line in numerals):  # no whole number is written so
        return True
    if is_labels:  # classes as 1,0 repeat, and ids beside their classes do not
        return len(set(numerals)) < len(numerals) and all(re.fullmatch(r"-?\d+(,0+)?", line) for line in numerals)
    if (above and " " not in above[-1]) or any("," not in line for line in numerals[1:]):
        return True
    if not request.decimal:
        raise OneColumnOrTwo(_either_mark(f"{numerals[0]} could be one number or two", request))
    return request.decimal == "comma"


def _decimal(rows: list[list[str]], head: Head, separator: str, request: Request) -> str:
    """A mark that cannot stand between thousands is the decimal one. Empty if the numbers need none."""
    columns = [[row[j] for row in rows[head.doubtful :] if j < len(row)] for j in head.numeric[:200]]
    marked = [cell for column in columns for cell in column if ("," in cell or "." in cell) and is_number(cell)]
    for cell in marked:
        if not any(pattern.fullmatch(cell) for pattern in GROUPED.values()) or ("," in cell and "." in cell):
            return max(",.", key=cell.rfind)
        if cell.count(",") + cell.count(".") > 1:
            return "." if "," in cell else ","
    commas = [cell for cell in marked if "," in cell]
    if not commas and (separator == "," or not marked):
        return "." if marked else ""
    if request.decimal:
        return MARKS[request.decimal]
    # Counts are saved as 684 and 2.064. A column of fixed decimals has no bare integer.
    is_counts = any(len({"." in cell for cell in column if is_number(cell)}) == 2 for column in columns)
    doubt = MarkInDoubt if commas or is_counts else AlwaysThreeDecimals
    raise doubt(_either_mark(f"the mark in {(commas or marked)[0]} could be for decimals or thousands", request))


def _either_mark(doubt: str, request: Request) -> str:
    return f"{doubt}. Say which is the decimal mark: {request.either('decimal')}"


def _plain_numbers(path: Path, skipped: int, head: Head, separator: str, decimal: str) -> Parsed | None:
    """A table whose numbers are all plain. NumPy reads those exactly in a third of the time that pandas takes."""
    text: dict[int, list[str]] = {column: [] for column in head.as_text}
    keepers: Any = {column: lambda cell, cells=cells: cells.append(cell) or 0 for column, cells in text.items()}
    delimiter = None if separator == " " else separator
    swapped = str.maketrans(",.", ".,") if decimal == "," else {}  # NumPy knows only decimal points
    with suppress(ValueError), _opened(path, skipped) as file:
        lines = (line.translate(swapped) for line in file) if swapped else file
        values = np.loadtxt(lines, delimiter=delimiter, converters=keepers, quotechar='"', comments=None, ndmin=2)
        if values.shape[1] == head.width:
            return values, {j: [cell.strip(' "').translate(swapped) for cell in cells] for j, cells in text.items()}
    return None


def _any_cells(path: Path, skipped: int, head: Head, separator: str, decimal: str) -> Parsed:
    too_long = f"more cells than the other rows' {head.width}. It is not data, or a cell needs quotes."
    with _opened(path, skipped) as file, warnings.catch_warnings(action="ignore"):
        try:
            frame = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=range(head.width + 2),  # room for separators at the end of a line
                # Behind a space, pandas leaves NA as text. In the first column, it tells a row of NA from an empty one.
                converters=dict.fromkeys([0, *head.as_text], " {}".format),
                decimal=decimal,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):
                raise DataError(f"line {skipped + int(line[1])} has {too_long}") from None
            raise
    beyond = frame.iloc[:, head.width :].notna().any(axis=1).to_numpy()
    if beyond.any() or not isinstance(frame.index, pd.RangeIndex):
        raise DataError(f"row {beyond.argmax() + 1} of the data has {too_long}")
    return split_columns(frame.iloc[:, : head.width])
