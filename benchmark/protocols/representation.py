"""The fit that several protocols share: a representation of all rows, learnt without labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmark.datasets.dataset import Dataset
from benchmark.gaps import hidden
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.fit import Fit, kept
from benchmark.methods.traits import Traits
from benchmark.models.core.limits import entries, held_bytes
from benchmark.protocols import masks
from benchmark.protocols.protocol import Memory, Protocol


class Representation(Protocol):
    """A subclass writes `metrics` and `outcomes`. By default it takes data with one class a sample, or none."""

    taken = "data with one class a sample"
    hides_views = True

    def takes(self, dataset: Dataset) -> bool:
        return dataset.labels is None or dataset.labels.ndim == 1

    def refusal(self, traits: Traits) -> str | None:
        return None if traits.embeds or traits.clusters else "it is a classifier, for --suite voc"

    def identity(self, dataset: Dataset) -> Any:
        return (dataset.views_digest, dataset.missing) if dataset.missing else dataset.views_digest

    def check(self, blueprint: Blueprint, dataset: Dataset) -> None:
        if dataset.missing and not dataset.observed.all():
            raise ValueError("the data is incomplete already, so no rate can be met: run it without a missing rate")
        if dataset.missing and not masks.incomplete_rows(dataset.n_samples, dataset.missing):
            raise ValueError(f"a missing rate of {dataset.missing:g} is less than one of its {dataset.n_samples} rows")
        blueprint.for_seed(0).check(dataset.shapes)

    def memory(self, blueprint: Blueprint, dataset: Dataset) -> Memory:
        estimator = blueprint.for_seed(0)
        views = hidden(dataset.views, _mask(dataset, 0)) if dataset.missing else dataset.views
        output = estimator.output_bytes(views)
        fitting = estimator.memory(views)
        further_seed = estimator.fitted_bytes(views)
        if dataset.missing:
            fitting += 2 * sum(map(held_bytes, views))  # the masked copy
        if dataset.missing and estimator.stacks_masks:
            scaled = 6 * entries(views)  # each seed's own, in two precisions
            fitting += scaled * self.stack_size(blueprint, dataset, "cpu")
            further_seed += scaled
        return Memory(fitting, self.scoring_memory(output, dataset), output, further_seed)

    def scoring_memory(self, output: int, dataset: Dataset) -> int:
        """Given the bytes of the representation."""
        return 4 * output

    def stack_size(self, blueprint: Blueprint, dataset: Dataset, device: str) -> int:
        estimator = blueprint.for_seed(0)
        if dataset.missing and not estimator.stacks_masks:
            return 1
        return int(estimator.stack_size(dataset.shapes, device))

    def work(self, blueprint: Blueprint, dataset: Dataset) -> float:
        complete = (1 - dataset.missing) * float(np.mean(dataset.observed.all(1)))
        return float(blueprint.for_seed(0).work(dataset.shapes, complete))

    def fit(self, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str) -> list[Fit]:
        template = blueprint.for_seed(seeds[0], device=device)
        if not dataset.missing:
            return [kept(each, each.embedding_) for each in template.fit_seeds(dataset.views, seeds)]
        drawn = [_mask(dataset, seed) for seed in seeds]
        pairs = zip(template.fit_masked(dataset.views, seeds, drawn), drawn, strict=True)
        return [kept(each, each.embedding_, **_shares(mask)) for each, mask in pairs]

    def flaw(self, fit: Fit, dataset: Dataset) -> str | None:
        output = fit.output
        if fit.beside and output.shape == (dataset.n_samples, 0):
            return None if self.scores_clusters else "it has no embedding_ once fitted"
        if output.ndim != 2 or output.shape[0] != dataset.n_samples or not output.shape[1]:
            return f"it returned shape {output.shape}, not a matrix of {dataset.n_samples} rows"
        return super().flaw(fit, dataset)


def _mask(dataset: Dataset, seed: int) -> np.ndarray:
    return masks.mask(dataset.n_samples, len(dataset.views), dataset.missing, seed)


def _shares(mask: np.ndarray) -> dict[str, Any]:
    return {"views": mask.shape[1], "complete rows": float(mask.all(1).mean()), "hidden cells": float(1 - mask.mean())}
