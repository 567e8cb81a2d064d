"""The rows of the AP table that are plain SVMs with k(x, x′) = tanh(x·x′): on the images, the tags, or all views."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from benchmark.baselines.classifiers.classifier import Classifier, pick
from benchmark.baselines.classifiers.kernels import SigmoidKernel
from benchmark.baselines.classifiers.svms import CITATION, SigmoidSVMs, validation_ap
from benchmark.models.core.scaling import View


@dataclass(kw_only=True, eq=False, repr=False)
class Concat(Classifier):
    """A control: all the views side by side, with nothing learned before the SVM."""

    title: ClassVar[str] = "Concat"
    citation: ClassVar[str] = CITATION
    deterministic: ClassVar[bool] = True

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        self.svms_ = SigmoidSVMs(SigmoidKernel(views, self.names_), y, self.Cs)
        return {}

    def _decide(self, views: list[View]) -> np.ndarray:
        return self.svms_(views)


@dataclass(kw_only=True, eq=False, repr=False)
class Tags(Classifier):
    """The tags alone."""

    title: ClassVar[str] = "Tags"
    citation: ClassVar[str] = CITATION
    deterministic: ClassVar[bool] = True

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        self.svms_ = SigmoidSVMs(SigmoidKernel([views[self.tags_]], ["tags"]), y, self.Cs)
        return {}

    def _decide(self, views: list[View]) -> np.ndarray:
        return self.svms_([views[self.tags_]])


@dataclass(kw_only=True, eq=False, repr=False)
class Images(Classifier):
    """For each class, the one visual descriptor with the highest validation AP."""

    title: ClassVar[str] = "Images"
    citation: ClassVar[str] = CITATION
    deterministic: ClassVar[bool] = True

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        best = np.full(y.shape[1], -1.0)
        self.chosen_ = np.zeros(y.shape[1], int)
        leaders: dict[int, tuple[SigmoidKernel, np.ndarray]] = {}
        for index in self.visual_:
            kernel = SigmoidKernel([views[index]], [self.names_[index]])
            leaders[index] = kernel, kernel()
            ap = validation_ap(leaders[index][1], y)
            self.chosen_[ap > best] = index
            best = np.maximum(best, ap)
            leaders = {view: leader for view, leader in leaders.items() if view in self.chosen_}
        self.svms_ = {
            index: SigmoidSVMs(kernel, y[:, self.chosen_ == index], self.Cs, gram)
            for index, (kernel, gram) in leaders.items()
        }
        return {"descriptors": pick(self.names_, self.chosen_.tolist())}

    def _decide(self, views: list[View]) -> np.ndarray:
        scores = np.empty((len(self.Cs), views[0].shape[0], len(self.chosen_)), np.float32)
        for index, svms in self.svms_.items():
            scores[..., self.chosen_ == index] = svms([views[index]])
        return scores
