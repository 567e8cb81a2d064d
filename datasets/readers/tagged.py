"""Corel5k and VOC 2007: INRIA's image descriptors with tags, a fixed split, and several classes to an image."""

import io
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.canonical import canonical
from benchmark.datasets.card import Card
from benchmark.datasets.dataset import Dataset, View
from benchmark.datasets.errors import DataError, decoding, reading, some
from benchmark.datasets.readers.archives import members
from benchmark.datasets.readers.containers import read_mat
from benchmark.datasets.validation import check_finite, shape_text

RANDOM_FOLDER = "pascal07.random"  # what scripts/voc_sized_files.py writes
SPLITS = {"train": "trainval", "test": "test"}  # INRIA's name, and VOC's
# The types of a row's length and of its values. The files have no header.
VECTORS = {".hvecs": ("<u2", "<u2"), ".hvecs32": ("<u4", "<u4"), ".fvec": ("<u4", "<f4")}


def read_corel5k(card: Card, paths: list[Path]) -> Dataset:
    """The classes are the keywords most frequent in training, and the tags are the other keywords."""
    widths = dict(zip(card.views, card.widths, strict=True)) | {"Label": card.widths[-1] + card.classes}
    parts = {}
    for path in paths:
        _, split, view = path.stem.split("_")
        with reading(path):
            matrix = next(iter(read_mat(path, []).values()))
            parts[split, view] = _checked(view, matrix, widths[view])
    keywords = {split: sparse.csr_array(parts[split, "Label"]).toarray() for split in SPLITS}
    chosen = np.argsort(-keywords["train"].sum(0), kind="stable")[: card.classes]
    for split in SPLITS:
        parts[split, "tags"] = canonical(np.delete(keywords[split], chosen, axis=1))
    labels = {split: np.where(keywords[split][:, chosen] > 0, 1, -1) for split in SPLITS}
    with reading(paths[0].parent):
        return _join(card, "corel5k_*.mat", parts, labels, [f"keyword {index + 1}" for index in chosen], [])


def read_voc(card: Card, roots: list[Path], data_dir: Path | None) -> Dataset:
    """Members are found by their base name, `pascal07_<split>_<descriptor>.<extension>`, at any depth."""
    widths = dict(zip(card.views, card.widths, strict=True))
    stems = {f"pascal07_{split}_{kind}": (split, kind) for split in SPLITS for kind in [*widths, "classes", "list"]}

    def wanted(path: PurePath) -> bool:
        return path.parent.name == "Main" or (path.stem in stems and path.suffix in (*VECTORS, ".txt"))

    parts: dict[tuple[str, str], Any] = {}
    image_sets: dict[str, bytes] = {}
    places = [data_dir / folder / "ImageSets" / "Main" for folder in ("voc07", "VOCdevkit/VOC2007") if data_dir]
    for root in [*roots, *filter(Path.is_dir, places)]:
        for path, data in members(root, wanted):
            if path.stem not in stems:
                image_sets.setdefault(path.stem, data)
            elif (key := stems[path.stem]) not in parts:
                with reading(path.name):
                    parts[key] = _member(key[1], path.suffix, data, widths.get(key[1], card.classes))

    source = roots[0] if len(roots) == 1 else roots[0].parent
    with reading(source):
        missing = [_file_name(split, view) for view in card.views for split in SPLITS if (split, view) not in parts]
        if missing:
            raise DataError(f"lacks {some(missing)}. Supply the whole of INRIA's archive.")
        notes: list[str] = []
        labels = {split: _voc_labels(card, split, parts, image_sets, notes) for split in SPLITS}
        return _join(card, source.name, parts, labels, card.class_names, notes)


def read_vectors(data: bytes, suffix: str, width: int) -> np.ndarray:
    """The rows of a .hvecs, .hvecs32 or .fvec file, each of which is its length and then its values."""
    length, value = VECTORS[suffix]
    row = np.dtype([("length", length), ("values", value, (width,))])
    if len(data) >= 4 and (found := np.frombuffer(data, length, 1)[0]) != width:
        raise DataError(f"its rows have {found} values, not {width}. Supply INRIA's own file.")
    if not data or len(data) % row.itemsize or ((rows := np.frombuffer(data, row))["length"] != width).any():
        raise DataError(f"truncated or damaged: {len(data):,} bytes are not whole rows of {width} values.")
    return rows["values"]


