"""The interface of every method: a scikit-learn estimator over a list of views."""

import copy
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_type_hints

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from benchmark.models.core.limits import check_size
from benchmark.models.core.scaling import Scaler, Scaling, View

Views = Sequence[View]
Shapes = Sequence[tuple[int, int]]

# A parameter's annotation is also its check.
Count = Annotated[int, Field(ge=1, strict=True)]
Natural = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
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
        hints = get_type_hints(type(self), include_extras=True)
        for field in fields(self):
            name = field.name
            value = getattr(self, name, field.default)
            native = value.item() if isinstance(value, np.generic) else value
            try:
                TypeAdapter(hints.get(name, Any)).validate_python(native)
            except ValidationError as error:
                raise ValueError(f"{name}={value!r}: {error.errors()[0]['msg'].lower()}") from None
        if len(shapes) < 2:
            raise ValueError(f"{self.title} needs at least 2 views, and got {len(shapes)}")


@dataclass(kw_only=True, eq=False, repr=False)
class Method(Estimator):
    """Learns a representation without labels. A subclass writes `_fit`, and `_transform` if it embeds new rows."""

    dtype: ClassVar[type] = np.float64
    decomposes: ClassVar[bool] = False  # its time is cubic in the smaller side of the data
    searches_neighbours: ClassVar[bool] = False  # its time is quadratic in the rows

    scaling: Scaling = "auto"

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        check_size(self.title, shapes, self.dtype, self.decomposes, self.searches_neighbours)

    def fit(self, views: Views, y: object = None) -> Self:
        self.embedding_ = self._fit(self._fit_scalers(views))
        return self

    def fit_transform(self, views: Views, y: object = None) -> np.ndarray:
        return self.fit(views).embedding_

    def stack_size(self, shapes: Shapes, device: str) -> int:
        """How many seeds gain from being fitted in one call of `fit_seeds`."""
        return 1

    def fit_seeds(self, views: Views, seeds: Sequence[int]) -> list[Self]:
        """A fitted copy for each seed."""
        return [self._for_seed(seed).fit(views) for seed in seeds]

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        """Learn from the scaled views, and return their representation."""
        raise NotImplementedError

    def _for_seed(self, seed: int) -> Self:
        twin = copy.copy(self)
        twin.random_state = seed
        return twin

    def _scaler(self) -> Scaler:
        return Scaler(self.scaling, self.dtype)

    def _fit_scalers(self, views: Views) -> list[np.ndarray]:
        views = checked(views)
        self.check([view.shape for view in views])
        self.scalers_ = [self._scaler().fit(view) for view in views]
        return [scaler.transform(view) for scaler, view in zip(self.scalers_, views, strict=True)]


class Inductive(Method):
    """A method that can also embed rows that it was not fitted on."""

    def transform(self, views: Views) -> np.ndarray:
        check_is_fitted(self, "embedding_")
        views = checked(views)
        fitted, given = [len(scaler.offset_) for scaler in self.scalers_], [view.shape[1] for view in views]
        if fitted != given:
            raise ValueError(f"{self.title} was fitted on views of {fitted} features, and got {given}")
        return self._transform([scaler.transform(view) for scaler, view in zip(self.scalers_, views, strict=True)])

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        raise NotImplementedError


def checked(views: Views) -> list[View]:
    """The views as finite matrices of equal length."""
    if not isinstance(views, list | tuple):
        raise ValueError("views must be a list of matrices, each with a row a sample")
    arrays = [check_array(view, accept_sparse="csr", input_name=f"view {index}") for index, view in enumerate(views)]
    if len({array.shape[0] for array in arrays}) > 1:
        raise ValueError(f"the views must have the same rows, and have {[array.shape[0] for array in arrays]}")
    return [sparse.csr_array(array) if sparse.issparse(array) else array for array in arrays]
