"""SVM-2K: an SVM on the visual views and one on the tags, tied to agree, and scored as their mean.

    minimise ½‖w_A‖² + ½‖w_B‖² + C_A Σξ_A + C_B Σξ_B + D Ση    with  y f_V ≥ 1 − ξ_V,  |f_A − f_B| ≤ ε + η

Farquhar, Hardoon, Meng, Shawe-Taylor and Szedmak, "Two View Learning: SVM-2K, Theory and Practice", NIPS 2005.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from benchmark.baselines.classifiers.classifier import Classifier, pick
from benchmark.baselines.classifiers.kernels import LinearKernel
from benchmark.models.core.scaling import View
from benchmark.models.estimator import Count, Positive, Shapes, Weight


@dataclass(kw_only=True, eq=False, repr=False)
class SVM2K(Classifier):
    """`Cs` holds the values of D."""

    title: ClassVar[str] = "SVM2K"
    citation: ClassVar[str] = (
        "Farquhar, Hardoon, Meng, Shawe-Taylor and Szedmak, Two View Learning: SVM-2K, Theory and Practice, NIPS 2005"
    )
    deterministic: ClassVar[bool] = True
    search_space: ClassVar[dict[str, Any]] = {"C_A": (1e-2, 1e1, "log"), "C_B": (1e-2, 1e1, "log")}

    variant: Literal[0, 1] = 0  # view A is every visual descriptor, or the SIFT ones
    C_A: Positive = 0.2
    C_B: Positive = 0.1
    epsilon: Weight = 0.01
    epochs: Count = 300  # at most, for each D
    tolerance: Weight = 0.005  # of the relative duality gap

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.variant == 1 and not sift_views(self.view_names or []):
            raise ValueError("SVM2K(1) needs a view whose name ends in Sift, and there is none")

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        from benchmark.baselines.svm2k.solver import Dual

        self.sides_ = [sift_views(self.names_) if self.variant else self.visual_, [self.tags_]]
        self.kernels_ = [LinearKernel(pick(views, side), pick(self.names_, side)) for side in self.sides_]
        # Adding 1 to a kernel gives the SVM its bias.
        dual = Dual([kernel() + 1 for kernel in self.kernels_], y, (self.C_A, self.C_B), self.epsilon)
        self.coefficients_ = np.empty((2, len(self.Cs), *y.shape), np.float32)
        gaps = np.empty((len(self.Cs), y.shape[1]))
        for index in np.argsort(self.Cs):
            gaps[index] = dual.solve(self.Cs[index], self.epochs, self.tolerance)
            self.coefficients_[:, index] = dual.g
        return {
            "descriptors": pick(self.names_, self.sides_[0]),
            "D": [float(D) for D in self.Cs],
            "largest_gap": gaps.max(1).round(5).tolist(),
            "mean_gap": gaps.mean(1).round(5).tolist(),
        }

    def _decide(self, views: list[View]) -> np.ndarray:
        parts = zip(self.kernels_, self.sides_, self.coefficients_, strict=True)
        return np.mean([kernel.scores(pick(views, side), g) + g.sum(1, keepdims=True) for kernel, side, g in parts], 0)


def sift_views(names: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(names) if name.lower().endswith("sift")]
