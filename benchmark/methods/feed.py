"""What a user's class is given: dense, scaled views, with NaN or means in the rows that they lack."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from benchmark.gaps import hidden, observed_in
from benchmark.methods.traits import class_of, parameters_of, takes_observed
from benchmark.models.core.limits import check_memory, entries
from benchmark.models.core.scaling import Scaler, Scaling
from benchmark.models.estimator import Views, checked

DENSE_COPIES = 3  # of the views, which a plain class is taken to need


def dense_bytes(views: Views) -> int:
    return DENSE_COPIES * 8 * entries(views)


@dataclass
class Feed:
    """Without scalers it passes the views on as they are, to a subclass of ours, which scales for itself."""

    scalers: list[Scaler] = field(default_factory=list)
    features: Any = None  # the columns of the frames that it was fitted on
    observed: np.ndarray = field(init=False, repr=False)  # of the views that it was last shown

    @classmethod
    def fitted(cls, method: Any, views: Views) -> Self:
        """For a plain class. It gets dense copies, scaled unless it has `scaling`."""
        views, features = checked(views)
        check_memory(class_of(method).__name__, views, dense_bytes(views))
        scaling: Scaling = "none" if "scaling" in parameters_of(method) else "auto"
        return cls([Scaler(scaling).fit(view) for view in views], features)

    def inputs(self, views: Views) -> list[Any]:
        if not self.scalers:
            with warnings.catch_warnings(action="ignore"):  # it will say for itself how it reads frames
                self.observed = observed_in(checked(views)[0])
            return views if isinstance(views, list) else list(views)
        views = checked(views, self.features)[0]
        self.observed = observed_in(views)
        return [scaler.transform(view) for scaler, view in zip(self.scalers, views, strict=True)]

    def call(self, instance: Any, name: str, inputs: list[Any]) -> Any:
        """A function that takes `observed` gets NaN in the rows that it hides, and any other gets their means."""
        function = getattr(instance, name)
        if not takes_observed(type(instance), name):
            return function(inputs if self.scalers else self._raw_filled(inputs))
        return function(hidden(inputs, self.observed) if self.scalers else inputs, observed=self.observed.copy())

    def _raw_filled(self, views: list[Any]) -> list[Any]:
        """For a subclass of ours that replaces a public method, and may read the views there."""
        if self.observed.all():
            return views
        return [Scaler("none").fit(view).transform(view) for view in checked(views)[0]]
