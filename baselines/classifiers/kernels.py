"""The linear and sigmoid kernels, on views of equal weight.

Each view is centred and scaled to total variance 1 on the training rows, and so is their concatenation x.
"""

from collections.abc import Sequence

import numpy as np

from benchmark.baselines.classifiers.descriptors import dense, rooted
from benchmark.models.core.scaling import View
from benchmark.models.estimator import Views


class LinearKernel:
    """k(x, x′) = x·x′, against the training rows that it is made with. Only one view is dense at a time."""

    def __init__(self, views: Views, names: Sequence[str]) -> None:
        self.views = views
        self.names = names
        self.means = []
        variances = []
        for view, name in zip(views, names, strict=True):
            rows = dense(rooted(view, name))
            self.means.append(rows.mean(0, dtype=float).astype(np.float32))
            variances.append(np.square(rows - self.means[-1]).sum(dtype=float) / len(rows))
        varying = np.count_nonzero(variances)
        self.scales = [float(varying * variance) ** -0.5 if variance else 0.0 for variance in variances]

    def __call__(self, views: Views | None = None) -> np.ndarray:
        """The (rows, training rows) kernel; by default that of the training rows themselves."""
        kernel = np.zeros(((views or self.views)[0].shape[0], self.views[0].shape[0]), np.float32)
        for index, view in enumerate(self.views):
            training = self.features(view, index)
            kernel += (training if views is None else self.features(views[index], index)) @ training.T
        return kernel

    def scores(self, views: Views, coefficients: np.ndarray) -> np.ndarray:
        """The kernel times (…, training rows, classes) coefficients."""
        parts = enumerate(zip(views, self.views, strict=True))
        return np.sum([self.features(new, v) @ (self.features(old, v).T @ coefficients) for v, (new, old) in parts], 0)

    def features(self, view: View, index: int) -> np.ndarray:
        centred: np.ndarray = dense(rooted(view, self.names[index])) - self.means[index]
        centred *= self.scales[index]
        return centred


class SigmoidKernel(LinearKernel):
    """k(x, x′) = tanh(x·x′)."""

    def __call__(self, views: Views | None = None) -> np.ndarray:
        return np.tanh(super().__call__(views))

    def scores(self, views: Views, coefficients: np.ndarray) -> np.ndarray:
        return self(views) @ coefficients
