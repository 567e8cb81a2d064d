"""The interface of the AP table's methods: one classifier for each class and each value of C."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from sklearn.utils.validation import check_is_fitted

from benchmark.baselines.classifiers.descriptors import is_histogram, tag_view
from benchmark.models.core.limits import held_bytes
from benchmark.models.core.order import shuffled, unshuffled
from benchmark.models.core.scaling import View
from benchmark.models.estimator import Estimator, Positive, Shapes, Views, checked

MAX_ROWS = 15_000  # a dense kernel of this side takes 1.8 GB in libsvm's float64, and a fit holds a few


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(Estimator):
    """A subclass writes `_fit` and `_decide`. The tags are the view named "tags", or else the last one."""

    Cs: Annotated[Sequence[Positive], Field(min_length=1)] = (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2)
    view_names: Sequence[str] | None = None

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.view_names is not None and len(self.view_names) != len(shapes):
            raise ValueError(f"view_names has {len(self.view_names)} names for {len(shapes)} views")
        if shapes[0][0] > MAX_ROWS:
            raise ValueError(
                f"{self.title} holds a dense kernel, so it takes at most {MAX_ROWS:,} training rows, "
                f"and got {shapes[0][0]:,}"
            )

    def memory(self, views: Views) -> int:
        """A few kernels, the views once normalised, and the widest view as dense rows."""
        rows = views[0].shape[0]
        widest = max(view.shape[1] for view in views)
        return 28 * rows**2 + sum(map(held_bytes, views)) + 12 * rows * widest

    def fit(self, views: Views, y: np.ndarray) -> Self:
        """`y` is (rows, classes): +1, -1, or 0 for a row that is left out of that class."""
        views, self.features_ = checked(views, complete=True)
        y = np.asarray(y)
        self.check([view.shape for view in views])
        if y.ndim != 2 or len(y) != views[0].shape[0] or not np.isin(y, (-1, 0, 1)).all():
            raise ValueError(f"y must have {views[0].shape[0]} rows and a column a class, in +1, -1 and 0")
        self.widths_ = [view.shape[1] for view in views]
        self.names_ = list(self.view_names or (f"view {index}" for index in range(len(views))))
        self.tags_ = tag_view(self.names_)
        self.visual_ = [index for index in range(len(views)) if index != self.tags_]
        self._check_values(views)
        self.details_ = self._fit(views, y.astype(np.int8))
        return self

    def decision_function(self, views: Views) -> np.ndarray:
        """Scores of shape (len(Cs), rows, classes); higher means more likely positive."""
        check_is_fitted(self, "details_")
        views = checked(views, self.features_, complete=True)[0]
        self._check_values(views)
        # Equal rows get scores that differ by rounding, which depends on their position.
        rows = views[0].shape[0]
        return self._decide([view[shuffled(rows)] for view in views])[:, unshuffled(rows)]

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        """Train, and return what was chosen or reached."""
        raise NotImplementedError

    def _decide(self, views: list[View]) -> np.ndarray:
        raise NotImplementedError

    def _check_values(self, views: list[View]) -> None:
        if (widths := [view.shape[1] for view in views]) != self.widths_:
            raise ValueError(f"{self.title} was fitted on views of {self.widths_} features, and got {widths}")
        for view, name in zip(views, self.names_, strict=True):
            if is_histogram(name) and view.min() < 0:
                raise ValueError(f"the view {name} is a histogram by its name, and has negative values")


def pick(items: Sequence[Any], indices: Sequence[int]) -> list[Any]:
    return [items[index] for index in indices]


def validation_rows(rows: int) -> np.ndarray:
    """A mask over the training rows: the fixed quarter on which every choice is made, whatever the seed."""
    # RandomState's stream is frozen across NumPy versions, and Generator's is not.
    return np.random.RandomState(0).permutation(rows) < rows // 4
