"""What every reader of a user's data gives, and the rules on labels that turn it into a dataset."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from benchmark.datasets.canonical import class_indices
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.cells import missing
from benchmark.datasets.readers.leaks import LEAST_EVIDENCE, restating_columns
from benchmark.datasets.readers.request import Request
from benchmark.datasets.validation import check_lengths, matrix, validated
from benchmark.gaps import observed_in, observed_rows, without_gaps


@dataclass(frozen=True)
class Samples:
    views: dict[str, Any]  # each with a row for each sample
    labels: np.ndarray | None = None  # one a sample, or with `train` a table as `Dataset` has it
    ids: np.ndarray | None = None
    features: dict[str, list[str]] = field(default_factory=dict)  # their names, for the views that have them
    id_columns: list[str] = field(default_factory=list)  # the headings of those that paired the rows
    train: np.ndarray | None = None  # of data that was saved in parts: true in all but the last

    def with_labels(self, labels: np.ndarray | None) -> Self:
        return replace(self, labels=labels)

    def rows(self, kept: np.ndarray) -> Self:
        """Without ids, the rows' numbers then say which they were."""
        views = {name: view[kept] for name, view in self.views.items()}
        ids = (1 + kept).astype(str) if self.ids is None else self.ids[kept]
        labels, train = (None if each is None else each[kept] for each in (self.labels, self.train))
        return replace(self, views=views, labels=labels, ids=ids, train=train)


def dataset_of(samples: Samples, name: str, source: str, request: Request) -> Dataset:
    samples = replace(samples, views={key: matrix(key, view) for key, view in samples.views.items()})
    check_lengths(samples.views, samples.labels)
    samples = _with_a_view(samples, request)
    if samples.labels is not None and samples.labels.ndim == 2:
        dataset = _with_several_classes(samples, samples.labels, name, source, request)
    else:
        if samples.labels is not None:
            samples = _settled(samples, _spelt_alike(samples.labels, request), request)
        dataset = validated(name, source, samples.views, samples.labels, request.notes)
        dataset = replace(dataset, saved_split=samples.train)
    return replace(dataset, ids=None if samples.ids is None else tuple(map(str, samples.ids)))


def _with_several_classes(samples: Samples, marks: np.ndarray, name: str, source: str, request: Request) -> Dataset:
    # Some column matches a rare class by chance.
    common = [np.where(column == 0, -1, column > 0) for column in marks.T if (column > 0).sum() >= LEAST_EVIDENCE]
    leaks = {} if request.leaks == "keep" else _leaks(samples, common, request)
    dataset = validated(name, source, _without(leaks, samples, request).views, None, request.notes)
    class_names = tuple(f"class {number}" for number in range(1, marks.shape[1] + 1))
    return replace(dataset, labels=marks, class_names=class_names, train=samples.train)


def _with_a_view(samples: Samples, request: Request) -> Samples:
    if len(samples.views) < 2:
        return samples
    observed = observed_in(list(samples.views.values()))
    kept = observed.all(1) if request.unmatched == "drop" else observed.any(1)
    if kept.all():
        return samples
    if not request.unmatched:
        raise DataError(
            f"rows {some(list(np.flatnonzero(~kept) + 1))} have no view at all. Remove them, or keep the others: "
            f"{request.option(unmatched='missing')}"
        )
    if kept.sum() < 2:
        raise DataError(f"only {kept.sum()} of the samples have every view: leave out unmatched=drop.")
    lacked = "a view" if request.unmatched == "drop" else "every view"
    request.note(f"{(~kept).sum()} of the {len(observed)} samples are left out, as they lack {lacked}")
    return samples.rows(np.flatnonzero(kept))


