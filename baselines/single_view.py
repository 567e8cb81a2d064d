"""One scaled view alone, H = X_index: shows whether combining the views gains anything."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from benchmark.models.core.limits import entries
from benchmark.models.estimator import Inductive, Natural, Shapes, Views


@dataclass(kw_only=True, eq=False, repr=False)
class SingleView(Inductive):
    title = "Single view"
    citation = "Our control"
    deterministic = True
    takes_sparse = True
    copies = 1
    search_space: ClassVar[dict[str, Any]] = {"scaling": ["auto", "zscore", "none"]}

    index: Natural = 0

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.index >= len(shapes):
            raise ValueError(f"index={self.index}, but the views are numbered 0 to {len(shapes) - 1}")

    def output_bytes(self, views: Views) -> int:
        chosen = views[self.index]
        return 12 * chosen.size if self._sparse(views)[self.index] else 8 * entries([chosen])

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return views[self.index]

    _fit = _transform
