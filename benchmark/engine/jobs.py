"""What a worker is sent. A method's failure comes back as text; only a worker's death raises."""

import contextlib
import importlib
import platform
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmark.datasets.dataset import Dataset
from benchmark.messages import cause, is_sigterm
from benchmark.methods.adapter import Fit, fit, flaw
from benchmark.methods.registry import Blueprint
from benchmark.provenance import environment
from benchmark.records.fingerprints import is_library

_alone = threading.Lock()


def fit_job(
    blueprint: Blueprint, fingerprint: str, dataset: Dataset, seeds: Sequence[int], device: str
) -> tuple[list[Fit | str], dict[str, Any]]:
    """For each seed its fit or why it failed, and where it ran."""
    results: list[Fit | str]
    try:
        with _one_thread():
            if blueprint.fingerprint != fingerprint:
                raise RuntimeError(f"the worker on {platform.node()} has other code for this method than the run has")
            results = [flaw(found.output, dataset) or found for found in fit(blueprint, dataset, seeds, device)]
    except (Exception, SystemExit) as error:
        if is_sigterm(error):
            raise
        results = [_located(error, blueprint)] * len(seeds)
    return results, environment()


def score_job(
    task: str, dataset: Dataset, fits: Sequence[tuple[np.ndarray, dict[str, Any], Sequence[int]]]
) -> list[Any]:
    """The scores of each (output, details, seeds), a seed after another; or why there are none."""
    scorer, results = importlib.import_module(f"benchmark.protocols.{task}"), []
    with _one_thread():
        for output, details, seeds in fits:
            try:
                results += scorer.score(output, details, dataset, seeds)
            except Exception as error:
                results += [f"scoring failed: {cause(error)}"] * len(seeds)
    return results


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """The number of threads changes the rounding, and jobs side by side would share the global generators."""
    with _alone, threadpool_limits(1), contextlib.redirect_stdout(sys.stderr):
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)
        yield


def _located(error: BaseException, blueprint: Blueprint) -> str:
    """The cause, and the last line of the user's own code that led to it."""
    names = {file.name for file, _ in blueprint.plugin.files} if blueprint.plugin else set()
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places = [f" ({file.name}, line {line})" for file, line in frames if file.name in names and not is_library(file)]
    return cause(error) + "".join(places[-1:])
