"""One SVM for each class on a precomputed kernel.

    minimise ½‖w‖² + C Σξ    with  y (w·φ(x) + b) ≥ 1 − ξ,  ξ ≥ 0

Cortes and Vapnik, "Support-Vector Networks", Machine Learning 1995; solved by LIBSVM, through scikit-learn.
"""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from benchmark.baselines.classifiers.average_precision import average_precision
from benchmark.baselines.classifiers.classifier import validation_rows
from benchmark.baselines.classifiers.kernels import SigmoidKernel
from benchmark.models.core.scaling import View

CITATION = "Cortes and Vapnik, Support-Vector Networks, Machine Learning 1995"


def train_svms(kernel: np.ndarray, y: np.ndarray, Cs: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (Cs, rows, classes) and biases (Cs, 1, classes): the scores are kernel @ coefficients + biases."""
    coefficients = np.zeros((len(Cs), *y.shape), np.float32)
    biases = np.zeros((len(Cs), 1, y.shape[1]), np.float32)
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
