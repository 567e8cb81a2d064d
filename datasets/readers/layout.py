"""Decides which of a file's variables are the views and the labels, and which way round each one lies."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.canonical import class_indices
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers import marks, masks
from benchmark.datasets.readers.containers import Variables
from benchmark.datasets.readers.names import ALSO_VIEWS, BOOKKEEPING, ID_VECTORS, LABELS, NUMBERED, VIEWS, leaf, natural
from benchmark.datasets.readers.parts import parts_of, stacked, without_part
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples
from benchmark.datasets.validation import is_class_table, label_vector, shape_text


def interpret(variables: Variables, request: Request) -> Samples:
    if parts := parts_of(variables, request):
        return _in_parts(parts, request)
    return _samples(_unstacked(variables, request), request)


def _in_parts(parts: dict[str, Variables], request: Request) -> Samples:
    if request.labels and request.labels not in parts["training"]:
        request = replace(request, labels=without_part(request.labels))
    labels = {}
    if table := _find_table(parts["training"], request):
        request = replace(request, labels=table)
        labels = marks.of_parts(table, parts, request)
    saved = parts.pop("training")
    read = {"training": _samples(saved, request, labels.get("training"))}
    # A square view cannot show how it lies, so it lies as in training.
    turned = {name: view.shape[0] != saved[name].shape[0] for name, view in read["training"].views.items()}
    as_training = replace(request, samples=["columns" if each else "rows" for each in turned.values()])
    for part, its in parts.items():
        is_square = all(name in its and len(set(its[name].shape)) == 1 for name in turned)
        read[part] = _samples(its, as_training if is_square and not request.samples else request, labels.get(part))
    return stacked(read, request)


def _find_table(variables: Variables, request: Request) -> str | None:
    """The variable that is the labels, if it has a column for each class. One that may be a view is the last resort."""
    if request.labels:
        named = select(request.labels, list(variables))
    else:
        free = {name: value for name, value in variables.items() if name not in (request.views or ())}
        doubtful = [name for name in free if leaf(name).casefold() in ALSO_VIEWS and _is_matrix(free[name])]
        others = {name: value for name, value in free.items() if name not in doubtful}
        named = _find_labels(others, variables, replace(request, notes=[]))
        if not named and sum(map(_is_matrix, variables.values())) > 2:
            named = [name for name in doubtful if is_class_table(variables[name])]
            if len(named) == 1:
                request.note(f"took {named[0]} for the labels: it has a column of 0 and 1 for each class")
    return named[0] if len(named) == 1 and is_class_table(variables[named[0]]) else None


def _samples(variables: Variables, request: Request, labels: np.ndarray | None = None) -> Samples:
    """`labels` are given where `marks` has read them."""
    asked = [name for wanted in request.views or () for name in select(wanted, list(variables))]
    others = {name: value for name, value in variables.items() if name not in asked}
    label_names = (
        select(request.labels, list(variables)) if request.labels else _find_labels(others, variables, request)
    )
    if label_names and labels is None:
        labels = _labels(label_names, variables, request)
    rest = {name: value for name, value in variables.items() if name not in label_names}
    candidates = {name: value for name, value in rest.items() if name.casefold() != str(request.observed).casefold()}
    names = asked or _find_views(candidates, labels, request)
    if labels is None and request.need_labels and len(names) > 1:
        held = some([f"{name} ({shape_text(value) or 'scalar'})" for name, value in variables.items()], 12)
        raise DataError(f"found no labels among {held}. Add them, or name them: {request.option(labels='NAME')}")

    unused = {name: value for name, value in rest.items() if name not in names}
    views, lists = masks.spread_out({name: variables[name] for name in names}, unused, request)
    views, marking = (views, lists) if lists else masks.marked(orient(views, labels, request), unused, request)
    unused = {name: value for name, value in unused.items() if name not in marking}
    ids = _ids(unused, views, request)
    if ignored := [name for name in unused if name not in ids]:
        request.note(f"ignored: {some(ignored, 30)}")
    return Samples(views, labels, next(iter(ids.values()), None))


def _unstacked(variables: Variables, request: Request) -> Variables:
    """A file's only matrix may be square ones in a stack, such as a kernel for each view."""
    matrices = [name for name, value in variables.items() if _is_matrix(value) and not LABELS.fullmatch(leaf(name))]
    if len(matrices) != 1 or (stack := variables[matrices[0]]).ndim != 3:
        return variables
    layers = np.moveaxis(stack, np.argmin(stack.shape), 0)
    if not len(layers) < layers.shape[1] == layers.shape[2]:
        return variables
    request.note(f"{matrices[0]} ({shape_text(stack)}) is a stack of square views, whose rows are read as features")
    others = {name: value for name, value in variables.items() if name != matrices[0]}
    return others | {f"{matrices[0]}{{{number}}}": layer for number, layer in enumerate(layers, 1)}


