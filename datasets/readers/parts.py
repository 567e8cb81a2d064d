"""Data that is saved as a training part and a test part. They are stacked, and the split is noted."""

import re
from typing import Any

import numpy as np

from benchmark.datasets.canonical import class_indices, stacked_rows
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.names import BOOKKEEPING, MASKS, leaf
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples

WORDS = {  # the long forms and the short
    "training": ("train(?:ing|val)?", "trn?"),
    "validation": ("valid(?:ation)?", "val|dev"),
    "test": ("test(?:ing)?", "te|tst?"),
}
# A long form may also be as in xtrain or dataTrain, and a short one as in Xtr. Neither is in strain.
LONG = r"[-_. ]?(?:(?<![A-Za-z])|(?<=^[A-Zxy])|(?=[A-Z]))(?i:{})(?![a-z]{{2}})[-_. ]?"
SHORT = r"(?:^|[-_. ]|(?<=^[A-Z]))(?i:{})(?![A-Za-z])[-_. ]?"
PARTS = {part: re.compile(f"{LONG.format(long)}|{SHORT.format(short)}") for part, (long, short) in WORDS.items()}


def parts_of(things: dict[str, Any], request: Request) -> dict[str, dict[str, Any]]:
    """By part, its things, named without the part's word. Empty unless two things come in both parts."""
    found: dict[str, dict[str, Any]] = {}
    joined = [name for name in things if "trainval" in name.casefold()]  # VOC's training and validation parts in one
    for name in things:
        part, rest = _split(name)
        if joined and part != "test" and name not in joined:
            continue
        # Beside the whole, its parts are copies.
        marks_views = MASKS.fullmatch(rest) and sum(side > 1 for side in getattr(things[name], "shape", ())) == 2
        if part and rest and rest not in things and (marks_views or not _is_index(rest)):
            found.setdefault(part, {})[rest] = name
    held_out = found.get("test", {}) | found.get("validation", {})
    in_both = found.get("training", {}).keys() & held_out.keys()
    asks_for_one = any(without_part(name) in in_both for name in request.views or () if name not in in_both)
    if len(in_both) < 2 or asks_for_one:
        return {}
    common = {
        name: thing
        for name, thing in things.items()
        if not any(name in its.values() for its in found.values()) and without_part(name) not in in_both
    }
    return {
        part: common | {rest: things[name] for rest, name in names.items()}
        for part in PARTS
        if (names := found.get(part))
    }


def without_part(name: str) -> str:
    return _split(name)[1]


def _split(name: str) -> tuple[str, str]:
    """The part, or none, and the rest of the name. Of two such words, the last decides."""
    matches = [(match.span(), part) for part, pattern in PARTS.items() for match in pattern.finditer(name)]
    if not matches:
        return "", name
    (start, end), part = max(matches)
    before, after = name[:start], name[end:]
    glue = "" if not (before and after) or after[0] == "{" else "_"
    return part, before + glue + after


def _is_index(name: str) -> bool:
    return bool(BOOKKEEPING.fullmatch(leaf(name))) and not re.fullmatch(r"(.*_)?ids?", name, re.IGNORECASE)


def _check_one_coding(parts: dict[str, Samples], request: Request) -> None:
    training, *_, test = (set(class_indices(np.asarray(samples.labels))[1]) - {"nan"} for samples in parts.values())
    if training - test and test - training:
        raise DataError(
            f"only the training part has the class {min(training - test)}, and only the held-out part "
            f"{min(test - training)}. Save their labels alike, or if that is so: {request.option(classes='literal')}"
        )


def _check_alike(part: str, samples: Samples, training: Samples) -> None:
    ours, theirs = ({name: view.shape[1] for name, view in each.views.items()} for each in (samples, training))
    if ours != theirs:
        difference = f"its views: they have {ours} and {theirs} features"
    elif samples.features != training.features:
        difference = "the headings of its columns"
    elif (samples.labels is None) != (training.labels is None):
        difference = "its labels: only one of them has any"
    else:
        return
    raise DataError(f"the {part} part differs from the training part in {difference}. Save the parts alike.")


def stacked(parts: dict[str, Samples], request: Request) -> Samples:
    first = parts["training"]
    for part, samples in parts.items():
        _check_alike(part, samples, first)
    if first.labels is not None and first.labels.ndim == 1 and request.classes != "literal":
        _check_one_coding(parts, request)
    lengths = [next(iter(samples.views.values())).shape[0] for samples in parts.values()]
    sizes = [f"{part} ({length} rows)" for part, length in zip(parts, lengths, strict=True)]
    request.note(f"the parts were stacked: {some(sizes)}")
    has_ids = all(samples.ids is not None for samples in parts.values())
    return Samples(
        {name: stacked_rows([samples.views[name] for samples in parts.values()]) for name in first.views},
        None if first.labels is None else np.concatenate([np.asarray(samples.labels) for samples in parts.values()]),
        np.concatenate([np.asarray(samples.ids) for samples in parts.values()]) if has_ids else None,
        first.features,
        train=np.arange(sum(lengths)) < sum(lengths[:-1]),
    )
