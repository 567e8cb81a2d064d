"""The AP table's datasets: image descriptors with tags or text, and a fixed split."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.datasets.canonical import canonical, dense, stacked_rows
from benchmark.datasets.card import Card, Source
from benchmark.datasets.dataset import Dataset, View, class_marks
from benchmark.datasets.errors import DataError, decoding, reading
from benchmark.datasets.readers.containers import read_mat
from benchmark.datasets.validation import check_finite, shape_text

SPLITS = ("train", "test")


def read_corel5k(card: Card, paths: list[Path]) -> Dataset:
    """The classes are the keywords most frequent in training, and the tags are the other keywords."""
    widths = dict(zip(card.views, card.widths, strict=True)) | {"Label": card.widths[-1] + card.classes}
    parts = {}
    for path in paths:
        _, split, view = path.stem.split("_")
        with reading(path):
            matrix = next(iter(read_mat(path, []).values()))
            parts[split, view] = checked(view, matrix, widths[view])
    keywords = {split: dense(parts[split, "Label"]) for split in SPLITS}
    chosen = np.argsort(-keywords["train"].sum(0), kind="stable")[: card.classes]
    for split in SPLITS:
        parts[split, "tags"] = canonical(np.delete(keywords[split], chosen, axis=1))
    labels = {split: np.where(keywords[split][:, chosen] > 0, 1, -1) for split in SPLITS}
    with reading(paths[0].parent):
        return joined(card, "corel5k_*.mat", parts, labels, [f"keyword {index + 1}" for index in chosen])


def read_wikipedia(card: Card, source: Source, paths: list[Path]) -> Dataset:
    """The features, and then a list for each part, whose third column is the class."""
    features, *lists = paths
    parts = {}
    with reading(features):
        variables = read_mat(features, [])
        for stem, view, width in zip(source.variables, card.views, card.widths, strict=True):
            for split in SPLITS:
                if (name := f"{stem}_{split[:2]}") not in variables:
                    raise DataError(f"lacks {name}. Supply the authors' file.")
                parts[split, view] = checked(name, variables[name], width)
    labels = {}
    for split, path in zip(SPLITS, lists, strict=True):
        with reading(path), decoding("a list with the class in its third column"):
            classes = np.loadtxt(path, int, usecols=2, ndmin=1)
            labels[split] = class_marks(classes - 1, card.classes)
    with reading(features):
        return joined(card, features.name, parts, labels, card.class_names)


def checked(name: str, matrix: Any, width: int) -> View:
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise DataError(f"it is {shape_text(matrix)}, and should have {width} columns.")
    view = canonical(matrix)
    check_finite(name, view)
    return view


def joined(
    card: Card,
    source: str,
    parts: dict[tuple[str, str], Any],
    labels: dict[str, np.ndarray],
    class_names: Sequence[str],
    notes: Sequence[str] = (),
    called: Callable[[str, str], str] = "the {} part of {}".format,
    is_real: bool = True,
) -> Dataset:
    views = []
    for view in card.views:
        for split in SPLITS:
            if (rows := parts[split, view].shape[0]) != len(labels[split]):
                name = called(split, view)
                raise DataError(f"{name} has {rows} rows for {len(labels[split])} labelled images. Supply it whole.")
        views.append(canonical(stacked_rows([parts.pop((split, view)) for split in SPLITS])))
    marks = np.vstack(list(labels.values())).astype(np.int8)
    train = np.arange(len(marks)) < len(labels["train"])
    # A part of the dataset, or a stand-in, must not be set against the published figures.
    whole = len(marks) == card.samples and is_real
    name = card.name if whole else "stand-in"
    title = card.title if whole else f"Stand-in of {len(marks)} rows"
    data = Dataset(name, title, source, tuple(views), card.views, marks, tuple(class_names), train)
    return replace(data, has_card=whole, notes=tuple(notes))
