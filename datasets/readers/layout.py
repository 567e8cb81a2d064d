"""Decides which of a file's variables are the views and the labels, and which way round each one lies."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.canonical import class_indices
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.containers import Variables
from benchmark.datasets.readers.names import BOOKKEEPING, LABELS, VIEWS, leaf, natural
from benchmark.datasets.validation import blank_rows, label_columns, label_vector, shape_text, validated


@dataclass(frozen=True)
class Request:
    """What the user asked of a path, and the notes that collect what was decided for them."""

    path: Path
    views: Sequence[str] | None = None
    labels: str | None = None
    need_labels: bool = True
    notes: list[str] = field(default_factory=list)

    def option(self, views: Sequence[str] | None = None, labels: str | None = None) -> str:
        """The argument that settles a question, quoted for a shell."""
        chosen = {"views": "+".join(views or self.views or ()), "labels": labels or self.labels}
        return f"'{self.path}[{','.join(f'{key}={value}' for key, value in chosen.items() if value)}]'"


def interpret(variables: Variables, request: Request) -> Dataset:
    asked = [name for wanted in request.views or () for name in select(wanted, list(variables))]
    others = {name: value for name, value in variables.items() if name not in asked}
    label_names = (
        select(request.labels, list(variables)) if request.labels else _find_labels(others, variables, request)
    )
    labels = _labels(label_names, variables, request) if label_names else None
    rest = {name: value for name, value in variables.items() if name not in label_names}
    names = asked or _find_views(rest, labels, request)
    if labels is None and request.need_labels and len(names) > 1:
        held = some([f"{name} ({shape_text(value) or 'scalar'})" for name, value in variables.items()], 12)
        raise DataError(f"found no labels among {held}. Add them, or name them: {request.option(labels='NAME')}")

    views = orient({name: variables[name] for name in names}, labels, request)
    unused = {name: value for name, value in rest.items() if name not in views}
    _refuse_missing_views(views, unused)
    if unused:
        request.notes.append(f"ignored: {some(list(unused), 12)}")
    return assemble(views, labels, request)


def assemble(views: Variables, labels: np.ndarray | None, request: Request) -> Dataset:
    """The dataset, less any label column at the edge of a view, which is where exports leave it."""
    if labels is not None:
        indices, classes = class_indices(labels)
        for name, view in views.items():
            if isinstance(view, np.ndarray) and view.ndim == 2 and len(view) == len(labels) and len(classes) > 1:
                edges = [0, view.shape[1] - 1] if view.shape[1] > 1 else []
                for edge in label_columns(view[:, edges], indices)[:1]:
                    views[name] = np.delete(view, edges[edge], axis=1)
                    request.notes.append(f"dropped the {('first', 'last')[edge]} column of {name}: it is the labels")
    path = request.path.resolve() if request.path.name in ("", "..") else request.path
    return validated(path.name if path.is_dir() else path.stem, path.name, views, labels, request.notes)


def select(wanted: str, names: list[str]) -> list[str]:
    """The variable of that name, or everything in the cell or struct of that name."""
    for flags in (re.NOFLAG, re.IGNORECASE):
        if found := [name for name in names if re.fullmatch(re.escape(wanted) + r"([{.].*)?", name, flags)]:
            return [wanted] if wanted in found else found
    raise DataError(f"holds nothing called {wanted}. Choose from: {some(names, 20)}.")


def orient(views: Variables, labels: np.ndarray | None, request: Request) -> Variables:
    """Puts the samples in rows. Their number is the labels', or else the side that the views share."""
    views = {name: view[:, None] if view.ndim == 1 else view for name, view in views.items()}
    ends = {name: (view.shape[0], view.shape[-1]) for name, view in views.items() if view.ndim}
    if not ends:
        return views
    sides = Counter(side for pair in ends.values() for side in dict.fromkeys(pair))
    samples = sides.most_common(1)[0][0] if labels is None else len(labels)
    if labels is None and len(views) > 1 and sum(count == len(views) for count in sides.values()) > 1:
        request.notes.append(f"no labels tell which side is the samples: taken to be the {samples} rows")
    if any(samples not in pair for pair in ends.values()) and len(views) > 1:
        sizes = [f"{name} is {shape_text(view)}" for name, view in views.items()]
        sizes += [] if labels is None else [f"there are {samples} labels"]
        fitting = [name for name, pair in ends.items() if samples in pair]
        other = f", or leave some out: {request.option(fitting)}" if len(fitting) > 1 else "."
        raise DataError(f"unequal lengths: {some(sizes, 12)}. Give every view one row for each sample{other}")

    # A square view lies as the others do.
    in_columns = {last == samples for first, last in ends.values() if first != last} == {True}
    turned = [name for name, (first, last) in ends.items() if last == samples and (first != last or in_columns)]
    if turned:
        request.notes.append(f"transposed, as the samples were in columns: {some(turned, 12)}")
    for name in ends:
        view = views[name]
        if view.ndim > 2:
            request.notes.append(f"flattened {name} ({shape_text(view)}) to one row a sample")
            view = np.moveaxis(view, -1 if name in turned else 0, 0)
            views[name] = view.reshape(len(view), -1)
        elif name in turned:
            views[name] = view.T
    return views


def _is_matrix(value: Any) -> bool:
    return bool(value.ndim >= 2 and value.dtype.kind in "biufc" and min(value.shape) > 1)