def _ids(unused: Variables, views: Variables, request: Request) -> dict[str, np.ndarray]:
    """The vectors that name each sample. A file's views are paired by position, so these must not say otherwise."""
    if request.by_position:
        return {}
    lengths = {view.shape[0] for view in views.values() if view.ndim}
    asked = [name for wanted in request.ids or () for name in select(wanted, list(unused))]
    named = asked or [name for name in unused if ID_VECTORS.fullmatch(leaf(name))]
    vectors = {name: np.ravel(unused[name]) for name in named if not sparse.issparse(unused[name])}
    vectors = {name: ids for name, ids in vectors.items() if _is_discrete(ids) and {len(ids), len(set(ids))} == lengths}
    ids = {name: np.array([str(each).removesuffix(".0") for each in vector]) for name, vector in vectors.items()}
    for (name, ours), (other, theirs) in combinations(ids.items(), 2):
        if np.isin(ours, theirs).mean() > 0.5 and not np.array_equal(ours, theirs):
            raise DataError(
                f"{name} and {other} list the samples in different orders. Save the views in one order, or if they "
                f"are: {request.option(ids='none')}"
            )
    if lacking := [name for name in asked if name not in ids]:
        raise DataError(f"{lacking[0]} does not hold one id for each sample.")
    return ids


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
    said = request.in_columns(list(ends))
    return _in_rows(
        views, [name for name in said if said[name]] if said else _turned(views, ends, labels, request), request
    )


def _turned(
    views: Variables, ends: dict[str, tuple[int, int]], labels: np.ndarray | None, request: Request
) -> list[str]:
    sides = Counter(side for pair in ends.values() for side in dict.fromkeys(pair))
    samples = sides.most_common(1)[0][0] if labels is None else len(labels)
    if labels is None and len(views) > 1 and sum(count == len(views) for count in sides.values()) > 1:
        request.note(
            f"no labels tell which side is the samples: taken to be the {samples} rows (samples=columns turns them)"
        )
    if any(samples not in pair for pair in ends.values()) and len(views) > 1:
        sizes = [f"{name} is {shape_text(view)}" for name, view in views.items()]
        sizes += [] if labels is None else [f"there are {samples} labels"]
        fitting = [name for name, pair in ends.items() if samples in pair]
        other = f", or leave some out: {request.option(views=fitting)}" if len(fitting) > 1 else "."
        raise DataError(f"unequal lengths: {some(sizes, 12)}. Give every view one row for each sample{other}")

    # A square view lies as the others do.
    in_columns = {last == samples for first, last in ends.values() if first != last} == {True}
    return [name for name, (first, last) in ends.items() if last == samples and (first != last or in_columns)]


def _in_rows(views: Variables, turned: list[str], request: Request) -> Variables:
    if turned:
        request.note(f"transposed, as the samples were in columns: {some(turned, 12)}")
    for name, view in views.items():
        if view.ndim > 2:
            request.note(f"flattened {name} ({shape_text(view)}) to one row a sample")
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
        request.note(f"took {found[0]} for the labels: it is the only variable with one class a sample")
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
        request.note(f"read without labels: {error}")
        return None
    return first


def _find_views(variables: Variables, labels: np.ndarray | None, request: Request) -> list[str]:
    numeric = {name: value for name, value in variables.items() if value.ndim and value.dtype.kind in "biufc"}
    series = defaultdict(list)
    for name in numeric:
        if numbered := NUMBERED.fullmatch(name):
            series[numbered[1].casefold()].append(name)
    groups = {
        stem: sorted(names, key=natural)
        for stem, names in series.items()
        if len(names) > 1 and any(_is_matrix(numeric[name]) for name in names) and not BOOKKEEPING.fullmatch(leaf(stem))
    }
    usual = [names for stem, names in groups.items() if VIEWS.fullmatch(leaf(stem))]
    cells = usual or [names for names in groups.values() if names[0].endswith("}")]
    if len(cells) > 1:
        choices = request.either("views", cells[:3])
        raise DataError(f"holds {len(cells)} sets of views. Choose one: {choices}")
    if cells:
        return cells[0]

    free = [name for name, value in numeric.items() if _is_matrix(value) and not BOOKKEEPING.fullmatch(leaf(name))]
    square = [name for name in free if labels is not None and numeric[name].shape == (len(labels), len(labels))]
    if 1 < len(square) < len(free):
        raise DataError(
            f"{some(square)} are square, like graphs over the samples, and the other matrices are features: which "
            f"are views is your choice. For all of them: {request.option(views=free)}"
        )
    # A table of which sample has which view is checked later, and is no view.
    marking = [
        name for name in free if masks.is_mask(name, numeric[name], {key: numeric[key] for key in free if key != name})
    ]
    return sorted((name for name in free if name not in marking), key=natural)
