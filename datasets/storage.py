"""Where a card's files lie: the user's data folder, which is only read, and the cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from benchmark.datasets.card import Card, Source

BUNDLED = Path(__file__).parent / "bundled"


def cache_folder() -> Path:
    return Path(os.environ.get("BENCHMARK_CACHE") or user_cache_path("mvbench")).expanduser()


def data_folder(data_dir: Path | None) -> Path | None:
    folder = data_dir or os.environ.get("BENCHMARK_DATA")
    return Path(folder).expanduser() if folder else None


def find(card: Card, pattern: str, data_dir: Path | None) -> list[Path]:
    """The matches in the first folder that has any."""
    folders = [*([data_dir / card.name, data_dir] if data_dir else []), cache_folder() / card.name]
    return next((found for folder in folders if (found := sorted(folder.glob(pattern)))), [])


def locate(card: Card, source: Source, data_dir: Path | None) -> list[Path]:
    """The source's files, or nothing unless all are there."""
    if source.bundled:
        return [BUNDLED / source.bundled]
    for pattern in source.supplied:
        if found := find(card, pattern, data_dir):
            return found
    pinned = [find(card, pin.name, data_dir) for pin in source.files]
    return [found[0] for found in pinned] if all(pinned) else []
