"""What is kept of a fitted estimator."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark.methods.adapter import unwrapped
from benchmark.methods.outputs import as_array
from benchmark.models.estimator import Estimator
from benchmark.models.neural import Neural


@dataclass(frozen=True)
class Fit:
    output: Any  # what the protocol scores: an array, or a large sparse matrix. With `beside`, it may be empty
    history: np.ndarray  # the objective during training; may be empty
    details: dict[str, Any]  # what the method chose or reached
    hardware: dict[str, str]
    beside: dict[str, Any]  # the method's own `clusters`, or its `affinity`


def kept(estimator: Any, output: np.ndarray, **details: Any) -> Fit:
    beside = getattr(estimator, "beside_", {})
    if getattr(estimator, "filled_", False):
        details["filled"] = True
    estimator = unwrapped(estimator)
    learner = estimator
    if isinstance(estimator, Estimator):
        details |= getattr(estimator, "details_", {})
        learner = unwrapped(getattr(estimator, "method_", estimator))
    if isinstance(learner, Estimator) and hasattr(learner, "blocks_"):
        details["blocks"] = learner.blocks_
    if output.ndim == 2 and output.shape[0] == output.shape[1] and not beside:
        details["square"] = True  # perhaps an affinity that is not symmetric
    return Fit(output, _history(learner), details, _hardware(learner, output), beside)


def _hardware(learner: Any, output: Any) -> dict[str, str]:
    """The device and the precision of the arithmetic, as far as they can be told."""
    if isinstance(learner, Neural):
        return {"device": learner.device_, "precision": learner.precision_}
    if type(learner).__module__.startswith("benchmark."):
        return {"device": getattr(learner, "device_", "cpu"), "precision": str(output.dtype)}
    # The type of a user's output says nothing of the network behind it.
    torch: Any = sys.modules.get("torch")
    held = [learner, *getattr(learner, "__dict__", {}).values()]
    held += [item for each in held if isinstance(each, list | tuple) for item in each[:100]]
    networks = [each for each in held if torch and isinstance(each, torch.nn.Module)]
    weights = [weight for network in networks for weight in network.parameters()]
    devices = sorted({weight.device.type for weight in weights})
    precisions = sorted({str(weight.dtype).removeprefix("torch.") for weight in weights})
    on_gpu = torch and torch.cuda.is_initialized()
    return {"device": "cuda" if on_gpu else "+".join(devices) or "cpu", "precision": "+".join(precisions) or "unknown"}


def _history(learner: Any) -> np.ndarray:
    try:
        history = getattr(learner, "history_", [])
        if isinstance(history, list):
            history = [as_array(loss) for loss in history]
        return as_array(history).astype(np.float32).ravel()
    except Exception:  # a user's attribute of that name may hold anything
        return np.empty(0, np.float32)
