"""From a name or a path to a `Dataset`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark import specs
from benchmark.datasets.card import cards
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, reading
from benchmark.datasets.named import card_named, read_card, read_supplied
from benchmark.datasets.readers.layout import select
from benchmark.datasets.readers.own import read_path
from benchmark.datasets.readers.request import OPTIONS, Request
from benchmark.datasets.storage import data_folder


def load(
    name_or_path: str | Path,
    *,
    data_dir: Path | None = None,
    download: bool = False,
    need_labels: bool = True,
    source: Path | None = None,
    **options: Any,
) -> Dataset:
    """A named dataset, or the user's file or folder.

    The options, such as `views`, `labels` and `ids`, settle what the data leaves open: see docs/your-data.md.
    `source` is the archive or folder of a named dataset that the user must bring. A name wins over a folder called the
    same: write `./orl`, or pass a `Path`.
    """
    if isinstance(name_or_path, str) and not Path(name_or_path).exists():  # as a message prints it
        name_or_path, written = specs.parse(name_or_path)
        source = Path(written.pop("source")) if "source" in written else source
        options = written | options
    is_name = isinstance(name_or_path, str)
    path = Path(name_or_path).expanduser()
    with reading(name_or_path):
        request = Request.of(path, need_labels, **options)
    if not (is_name and str(name_or_path).casefold() in cards()):
        if source is not None:
            raise DataError(f"{name_or_path}: source= is an option of named datasets, such as voc07.")
        if name_or_path and path.exists():
            return read_path(path, request)
        if not is_name or path.suffix or len(path.parts) > 1:
            raise DataError(f"{path}: no such file or folder.")

    card = card_named(str(name_or_path), ", file or folder")
    for option in OPTIONS:
        if option != "views" and getattr(request, option):
            raise DataError(f"{name_or_path} has its own labels and layout: {option}= is for your own files.")
    if source is None:
        dataset = read_card(card, data_folder(data_dir), download)
    else:
        dataset = read_supplied(card, Path(source).expanduser(), data_folder(data_dir))
    return _with_views(dataset, request.views, card.usual or dataset.view_names)


def _with_views(dataset: Dataset, views: Sequence[str] | None, usual: tuple[str, ...]) -> Dataset:
    """Published figures and tuned recipes describe the usual views alone."""
    with reading(dataset.name):
        names = tuple(select(view, list(dataset.view_names))[0] for view in views) if views else usual
        if len(names) < 2:
            raise DataError(f"views= needs two or more of {', '.join(dataset.view_names)}.")
    if names != dataset.view_names:
        chosen = tuple(dataset.views[dataset.view_names.index(name)] for name in names)
        dataset = replace(dataset, views=chosen, view_names=names)
    if names == usual:
        return dataset
    return replace(
        dataset,
        name=f"{dataset.name}[views={'+'.join(names)}]",
        title=f"{dataset.title} ({'+'.join(names)})",
        has_card=False,
        images=dataset.images and f"{dataset.images} {names}",
    )