def _member(kind: str, suffix: str, data: bytes, width: int) -> Any:
    if kind == "list":
        return [PurePath(line).stem for line in data.decode(errors="replace").split()]
    if suffix in VECTORS:
        return _checked(kind, read_vectors(data, suffix, width), width)
    with decoding("a table of numbers"):
        return _checked(kind, np.loadtxt(io.BytesIO(data), np.float32, ndmin=2), width)


def _checked(name: str, matrix: Any, width: int) -> View:
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise DataError(f"it is {shape_text(matrix)}, and should have {width} columns.")
    view = canonical(matrix)
    check_finite(name, view)
    return view


def _file_name(split: str, view: str) -> str:
    suffix = ".txt" if view == "tags" else ".fvec" if view == "Gist" else ".hvecs"
    return f"pascal07_{split}_{view}{suffix}{'32' * view.startswith(('Rgb', 'Hsv', 'Lab'))}"


def _voc_labels(
    card: Card, split: str, parts: dict[tuple[str, str], Any], image_sets: dict[str, bytes], notes: list[str]
) -> np.ndarray:
    """From VOC's own lists if they are there, as only their coding of "difficult" is documented."""
    lists = [f"{name}_{SPLITS[split]}" for name in card.class_names]
    if not any(name in image_sets for name in lists):
        if (split, "classes") not in parts:
            raise DataError(f"lacks pascal07_{split}_classes.txt. Supply it, or VOC's ImageSets/Main folder.")
        table = sparse.csr_array(parts[split, "classes"]).toarray()
        if not np.isin(table, (-1, 0, 1)).all():
            raise DataError(f"pascal07_{split}_classes.txt holds more than -1, 0 and 1. Supply VOC's ImageSets/Main.")
        notes.append(f"{split} labels are from pascal07_{split}_classes.txt; VOC's ImageSets/Main is preferred")
        return np.asarray(table if table.min() < 0 else 2 * table - 1)
    if missing := [f"{name}.txt" for name in lists if name not in image_sets]:
        raise DataError(f"ImageSets/Main lacks {some(missing)}. Supply the whole folder.")
    columns = []
    ids = parts.get((split, "list"))
    for name in lists:
        with reading(f"{name}.txt"), decoding(f"a list of the images in pascal07_{split}_list.txt"):
            marks = {int(image): int(mark) for image, mark in np.loadtxt(io.BytesIO(image_sets[name]), int, ndmin=2)}
            ids = ids or list(marks)
            columns.append([marks[int(image)] for image in ids])
    return np.array(columns).T


def _join(
    card: Card,
    source: str,
    parts: dict[tuple[str, str], Any],
    labels: dict[str, np.ndarray],
    class_names: Sequence[str],
    notes: list[str],
) -> Dataset:
    views = []
    for view in card.views:
        for split in SPLITS:
            if (rows := parts[split, view].shape[0]) != len(labels[split]):
                name = _file_name(split, view) if card.name == "voc07" else f"{card.name}_{split}_{view}.mat"
                raise DataError(f"{name} has {rows} rows for {len(labels[split])} labelled images. Supply it whole.")
        halves = [parts.pop((split, view)) for split in SPLITS]
        views.append(canonical(sparse.vstack(halves) if any(map(sparse.issparse, halves)) else np.vstack(halves)))
    marks = np.vstack(list(labels.values())).astype(np.int8)
    train = np.arange(len(marks)) < len(labels["train"])
    # A part of the dataset, or a stand-in, must not be set against the published figures.
    whole = len(marks) == card.samples and source != RANDOM_FOLDER
    name = card.name if whole else "stand-in"
    title = card.title if whole else f"Stand-in of {len(marks)} rows"
    return Dataset(
        name, title, source, tuple(views), card.views, marks, tuple(class_names), train, whole, notes=tuple(notes)
    )
