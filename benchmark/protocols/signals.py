"""The toy problem's protocol: absolute correlations with the true signals, and between the code's blocks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark.datasets.dataset import Dataset
from benchmark.protocols.metrics import Metric
from benchmark.protocols.representation import Representation


@dataclass(frozen=True, eq=False)
class Outcome:
    code: np.ndarray
    blocks: list[np.ndarray]  # the shared one and the two private ones; empty for a method without blocks
    signals: np.ndarray  # (rows, 4): x, z1, z2 and c


def recovered(index: int) -> Callable[[Outcome], float]:
    """A method with blocks must find each signal in its own block; any other may use its best column."""

    def function(outcome: Outcome) -> float:
        columns = outcome.blocks[index] if outcome.blocks else outcome.code
        return strongest(columns, outcome.signals[:, [index]])

    return function


def noise(outcome: Outcome) -> float:
    return strongest(outcome.code, outcome.signals[:, [3]])


def between_private(outcome: Outcome) -> float | None:
    return strongest(outcome.blocks[1], outcome.blocks[2]) if outcome.blocks else None


def shared_with_private(outcome: Outcome) -> float | None:
    return strongest(outcome.blocks[0], np.hstack(outcome.blocks[1:])) if outcome.blocks else None


def strongest(left: np.ndarray, right: np.ndarray) -> float:
    """The largest |correlation| between a column of one and a column of the other; 0 for a constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.corrcoef(left.T, right.T)[: left.shape[1], left.shape[1] :]
    return float(np.abs(np.nan_to_num(correlations)).max())


class Signals(Representation):
    taken = "data whose true signals are known"
    metrics = (
        Metric("x", "Shared x", recovered(0), percent=False),
        Metric("z1", "Private z1", recovered(1), percent=False),
        Metric("z2", "Private z2", recovered(2), percent=False),
        Metric("c", "Noise c", noise, lower_is_better=True, percent=False),
        Metric("private-private", "Z1 with Z2", between_private, lower_is_better=True, percent=False),
        Metric("shared-private", "Y with Z", shared_with_private, lower_is_better=True, percent=False),
    )

    def takes(self, dataset: Dataset) -> bool:
        return dataset.labels is not None and dataset.labels.ndim == 2 and dataset.train is None

    def outcomes(
        self, output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]
    ) -> Iterable[Outcome]:
        blocks = np.hsplit(output, np.cumsum(details["blocks"])[:-1]) if "blocks" in details else []
        return [Outcome(output, blocks, np.asarray(dataset.labels))] * len(seeds)


PROTOCOL = Signals()
