"""Reads one delimited text file, as people and spreadsheets save them."""

import csv
import itertools
import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmark.datasets.errors import DataError, decoding
from benchmark.datasets.memory import check_memory
from benchmark.datasets.readers.names import IDS, LABELS

SAMPLE = 60  # lines from which the separator, the width and the header are judged
SEPARATORS = "\t;|, "  # of two that fit equally, the earlier is less likely to lie inside a cell
WORDS = dict.fromkeys(["", "na", "n/a", "#n/a", "nan", "null", "none", "?"], math.nan) | {"true": 1.0, "false": 0.0}
NUMERAL = re.compile(r"[-+−]?(([.,]\d+|\d+([.,'’\s]\d+)*[.,]?)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?") for mark, other in (",.", ".,")}
PLAIN = str.maketrans("−", "-", " \u00a0\u202f'’")

Row = tuple[int, list[str]]  # a line's number and its cells


@dataclass(frozen=True)
class Table:
    values: np.ndarray  # (rows, columns); NaN in the columns of text
    text: dict[int, np.ndarray]  # those columns, by position
    header: tuple[str, ...] = ()
    doubtful: int = 0  # first rows that could be a header or data: only the other files' lengths can tell
    gaps: tuple[int, ...] = ()  # the empty lines among the rows

    def column(self, position: int) -> np.ndarray:
        return self.text.get(position, self.values[:, position])

    def last(self, rows: int) -> "Table":
        return replace(self, values=self.values[-rows:], text={j: cells[-rows:] for j, cells in self.text.items()})