def _is_discrete(value: Any) -> bool:
    values = value.data if sparse.issparse(value) else value
    return bool(values.dtype.kind != "f" or np.array_equal(values, values.round(), equal_nan=True))


def _could_be_labels(name: str, value: Any) -> bool:
    """Tells labels from the Y of an X, Y pair of views."""
    if not _is_matrix(value):
        return bool(value.ndim)
    try:
        label_vector(name, value)
    except DataError:
        return leaf(name).casefold().rstrip("0123456789") != "y" or (_is_discrete(value) and min(value.shape) <= 10)
    return True


def _find_labels(candidates: Variables, variables: Variables, request: Request) -> list[str]:
    sides = {side for value in variables.values() if _is_matrix(value) for side in value.shape}
    named = [
        name
        for name, value in candidates.items()
        if LABELS.fullmatch(leaf(name)) and not leaf(name).lower().endswith("names") and _could_be_labels(name, value)
    ]
    vectors = {name: np.ravel(value) for name, value in candidates.items() if not sparse.issparse(value)}
    vectors = {name: v for name, v in vectors.items() if len(v) in sides and not _is_matrix(candidates[name])}
    classlike = [name for name, v in vectors.items() if _is_discrete(v) and 2 * len(set(v.tolist())) <= len(v)]
    # A list of class names may be called `classes` too, and a target may be a measurement.
    fitting = [name for name in named if name in classlike] or [name for name in named if _is_matrix(candidates[name])]
    if found := fitting or named:
        return found
    found = [name for name in classlike if "{" not in name and not BOOKKEEPING.fullmatch(leaf(name))]
    if len(found) == 1:
        request.notes.append(f"took {found[0]} for the labels: it is the only variable with one class a sample")
    return found


def _labels(names: list[str], variables: Variables, request: Request) -> np.ndarray | None:
    """The labels that these variables agree on."""
    try:
        first, *others = (label_vector(name, variables[name]) for name in names)
        for name, other in zip(names[1:], others, strict=True):
            if not np.array_equal(class_indices(first)[0], class_indices(other)[0]):
                raise DataError(
                    f"{names[0]} and {name} could each be the labels, and they disagree. "
                    f"Choose among {some(names)}: {request.option(labels=names[0])}"
                )
    except DataError as error:
        if request.need_labels or request.labels:
            raise
        request.notes.append(f"read without labels: {error}")
        return None
    return first


def _find_views(variables: Variables, labels: np.ndarray | None, request: Request) -> list[str]:
    numeric = {name: value for name, value in variables.items() if value.ndim and value.dtype.kind in "biufc"}
    series = defaultdict(list)  # X{1}, X{2} or X1, X2
    for name in numeric:
        if numbered := re.fullmatch(r"(.*?)(\{\d+\}|[_ ]?\d+)", name):
            series[numbered[1].casefold()].append(name)
    groups = {
        stem: sorted(names, key=natural)
        for stem, names in series.items()
        if len(names) > 1 and any(_is_matrix(numeric[name]) for name in names) and not BOOKKEEPING.fullmatch(leaf(stem))
    }
    usual = [names for stem, names in groups.items() if VIEWS.fullmatch(leaf(stem))]
    cells = usual or [names for names in groups.values() if names[0].endswith("}")]
    if len(cells) > 1:
        choices = " or ".join(request.option(names) for names in cells[:3])
        raise DataError(f"holds {len(cells)} sets of views. Choose one: {choices}")
    if cells:
        return cells[0]

    free = [name for name, value in numeric.items() if _is_matrix(value) and not BOOKKEEPING.fullmatch(leaf(name))]
    square = [name for name in free if labels is not None and numeric[name].shape == (len(labels), len(labels))]
    if 1 < len(square) < len(free):
        raise DataError(
            f"{some(square)} are square, like graphs over the samples, and the other matrices are features: which "
            f"are views is your choice. For all of them: {request.option(free)}"
        )
    # A table of which sample has which view is checked later, and is no view.
    marks = [name for name in free if min(numeric[name].shape) == len(free) - 1 > 1 and _is_binary(numeric[name])]
    views = {name: numeric[name] for name in free if name not in marks}
    marks = [name for name in marks if _absent(views, numeric[name])]
    return sorted((name for name in free if name not in marks), key=natural)


def _is_binary(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and bool(np.isin(value, (0, 1)).all())


def _absent(views: Variables, mask: np.ndarray) -> dict[str, np.ndarray]:
    """For each view, its blank rows, if a column of the mask marks just those."""
    found = {}
    for name, view in views.items():
        if view.ndim == 2 and view.shape[0] in mask.shape and (blank := blank_rows(view)).any():
            columns = mask.T if len(mask) == len(blank) else mask
            if any((column == 0).any() and blank[column == 0].all() for column in columns):
                found[name] = np.flatnonzero(blank)
    return found


def _refuse_missing_views(views: Variables, unused: Variables) -> None:
    for name, mask in unused.items():
        if _is_matrix(mask) and min(mask.shape) <= 32 and _is_binary(mask) and (absent := _absent(views, mask)):
            gaps = "; ".join(f"{view} in {len(rows)} rows ({some(list(rows + 1), 3)})" for view, rows in absent.items())
            raise DataError(
                f"{name} marks missing views: {gaps}. Incomplete data is not supported: "
                "keep only the samples that have every view."
            )
