"""`sweep`: search one method's parameters on one dataset, and write the best as a recipe."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchmark import specs
from benchmark.commands import OUT
from benchmark.commands.session import open_session
from benchmark.datasets import Dataset
from benchmark.engine.sweeps import Budget, Sweep, run_sweeps
from benchmark.messages import UsageError
from benchmark.studies.selection import Given, Loader, as_typed, shown_to
from benchmark.studies.study import Named
from benchmark.studies.suites import SUITES, Suite, suite_for


def sweep(
    dataset: Given,
    method: Any,
    *,
    trials: int = 20,
    seeds: int = 3,
    sampler: str = "random",
    seed: int = 0,
    criterion: str | None = None,
    refit: bool = False,
    timeout: float | None = None,
    out: str | Path = OUT,
    data_dir: str | Path | None = None,
    download: bool = False,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    mlflow: bool = True,
) -> pd.DataFrame:
    """Search the method's space, write the winner as a recipe, and return the trials.

    `attrs["recipe"]` of the result is the recipe's path, and `attrs["problems"]` is empty if there is a winner.
    """
    budget = Budget(trials, seeds, sampler, seed, criterion)
    suite, data = _suite_and_data(Loader(data_dir, download, need_labels=False).get(dataset), criterion or "")
    if not suite.criterion:
        raise UsageError(f"{suite.title} is not tuned.")
    with open_session(Path(out).expanduser(), device, workers, scheduler, mlflow, timeout) as session:
        spec = replace(session.scheduler.inspector.read_spec(Named(method), refit), refit=refit)
        search = Sweep(spec, data, suite, budget, session.scheduler)
        session.scheduler.vetting.require([search.untuned])
        if not search.searched:
            example = 'search_space = {"size": (2, 50)}'
            raise UsageError(f"{spec.text} has nothing to search. A class declares it as {example}.")
        run_sweeps([search], session.scheduler)
        path = session.save_sweep(search)
        frame = _trials(search)
        shown = frame.assign(
            **{name: [str(row.parameters.get(name)) for row in search.rows] for name in search.searched}
        )
        print(shown.to_string(index=False, na_rep="failed"), flush=True)
        if path:
            words = ["--suite", suite.name, "--dataset", as_typed(dataset), "--out", str(out), "--method", "default"]
            words += ["--method", f"{specs.parse(spec.text)[0]}[recipe={path}]"]
            if data_dir:
                words += ["--data-dir", str(data_dir)]
            print(f"\nThe best is in {path}. Beside the suite's methods:\npython -m benchmark run {shlex.join(words)}")
    problems = [] if path else ["Every trial failed."]
    frame.attrs = {"recipe": path, "problems": problems + session.incidents()}
    return frame


def _suite_and_data(dataset: Dataset, criterion: str) -> tuple[Suite, Dataset]:
    """The first suite that goes by this criterion, if it takes the data, or else the data's own."""
    for suite in SUITES.values():
        if criterion and suite.criterion == criterion.lower():
            shown = shown_to(suite.protocol, dataset)
            if suite.protocol.takes(shown):
                return suite, shown
    return suite_for(dataset), dataset


def _trials(search: Sweep) -> pd.DataFrame:
    frame = pd.DataFrame([{name: row.parameters.get(name) for name in search.searched} for row in search.rows])
    frame[search.criterion.name] = search.manifest().trial_values
    return frame.rename_axis("trial").reset_index()
