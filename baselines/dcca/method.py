"""DCCA: Andrew, Arora, Bilmes and Livescu, ICML 2013.

    maximise ‖ S_11^−½ S_12 S_22^−½ ‖_*    (the sum of the canonical correlations of the encoders' outputs)

For more than two views, the mean of that over all pairs. The representation is a linear CCA of the outputs.
"""

from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from benchmark.baselines.cca import CCA
from benchmark.models.estimator import Count, Inductive, Positive, Shapes, Weight, Widths
from benchmark.models.neural import Neural

if TYPE_CHECKING:
    from benchmark.baselines.dcca.network import DCCANetwork


@dataclass(kw_only=True, eq=False, repr=False)
class DCCA(Neural, Inductive):
    title = "DCCA"
    citation = "Andrew, Arora, Bilmes and Livescu, Deep Canonical Correlation Analysis, ICML 2013"
    stacks_masks = True
    search_space: ClassVar[dict[str, Any]] = {
        "n_components": (5, 50, "log"),
        "hidden": [[128], [256], [128, 128], [256, 256]],
        "ridge": (1e-4, 1.0, "log"),
        "learning_rate": (1e-4, 1e-2, "log"),
        "epochs": [25, 50, 100],
    }

    n_components: Count = 10
    hidden: Widths = (256, 256)
    ridge: Positive = 1e-4
    batch_size: Count = 800  # the least: an epoch is cut into ⌊rows / batch_size⌋ equal batches
    epochs: Count = 100
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 1e-4

    def batch_rows(self, n: int) -> int:
        return ceil(n / max(1, n // self.batch_size))

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if (rows := min(self.batch_size, shapes[0][0])) <= self.n_components:
            raise ValueError(
                f"a batch of {rows} rows cannot estimate the covariance of {self.n_components} outputs: "
                "raise batch_size or lower n_components"
            )

    def _network(self, widths: list[int], seeds: list[int]) -> DCCANetwork:
        from benchmark.baselines.dcca.network import DCCANetwork

        return DCCANetwork(self, widths, seeds)

    def _n_weights(self, shapes: Shapes) -> int:
        return sum(width * (self.hidden[0] + self.batch_rows(n) // 4) for n, width in shapes)

    def _finish(self, network: DCCANetwork, views: list[np.ndarray], copies: list[Self]) -> None:
        network.hold(views, self.device_)  # CCA would whiten the rounding errors of a lower precision
        for fitted, *codes in zip(copies, *network.encode_all(), strict=True):
            fitted.cca_ = CCA(n_components=self.n_components, ridge=self.ridge, scaling="none")
            usable = all(np.isfinite(code).all() and np.ptp(code, axis=0).any() for code in codes)
            fitted.embedding_ = fitted.cca_.fit_transform(codes) if usable else np.full_like(np.hstack(codes), np.nan)

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return self.cca_.transform([codes[0] for codes in self._restored(views).encode_all()])

    if TYPE_CHECKING:
        cca_ = CCA()
