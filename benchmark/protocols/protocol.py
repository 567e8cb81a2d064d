"""What a protocol says: which data and methods it takes, what a method is shown, how it is fitted, and what is scored.

A protocol is a module of this package, whose `PROTOCOL` is an instance of a subclass. A suite names the module.
"""

import importlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmark.datasets.dataset import Dataset
from benchmark.messages import unknown
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.fit import Fit
from benchmark.methods.traits import Traits
from benchmark.protocols.metrics import SECONDS, Metric

Scores = dict[str, Any]  # by metric; a number, or a number for each C


@dataclass(frozen=True)
class Memory:
    """Estimates in bytes, beside the dataset and the process itself."""

    fitting: int
    scoring: int
    output: int  # of one seed
    further_seed: int = 0  # on the host, for each seed that a GPU stacks beyond a CPU's number


@dataclass(frozen=True)
class Scored:
    scores: Scores
    clusters: np.ndarray | None  # that were scored, in the data's order


class Protocol:
    metrics: ClassVar[Sequence[Metric]]
    taken: ClassVar[str]  # the data that it takes, in a refusal's words
    scoring_is_seeded: ClassVar[bool] = False
    scores_clusters: ClassVar[bool] = False  # so a method need give no representation
    hides_views: ClassVar[bool] = False  # it follows a dataset's missing rate
    needs_labels: ClassVar[bool] = True
    judged_on: ClassVar[str] = ""  # for a caption, after the name of a sweep's criterion
    without_labels: ClassVar[str] = ""  # a protocol that can judge a sweep of the same fits without labels

    def shown(self, dataset: Dataset) -> Dataset:
        """A dataset in the form that `takes` and all else here get."""
        return dataset

    def takes(self, dataset: Dataset) -> bool:
        raise NotImplementedError

    def refusal(self, traits: Traits) -> str | None:
        """Why such a method cannot run here."""
        raise NotImplementedError

    def identity(self, dataset: Dataset) -> Any:
        """Everything of the data that a fit is shown, for its key."""
        raise NotImplementedError

    def check(self, blueprint: Blueprint, dataset: Dataset) -> None:
        """Raise if the method cannot be fitted to this data. Trains nothing."""
        raise NotImplementedError

    def memory(self, blueprint: Blueprint, dataset: Dataset) -> Memory:
        raise NotImplementedError

    def stack_size(self, blueprint: Blueprint, dataset: Dataset, device: str) -> int:
        """How many seeds make one job. It never depends on the number of workers, so neither do the scores."""
        return 1

    def work(self, blueprint: Blueprint, dataset: Dataset) -> float:
        """About how many products one seed takes, for a forecast of the time. 0 if it is not known."""
        return 0

    def fit(self, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str) -> list[Fit]:
        raise NotImplementedError

    def flaw(self, fit: Fit, dataset: Dataset) -> str | None:
        """Why a fit's output cannot be scored."""
        values = fit.output.data if sparse.issparse(fit.output) else fit.output
        return None if np.isfinite(values).all() else "it returned NaN or infinity"

    def outcomes(
        self, output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]
    ) -> Iterable[Any]:
        """For each seed, what the metrics' functions take. `details` has the arrays beside the output too."""
        raise NotImplementedError

    def score(
        self, output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]
    ) -> list[Scored]:
        outcomes = self.outcomes(output, details, dataset, seeds)
        return [Scored(self.scores_of(outcome), self.clusters_of(outcome)) for outcome in outcomes]

    def clusters_of(self, outcome: Any) -> np.ndarray | None:
        return None

    def scores_of(self, outcome: Any) -> Scores:
        scores = {metric.name: metric.function(outcome) for metric in self.metrics}
        return {name: np.asarray(value, float).tolist() for name, value in scores.items() if value is not None}

    def for_tuning(self, dataset: Dataset) -> Dataset:
        """The part of the data that a sweep may see."""
        return dataset

    def metric(self, name: str) -> Metric:
        known = {metric.name: metric for metric in (*self.metrics, SECONDS)}
        if name.lower() not in known:
            raise unknown("metric", name, known)
        return known[name.lower()]

    def criteria(self) -> dict[str, Protocol]:
        """The metrics that a sweep can go by, each with the protocol that scores it."""
        judges = [self, protocol_named(self.without_labels)] if self.without_labels else [self]
        return {metric.name: judge for judge in judges for metric in judge.metrics}


def protocol_named(name: str) -> Protocol:
    protocol: Protocol = importlib.import_module(f"benchmark.protocols.{name}").PROTOCOL
    return protocol
