"""Labels as a table with a column for each class, in which a row may have several classes or none."""

import numpy as np

from benchmark.datasets.canonical import dense
from benchmark.datasets.errors import DataError
from benchmark.datasets.readers.containers import Variables
from benchmark.datasets.readers.request import Request
from benchmark.datasets.validation import is_class_table


def of_parts(name: str, parts: dict[str, Variables], request: Request) -> dict[str, np.ndarray]:
    """By part, (rows, classes) in +1, −1 and 0 for "left out"; or a vector, if no row has several classes."""
    tables = _tables(name, parts)
    every = np.vstack(list(tables.values()))
    if (every == every[:, :1]).all():  # two classes, once for each view
        return {part: table[:, 0] for part, table in tables.items()}
    if len({bool((table == -1).any()) for table in tables.values()}) > 1:
        raise DataError(f"{name} holds −1 in one part and not in another. Save the parts alike.")
    if (every == -1).any() and (every == 0).any():
        if (every == 0).sum() > (every == -1).sum():
            raise DataError(f"{name} has more 0 than −1. Save −1 for “not in the class”, and 0 for “left out”.")
        request.note(f"{name} holds 1, −1 and 0: a 0 leaves the row out of that class, as VOC's “difficult” does")
        return tables
    if (every == 1).sum(1).max() == 1 and request.classes != "literal":
        return {part: np.where(table.max(1) == 1, table.argmax(1), np.nan) for part, table in tables.items()}
    return {part: np.where(table > 0, 1, -1).astype(np.int8) for part, table in tables.items()}


def _tables(name: str, parts: dict[str, Variables]) -> dict[str, np.ndarray]:
    """The classes are the side that the parts share, or the shorter one if they share both."""
    if lacking := [part for part, its in parts.items() if name not in its or not is_class_table(its[name])]:
        raise DataError(f"the {lacking[0]} part lacks {name} as a table of 0 and 1. Save the parts alike.")
    tables = {part: dense(its[name]).astype(np.int8) for part, its in parts.items()}
    heights = {table.shape[0] for table in tables.values()}
    widths = {table.shape[1] for table in tables.values()}
    if len(heights) > 1 and len(widths) > 1:
        raise DataError(f"{name} has other classes in one part than in another. Give each the same columns.")
    if len(heights) == 1 and (len(widths) > 1 or heights.pop() < widths.pop()):
        return {part: table.T for part, table in tables.items()}
    return tables