def _settled(samples: Samples, labels: np.ndarray, request: Request) -> Samples:
    """A missing label is never a class, and nothing that restates the labels is a feature."""
    absent = _unlabelled(labels, request)
    if absent.any() and request.need_labels and request.unlabelled != "drop":
        raise _missing_labels(labels, absent, request)
    labelled = samples.with_labels(labels)
    if absent.any():
        labelled = labelled.rows(np.flatnonzero(~absent))
    leaks = {}
    if request.leaks != "keep" and not absent.all():
        leaks = _leaks(labelled, [class_indices(labels[~absent])[0]], request)
    if absent.any() and request.unlabelled == "drop":
        request.note(f"{absent.sum()} of the {len(absent)} samples are left out, as they have no label")
    elif absent.any():
        request.note(f"read without labels, as {absent.sum()} samples have none")
        labelled = samples.with_labels(None)
    return _without(leaks, labelled, request)


def _without(leaks: dict[str, list[int]], samples: Samples, request: Request) -> Samples:
    views = {
        name: view[:, np.delete(np.arange(view.shape[1]), leaks[name])] if name in leaks else view
        for name, view in samples.views.items()
        if len(leaks.get(name, ())) < view.shape[1]
    }
    if len(views) < min(2, len(samples.views)):
        raise DataError(
            f"{some([name for name in leaks if name not in views])} only restates the labels, which leaves too few "
            f"views. If it was measured: {request.option(leaks='keep')}"
        )
    return replace(samples, views=views)


def _leaks(samples: Samples, labellings: list[np.ndarray], request: Request) -> dict[str, list[int]]:
    """By view, the columns that restate any of these ways to class the rows, in which −1 is no class."""
    found = {}
    for name, view in samples.views.items():
        rows = without_gaps(view)
        observed = observed_rows(view)
        restating = set()
        for labelling in labellings:
            known = labelling[observed] >= 0
            classes = np.unique(labelling[observed][known], return_inverse=True)[1]
            restating |= set(restating_columns(rows if known.all() else rows[known], classes))
        if restating:
            found[name] = sorted(restating)
    for name, columns in found.items():
        titles = [samples.features[name][j] if name in samples.features else j + 1 for j in columns]
        whole = len(columns) == samples.views[name].shape[1]
        what = f"{name} is no view" if whole else f"{name}: column {some(titles)} is not a feature"
        request.note(f"{what}, as it restates the labels (leaks=keep keeps it)")
    return found


def _unlabelled(labels: np.ndarray, request: Request) -> np.ndarray:
    if labels.dtype.kind in "biuf":
        return ~np.isfinite(labels)
    spellings = set(labels.tolist())
    absent = {""} if request.classes == "literal" else missing(spellings) | spellings & {"inf", "-inf"}
    return np.isin(labels, list(absent))


def _missing_labels(labels: np.ndarray, absent: np.ndarray, request: Request) -> DataError:
    text = (
        f"the labels are missing or NaN in rows {some(list(np.flatnonzero(absent) + 1))}. Label those samples, or "
        f"leave them out: {request.option(unlabelled='drop')}"
    )
    if labels.dtype.kind not in "biuf" and "" not in labels[absent]:
        text += f"\nIf {labels[absent][0]} is a class: {request.option(classes='literal')}"
    return DataError(text)


def _spelt_alike(labels: np.ndarray, request: Request) -> np.ndarray:
    if labels.dtype.kind in "biuf":
        return labels
    labels = np.array([" ".join(label.split()) for label in labels.astype(str).tolist()])
    spellings = sorted(set(labels.tolist()))
    first = {spelling.casefold(): spelling for spelling in reversed(spellings)}
    absent = missing(spellings)
    twins = [each for each in spellings if first[each.casefold()] != each and each not in absent]
    if not twins or request.classes == "literal":
        return labels
    if request.classes != "caseless":
        raise DataError(
            f"the labels {first[twins[0].casefold()]} and {twins[0]} differ only in letter case. If they are one "
            f"class: {request.option(classes='caseless')}\nIf they are two: {request.option(classes='literal')}"
        )
    request.note("labels that differ only in letter case are one class")
    return np.array([first[label.casefold()] for label in labels.tolist()])