def read_table(path: Path, labels: bool = False) -> Table:
    """Reads a view's file, or with `labels` one in which any column may mix numbers and words."""
    check_memory("its text", path.stat().st_size)
    # Only names can hold other than ASCII, and escaping keeps different names different.
    with decoding("a text table"), path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
        lines = list(itertools.islice(filter(lambda line: line.strip(SEPARATORS + '"\n'), file), SAMPLE))
        if not lines:
            raise DataError("the file is empty. Save it again.")
        if "\0" in lines[0]:
            raise DataError("not UTF-8 text. Save it again as CSV UTF-8.")
        # The later lines are past any title. Where nothing splits them, the tab stands for a single column.
        separator = max(SEPARATORS, key=lambda mark: _fit(lines[len(lines) // 2 :], mark))
        if separator == "," and _is_one_column_of_decimals(lines):
            separator = ";"
        file.seek(0)
        rows = _rows(file, separator)
        sample = list(itertools.islice(rows, None if labels else SAMPLE))
        check_memory("its numbers", 8 * len(sample[-1][1]) * path.stat().st_size / len(max(lines, key=len)))
        if separator == ";" and not labels:
            _refuse_dotted_thousands(sample)
        return _table(sample, rows, labels)


def is_number(cell: str) -> bool:
    return bool(NUMERAL.fullmatch(cell := cell.strip())) or (cell != "" and cell.lower() in WORDS)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    lines = (line.strip() for line in lines) if separator == " " else lines
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _fit(lines: list[str], separator: str) -> float:
    """0 unless this separator splits most of these lines; above that, the more cells are numbers the better."""
    rows = [cells for _, cells in _rows((line for line in lines if separator in line), separator) if len(cells) > 1]
    if 2 * len(rows) <= len(lines):
        return 0
    if separator == " " and len({cells[0] for cells in rows}) < len(rows) and not is_number(rows[-1][0]):
        return 0  # names of two words
    numbers = [is_number(cell) for row in rows for cell in row[1:50] if cell]
    # Tabs, semicolons and bars are never part of a number, as a comma or a space may be.
    return 1 + (separator in "\t;|") + sum(numbers) / max(len(numbers), 1)


def _is_one_column_of_decimals(lines: list[str]) -> bool:
    """Lines such as 3,25 are two integers, unless they have one name above them or zeros that no integer has."""
    numbers = [re.fullmatch(r"(-?\d+)(?:,(\d+)(?:[eE][-+]?\d+)?)?", line.strip()) for line in lines]
    start = next((i for i, number in enumerate(numbers) if number and number[2]), len(lines))
    above = lines[start - 1].strip() if start else " "
    if start == len(lines) or not all(numbers[start:]) or re.fullmatch(r"\S*,\S*", above):
        return False
    pairs = [(number[1], number[2]) for number in numbers if number and number[2]]
    # 1,0 and 2,0 are whole numbers if they recur, and ids beside their class if not.
    whole = all(part == "0" for _, part in pairs) and len(set(pairs)) < len(pairs)
    return whole or " " not in above or any(first == "-0" or re.match(r"0\d", part) for first, part in pairs)


def _refuse_dotted_thousands(rows: list[Row]) -> None:
    """Where semicolons are usual, counts are saved as 684 and 2.064, with no decimal comma to tell."""
    columns = itertools.zip_longest(*(cells for _, cells in rows), fillvalue="")
    numbers = [[cell.strip() for cell in column if NUMERAL.fullmatch(cell.strip())] for column in columns]
    marked = [cell for column in numbers for cell in column if "." in cell or "," in cell]
    # Below its header, a column of fixed decimals has no bare integer.
    mixed = any(len({"." in cell for cell in column[1:]}) == 2 for column in numbers)
    if mixed and all("," not in cell and GROUPED["."].fullmatch(cell) for cell in marked):
        line = next(line for line, cells in rows if marked[0] in map(str.strip, cells))
        raise DataError(
            f"line {line}: the point in {marked[0]} could mark decimals or thousands. "
            "Save the numbers with no thousands separator, or with commas between the cells."
        )


def _extent(cells: list[str]) -> int:
    return next(len(cells) - i for i, cell in enumerate(reversed(cells)) if cell.strip())


def _table(sample: list[Row], rest: Iterator[Row], labels: bool) -> Table:
    body = [cells for _, cells in sample[len(sample) // 2 :]]
    length = Counter(sorted(map(len, body), reverse=True)).most_common(1)[0][0]
    width = max(_extent(cells) for _, cells in sample if len(cells) == length)
    body = [cells for cells in body if len(cells) >= width]
    margin = next(j for j in range(width) if any(cells[j].strip() for cells in body))
    numeric = [j for j in range(margin, width) if 2 * sum(_blank_or_number(row[j]) for row in body) > len(body)]
    header, start, doubtful = _head([cells for _, cells in sample], body, range(margin, width), numeric)
    if start == len(sample):
        raise DataError("it holds a header and no rows. Save it again.")
    if labels:
        numeric = [j for j in numeric if all(_blank_or_number("".join(row[j : j + 1])) for _, row in sample[start:])]
    number = _number_reader([(line, cells[j]) for line, cells in sample[start:] for j in numeric if j < len(cells)])

    values, lines = array("d"), []
    text: dict[int, list[str]] = {j: [] for j in sorted(set(range(margin, width)) - set(numeric))}
    for line, cells in itertools.chain(sample[start:], rest):
        if len(cells) < width or (len(cells) > width and _extent(cells) > width):
            raise DataError(
                f"line {line} has {_extent(cells) - margin} cells where the others have {width - margin}. "
                "The file is truncated, or that line is not data: complete it or remove it."
            )
        lines.append(line)
        for j, column in text.items():
            column.append(cells[j].strip())
            cells[j] = "nan"
        try:
            values.extend(list(map(float if number is _with_points else number, cells[margin:width])))
        except ValueError:
            values.extend(_careful(number, cell, line) for cell in cells[margin:width])
    matrix = np.frombuffer(values).reshape(-1, width - margin)
    gaps = tuple(gap for above, below in itertools.pairwise(lines) for gap in range(above + 1, below))
    return Table(matrix, {j - margin: np.array(column) for j, column in text.items()}, header, doubtful, gaps)


def _blank_or_number(cell: str) -> bool:
    return not cell.strip() or is_number(cell)


def _head(
    rows: list[list[str]], body: list[list[str]], columns: range, numeric: list[int]
) -> tuple[tuple[str, ...], int, int]:
    """The header, the row at which the data start, and how many rows from there on may yet be a header."""
    repeats = Counter(cells[columns[-1]].strip() for cells in rows if len(cells) >= columns.stop)
    first = [cells[columns.start].strip() for cells in body]
    indexed = len(columns) > 1 and len(set(first)) == len(first)
    indexed = indexed and (columns.start not in numeric or all(cell.removesuffix(".0").isdecimal() for cell in first))

    def is_data(cells: list[str]) -> bool:
        cells = [cell.strip() for cell in cells] + [""] * (columns.stop - len(cells))
        if _extent(cells) <= columns.start + len(columns) // 2 or (indexed and IDS.fullmatch(cells[columns.start])):
            return False
        if numeric and 2 * sum(is_number(cells[j]) for j in numeric) > len(numeric):
            return True
        return repeats[cells[columns[-1]]] > 1 or not (numeric or any(map(LABELS.fullmatch, cells)))

    start = next((i for i, cells in enumerate(rows) if is_data(cells)), len(rows))
    doubtful = 0
    if not numeric:
        named = [i for i, cells in enumerate(rows[:5]) if not is_data(cells)]
        start = named[-1] + 1 if named else 0
        unique = itertools.takewhile(lambda cells: repeats[cells[columns[-1]].strip()] == 1, rows[start : start + 5])
        doubtful = 0 if named else len(list(unique))
    elif start < len(rows) and (counted := _counted(rows[start][columns.start : columns.stop])):
        # pandas names columns 0, 1, 2. A short row of integers could also be a sample.
        certain = counted > 3 or (counted > 1 and not all(re.fullmatch(r"\s*-?\d+\s*", c[columns[1]]) for c in body))
        start, doubtful = (start + 1, 0) if certain and len(rows) > 1 else (start, 1)
    elif start < len(rows) and len(columns) > 2 and all(cell.isdecimal() for cell in rows[start]):
        doubtful = int(len(set(np.diff(list(map(int, rows[start]))))) == 1)  # evenly spaced, as wavelengths or years

    # numpy.savetxt opens a header with "# ".
    above = [cells[1:] if cells[0] == "#" and _extent(cells) > columns.stop else cells for cells in rows[:start]]
    headers = [[cell.strip("# \t") for cell in cells[columns.start : columns.stop]] for cells in above]
    # R writes no name over its row names.
    headers = [["", *names] if indexed and len(names) == len(columns) - 1 > 1 else names for names in headers]
    headers = [names for names in headers if len(names) == len(columns) and names[-1]]
    known = [
        names for names in headers if any(name and (IDS.fullmatch(name) or LABELS.fullmatch(name)) for name in names)
    ]
    return tuple((known or headers or [[]])[-1]), start, doubtful


def _counted(cells: list[str]) -> int:
    """How many cells count up from 0 or 1, if all do but perhaps the last, which may head the labels."""
    cells = [cell.strip() for cell in cells]
    run = cells[:-1] if len(cells) > 3 else cells
    starts = (0, 1) if len(cells) > 1 else (0,)
    return len(run) if any(run == [str(i + start) for i in range(len(run))] for start in starts) else 0


def _number_reader(cells: list[tuple[int, str]]) -> Callable[[str], float]:
    """Decides between decimal points and decimal commas."""
    commas = [(line, plain) for line, cell in cells if "," in cell and is_number(plain := cell.translate(PLAIN))]
    if any(not GROUPED[","].fullmatch(cell) for _, cell in commas):
        return _with_commas
    if commas and not any("." in cell for _, cell in cells):
        line, cell = commas[0]
        raise DataError(
            f"line {line}: the comma in {cell} could mark decimals or thousands. "
            "Save the numbers with decimal points and no thousands separator."
        )
    return _with_points


def _with_points(cell: str) -> float:
    return float(cell.replace(",", "") if GROUPED[","].fullmatch(cell) else cell)


def _with_commas(cell: str) -> float:
    if "." in cell and not GROUPED["."].fullmatch(cell):
        raise ValueError(cell)
    return float(cell.replace(".", "").replace(",", "."))


def _careful(number: Callable[[str], float], cell: str, line: int) -> float:
    plain = cell.strip().translate(PLAIN)
    try:
        return WORDS[plain.lower()] if plain.lower() in WORDS else number(plain)
    except ValueError:
        cause = "mixes decimal points and commas with the lines above" if is_number(plain) else "is not a number"
        raise DataError(f"line {line}: {cell.strip()[:40]!r} {cause}. Correct it, or remove the line.") from None
