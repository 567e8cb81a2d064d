"""Data that is saved as a training part and a test part. They are stacked, since these tables learn from all rows."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.datasets.canonical import class_indices
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.names import BOOKKEEPING, leaf
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples

# The short forms count only as words of their own, or after one capital, as in Xtr.
PARTS = {
    part: re.compile(
        rf"[-_. ]?(?i:{long})(?![a-z]{{2}})[-_. ]?|(?:^|[-_. ]|(?<=^[A-Z]))(?i:{short})(?![A-Za-z])[-_. ]?"
    )
    for part, long, short in [
        ("training", "train(?:ing)?", "trn?"),
        ("validation", "valid(?:ation)?", "val|dev"),
        ("test", "test(?:ing)?", "te|tst?"),
    ]
}


def parts_of(things: dict[str, Any], request: Request) -> dict[str, dict[str, Any]]:
    """By part, its things, named without the part's word. Empty unless two things come in both parts."""
    found: dict[str, dict[str, Any]] = {}
    for part, pattern in PARTS.items():
        rests = {_without(pattern, name): name for name in things if pattern.search(name)}
        # Beside the whole, its parts are copies.
        if kept := {rest: name for rest, name in rests.items() if rest and rest not in things and not _is_index(rest)}:
            found[part] = kept
    in_both = found.get("training", {}).keys() & found.get("test", {}).keys()
    asks_for_one = any(pattern.search(name) for pattern in PARTS.values() for name in request.views or ())
    if len(in_both) < 2 or asks_for_one:
        return {}
    common = {name: thing for name, thing in things.items() if not any(name in its.values() for its in found.values())}
    return {part: common | {rest: things[name] for rest, name in names.items()} for part, names in found.items()}


def _without(pattern: re.Pattern[str], name: str) -> str:
    before, after = pattern.split(name, 1)
    glue = "" if not (before and after) or after[0] == "{" else "_"
    return before + glue + after


def _is_index(name: str) -> bool:
    return bool(BOOKKEEPING.fullmatch(leaf(name))) and not re.fullmatch(r"(.*_)?ids?", name, re.IGNORECASE)


def _check_one_coding(parts: dict[str, Samples], request: Request) -> None:
    training, test = (set(class_indices(np.asarray(parts[part].labels))[1]) for part in ("training", "test"))
    if training - test and test - training:
        raise DataError(
            f"only the training part has the class {min(training - test)}, and only the test part "
            f"{min(test - training)}. Save their labels alike, or if that is so: {request.option(classes='literal')}"
        )


def stacked(parts: dict[str, Samples], request: Request) -> Samples:
    first = parts["training"]
    layouts = {
        part: ({name: view.shape[1] for name, view in samples.views.items()}, samples.features, samples.labels is None)
        for part, samples in parts.items()
    }
    for part, layout in layouts.items():
        if layout != layouts["training"]:
            raise DataError(
                f"the {part} part differs from the training part in its views, their columns or its labels: they have "
                f"{layout[0]} and {layouts['training'][0]} features. Save the parts alike."
            )
    if first.labels is not None and request.classes != "literal":
        _check_one_coding(parts, request)
    sizes = [f"{part} ({next(iter(samples.views.values())).shape[0]} rows)" for part, samples in parts.items()]
    request.note(f"the parts were stacked: {some(sizes)}")
    views = {name: [samples.views[name] for samples in parts.values()] for name in first.views}
    has_ids = all(samples.ids is not None for samples in parts.values())
    return Samples(
        {
            name: sparse.vstack(each, "csr") if any(map(sparse.issparse, each)) else np.vstack(each)
            for name, each in views.items()
        },
        None if first.labels is None else np.concatenate([np.asarray(samples.labels) for samples in parts.values()]),
        np.concatenate([np.asarray(samples.ids) for samples in parts.values()]) if has_ids else None,
        first.features,
    )
