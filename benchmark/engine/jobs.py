"""What a worker is sent. A method's failure comes back as a `Failure`; only a worker's death raises."""

import contextlib
import platform
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmark.datasets.dataset import Dataset
from benchmark.engine.stopwatch import Stopwatch
from benchmark.engine.watcher import watcher
from benchmark.engine.worker import spent_if
from benchmark.messages import cause, is_sigterm
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.fit import Fit
from benchmark.methods.imports import is_users
from benchmark.models.core.hardware import pick_device
from benchmark.protocols.protocol import Protocol, Scored
from benchmark.provenance import environment, processor
from benchmark.records.fingerprints import fitting_code
from benchmark.records.inputs import Inputs


@dataclass(frozen=True)
class Failure:
    reason: str
    of_the_job: bool = False  # any one of its seeds may be the cause


@dataclass(frozen=True)
class Trained:
    fit: Fit
    seconds: float  # a stack's time is shared among its seeds
    provenance: dict[str, str]
    inputs: Inputs


@dataclass(frozen=True)
class Fitted:
    answers: list[Trained | Failure]  # for each seed
    read_back: list[str]  # files, such as checkpoints, that another job may have written in between


@dataclass(frozen=True)
class Unscored:
    """A fit's output, and the seeds to score it with."""

    output: Any
    details: dict[str, Any]
    seeds: list[int]


def prepare(blueprint: Blueprint, device: str) -> None:
    """Start-up, which neither a fit's time nor its limit should hold. Whatever fails here fails again in the job."""
    with contextlib.suppress(Exception, SystemExit):
        blueprint.cls  # noqa: B018
        pick_device(device)


def fit_job(
    protocol: Protocol, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str, code: str
) -> Fitted:
    """`code` is the fingerprint that the run expects."""
    watcher.begin_job(blueprint.every_parameter)
    answers = _fit(protocol, blueprint, dataset, seeds, device, code)
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        with contextlib.suppress(RuntimeError):
            torch.cuda.empty_cache()  # for the other workers on this GPU
    return Fitted(answers, sorted(map(str, watcher.read_back)))


def _fit(
    protocol: Protocol, blueprint: Blueprint, dataset: Dataset, seeds: Sequence[int], device: str, code: str
) -> list[Trained | Failure]:
    try:
        with _one_thread():
            with watcher.unheard():
                code_here = fitting_code(blueprint, protocol)
            if code_here != code:
                raise RuntimeError(f"the worker on {platform.node()} has other code for this method than the run has")
            with Stopwatch() as stopwatch:
                fits = protocol.fit(blueprint, dataset, seeds, device)
    except (Exception, SystemExit) as error:
        if is_sigterm(error):
            raise
        if "CUDA error" in str(error):  # it may last for the life of the process
            spent_if.append(lambda: True)
        return [Failure(located(error), of_the_job=True)] * len(seeds)
    read = watcher.inputs(blueprint.plugin) if blueprint.plugin else {}
    results: list[Trained | Failure] = []
    for fit in fits:
        if flaw := protocol.flaw(fit, dataset):
            results.append(Failure(flaw))
        else:
            provenance = fit.hardware | {"processor": processor(fit.hardware["device"])} | environment()
            results.append(Trained(fit, stopwatch.seconds / len(seeds), provenance, read))
    return results


def score_job(protocol: Protocol, dataset: Dataset, fits: Sequence[Unscored]) -> list[Scored | Failure]:
    """A result for each seed of each fit."""
    results: list[Scored | Failure] = []
    with _one_thread():
        for fit in fits:
            try:
                results += protocol.score(fit.output, fit.details, dataset, fit.seeds)
            except Exception as error:
                results += [Failure(f"scoring failed: {cause(error)}")] * len(fit.seeds)
    return results


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """The number of threads changes the rounding."""
    with threadpool_limits(1), contextlib.redirect_stdout(sys.stderr):
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)
        yield


def located(error: BaseException) -> str:
    """The cause, and the last line of the user's own code that led to it."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.is_absolute() and is_users(file):
            return f"{cause(error)} ({file.name}, line {frame.lineno})"
    return cause(error)
