"""Whether each table has its samples in rows or in columns."""

from dataclasses import dataclass

from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.keys import Key, column_key, row_keys, sample_columns
from benchmark.datasets.readers.names import IDS
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.table import Table


@dataclass(frozen=True)
class Side:
    """A table's rows, or its columns."""

    length: int
    keys: list[Key]

    def fit(self, samples: Side) -> tuple[bool, bool, bool]:
        """The signs that these are the samples, the strongest first: their names, their number, their numerals."""
        met = [key for key in self.names if any(map(key.meets, samples.names))]
        return any(key.is_text for key in met), self.length == samples.length, bool(met)

    @property
    def names(self) -> list[Key]:
        return [key for key in self.keys if key.is_distinct and not key.counts_up]


Sides = tuple[Side, Side]


def sides_of(table: Table, request: Request) -> Sides:
    header = column_key(table)
    return Side(table.shape[0], row_keys(table, request)), Side(len(sample_columns(table)), [header] if header else [])


def in_columns(
    tables: dict[str, Table], sides: dict[str, Sides], labelled: Side | None, request: Request
) -> dict[str, bool]:
    """By view. The samples are the side that fits the labels, or without labels the one that all the views share."""
    if said := request.in_columns(list(tables)):
        return said
    samples = labelled or _shared_side(next(iter(tables.values())), sides, request)
    fits = {name: [side.fit(samples) for side in pair] for name, pair in sides.items()}
    decided = {name: columns > rows for name, (rows, columns) in fits.items() if rows != columns}
    # A square view lies as the others do.
    return {name: decided.get(name, set(decided.values()) == {True} and any(fits[name][1])) for name in tables}


def _shared_side(first: Table, sides: dict[str, Sides], request: Request) -> Side:
    (rows, columns), *others = sides.values()

    def signs(samples: Side) -> list[tuple[bool, bool, bool]]:
        return [max(side.fit(samples) for side in pair) for pair in others]

    rows_fit, columns_fit = (all(map(any, signs(side))) for side in (rows, columns))
    if not (rows_fit and columns_fit):
        return columns if columns_fit else rows
    corner = first.header[0] if first.header else ""
    rows_named, columns_named = (all(named for *_, named in signs(side)) for side in (rows, columns))
    says_samples = corner and IDS.fullmatch(corner) and corner.casefold() not in ("id", "name")
    if says_samples or (rows_named and not columns_named):
        return rows
    one_header = all(key.ids.equals(columns.keys[0].ids) for _, side in others for key in side.keys if columns.keys)
    if not columns_named or (one_header and not rows.names):
        request.note(
            f"no labels tell which side is the samples: taken to be the {rows.length} rows (samples=columns turns them)"
        )
        return rows
    raise DataError(
        f"without labels, the samples could be the rows or the columns of {some(list(sides))}. Say which: "
        f"{request.either('samples', ['columns', 'rows'])}"
    )
