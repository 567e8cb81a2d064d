"""The protocol of the ODAE paper: a classifier for each class and each C ranks the test rows, scored by VOC's AP."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from benchmark.baselines.classifiers.average_precision import average_precision
from benchmark.baselines.classifiers.classifier import Classifier, validation_rows
from benchmark.baselines.classifiers.descriptors import tag_view
from benchmark.datasets.dataset import Dataset
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.fit import Fit, kept
from benchmark.methods.on_representation import OnRepresentation
from benchmark.methods.traits import Traits
from benchmark.models.core.limits import held_bytes
from benchmark.protocols.metrics import Metric
from benchmark.protocols.protocol import Memory, Protocol, Scores


@dataclass(frozen=True, eq=False)
class Outcome:
    decisions: np.ndarray  # (Cs, test rows, classes)
    truth: np.ndarray  # (test rows, classes)
    class_names: Sequence[str]

    @cached_property
    def by_class(self) -> dict[str, list[float]]:
        """The AP at each C. A class with no positive test row has none."""
        return {
            name: [average_precision(self.truth[:, column], decisions[:, column]) for decisions in self.decisions]
            for column, name in enumerate(self.class_names)
            if (self.truth[:, column] > 0).any()
        }


def mean_ap(outcome: Outcome) -> np.ndarray:
    return np.mean(list(outcome.by_class.values()), axis=0)


MEAN_AP = Metric("map", "Mean", mean_ap, percent=False, parts="ap/", label="mean AP")


class Ranking(Protocol):
    metrics = (MEAN_AP,)
    taken = "data with a training and a test part"
    judged_on = " on validation rows"

    def shown(self, dataset: Dataset) -> Dataset:
        parted = dataset.in_parts()
        if parted.train is None or dataset.has_card:
            return parted
        tags = dataset.view_names[tag_view(dataset.view_names)]
        note = f"the AP table tests on the last {(~parted.train).sum()} rows, and takes {tags} for the tags"
        note += " (the view called tags or text, or else the last of views=a+b)"
        return replace(parted, notes=(*parted.notes, note))

    def takes(self, dataset: Dataset) -> bool:
        return dataset.train is not None

    def refusal(self, traits: Traits) -> str | None:
        return None if traits.supervised or traits.inductive else "it has no transform for test rows"

    def identity(self, dataset: Dataset) -> Any:
        """The test labels are no part of a fit."""
        return dataset.views_digest, np.asarray(dataset.labels)[dataset.train].tolist(), dataset.view_names

    def check(self, blueprint: Blueprint, dataset: Dataset) -> None:
        if not dataset.observed.all():
            raise ValueError("the AP table needs every view of every row: read the data with unmatched=drop")
        if not (_test_labels(dataset) > 0).any():
            raise ValueError("no test row has a class")
        train = np.asarray(dataset.train)
        if dataset.ids and (both := set(compress(dataset.ids, train)) & set(compress(dataset.ids, ~train))):
            raise ValueError(
                f"{min(both)} is the id of a training row and of a test row. If each part numbers its own rows, read "
                "the data with ids=none"
            )
        self._classifier(blueprint, dataset, 0).check([(int(train.sum()), width) for _, width in dataset.shapes])

    def memory(self, blueprint: Blueprint, dataset: Dataset) -> Memory:
        seen = [view[np.asarray(dataset.train)] for view in dataset.views]
        split_copy = sum(map(held_bytes, dataset.views))
        output = 8 * len(Classifier.Cs) * _test_labels(dataset).size
        return Memory(split_copy + self._classifier(blueprint, dataset, 0).memory(seen), 2 * output, output)

    def fit(self, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str) -> list[Fit]:
        return [self._fit_one(blueprint, dataset, seed, device) for seed in seeds]

    def _fit_one(self, blueprint: Blueprint, dataset: Dataset, seed: int, device: str) -> Fit:
        train = np.asarray(dataset.train)
        labels = np.asarray(dataset.labels)[train]
        seen = [view[train] for view in dataset.views]
        unseen = [view[~train] for view in dataset.views]

        def decide(**offered: Any) -> tuple[Any, np.ndarray]:
            classifier = self._classifier(blueprint, dataset, seed, device=device, **offered)
            return classifier, classifier.fit(seen, labels).decision_function(unseen)

        if blueprint.traits.supervised and "C" in blueprint.traits.defaults.keys() - blueprint.parameters.keys():
            classifiers, decisions = zip(*(decide(C=C) for C in Classifier.Cs), strict=True)
            return kept(classifiers[-1], np.stack(decisions), Cs=list(Classifier.Cs))
        classifier, scores = decide()
        if scores.ndim == 3:  # our classifiers serve every C in one fit
            return kept(classifier, scores, Cs=list(classifier.Cs))
        return kept(classifier, scores[None], Cs=[None])

    def _classifier(self, blueprint: Blueprint, dataset: Dataset, seed: int, **offered: Any) -> Any:
        estimator = blueprint.for_seed(seed, **offered)
        if blueprint.traits.supervised:
            return estimator
        return OnRepresentation(method=estimator, view_names=dataset.view_names)

    def flaw(self, fit: Fit, dataset: Dataset) -> str | None:
        output = fit.output
        if output.shape[1:] != (wanted := _test_labels(dataset).shape):
            return f"it returned scores of shape {output.shape[1:]}, not {wanted}"
        return super().flaw(fit, dataset)

    def outcomes(
        self, output: np.ndarray, details: dict[str, Any], dataset: Dataset, seeds: Sequence[int]
    ) -> Iterable[Outcome]:
        return [Outcome(output, _test_labels(dataset), dataset.class_names)] * len(seeds)

    def scores_of(self, outcome: Outcome) -> Scores:
        by_class = {MEAN_AP.parts + name: values for name, values in outcome.by_class.items()}
        return by_class | super().scores_of(outcome)

    def for_tuning(self, dataset: Dataset) -> Dataset:
        """The training rows alone, with the validation rows in the place of the test rows."""
        train = np.asarray(dataset.train)
        views = tuple(view[train] for view in dataset.views)
        labels = np.asarray(dataset.labels)[train]
        return replace(dataset, views=views, labels=labels, train=~validation_rows(len(labels)))


PROTOCOL = Ranking()


def _test_labels(dataset: Dataset) -> np.ndarray:
    return np.asarray(dataset.labels)[~np.asarray(dataset.train)]
