"""A file's or a frame's cells, before it is known which are ids, labels or features, and which way round they lie."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from benchmark.datasets.readers.cells import missing, number


@dataclass(frozen=True)
class Table:
    values: Any  # (rows, columns); NaN where a cell is no number. A bare matrix may be sparse
    text: dict[int, np.ndarray] = field(default_factory=dict)  # the cells as written, of some columns
    words: dict[int, np.ndarray] = field(default_factory=dict)  # by column, where a cell is neither number nor missing
    header: tuple[str, ...] = ()
    doubtful: int = 0  # first rows that could be a header or data
    index: np.ndarray | None = None  # the rows' names, where they are no column
    bare: bool = False  # every column is a feature
    sheet: Table | None = None  # what an annotated file says of its rows
    decimal: str = ""  # the mark, if a file's numbers show it
    features: tuple[str, ...] = ()  # the headings of the features, where they are known already
    blank_rows: tuple[int, ...] = ()  # where lines of separators alone stood among its rows

    @classmethod
    def of(
        cls, values: np.ndarray, cells: dict[int, Any], header: tuple[str, ...], decimal: str, doubtful: int = 0
    ) -> Self:
        """Fills in the numbers of the columns that were read as text."""
        text = {}
        words = {}
        for column, its_cells in cells.items():
            codes, distinct = pd.factorize(np.asarray(its_cells, object))
            spellings = [cell.strip() for cell in distinct]
            numbers = np.array([number(cell, decimal) for cell in spellings], float)
            absent = missing(cell for cell, value in zip(spellings, numbers, strict=True) if np.isnan(value))
            is_word = np.isnan(numbers) & np.array([cell not in absent for cell in spellings], bool)
            text[column] = np.array(spellings, object)[codes]
            values[:, column] = numbers[codes]
            if is_word.any():
                words[column] = is_word[codes]
        return cls(values, text, words, header, doubtful)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> Self:
        table = cls.of(*split_columns(frame), tuple(map(str, frame.columns)), ".")
        names = frame.index.astype(str) if isinstance(frame.index, pd.DatetimeIndex) else frame.index
        return replace(table, index=np.array([str(name) for name in names], object))

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def title(self, column: int) -> str:
        return (self.header[column] if self.header else "") or str(column + 1)

    def places(self, titles: Sequence[str]) -> list[int]:
        """The columns with these headings. Of a heading that repeats, each in turn."""
        columns = defaultdict(list)
        for column, title in reversed(list(enumerate(self.header))):
            columns[title].append(column)
        return [columns[title].pop() for title in titles]

    def cells(self, column: int) -> np.ndarray:
        return self.text[column] if column in self.text else as_text(self.values[:, column])

    def is_whole(self, column: int) -> bool:
        """Whether it holds words or whole numbers, as ids and classes do."""
        values = self.values[:, column]
        return column in self.words or bool(np.all(np.isnan(values) | (values == values.round())))

    def rows(self, kept: Any) -> Self:
        text = {column: cells[kept] for column, cells in self.text.items()}
        words = {column: marks[kept] for column, marks in self.words.items() if marks[kept].any()}
        index = None if self.index is None else self.index[kept]
        return replace(self, values=self.values[kept], text=text, words=words, index=index, doubtful=0)

    def under(self, row: int) -> Self:
        """With that row as the header."""
        header = as_text(self.values[row])
        for column, cells in self.text.items():
            header[column] = cells[row]
        return replace(self.rows(slice(row + 1, None)), header=tuple(header))

    def without_blanks(self, keep_rows: bool = False) -> Self:
        """Without the empty rows and the empty, unnamed columns that spreadsheets leave around a table."""
        filled = ~np.isnan(self.values)
        for column, cells in self.text.items():
            filled[:, column] = cells != ""
        table = self
        if not (keep_rows or (rows := filled.any(1)).all()):
            inside = np.flatnonzero(~rows[: len(rows) - rows[::-1].argmax()])
            table = replace(self.rows(rows), doubtful=self.doubtful, blank_rows=tuple(inside))
        kept = np.flatnonzero(filled.any(0) | (np.array(self.header) != "" if self.header else False))
        if len(kept) == self.shape[1]:
            return table
        places = {int(column): place for place, column in enumerate(kept)}
        return replace(
            table,
            values=table.values[:, kept],
            text={places[column]: cells for column, cells in table.text.items() if column in places},
            words={places[column]: marks for column, marks in table.words.items()},
            header=tuple(self.header[column] for column in kept) if self.header else (),
        )


def split_columns(frame: pd.DataFrame) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The numbers, and the cells of the columns that floats cannot hold."""
    kinds = np.array([dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in frame.dtypes])
    numeric = np.isin(kinds, list("biuf"))
    values = np.full(frame.shape, np.nan)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(float)
    rounded = np.isin(kinds, list("iu")) & (abs(values[:1]) >= 2**53).any(0)
    cells = {int(column): frame.iloc[:, column] for column in np.flatnonzero(~numeric | rounded)}
    return values, {
        column: each.astype(object).where(each.notna(), "").map(str).to_numpy() for column, each in cells.items()
    }


def as_text(values: np.ndarray) -> np.ndarray:
    return np.array(["" if np.isnan(x) else str(x).removesuffix(".0") for x in values.astype(float).tolist()], object)
