"""The checks that every method passes, for use on your own class too."""

import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from benchmark.messages import cause, listed
from benchmark.methods.adapter import adapted, unwrapped
from benchmark.models.core.laplacian import affinity_map
from benchmark.models.core.order import shuffled

FITS = ("fit_transform", "fit_predict", "fit")
ROWS = 150
CLASSES = 3
USUAL = (64, 60)  # the views' widths
UNUSUAL = [(64, 60, 3), (300, 200)]
MOST_CHANCE = 0.5  # a third, and 4.3 standard errors


def check_method(method: Any) -> None:
    """Raise AssertionError, naming the fault, unless a class or an unfitted instance behaves as the benchmark expects.

    It is fitted a few times on 150 rows of three classes, in two views of 64 and 60 features. It may refuse the other
    data, with a warning: a third view of 3 features, views of 300 and 200, and rows that are mostly duplicates.
    """
    checker = _Checker(adapted(method))
    checker.require(checker.learns, "has no fit_transform, fit_predict or fit")
    checker.usual_data()
    for widths in UNUSUAL:
        with checker.may_refuse():
            checker.fit(*_blobs(widths))
    if not checker.classifies:
        for views in _tied_views():
            with checker.may_refuse():
                checker.row_order(views)


class _Raised(AssertionError):
    """The method raised."""


class _Checker:
    def __init__(self, template: Any) -> None:
        self.template = template
        self.name = template.title
        self.learns = any(hasattr(getattr(template, "_method", template), name) for name in FITS)
        self.classifies = hasattr(template, "decision_function")

    def require(self, holds: Any, fault: str) -> None:
        if not holds:
            raise AssertionError(f"{self.name} {fault}")

    def fit(self, views: list[np.ndarray], labels: np.ndarray) -> tuple[Any, np.ndarray]:
        given = [view.copy() for view in views]
        with self._naming(views):
            method = clone(self.template).set_params(random_state=0)
            if self.classifies:
                method.fit(given, np.where(labels[:, None] == np.arange(CLASSES), 1, -1))
            output = self._apply(method, given) if self.classifies else _scored(method.fit(given, labels))
        self.require(output.ndim == 2 and len(output) == ROWS, f"returns shape {output.shape} on {_described(views)}")
        self.require(np.isfinite(output).all(), f"returns NaN or infinity on {_described(views)}")
        unchanged = len(given) == len(views) and all(map(np.array_equal, given, views, strict=True))
        self.require(unchanged, "changes the views that it is given")
        return method, output

    def usual_data(self) -> None:
        views, labels = _blobs(USUAL)
        fitted, output = self.fit(views, labels)
        self.require(np.allclose(self.fit(views, labels)[1], output), "differs between two fits with one random_state")
        accuracy = KNeighborsClassifier(1).fit(output[::2], labels[::2]).score(output[1::2], labels[1::2])
        self.require(accuracy > 0.6, "loses the classes of an easy problem: are its rows in the input's order?")
        self._parameters_are_kept(fitted)
        try:
            restored = pickle.loads(pickle.dumps(fitted))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise AssertionError(f"{self.name} cannot be pickled once fitted: {error}") from error
        if self.classifies or (hasattr(fitted, "transform") and hasattr(fitted, "fit_transform")):
            with self._naming(views):
                every = self._apply(fitted, views)
                few = self._apply(restored, [view[:7] for view in views])
            self.require(
                every.shape == (output if self.classifies else fitted.embedding_).shape,
                "gives new rows another shape than the fitted ones",
            )
            same = few.shape == every[:7].shape and np.allclose(few, every[:7], atol=0.02 * every.std())
            self.require(same, "gives a new row a result that depends on the rows beside it, or on pickling")

    def row_order(self, views: list[np.ndarray]) -> None:
        """The labels are sorted, and have nothing to do with the views. So only a row's position can tell them."""
        order = shuffled(ROWS)
        labels = np.arange(ROWS) * CLASSES // ROWS
        output = self.fit(views, labels)[1][order]
        nearest = NearestNeighbors(n_neighbors=3).fit(output).kneighbors(return_distance=False)
        accuracy = np.mean(labels[order][nearest] == labels[order][:, None])
        self.require(
            accuracy < MOST_CHANCE,
            f"depends on the order of the rows: on noise sorted by class, {accuracy:.0%} of a row's neighbours are of "
            "its class, where chance is 33%. Shuffle the rows before it breaks ties or cuts batches",
        )

    @contextmanager
    def may_refuse(self) -> Iterator[None]:
        try:
            yield
        except _Raised as error:
            warnings.warn(str(error), stacklevel=4)

    @contextmanager
    def _naming(self, views: list[np.ndarray]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise _Raised(f"{self.name} fails on {_described(views)}: {cause(error)}") from error

    def _parameters_are_kept(self, fitted: Any) -> None:
        instance = unwrapped(fitted)
        if hasattr(instance, "get_params"):
            given = self.template.get_params()
            set_by_us = ("random_state", "seed", "n_classes", "n_clusters")
            held = {name: value for name, value in instance.get_params(deep=False).items() if name not in set_by_us}
            changed = [name for name, value in held.items() if name in given and repr(value) != repr(given[name])]
            self.require(not changed, f"changes its parameters in fit: {', '.join(changed)}")

    def _apply(self, method: Any, views: list[np.ndarray]) -> np.ndarray:
        if not self.classifies:
            return method.transform(views)
        scores = method.decision_function(views)
        return scores[-1] if scores.ndim == 3 else scores


def _scored(fitted: Any) -> np.ndarray:
    """What a table would cluster, as rows."""
    beside = getattr(fitted, "beside_", {})
    if "clusters" in beside:
        return np.eye(beside["clusters"].max() + 1)[beside["clusters"]]
    if "affinity" in beside:
        return affinity_map(beside["affinity"], CLASSES)
    return fitted.embedding_


def _described(views: list[np.ndarray]) -> str:
    return f"{ROWS} rows in views of {listed(str(view.shape[1]) for view in views)} features"


def _blobs(widths: tuple[int, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    generator = np.random.default_rng(0)
    labels = generator.permutation(ROWS) % CLASSES
    views = [generator.normal(size=(CLASSES, d))[labels] + 0.1 * generator.normal(size=(ROWS, d)) for d in widths]
    return [(view - view.min(0)) / np.ptp(view, axis=0) for view in views], labels


def _tied_views() -> Iterator[list[np.ndarray]]:
    """Noise in which many distances are equal: a few rows repeated, and rare words."""
    generator = np.random.default_rng(0)
    repeated = generator.integers(5, size=ROWS)
    yield [generator.random((5, width))[repeated] for width in USUAL]
    yield [np.eye(width)[generator.integers(width, size=ROWS)] for width in UNUSUAL[-1]]
