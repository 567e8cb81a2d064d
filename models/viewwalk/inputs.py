"""What ViewWalk sees of a view: its leading principal components, with the strongest evened out."""

from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from benchmark.gaps import observed_rows, without_gaps
from benchmark.models.core.order import shuffled
from benchmark.models.core.scaling import Scaler, View

COMPONENTS = 256
PIVOT = 20  # components that are stronger than this one count by the root of their strength
FEWEST_WORDS = 10  # with fewer columns, a row of zeros says as much as any other
SAMPLE = 5000  # rows, from which the axes are found, and which are scaled at a time


class Projector(Scaler):
    """Its rows have a mean squared length of 1. A row is zero where the view is missing, or is counts of nothing."""

    def fit(self, view: View) -> Self:
        super().fit(view)
        width = min(COMPONENTS, *view.shape)
        telling = np.flatnonzero(self._is_telling(view))
        self.mean_: np.ndarray = np.zeros(view.shape[1], self.dtype)
        self.axes_ = np.zeros((view.shape[1], width), self.dtype)
        if not len(telling):
            return self
        rows = super().transform(view[telling[shuffled(len(telling))[:SAMPLE]]])
        self.mean_ = rows.mean(0)
        _, strengths, axes = randomized_svd(rows - self.mean_, min(width, len(rows)), n_iter=3, random_state=0)
        if kept := int(np.count_nonzero(strengths > max(1e-4 * strengths[0], 1e-30))):
            strengths = strengths[:kept].astype(float)
            gains = np.hypot(strengths, strengths[min(PIVOT, kept) - 1]) ** -0.5
            self.axes_[:, :kept] = axes[:kept].T * gains * np.sqrt(len(rows)) / np.linalg.norm(gains * strengths)
        return self

    def transform(self, view: View, order: np.ndarray | None = None) -> np.ndarray:
        order = np.arange(view.shape[0]) if order is None else order
        projected: np.ndarray = np.empty((len(order), self.axes_.shape[1]), self.dtype)
        for start in range(0, len(order), SAMPLE):
            rows = view[order[start : start + SAMPLE]]
            centred = super().transform(rows) - self.mean_
            projected[start : start + SAMPLE] = centred @ self.axes_ * self._is_telling(rows)[:, None]
        return projected

    def _is_telling(self, view: View) -> np.ndarray:
        """Empty rows of counts would all be each other's neighbours, and make a cluster of their own."""
        telling = observed_rows(view)
        if self.kind_ == "tfidf" and view.shape[1] >= FEWEST_WORDS:
            telling[telling] = np.ravel((without_gaps(view) != 0).sum(axis=1)) > 0
        return telling
