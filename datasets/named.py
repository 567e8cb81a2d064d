"""Datasets that have a card: what is on the machine, getting the rest, and reading them."""

import difflib
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.datasets.card import Card, Source, cards
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.download import download, matches
from benchmark.datasets.errors import DataError, DataMissing, reading
from benchmark.datasets.features.rebuild import from_images, from_pixels
from benchmark.datasets.readers.containers import read_npz
from benchmark.datasets.readers.own import read_path
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.tagged import read_corel5k, read_wikipedia
from benchmark.datasets.readers.voc import read_voc
from benchmark.datasets.storage import cache_folder, data_folder, find, locate
from benchmark.datasets.toy import toy
from benchmark.datasets.validation import validated


@dataclass(frozen=True)
class Entry:
    """A row of the catalog."""

    name: str
    title: str
    samples: int
    classes: int
    views: tuple[str, ...]
    available: bool
    source: str  # what would be read, in words; empty if nothing is on the machine
    rebuilt: bool
    how_to_get: str  # empty if the preferred source is on the machine
    credit: str
    terms: str
    other_views: tuple[str, ...]  # on request


def catalog(data_dir: Path | None = None) -> list[Entry]:
    """Every card, and whether its data is on this machine. Reads no data."""
    entries = []
    for card in cards().values():
        source, paths = next(iter(_present(card, data_folder(data_dir))), (None, []))
        rebuilt = source is not None and source.rebuilt
        origin = _origin(source, paths) if source else ""
        how = _how_to_get(card) if rebuilt or not source else ""
        others = tuple(view for view in card.views if card.usual and view not in card.usual)
        entry = Entry(
            name=card.name,
            title=card.title,
            samples=card.samples,
            classes=card.classes,
            views=card.usual or card.views,
            available=source is not None,
            source=origin,
            rebuilt=rebuilt,
            how_to_get=how,
            credit=card.credit,
            terms=card.terms,
            other_views=others,
        )
        entries.append(entry)
    return entries


def _origin(source: Source, paths: list[Path]) -> str:
    if source.generated:
        return "generated"
    if source.bundled:
        return "bundled"
    files = paths[0].name if len(paths) == 1 else f"{len(paths)} files"
    return f"rebuilt from {files}" if source.rebuilt else files


def fetch(name: str, data_dir: Path | None = None) -> list[Path]:
    """The files of the dataset's best source, downloaded into the cache unless they are already on the machine."""
    card = card_named(name)
    data_dir = data_folder(data_dir)
    present = _present(card, data_dir)
    if present and not present[0][0].rebuilt:
        return present[0][1]
    failures = []
    for source in card.sources:
        if source.files and not locate(card, source, data_dir):
            try:
                for pin in source.files:
                    if not find(card, pin.name, data_dir):
                        download(pin, cache_folder() / card.name)
            except DataError as error:
                failures.append(str(error))
                continue
            return locate(card, source, data_dir)
    if not failures:
        raise DataMissing(f"{card.name} cannot be downloaded: {_how_to_get(card)}")
    others = f" {len(failures) - 1} other sources failed too." if len(failures) > 1 else ""
    raise DataMissing(f"{card.name}: {failures[0]}.{others}\nTry again, or put it in {cache_folder() / card.name}.")


def card_named(name: str, otherwise: str = "") -> Card:
    if name.casefold() in cards():
        return cards()[name.casefold()]
    close = difflib.get_close_matches(name.casefold(), cards(), 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise DataError(f"there is no dataset{otherwise} called {name}.{hint} The datasets are {', '.join(cards())}.")


def read_card(card: Card, data_dir: Path | None, may_download: bool) -> Dataset:
    """Reads the best source that is on the machine and agrees with the card."""
    if may_download and not _present(card, data_dir):
        fetch(card.name, data_dir)
    failures: list[DataError] = []
    for source, paths in _present(card, data_dir):
        try:
            dataset = _read(card, source, paths, data_dir)
        except DataError as error:
            failures.append(error)
        else:
            return replace(dataset, notes=(*(f"not used: {error}" for error in failures), *dataset.notes))
    if failures:
        raise failures[0]
    raise DataMissing(f"{card.name} is not on this machine. To get it: {_how_to_get(card)}")


def read_supplied(card: Card, path: Path, data_dir: Path | None) -> Dataset:
    """Reads the file, folder or archive that the user brings, from wherever it lies."""
    sources = [source for source in card.sources if source.supplied]
    if not sources:
        raise DataError(f"{card.name} takes no source=. Give the file's own path as the dataset.")
    if not path.exists():
        raise DataError(f"{path}: no such file or folder. Give {card.title}'s archive, or the folder it unpacks to.")
    return _read(card, sources[0], [path], data_dir)


def _present(card: Card, data_dir: Path | None) -> list[tuple[Source, list[Path]]]:
    located = [(source, locate(card, source, data_dir)) for source in card.sources]
    return [(source, paths) for source, paths in located if paths or source.generated]


def _how_to_get(card: Card) -> str:
    if any(source.files for source in card.sources):
        return f"python -m benchmark data fetch {card.name}"
    page = card.sources[0].page or "its authors"
    return f"get it from {page} and put it, packed or not, in DATA_DIR/{card.name}/, or pass '{card.name}[source=PATH]'"


def _read(card: Card, source: Source, paths: list[Path], data_dir: Path | None) -> Dataset:
    if source.generated:
        return toy()
    path = paths[0]
    match source.kind:
        case "voc07":
            return read_voc(card, paths, data_dir)
        case "corel5k":
            return read_corel5k(card, paths)
        case "wikipedia":
            return read_wikipedia(card, source, paths)
        case "bundled":
            arrays = read_npz(path, [])
            dataset = validated(card.name, path.name, {view: arrays[view] for view in card.views}, arrays["labels"])
        case "images":
            dataset = replace(from_images(card, source, path), class_names=card.class_names)
        case "pixels":
            dataset = from_pixels(card, source, path)
        case "published":
            request = Request(path, source.variables or None, source.labels, leaks="keep")
            dataset = read_path(path, request)
            notes = []
            if source.files and not matches(path, source.files[0]):
                notes.append(f"{path.name} differs from the pinned file of that name")
            if not source.layout_seen:
                views = " and ".join(f"{a} as {b}" for a, b in zip(source.variables, card.views, strict=True))
                notes.append(f"{path.name}: reading {views} is unverified; only the counts were checked")
            dataset = replace(dataset, notes=tuple(notes))
    found = (dataset.n_samples, len(dataset.class_names), len(dataset.views))
    if found != (card.samples, card.classes, len(card.views)):
        with reading(path):
            raise DataError(
                f"has {found[0]} samples, {found[1]} classes and {found[2]} views, where {card.title} has "
                f"{card.samples}, {card.classes} and {len(card.views)}. Replace it, or give its path as the dataset."
            )
    return replace(
        dataset, name=card.name, title=card.title, view_names=card.views, has_card=True, rebuilt=source.rebuilt
    )
