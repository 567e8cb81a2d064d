"""VOC 2007, from INRIA's archive of descriptors and tags."""

import io
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from benchmark.datasets.canonical import dense
from benchmark.datasets.card import Card
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, decoding, reading, some
from benchmark.datasets.readers.archives import members
from benchmark.datasets.readers.tagged import SPLITS, checked, joined

RANDOM_FOLDER = "pascal07.random"  # what scripts/voc_sized_files.py writes
IMAGE_SETS = {"train": "trainval", "test": "test"}  # VOC's names for the parts
# The types of a row's length and of its values. The files have no header.
VECTORS = {".hvecs": ("<u2", "<u2"), ".hvecs32": ("<u4", "<u4"), ".fvec": ("<u4", "<f4")}


def read_voc(card: Card, roots: list[Path], data_dir: Path | None) -> Dataset:
    """Members are found by their base name, `pascal07_<split>_<descriptor>.<extension>`, at any depth."""
    widths = dict(zip(card.views, card.widths, strict=True))
    stems = {f"pascal07_{split}_{kind}": (split, kind) for split in SPLITS for kind in [*widths, "classes", "list"]}
    stems |= {f"pascal07_{split}_annot": (split, "tags") for split in SPLITS}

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
        return joined(
            card, source.name, parts, labels, card.class_names, notes, _file_name, source.name != RANDOM_FOLDER
        )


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
        return checked(kind, read_vectors(data, suffix, width), width)
    with decoding("a table of numbers"):
        return checked(kind, np.loadtxt(io.BytesIO(data), np.float32, ndmin=2), width)


def _file_name(split: str, view: str) -> str:
    histograms = ".hvecs32" if view.startswith(("Rgb", "Hsv", "Lab")) else ".hvecs"
    suffix = {"tags": ".txt", "Gist": ".fvec"}.get(view, histograms)
    return f"pascal07_{split}_{view}{suffix}"


def _voc_labels(
    card: Card, split: str, parts: dict[tuple[str, str], Any], image_sets: dict[str, bytes], notes: list[str]
) -> np.ndarray:
    """From VOC's own lists if they are there, as only their coding of "difficult" is documented."""
    lists = [f"{name}_{IMAGE_SETS[split]}" for name in card.class_names]
    if not any(name in image_sets for name in lists):
        if (split, "classes") not in parts:
            raise DataError(f"lacks pascal07_{split}_classes.txt. Supply it, or VOC's ImageSets/Main folder.")
        table = dense(parts[split, "classes"])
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
