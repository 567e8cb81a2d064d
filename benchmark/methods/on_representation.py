"""The sigmoid-kernel SVM on a representation that is learned without labels, from the training rows alone.

Ye, Wang, McGuinness, Guo and Gurrin, "Learning Multiple Views with Orthogonal Denoising Autoencoders", MMM 2016.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from benchmark.baselines.classifiers.classifier import Classifier
from benchmark.baselines.classifiers.descriptors import rooted
from benchmark.baselines.classifiers.kernels import SigmoidKernel
from benchmark.baselines.classifiers.svms import CITATION, SigmoidSVMs
from benchmark.methods.adapter import adapted, unwrapped
from benchmark.models.core.limits import held_bytes
from benchmark.models.core.scaling import View, as_dense
from benchmark.models.estimator import Shapes, Views


@dataclass(kw_only=True, eq=False, repr=False)
class OnRepresentation(Classifier):
    """`method` sees histograms L1-normalised and square-rooted, as the SVM baselines do, and then scales them its way.

    A `random_state` other than None replaces the method's own. The fitted copy of the method is `method_`.
    """

    title: ClassVar[str] = "SVM on a representation"
    citation: ClassVar[str] = CITATION

    method: Any

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if missing := [name for name in ("fit_transform", "transform") if not hasattr(self.method, name)]:
            name = getattr(self.method, "title", type(self.method).__name__)
            raise ValueError(f"{name} has no {' or '.join(missing)}, which it needs to embed the test rows")
        adapted(self.method).check(shapes)

    def memory(self, views: Views) -> int:
        return max(super().memory(views), adapted(self.method).memory(views) + sum(map(held_bytes, views)))

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        self.method_ = adapted(self.method)
        if self.random_state is not None:
            self.method_.set_params(random_state=self.random_state)
        blocks = self._blocks(self.method_.fit_transform(self._rooted(views)), len(y))
        self.svms_ = SigmoidSVMs(SigmoidKernel(blocks, ["code"] * len(blocks)), y, self.Cs)
        return {"blocks": [block.shape[1] for block in blocks]}

    def _decide(self, views: list[View]) -> np.ndarray:
        return self.svms_(self._blocks(self.method_.transform(self._rooted(views)), views[0].shape[0]))

    def _rooted(self, views: list[View]) -> list[View]:
        return [rooted(view, name) for view, name in zip(views, self.names_, strict=True)]

    def _blocks(self, code: Any, rows: int) -> list[View]:
        """The representation, cut at the method's `blocks_` so that each block gets the same weight."""
        code = as_dense(code).astype(np.float32)
        name = type(unwrapped(self.method_)).__name__
        if code.ndim != 2 or len(code) != rows:
            raise ValueError(f"{name} must return a matrix of {rows} rows, and returned shape {code.shape}")
        if not np.isfinite(code).all():
            raise FloatingPointError(f"{name} returned a representation that is not finite")
        widths = list(getattr(self.method_, "blocks_", [code.shape[1]]))
        if sum(widths) != code.shape[1]:
            raise ValueError(f"{name}.blocks_ is {widths}, and its representation has {code.shape[1]} columns")
        return [*np.split(code, np.cumsum(widths)[:-1], axis=1)]
