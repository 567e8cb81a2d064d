"""What a worker is sent. A method's failure comes back as a `Failure`; only a worker's death raises."""

import contextlib
import platform
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmark.datasets.dataset import Dataset
from benchmark.messages import cause, is_sigterm
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.fit import Fit
from benchmark.methods.imports import is_users
from benchmark.protocols.protocol import Protocol, Scores
from benchmark.provenance import environment
from benchmark.records.fingerprints import fitting_code

_alone = threading.Lock()


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Trained:
    fit: Fit
    seconds: float  # a stack's time is shared among its seeds
    provenance: dict[str, str]


@dataclass(frozen=True)
class Unscored:
    """A fit's output, and the seeds to score it with."""

    output: np.ndarray
    details: dict[str, Any]
    seeds: list[int]


def fit_job(
    protocol: Protocol, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str, code: str
) -> list[Trained | Failure]:
    """A result for each seed. `code` is the fingerprint that the run expects."""
    try:
        with _one_thread():
            if fitting_code(blueprint, protocol) != code:
                raise RuntimeError(f"the worker on {platform.node()} has other code for this method than the run has")
            if not blueprint.plugin and "precision" in blueprint.traits.defaults:
                import benchmark.models.core.training  # noqa: F401 - loading Lightning is not training time
            start = time.perf_counter()
            fits = protocol.fit(blueprint, dataset, seeds, device)
            seconds = (time.perf_counter() - start) / len(seeds)
    except (Exception, SystemExit) as error:
        if is_sigterm(error):
            raise
        return [Failure(_located(error))] * len(seeds)
    results: list[Trained | Failure] = []
    for fit in fits:
        flaw = protocol.flaw(fit.output, dataset)
        results.append(Failure(flaw) if flaw else Trained(fit, seconds, fit.hardware | environment()))
    return results


def score_job(protocol: Protocol, dataset: Dataset, fits: Sequence[Unscored]) -> list[Scores | Failure]:
    """A result for each seed of each fit."""
    results: list[Scores | Failure] = []
    with _one_thread():
        for fit in fits:
            try:
                results += protocol.score(fit.output, fit.details, dataset, fit.seeds)
            except Exception as error:
                results += [Failure(f"scoring failed: {cause(error)}")] * len(fit.seeds)
    return results


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """The number of threads changes the rounding, and jobs side by side would share the global generators."""
    with _alone, threadpool_limits(1), contextlib.redirect_stdout(sys.stderr):
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)
        yield


def _located(error: BaseException) -> str:
    """The cause, and the last line of the user's own code that led to it."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.is_absolute() and is_users(file):
            return f"{cause(error)} ({file.name}, line {frame.lineno})"
    return cause(error)
