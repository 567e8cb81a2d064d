"""FeatConcat: the scaled views side by side, H = [X_1, …, X_V]."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from benchmark.models.estimator import Inductive


@dataclass(kw_only=True, eq=False, repr=False)
class FeatConcat(Inductive):
    title = "FeatConcat"
    citation = "The simplest baseline in Zhang, Liu and Fu, CVPR 2019"
    deterministic = True
    search_space: ClassVar[dict[str, Any]] = {"scaling": ["auto", "zscore", "none"]}

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return np.hstack(views)

    _fit = _transform
