"""FeatConcat: the scaled views side by side, H = [X_1, …, X_V]."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from benchmark.models.core.scaling import side_by_side
from benchmark.models.estimator import Inductive, Views


@dataclass(kw_only=True, eq=False, repr=False)
class FeatConcat(Inductive):
    title = "FeatConcat"
    citation = "The simplest baseline in Zhang, Liu and Fu, CVPR 2019"
    deterministic = True
    takes_sparse = True
    copies = 0  # the output and its copy are the peak
    search_space: ClassVar[dict[str, Any]] = {"scaling": ["auto", "zscore", "none"]}

    def output_bytes(self, views: Views) -> int:
        return self._scaled_bytes(views)

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return side_by_side(views)

    _fit = _transform
