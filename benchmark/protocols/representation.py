"""The fit that several protocols share: a representation of all rows, learnt without labels."""

from collections.abc import Sequence
from typing import Any

from benchmark.datasets.dataset import Dataset
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.fit import Fit, kept
from benchmark.methods.traits import Traits
from benchmark.protocols.protocol import Memory, Protocol


class Representation(Protocol):
    """A subclass writes `metrics` and `outcomes`. By default it takes data with one class a sample, or none."""

    def takes(self, dataset: Dataset) -> bool:
        return dataset.labels is None or dataset.labels.ndim == 1

    def refusal(self, traits: Traits) -> str | None:
        return None if traits.embeds or traits.clusters else "it is a classifier, for --suite voc"

    def identity(self, dataset: Dataset) -> Any:
        return dataset.views_digest

    def check(self, blueprint: Blueprint, dataset: Dataset) -> None:
        blueprint.for_seed(0).check(dataset.shapes)

    def memory(self, blueprint: Blueprint, dataset: Dataset) -> Memory:
        estimator = blueprint.for_seed(0)
        output = estimator.output_bytes(dataset.views)
        return Memory(estimator.memory(dataset.views), self.scoring_memory(output, dataset), output)

    def scoring_memory(self, output: int, dataset: Dataset) -> int:
        """Given the bytes of the representation."""
        return 4 * output

    def stack_size(self, blueprint: Blueprint, dataset: Dataset, device: str) -> int:
        return int(blueprint.for_seed(0).stack_size(dataset.shapes, device))

    def fit(self, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str) -> list[Fit]:
        fitted = blueprint.for_seed(seeds[0], device=device).fit_seeds(dataset.views, seeds)
        return [kept(estimator, estimator.embedding_) for estimator in fitted]

    def flaw(self, fit: Fit, dataset: Dataset) -> str | None:
        output = fit.output
        if fit.beside and output.shape == (dataset.n_samples, 0):
            return None if self.scores_clusters else "it has no embedding_ once fitted"
        if output.ndim != 2 or output.shape[0] != dataset.n_samples or not output.shape[1]:
            return f"it returned shape {output.shape}, not a matrix of {dataset.n_samples} rows"
        return super().flaw(fit, dataset)
