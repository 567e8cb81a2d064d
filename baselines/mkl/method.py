"""MKL: an SVM on a weighted sum of a visual kernel and a tag kernel.

    k = w exp(−d / mean d) + (1 − w) t·t′        d = Σ_m d_m / max d_m

d_m is χ² for SIFT and hue histograms, L1 for colour histograms and L2 otherwise; t is the tag vector.

Guillaumin, Verbeek and Schmid, "Multimodal Semi-Supervised Learning for Image Classification", CVPR 2010.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from benchmark.baselines.classifiers.classifier import Classifier
from benchmark.baselines.classifiers.descriptors import dense, kind, normalised
from benchmark.baselines.classifiers.svms import train_svms, validation_ap
from benchmark.models.core.hardware import Device, pick_device
from benchmark.models.core.scaling import View

WEIGHTS = [tenths / 10 for tenths in range(1, 10)]


@dataclass(kw_only=True, eq=False, repr=False)
class MKL(Classifier):
    title: ClassVar[str] = "MKL"
    citation: ClassVar[str] = (
        "Guillaumin, Verbeek and Schmid, Multimodal Semi-Supervised Learning for Image Classification, CVPR 2010"
    )
    deterministic: ClassVar[bool] = True
    search_space: ClassVar[dict[str, Any]] = {"w": WEIGHTS}

    w: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None  # None: by the mean validation AP at C = 1
    device: Device = "auto"  # where χ² and L1 are computed

    def _fit(self, views: list[View], y: np.ndarray) -> dict[str, Any]:
        self.views_ = self._normalised(views)
        self.maxima_: dict[int, float] = {}
        distance = self._distance(self.views_)
        self.mean_ = float(distance.mean(dtype=float)) or 1.0
        kernels = self._kernels(distance, self.views_)
        weights = WEIGHTS if self.w is None else []
        validation = {w: float(validation_ap(mixed(*kernels, w), y).mean()) for w in weights}
        self.w_ = max(validation, key=validation.__getitem__) if self.w is None else float(self.w)
        self.coefficients_, self.biases_ = train_svms(mixed(*kernels, self.w_), y, self.Cs)
        return {"w": self.w_, "validation_map": {str(w): round(ap, 4) for w, ap in validation.items()}}

    def _decide(self, views: list[View]) -> np.ndarray:
        views = self._normalised(views)
        return mixed(*self._kernels(self._distance(views), views), self.w_) @ self.coefficients_ + self.biases_

    def _normalised(self, views: list[View]) -> list[View]:
        return [normalised(view, name) for view, name in zip(views, self.names_, strict=True)]

    def _distance(self, views: list[View]) -> np.ndarray:
        """d, from these rows to the training rows. The first call, on the training rows, fixes each max d_m."""
        from benchmark.baselines.mkl.distances import Metric, distances

        metrics: dict[str, Metric] = {"words": "chi2", "colour": "l1"}
        device = self.device_ = pick_device(self.device)
        total = np.zeros((views[0].shape[0], self.views_[0].shape[0]), np.float32)
        for index in self.visual_:
            part = distances(views[index], self.views_[index], metrics.get(kind(self.names_[index]), "l2"), device)
            part /= self.maxima_.setdefault(index, float(part.max()) or 1.0)
            total += part
        return total

    def _kernels(self, distance: np.ndarray, views: list[View]) -> tuple[np.ndarray, np.ndarray]:
        return np.exp(distance / -self.mean_), dense(views[self.tags_]) @ dense(self.views_[self.tags_]).T


def mixed(visual: np.ndarray, tags: np.ndarray, w: float) -> np.ndarray:
    return w * visual + (1 - w) * tags
