"""The estimator side of a `Learner`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from benchmark.models.estimator import BatchSize, Count, Positive, Shapes, Views
from benchmark.models.neural import Neural

if TYPE_CHECKING:
    from benchmark.models.core.learner import Learner

ACTIVATION_BYTES = 30  # of a unit's output for one row: several copies, and their gradients


@dataclass(kw_only=True, eq=False, repr=False)
class Learning(Neural):
    """Trains a `Learner`. With `Inductive` as a second base, it also embeds new rows."""

    stacks_masks = True

    batch_size: BatchSize = 256
    learning_rate: Positive = 1e-3

    def _finish(self, network: Any, views: list[np.ndarray], copies: list[Self]) -> None:
        network.hold(views, self.device_)  # in float32, as `transform` embeds new rows
        for fitted, representation in zip(copies, network.represent_all(), strict=True):
            fitted.embedding_ = representation.numpy(force=True)

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return self._restored(views).represent_all()[0].numpy()


@dataclass(kw_only=True, eq=False, repr=False)
class Deep(Learning):
    """A subclass names its network, and declares its parameters."""

    network: ClassVar[Any]  # a subclass of Learner

    epochs: Count = 100

    def work(self, shapes: Shapes, complete: float) -> float:
        network = self._outline(shapes)
        rows = shapes[0][0] * (complete if self._heeds_gaps() else 1)
        return rows * sum(epochs for _, epochs in network.stages()) * self._n_weights(shapes)

    def _network(self, widths: list[int], seeds: list[int]) -> Learner:
        return self.network(self, widths, seeds)

    def _outline(self, shapes: Shapes) -> Learner:
        """One seed's network, with no memory behind it."""
        import torch

        with torch.device("meta"):
            return self._network([width for _, width in shapes], [0])

    def _n_weights(self, shapes: Shapes) -> int:
        return sum(weight.numel() for weight in self._outline(shapes).parameters())

    def _other_bytes(self, views: Views) -> int:
        shapes = [view.shape for view in views]
        units = sum(weight.shape[-1] for weight in self._outline(shapes).parameters() if weight.shape[-2] > 1)
        rows = min(self._rows_at_once(shapes[0][0]), shapes[0][0])
        return super()._other_bytes(views) + ACTIVATION_BYTES * units * rows * self.stack_size(shapes, "cpu")

    def _rows_at_once(self, rows: int) -> int:
        return self.batch_size
