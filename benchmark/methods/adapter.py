"""Fits one method for a few seeds, on a worker."""

import random
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.baselines.classifiers.classifier import Classifier
from benchmark.methods.on_representation import OnRepresentation
from benchmark.datasets.dataset import Dataset
from benchmark.methods.registry import Blueprint
from benchmark.models.core.scaling import Scaler
from benchmark.models.estimator import Estimator


@dataclass(frozen=True)
class Fit:
    output: np.ndarray  # the representation; in the ranking task, the test rows' scores, (Cs, rows, classes)
    history: np.ndarray  # the objective during training; may be empty
    details: dict[str, Any]
    seconds: float  # of training; a stack's time is shared among its seeds


def fit(blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str) -> list[Fit]:
    if blueprint.stacks and not blueprint.plugin and "device" in blueprint.defaults():
        import benchmark.models.core.training  # noqa: F401 - loading Lightning is not training time
    start = time.perf_counter()
    if dataset.train is not None:
        fitted = [_classify(blueprint, dataset, seed, device) for seed in seeds]
    elif blueprint.stacks:
        stack = blueprint.build(seeds[0], device=device).fit_seeds(_inputs(blueprint, dataset.views), seeds)
        fitted = [(estimator, estimator.embedding_) for estimator in stack]
    else:
        estimators = (_seeded(blueprint, seed, device) for seed in seeds)
        fitted = [(estimator, estimator.fit_transform(_inputs(blueprint, dataset.views))) for estimator in estimators]
    seconds = (time.perf_counter() - start) / len(seeds)
    return [_record(estimator, output, seconds) for estimator, output in fitted]


def flaw(output: np.ndarray, dataset: Dataset) -> str | None:
    """Why an output cannot be scored."""
    if dataset.train is not None:
        if output.shape[1:] != (wanted := np.asarray(dataset.labels)[~dataset.train].shape):
            return f"it returned scores of shape {output.shape[1:]}, not {wanted}"
    elif output.ndim != 2 or len(output) != dataset.n_samples or not output.size:
        return f"it returned shape {output.shape}, not a matrix of {dataset.n_samples} rows"
    return None if np.isfinite(output).all() else "it returned NaN or infinity"


def _classify(blueprint: Blueprint, dataset: Dataset, seed: int, device: str) -> tuple[Any, Any]:
    train = np.asarray(dataset.train)
    seen, unseen = ([view[rows] for view in dataset.views] for rows in (train, ~train))
    labels, estimator = np.asarray(dataset.labels)[train], _seeded(blueprint, seed, device)
    if not blueprint.supervised:
        estimator = OnRepresentation(method=estimator, view_names=dataset.view_names)
    if isinstance(estimator, Classifier):
        return estimator, estimator.fit(seen, labels).decision_function(unseen)
    # A user's plain classifier is fitted anew for each C, which it gets if its constructor names it.
    seen, unseen, scores = _inputs(blueprint, seen), _inputs(blueprint, unseen, seen), []
    for C in Classifier.Cs if "C" in blueprint.defaults().keys() - blueprint.parameters.keys() else [None]:
        estimator = _seeded(blueprint, seed, device, **{"C": C} if C else {})
        estimator.fit([view.copy() for view in seen], labels.copy())
        scores.append(as_array(estimator.decision_function([view.copy() for view in unseen])))
    return estimator, scores


def _seeded(blueprint: Blueprint, seed: int, device: str, **context: Any) -> Any:
    if blueprint.plugin:
        blueprint.plugin.module()
        if any(b"torch" in source for _, source in blueprint.plugin.files):
            import torch  # noqa: F401 - now, in case the user's code imports it only inside its fit
        seed_globals(seed)
    return blueprint.build(seed, device=device, **context)


def seed_globals(seed: int) -> None:
    """Research code often draws from the global generators."""
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _inputs(blueprint: Blueprint, views: Sequence[Any], training: Sequence[Any] | None = None) -> list[Any]:
    """Ours take raw views. A user's class gets dense copies, scaled by `auto` unless it has a `scaling` parameter."""
    if issubclass(blueprint.cls, Estimator):
        return list(views)
    scaler = Scaler("none" if "scaling" in blueprint.defaults() else "auto")
    return [scaler.fit(seen).transform(view) for seen, view in zip(training or views, views, strict=True)]


def _record(estimator: Any, output: Any, seconds: float) -> Fit:
    learner = getattr(estimator, "method_", estimator) if isinstance(estimator, Classifier) else estimator
    details = dict(estimator.details_) if isinstance(estimator, Classifier) else {}
    if isinstance(learner, Estimator):
        names = [name for name in ("blocks", "device", "precision") if hasattr(learner, f"{name}_")]
        details |= {name: getattr(learner, f"{name}_") for name in names}
    try:
        history = as_array(getattr(learner, "history_", [])).astype(np.float32).ravel()
    except (TypeError, ValueError):  # a user's attribute of that name may hold anything
        history = np.empty(0, np.float32)
    return Fit(as_array(output), history, details, seconds)


def as_array(output: Any) -> np.ndarray:
    """A float array from an array, a list, a data frame, a sparse matrix or a tensor."""
    if hasattr(output, "detach"):
        output = output.detach().cpu().float()
    array = np.asarray(output.toarray() if sparse.issparse(output) else output)
    return array if array.dtype == np.float32 else array.astype(float, casting="same_kind")
