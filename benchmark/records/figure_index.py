"""Which fits each figure shows, so that MLflow attaches it to those rows alone."""

import json
from contextlib import suppress
from pathlib import Path

from benchmark.atomic import write_text


def write(out: Path, fit_keys: dict[Path, list[str]]) -> None:
    write_text(_path(out), json.dumps({figure.name: keys for figure, keys in fit_keys.items()}))


def read(out: Path) -> dict[Path, list[str]]:
    """Empty until figures are drawn. The next drawing mends a damaged index."""
    with suppress(OSError, ValueError):
        found = {out / "figures" / name: keys for name, keys in json.loads(_path(out).read_bytes()).items()}
        return {figure: keys for figure, keys in found.items() if figure.is_file()}
    return {}


def _path(out: Path) -> Path:
    return out / "store" / "figures.json"
