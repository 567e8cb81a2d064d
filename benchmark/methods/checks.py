"""The checks that every method passes, for use on your own class too."""

import pickle
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from benchmark.methods.adapter import adapted

ROWS, CLASSES = 90, 3
LAYOUTS = {"two views": (12, 8), "three views, one of them narrow": (12, 8, 3), "more features than rows": (150, 100)}


def check_method(method: Any) -> None:
    """Raise AssertionError, naming the fault, unless a class or an unfitted instance behaves as the benchmark expects.

    It is fitted a few times on 90 rows of three well-separated classes, scaled to [0, 1].
    """
    template = adapted(method)
    name = _name(template)
    _require(hasattr(template, "fit_transform") or hasattr(template, "decision_function"), name, "has no fit_transform")
    for layout, widths in LAYOUTS.items():
        views, labels = _blobs(widths)
        given = [view.copy() for view in views]
        fitted, output = _fit(template, given, labels)
        _require(
            output.ndim == 2 and len(output) == ROWS, name, f"returns shape {output.shape} for {ROWS} rows, on {layout}"
        )
        _require(np.isfinite(output).all(), name, f"returns NaN or infinity on {layout}")
        _require(all(map(np.array_equal, given, views)), name, "changes the views that it is given")
        if layout == "two views":
            _require(
                np.allclose(_fit(template, views, labels)[1], output),
                name,
                "differs between two fits with one random_state",
            )
            accuracy = KNeighborsClassifier(1).fit(output[::2], labels[::2]).score(output[1::2], labels[1::2])
            _require(accuracy > 0.6, name, "loses the classes of an easy problem: are its rows in the input's order?")
            _check_fitted(template, fitted, views, output.shape[1])


def _check_fitted(template: Any, fitted: Any, views: list[np.ndarray], width: int) -> None:
    name = _name(template)
    if hasattr(template, "get_params"):
        before, after = (repr(clone(one).get_params() | {"random_state": 0, "seed": 0}) for one in (template, fitted))
        _require(before == after, name, "changes its parameters in fit")
    try:
        restored = pickle.loads(pickle.dumps(fitted))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise AssertionError(f"{name} cannot be pickled once fitted: {error}") from error
    if hasattr(fitted, "transform") or hasattr(fitted, "decision_function"):
        every, few = _apply(fitted, views), _apply(restored, [view[:7] for view in views])
        _require(every.shape == (ROWS, width), name, "gives new rows another shape than the fitted ones")
        same = few.shape == (7, width) and np.allclose(few, every[:7], atol=0.02 * every.std())
        _require(same, name, "gives a new row a result that depends on the rows beside it, or on pickling")


def _fit(template: Any, views: list[np.ndarray], labels: np.ndarray) -> tuple[Any, np.ndarray]:
    method = clone(template).set_params(random_state=0)
    if hasattr(method, "decision_function"):
        method.fit(views, np.where(labels[:, None] == np.arange(CLASSES), 1, -1))
        return method, _apply(method, views)
    return method, method.fit_transform(views, labels)


def _apply(method: Any, views: list[np.ndarray]) -> np.ndarray:
    if not hasattr(method, "decision_function"):
        return method.transform(views)
    scores = method.decision_function(views)
    return scores[-1] if scores.ndim == 3 else scores


def _blobs(widths: tuple[int, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    generator = np.random.default_rng(0)
    labels = generator.permutation(ROWS) % CLASSES
    views = [generator.normal(size=(CLASSES, d))[labels] + 0.1 * generator.normal(size=(ROWS, d)) for d in widths]
    return [(view - view.min(0)) / np.ptp(view, axis=0) for view in views], labels


def _require(holds: Any, name: str, fault: str) -> None:
    if not holds:
        raise AssertionError(f"{name} {fault}")


def _name(method: Any) -> str:
    return str(getattr(method, "title", method))
