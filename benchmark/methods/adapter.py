"""Turns a user's class into one of our estimators: how it is built, seeded and called, and what its output means.

Every command, `benchmark.method`, the shared checks and the AP table reach a user's class through here.
"""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from benchmark.gaps import hidden
from benchmark.methods import outputs
from benchmark.methods.building import build
from benchmark.methods.feed import Feed, dense_bytes
from benchmark.methods.outputs import as_array
from benchmark.methods.plugins import Surroundings
from benchmark.methods.seeding import drew_since, seeded
from benchmark.methods.traits import (
    class_of,
    parameters_of,
    stacks,
    takes_observed,
    title_of,
)
from benchmark.models.estimator import Estimator, Method, Shapes, Views, masked

_drawing_globally: set[type] = set()


def _offers(name: str) -> Callable[[Adapter], bool]:
    return lambda adapter: hasattr(adapter._method, name)


class Adapter:
    """`method` is a class or an unfitted instance. Each fit builds a new instance, whose attributes show through."""

    _method: Any
    _surroundings: Surroundings | None
    _parameters: dict[str, Any]
    instance_: Any
    _feed: Feed
    filled_: bool  # it was fitted on means in place of missing views
    beside_: dict[str, Any]  # its own `clusters` or its `affinity`, if it is scored by those

    def __init__(self, method: Any, surroundings: Surroundings | None = None, /, **parameters: Any) -> None:
        self._method = method
        self._surroundings = surroundings
        self._parameters = {}
        self._feed = Feed()
        self.set_params(**parameters)

    @property
    def title(self) -> str:
        return title_of(self._cls)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"random_state": None} | parameters_of(self._method) | self._parameters

    def set_params(self, **parameters: Any) -> Self:
        """`seed` and `random_state` are two names for the seed, unless both are given."""
        if "seed" in parameters:
            parameters.setdefault("random_state", parameters.pop("seed"))
        self._parameters = self._parameters | parameters
        return self

    def check(self, shapes: Shapes) -> None:
        """Raise if the class refuses its parameters, or views of these shapes. Trains nothing."""
        instance = self._unfitted()
        if isinstance(instance, Estimator):
            instance.check(shapes)

    def memory(self, views: Views) -> int:
        if issubclass(self._cls, Estimator):
            return int(self._unfitted().memory(views))
        return dense_bytes(views)

    def work(self, shapes: Shapes, complete: float) -> float:
        return float(self._unfitted().work(shapes, complete)) if issubclass(self._cls, Method) else 0

    def output_bytes(self, views: Views) -> int:
        if issubclass(self._cls, Method):
            return int(self._unfitted().output_bytes(views))
        return Method().output_bytes(views)

    def fitted_bytes(self, views: Views) -> int:
        if issubclass(self._cls, Method):
            return int(self._unfitted().fitted_bytes(views))
        return self.output_bytes(views)

    def fit(self, views: Views, y: Any = None, observed: Any = None) -> Self:
        """Only a classifier is shown `y`. Any other class is told at most how many classes there are."""
        if not hasattr(self._method, "decision_function"):
            self._learn(masked(views, observed), y)
            return self
        with self._running(self._seed):
            self.instance_ = self._build(y)
            self.instance_.fit(self._fit_inputs(views), np.array(y))
        return self

    @available_if(_offers("fit_transform"))
    def fit_transform(self, views: Views, y: Any = None, observed: Any = None) -> np.ndarray:
        self._learn(masked(views, observed), y)
        return self.embedding_

    @available_if(_offers("fit_predict"))
    def fit_predict(self, views: Views, y: Any = None, observed: Any = None) -> np.ndarray:
        return outputs.clusters(self._train("fit_predict", masked(views, observed), y), len(self._feed.observed))

    @available_if(_offers("transform"))
    def transform(self, views: Views, observed: Any = None) -> np.ndarray:
        shown = masked(views, observed, self._feed.features)
        return outputs.representation(self._apply("transform", shown), len(views))

    @available_if(_offers("decision_function"))
    def decision_function(self, views: Views) -> np.ndarray:
        return as_array(self._apply("decision_function", views))

    def stack_size(self, shapes: Shapes, device: str) -> int:
        return int(self._unfitted().stack_size(shapes, device)) if stacks(self._cls) else 1

    def fit_seeds(self, views: Views, seeds: Sequence[int]) -> list[Self]:
        """A fitted copy for each seed."""
        if stacks(self._cls):
            return self._fit_stack(seeds, lambda first: first.instance_.fit_seeds(first._fit_inputs(views), seeds))
        copies = [copy.copy(self).set_params(random_state=seed) for seed in seeds]
        for each in copies:
            each._learn(views)
        return copies

    def fit_masked(self, views: Views, seeds: Sequence[int], masks: Sequence[np.ndarray]) -> list[Self]:
        if self.stacks_masks:
            return self._fit_stack(seeds, lambda first: first.instance_.fit_masked(list(views), seeds, masks))
        return [self.fit_seeds(hidden(views, mask), [seed])[0] for seed, mask in zip(seeds, masks, strict=True)]

    @property
    def stacks_masks(self) -> bool:
        return stacks(self._cls) and issubclass(self._cls, Method) and self._cls.stacks_masks

    def _fit_stack(self, seeds: Sequence[int], fit: Callable[[Self], list[Any]]) -> list[Self]:
        first = copy.copy(self).set_params(random_state=seeds[0])
        first._feed = Feed()
        first.filled_ = False
        self._refuse_a_stack(seeds)
        with self._running(seeds[0]):
            first.instance_ = first._build()
            instances = fit(first)
            if drew_since(seeds[0]):
                _drawing_globally.add(self._cls)
        self._refuse_a_stack(seeds)
        copies = [copy.copy(first).set_params(random_state=seed) for seed in seeds]
        for each, instance in zip(copies, instances, strict=True):
            each.instance_ = instance
            each.embedding_ = as_array(instance.embedding_)
            each.beside_ = getattr(instance, "beside_", {})
            each.filled_ |= getattr(instance, "filled_", False)
        return copies

    def _train(self, name: str, views: Views, y: Any) -> Any:
        """An inherited fit_transform is taken apart where the class's own `fit` or `transform` must get the mask."""
        inherited = getattr(self._cls, name).__qualname__
        with self._running(self._seed):
            self.instance_ = self._build(y)
            inputs = self._fit_inputs(views)
            if inherited == "Method.fit_transform":
                name = "fit"
                self._feed.call(self.instance_, name, inputs)
                result = self.instance_.embedding_
            elif inherited == "TransformerMixin.fit_transform" and takes_observed(self._cls, "fit"):
                self._feed.call(self.instance_, "fit", inputs)
                result = self._feed.call(self.instance_, "transform", inputs)
            else:
                result = self._feed.call(self.instance_, name, inputs)
        if takes_observed(self._cls, name):
            self.filled_ = isinstance(self.instance_, Method) and getattr(self.instance_, "filled_", False)
        else:
            self.filled_ = not self._feed.observed.all()
        return result

    def _learn(self, views: Views, y: Any = None) -> None:
        """The first of fit_transform, fit_predict and fit that the class has decides how it is scored."""
        self.beside_ = {}
        if hasattr(self._method, "fit_transform"):
            found = self._train("fit_transform", views, y)
            self.beside_ = getattr(self.instance_, "beside_", {})  # a subclass of MFLVC has its own clusters
        else:
            self._cluster(views, y)
            found = getattr(self.instance_, "embedding_", None)
        if found is not None:
            self.embedding_ = outputs.representation(found, len(views))
            outputs.refuse_an_affinity(self.embedding_)
        elif self.beside_:
            self.embedding_ = np.empty((next(iter(self.beside_.values())).shape[0], 0))
        else:
            raise ValueError("it gave nothing: return a matrix from fit_transform, or set labels_ or affinity_ in fit")

    def _cluster(self, views: Views, y: Any) -> None:
        if hasattr(self._method, "fit_predict"):
            self.beside_["clusters"] = self.fit_predict(views, y)
            return
        self._train("fit", views, y)
        with self._running():
            if (labels := getattr(self.instance_, "labels_", None)) is not None:
                self.beside_["clusters"] = outputs.clusters(labels, len(self._feed.observed))
            elif (affinity := getattr(self.instance_, "affinity_", None)) is not None:
                self.beside_["affinity"] = outputs.affinity(affinity, len(self._feed.observed))

    @property
    def _cls(self) -> type:
        return class_of(self._method)

    @property
    def _seed(self) -> int | None:
        return self._parameters.get("random_state")

    @contextmanager
    def _running(self, seed: int | None = None) -> Iterator[None]:
        """Around any of the user's code."""
        with self._surroundings.entered() if self._surroundings else nullcontext(), seeded(seed):
            yield

    def _unfitted(self) -> Any:
        with self._running():
            return self._build()

    def _refuse_a_stack(self, seeds: Sequence[int]) -> None:
        """A seed's result would depend on the others in its stack. The run then fits each alone."""
        if len(seeds) > 1 and self._cls in _drawing_globally:
            raise RuntimeError(f"{self._cls.__name__} draws from the global generators: fit one seed at a time")

    def _build(self, y: Any = None) -> Any:
        return build(self._method, self._parameters, y)

    def _fit_inputs(self, views: Views) -> list[Any]:
        self._feed = Feed() if isinstance(self.instance_, Estimator) else Feed.fitted(self._method, views)
        inputs = self._feed.inputs(views)
        self.filled_ = not self._feed.observed.all() and bool(self._feed.scalers)
        return inputs

    def _apply(self, name: str, views: Views) -> Any:
        if "instance_" not in vars(self):
            raise NotFittedError(f"{self._cls.__name__} is not fitted yet")
        with self._running():
            return self._feed.call(self.instance_, name, self._feed.inputs(views))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "instance_":
            raise AttributeError(name)
        if "instance_" in vars(self) and hasattr(self.instance_, name):
            return getattr(self.instance_, name)
        if name in self.get_params():
            return self.get_params()[name]
        return getattr(self._method, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name.endswith("_"):
            super().__setattr__(name, value)
        else:
            self.set_params(**{name: value})

    def __sklearn_clone__(self) -> Self:
        return type(self)(self._method, self._surroundings, **copy.deepcopy(self._parameters))

    def __repr__(self) -> str:
        given = "".join(f", {name}={value!r}" for name, value in self._parameters.items())
        return f"Adapter({self._cls.__name__}{given})"


def unwrapped(fitted: Any) -> Any:
    return fitted.instance_ if isinstance(fitted, Adapter) else fitted


def adapted(method: Any) -> Any:
    """A new, unfitted estimator for a class or an instance, ours or a user's."""
    if class_of(method).__module__.startswith("benchmark."):
        return method() if inspect.isclass(method) else copy.deepcopy(method)
    return Adapter(method)
