"""What is kept of a fitted estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark.methods.adapter import Adapter, as_array
from benchmark.models.estimator import Estimator


@dataclass(frozen=True)
class Fit:
    output: np.ndarray  # what the protocol scores
    history: np.ndarray  # the objective during training; may be empty
    details: dict[str, Any]  # what the method chose or reached
    hardware: dict[str, str]


def kept(estimator: Any, output: np.ndarray, **details: Any) -> Fit:
    estimator = _unwrapped(estimator)
    learner = estimator
    if isinstance(estimator, Estimator):
        details |= getattr(estimator, "details_", {})
        learner = _unwrapped(getattr(estimator, "method_", estimator))
    hardware = {"device": "cpu", "precision": str(output.dtype)}
    if isinstance(learner, Estimator):
        hardware = {name: getattr(learner, f"{name}_", usual) for name, usual in hardware.items()}
        if hasattr(learner, "blocks_"):
            details["blocks"] = learner.blocks_
    return Fit(output, _history(learner), details, hardware)


def _unwrapped(estimator: Any) -> Any:
    return estimator.instance_ if isinstance(estimator, Adapter) else estimator


def _history(learner: Any) -> np.ndarray:
    try:
        return as_array(getattr(learner, "history_", [])).astype(np.float32).ravel()
    except (TypeError, ValueError):  # a user's attribute of that name may hold anything
        return np.empty(0, np.float32)
