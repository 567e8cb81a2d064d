"""The facts about each named dataset, read from cards/*.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

ORDER = ("handwritten", "caltech101-7", "orl", "coil20", "cub", "handwritten-6", "corel5k", "voc07")


@dataclass(frozen=True)
class Pin:
    """A file that can be downloaded."""

    name: str
    checksum: str  # "sha256:…", "md5:…" or "git-blob:…"
    urls: tuple[str, ...]


@dataclass(frozen=True)
class Source:
    """One form in which a dataset may be on a machine."""

    kind: Literal["bundled", "published", "images", "pixels", "corel5k", "voc07"]
    files: tuple[Pin, ...] = ()
    supplied: tuple[str, ...] = ()  # glob patterns for a folder or archive that the user brings
    page: str = ""  # where the user finds it
    variables: tuple[str, ...] = ()  # the card's views, as the file names them
    labels: str | None = None
    layout_seen: bool = True  # false where the layout is known only from other people's loaders
    side: int = 0  # of the square images that features are rebuilt from

    @property
    def rebuilt(self) -> bool:
        return self.kind in ("images", "pixels")


@dataclass(frozen=True)
class Card:
    name: str
    title: str
    samples: int
    classes: int
    views: tuple[str, ...]
    credit: str
    terms: str
    sources: tuple[Source, ...]  # the preferred one first
    widths: tuple[int, ...] = ()
    class_names: tuple[str, ...] = ()


@cache
def cards() -> dict[str, Card]:
    found = {}
    for name in ORDER:
        table = tomllib.loads((Path(__file__).parent / "cards" / f"{name}.toml").read_text(encoding="utf-8"))
        for source in table["sources"]:
            source["files"] = [Pin(**_frozen(pin)) for pin in source.get("files", [])]
        table["sources"] = [Source(**_frozen(source)) for source in table["sources"]]
        found[name] = Card(name, **_frozen(table))
    return found


def _frozen(table: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
