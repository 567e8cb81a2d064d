"""One SVM for each class on a precomputed kernel, and the rows of the AP table that use k(x, x′) = tanh(x·x′).

    minimise ½‖w‖² + C Σξ    with  y (w·φ(x) + b) ≥ 1 − ξ,  ξ ≥ 0

Cortes and Vapnik, "Support-Vector Networks", Machine Learning 1995; solved by LIBSVM, through scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from benchmark.baselines.classifiers.average_precision import average_precision
from benchmark.baselines.classifiers.classifier import Classifier, pick, validation_rows
from benchmark.baselines.classifiers.kernels import SigmoidKernel
from benchmark.models.core.scaling import View

CITATION = "Cortes and Vapnik, Support-Vector Networks, Machine Learning 1995"


def train_svms(kernel: np.ndarray, y: np.ndarray, Cs: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (Cs, rows, classes) and biases (Cs, 1, classes): the scores are kernel @ coefficients + biases."""
    coefficients, biases = np.zeros((len(Cs), *y.shape), np.float32), np.zeros((len(Cs), 1, y.shape[1]), np.float32)
    kernel = np.ascontiguousarray(kernel, float)  # the one layout that LIBSVM reads without a copy
    for column, labels in enumerate(y.T):
        rows = np.flatnonzero(labels)
        if len(np.unique(labels[rows])) < 2:
            biases[..., column] = np.sign(labels.sum())
            continue
        labelled = kernel if len(rows) == len(kernel) else kernel[np.ix_(rows, rows)]
        for index, C in enumerate(Cs):
            with config_context(assume_finite=True):
                svm = SVC(C=C, kernel="precomputed").fit(labelled, labels[rows])
            coefficients[index, rows[svm.support_], column] = svm.dual_coef_[0]
            biases[index, 0, column] = svm.intercept_[0]
    return coefficients, biases


def validation_ap(kernel: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each class's AP on the validation rows, at C = 1, trained on the others; 0 where none of them is positive."""
    held = validation_rows(len(y))
    coefficients, _ = train_svms(kernel[np.ix_(~held, ~held)], y[~held], [1.0])
    scores = kernel[np.ix_(held, ~held)] @ coefficients[0]
    return np.nan_to_num([average_precision(*pair) for pair in zip(y[held].T, scores.T, strict=True)])


class SigmoidSVMs:
    """The SVMs of every class and C on some views."""

    def __init__(
        self, kernel: SigmoidKernel, y: np.ndarray, Cs: Sequence[float], gram: np.ndarray | None = None
    ) -> None:
        self.kernel = kernel
        self.coefficients, self.biases = train_svms(kernel() if gram is None else gram, y, Cs)

    def __call__(self, views: list[View]) -> np.ndarray:
        return self.kernel.scores(views, self.coefficients) + self.biases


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
        best, self.chosen_ = np.full(y.shape[1], -1.0), np.zeros(y.shape[1], int)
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
