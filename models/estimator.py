"""The interface of every method: a scikit-learn estimator over a list of views."""

import copy
import re
import tomllib
from annotationlib import Format
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_type_hints

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import assert_all_finite, check_array, check_is_fitted

from benchmark.datasets import paired
from benchmark.gaps import hidden, observed_in, observed_rows, unmasked, without_gaps
from benchmark.models.core import limits
from benchmark.models.core.order import shuffled, unshuffled
from benchmark.models.core.scaling import Scaler, Scaling, View, stays_sparse

Views = Sequence[View]
Shapes = Sequence[tuple[int, int]]

# A parameter's annotation is also its check.
Count = Annotated[int, Field(ge=1, strict=True)]
Natural = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Fraction = Annotated[float, Field(ge=0, lt=1, strict=True)]
BatchSize = Annotated[int, Field(ge=2, strict=True)]
Widths = Annotated[Sequence[Count], Field(min_length=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """What representation methods and classifiers share. The dataclass fields are the parameters."""

    title: ClassVar[str]
    citation: ClassVar[str]
    caveat: ClassVar[str] = ""  # a sentence for the caption of every table that shows the method
    deterministic: ClassVar[bool] = False  # if so, it is fitted once for all seeds
    recipe_file: ClassVar[Path | None] = None  # TOML, a table for each named recipe
    origins: ClassVar[dict[str, str]] = {}  # for the caption: how a recipe was chosen, if that took labels
    # The defaults that have changed since format 1 of the recipes, whose files leave defaults out.
    format_1_defaults: ClassVar[dict[str, Any]] = {}
    # For each parameter, a list of choices, (low, high) or (low, high, "log").
    search_space: ClassVar[dict[str, Any]] = {}

    random_state: int | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title", cls.__name__)  # a subclass must not appear under its parent's name

    @classmethod
    def recipes(cls) -> dict[str, dict[str, Any]]:
        return {"default": {}} | (tomllib.loads(cls.recipe_file.read_text("utf-8")) if cls.recipe_file else {})

    @classmethod
    def from_recipe(cls, recipe: str, **parameters: Any) -> Self:
        """The method with a named recipe's parameters, and any that are given in their place."""
        if recipe not in cls.recipes():
            raise ValueError(f"{cls.title} has no recipe {recipe!r}; it has {', '.join(cls.recipes())}")
        return cls(**cls.recipes()[recipe] | parameters)

    @classmethod
    def space(cls, recipe: str, view_names: Sequence[str]) -> dict[str, Any]:
        """What a sweep searches, in a suite that runs this recipe on these views."""
        return cls.search_space

    def check(self, shapes: Shapes) -> None:
        """Raise ValueError if the parameters are invalid, or unfit for views of these shapes. Trains nothing."""
        hints = get_type_hints(type(self), include_extras=True, format=Format.FORWARDREF)
        for field in fields(self):
            name = field.name
            value = getattr(self, name, field.default)
            native = value.item() if isinstance(value, np.generic) else value
            adapter = TypeAdapter(hints.get(name, Any))
            try:
                if adapter.pydantic_complete:  # not if it names what only a type checker imports
                    adapter.validate_python(native)
            except ValidationError as error:
                raise ValueError(f"{name}={value!r}: {error.errors()[0]['msg'].lower()}") from None
        if len(shapes) < 2:
            raise ValueError(f"{self.title} needs at least 2 views, and got {len(shapes)}")

    def memory(self, views: Views) -> int:
        """About how many bytes a fit takes at its peak, beside the views. Raises ValueError past a limit on size."""
        return 3 * 8 * limits.entries(views)


@dataclass(kw_only=True, eq=False, repr=False)
class Method(Estimator):
    """Learns a representation without labels. A subclass writes `_fit`, and `_transform` if it embeds new rows."""

    dtype: ClassVar[type] = np.float64
    decomposes: ClassVar[bool] = False  # its time is cubic in the smaller side of the data
    searches_neighbours: ClassVar[bool] = False  # it builds a graph of nearest neighbours
    takes_sparse: ClassVar[bool] = False  # `_fit` and `_transform` can be given sparse views
    copies: ClassVar[float] = 3  # of the scaled views that a fit holds at its peak
    shuffles: ClassVar[bool] = False  # `_fit` gets the rows in the order of core/order.py
    takes_missing: ClassVar[bool] = False  # `_fit` heeds `observed_`. Otherwise it takes the filled rows for real ones
    stacks_masks: ClassVar[bool] = False  # seeds with different masks train as one stack

    scaling: Scaling = "auto"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A user's code gets the file's order, since it may load results that were computed elsewhere. A subclass
        # that replaces none of the inner steps never sees a row.
        theirs = [
            owner for owner in cls.__mro__ if not owner.__module__.startswith(("benchmark.", "sklearn.", "builtins"))
        ]
        private = [name for owner in theirs for name in vars(owner) if re.fullmatch(r"_[a-z]\w*", name)]
        keeps_our_steps = not any(callable(getattr(cls, name)) for name in private)
        if "shuffles" not in vars(cls):
            cls.shuffles = keeps_our_steps
        for flag in {"takes_missing", "stacks_masks"} - vars(cls).keys():
            setattr(cls, flag, getattr(cls, flag) and keeps_our_steps)

    def memory(self, views: Views) -> int:
        rows = views[0].shape[0]
        order = sum(min(view.shape) for view in views) if self.decomposes and not any(self._sparse(views)) else 0
        if order > limits.MOST_DECOMPOSED:
            reason = f"it would decompose a matrix of order {order:,}; the limit is {limits.MOST_DECOMPOSED:,}"
            raise limits.too_large(self.title, views, reason)
        held = self.copies * self._scaled_bytes(views) + self._other_bytes(views) + 2 * self.output_bytes(views)
        if self.searches_neighbours and not any(self._sparse(views)):
            held += limits.search_bytes(views)
        elif self.searches_neighbours and rows > limits.MOST_SEARCHED:
            reason = f"its neighbour search in sparse views is limited to {limits.MOST_SEARCHED:,} rows"
            raise limits.too_large(self.title, views, reason)
        return int(held)

    def fitted_bytes(self, views: Views) -> int:
        """What one seed's fitted copy holds."""
        return self.output_bytes(views)

    def output_bytes(self, views: Views) -> int:
        """Of the representation, in float64. Few are wider than this."""
        return 8 * views[0].shape[0] * 256

    def fit(self, views: Views, y: object = None, observed: Any = None) -> Self:
        """A row of NaN lacks that view. So does one that is false in `observed`, which is (rows, views)."""
        self.embedding_ = self._in_given_order(self._fit(self._fit_scalers(masked(views, observed))))
        return self

    def fit_transform(self, views: Views, y: object = None, observed: Any = None) -> np.ndarray:
        return self.fit(masked(views, observed)).embedding_

    def stack_size(self, shapes: Shapes, device: str) -> int:
        """How many seeds gain from being fitted in one call of `fit_seeds`."""
        return 1

    def work(self, shapes: Shapes, complete: float) -> float:
        """About how many products one seed takes, given the share of complete rows. 0 for a fit of seconds."""
        return 0

    def fit_seeds(self, views: Views, seeds: Sequence[int]) -> list[Self]:
        """A fitted copy for each seed."""
        return [self._for_seed(seed).fit(views) for seed in seeds]

    def fit_masked(self, views: Views, seeds: Sequence[int], masks: Sequence[np.ndarray]) -> list[Self]:
        """The same, where each seed is shown what its own mask marks."""
        return [self.fit_seeds(hidden(views, mask), [seed])[0] for seed, mask in zip(seeds, masks, strict=True)]

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        """Learn from the scaled views, and return their representation."""
        raise NotImplementedError

    def _for_seed(self, seed: int) -> Self:
        twin = copy.copy(self)
        twin.random_state = seed
        return twin

    def _scaler(self) -> Scaler:
        return Scaler(self.scaling, self.dtype)

    def _check_size(self, views: Views) -> None:
        limits.check_memory(self.title, views, self.memory(views))

    def _other_bytes(self, views: Views) -> int:
        """What a fit holds beside its copies of the views and its output."""
        return 0

    def _scaled_bytes(self, views: Views) -> int:
        item = np.dtype(self.dtype).itemsize
        pairs: Any = zip(views, self._sparse(views), strict=True)
        return sum((item + 4) * view.nnz if kept else item * limits.entries([view]) for view, kept in pairs)

    def _sparse(self, views: Views) -> list[bool]:
        """Which views reach `_fit` sparse."""
        large = limits.entries(views) > limits.MOST_MADE_DENSE
        return [self.takes_sparse and large and stays_sparse(view, self.scaling) for view in views]

    def _fit_scalers(self, views: Views) -> list[np.ndarray]:
        """The views as `_fit` takes them. Its result goes through `_in_given_order`."""
        views, self.features_ = checked(views)
        self.check([view.shape for view in views])
        self._check_size(views)
        order = shuffled(views[0].shape[0]) if self.shuffles else None
        observed = observed_in(views)
        if (fewest := observed.sum(0).min()) < min(2, len(observed)):
            raise ValueError(f"a view is observed in only {fewest} of the rows")
        self.observed_ = observed if order is None else observed[order]
        self.filled_ = not observed.all() and not self._heeds_gaps()
        self.scalers_ = [self._scaler().fit(view) for view in views]
        self.sparse_ = self._sparse(views)
        return self._scaled(views, order)

    def _heeds_gaps(self) -> bool:
        return self.takes_missing

    def _scaled(self, views: Views, order: np.ndarray | None = None) -> list[Any]:
        return [
            scaler.transform_sparse(view, order)
            if kept and observed_rows(view).all()
            else scaler.transform(view, order)
            for scaler, view, kept in zip(self.scalers_, views, self.sparse_, strict=True)
        ]

    def _in_given_order(self, representation: np.ndarray) -> np.ndarray:
        return representation[unshuffled(representation.shape[0])] if self.shuffles else representation


class Inductive(Method):
    """A method that can also embed rows that it was not fitted on."""

    def transform(self, views: Views, observed: Any = None) -> np.ndarray:
        check_is_fitted(self, "embedding_")
        views = checked(masked(views, observed, self.features_), self.features_)[0]
        fitted = [len(scaler.offset_) for scaler in self.scalers_]
        given = [view.shape[1] for view in views]
        if fitted != given:
            raise ValueError(f"{self.title} was fitted on views of {fitted} features, and got {given}")
        for_these = copy.copy(self)
        for_these.observed_ = observed_in(views)
        return for_these._transform(self._scaled(views))

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        raise NotImplementedError


def checked(views: Views, fitted: Any = None, complete: bool = False) -> tuple[list[View], Any]:
    """The views as matrices of equal length, and the features of any data frames, which `fitted` takes later.

    They are finite, but for rows that are missing. Frames are matched by their ids, and lose the columns that are no
    features.
    """
    arrays, features = _matrices(views, fitted)
    for index, array in enumerate(arrays):
        assert_all_finite(array if complete else without_gaps(array), input_name=f"view {index}")
    if (empty := np.flatnonzero(~observed_in(arrays).any(1))).size:
        raise ValueError(f"row {empty[0]} is NaN in every view")
    return arrays, features


def masked(views: Views, observed: Any, fitted: Any = None) -> Views:
    if observed is None:
        return views
    arrays, features = _matrices(views, fitted)
    return _Paired(hidden(arrays, observed), features)


class _Paired(list):
    """Matrices that remember the frames which they came from."""

    def __init__(self, views: Views, features: Any) -> None:
        super().__init__(views)
        self.features = features


def _matrices(views: Views, fitted: Any) -> tuple[list[View], Any]:
    if not isinstance(views, list | tuple):
        raise ValueError("views must be a list of matrices, each with a row a sample")
    views, features = (views, views.features) if isinstance(views, _Paired) else paired(views, fitted)
    arrays = [check_array(unmasked(view), accept_sparse="csr", ensure_all_finite=False) for view in views]
    if len({array.shape[0] for array in arrays}) > 1:
        raise ValueError(f"the views must have the same rows, and have {[array.shape[0] for array in arrays]}")
    return [sparse.csr_array(array) if sparse.issparse(array) else array for array in arrays], features
