"""What one cell of text holds."""

import io
import re
from collections.abc import Iterable
from decimal import Decimal

NUMERAL = re.compile(r"[-+−]?(([.,]\d+|\d+([.,'’\s]\d+)*[.,]?)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
# By the mark between the thousands.
GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?") for mark, other in (",.", ".,")}
TRUTH = {"true": 1.0, "false": 0.0}
ALSO_MISSING = ["?", "-", "--", ".", "–", "—", "na", "none", "n.a.", "nat", "missing"]  # beside pandas' spellings
PLAIN = str.maketrans("−", "-", " \u00a0\u202f'’")


def missing(cells: Iterable[str]) -> set[str]:
    """Those that spell a missing value, in any letter case."""
    import pandas as pd

    short = [cell for cell in set(cells) if re.fullmatch(r'(-?1\.#)?[^\d"\n\r]{0,9}', cell)]
    lines = "".join(f'"{cell.strip()}","{cell.strip().lower()}"\n' for cell in short)
    read = pd.read_csv(io.StringIO(f"as written,lower\n{lines}"), dtype=str, na_values=ALSO_MISSING)
    return {cell for cell, absent in zip(short, read.isna().any(axis=1), strict=True) if absent}


def is_number(cell: str) -> bool:
    return bool(NUMERAL.fullmatch(cell)) or cell.lower() in TRUTH


def number(cell: str, decimal: str) -> float | None:
    """Its value, with that decimal mark and any between the thousands. None if it is no such number."""
    if cell.lower() in TRUTH:
        return TRUTH[cell.lower()]
    thousands = "," if decimal == "." else "."
    if not NUMERAL.fullmatch(cell) or (thousands in cell and not GROUPED[thousands].fullmatch(cell)):
        return None
    plain = cell.translate(PLAIN).replace(thousands, "").replace(decimal, ".")
    return float(plain) if plain.count(".") < 2 else None


def whole(cell: str) -> str:
    """7, 7.0 and 007 as 7, however many digits there are. Any other text as it is."""
    if cell[:1] not in "0-" and (cell.isdecimal() or cell[0].isalpha()):  # most are, and need no pattern
        return cell
    if re.fullmatch(r"-?\d\.\d+e\+\d\d", cell):  # as NumPy writes every number
        cell = f"{Decimal(cell):f}"
    match = re.fullmatch(r"(-?)0*(\d+?)([.,]0*)?", cell)
    return match[1] + match[2] if match else cell
