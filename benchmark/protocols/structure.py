"""A protocol without labels: whether a row's neighbours in the representation are also near it in the views."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from benchmark.datasets.dataset import Dataset
from benchmark.models.core.order import shuffled
from benchmark.models.core.scaling import Scaler
from benchmark.protocols.metrics import Metric
from benchmark.protocols.representation import Representation

SAMPLE = 2000
NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Outcome:
    """One fixed sample of rows."""

    views: list[np.ndarray]
    representation: np.ndarray

    @cached_property
    def trustworthiness(self) -> float:
        """Venna and Kaski's, in percent, as a mean over the views."""
        from sklearn.manifold import trustworthiness

        neighbours = min(NEIGHBOURS, (self.representation.shape[0] - 1) // 2)
        each = [trustworthiness(view, self.representation, n_neighbors=neighbours) for view in self.views]
        return float(100 * np.mean(each))


class Structure(Representation):
    metrics = (Metric("trustworthiness", "Trust", lambda outcome: outcome.trustworthiness, label="trustworthiness"),)
    needs_labels = False
    judged_on = ", without labels"

    def outcomes(
        self, output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]
    ) -> Iterable[Outcome]:
        rows = shuffled(dataset.n_samples)[:SAMPLE]
        views = [Scaler("auto").fit(view[rows]).transform(view[rows]) for view in dataset.views]
        return [Outcome(views, output[rows])] * len(seeds)


PROTOCOL = Structure()
