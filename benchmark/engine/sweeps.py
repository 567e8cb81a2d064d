"""`sweep`, and `run --tune`: the same budget for every method, through the same runner and store as a table."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from benchmark import specs
from benchmark.baselines.classifiers.classifier import validation_rows
from benchmark.commands.session import Session, open_session
from benchmark.datasets import Dataset
from benchmark.engine.rows import row_of
from benchmark.engine.scheduler import Work
from benchmark.engine.search import Search
from benchmark.messages import UsageError, say, unknown
from benchmark.methods import recipes
from benchmark.methods.recipes import Recipe, named_recipe, read_recipe, recipe_path, untuned_recipe
from benchmark.models.odae.method import voc_space
from benchmark.records.manifest import Manifest, Row, save
from benchmark.studies.cells import Cell, plan, read_spec
from benchmark.studies.selection import Given, Shelf, task_of
from benchmark.studies.suites import SUITES, Suite
from benchmark.tables.files import write_text

MOST_SEEDS = MOST_TRIALS = 10_000
FIRST_SEED = 900_000  # beyond any table's seeds, and a multiple of every stack's size
LABEL_FREE = "trustworthiness"


def check_seeds(seeds: int | None) -> None:
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise UsageError(f"--seeds must be between 1 and {MOST_SEEDS:,}.")


@dataclass(frozen=True)
class Budget:
    trials: int = 20
    seeds: int = 3  # of each trial
    sampler: str = "random"
    seed: int = 0  # the sampler's
    criterion: str | None = None  # by default, the suite's

    def __post_init__(self) -> None:
        if not (1 <= self.trials <= MOST_TRIALS and 1 <= self.seeds <= MOST_SEEDS and 0 <= self.seed < 2**32):
            raise UsageError(f"A sweep takes 1 to {MOST_TRIALS:,} trials and seeds, and a sampler seed from 0.")
        if self.sampler not in ("random", "tpe"):
            raise unknown("sampler", self.sampler, ["random", "tpe"])


class Sweep:
    """The trials of one method on one dataset."""

    def __init__(self, spec: str, dataset: Dataset, suite: Suite, budget: Budget) -> None:
        self.spec, self.dataset, self.budget = spec, dataset, budget
        self.criterion = (budget.criterion or suite.criterion).lower()
        known = [metric for other in SUITES.values() if other.task == suite.task for metric in other.columns]
        if self.criterion not in (known := [*known, LABEL_FREE] if known else ["map"]):
            raise unknown("criterion", self.criterion, known)
        self.suite = replace(suite, columns={}, task="structure" if self.criterion == LABEL_FREE else suite.task)
        self.tried_on = _validation_part(dataset) if suite.task == "ranking" else dataset
        self.seeds = range(FIRST_SEED, FIRST_SEED + budget.seeds)
        self.blueprint, given, named = read_spec(spec)
        start = (
            named_recipe(named, self.blueprint, dataset, suite)
            if named
            else untuned_recipe(self.blueprint, dataset, suite)
        )
        self.untuned = plan(spec, self.tried_on, self.suite, start)
        space = dict(getattr(self.blueprint.cls, "search_space", {}))
        if suite.task == "ranking" and self.blueprint.name == "odae":
            space = voc_space(dataset.view_names)
        space = {key: values for key, values in space.items() if key.partition(".")[0] not in given}
        replace(self.blueprint, parameters={key.partition(".")[0]: None for key in space}).refuse_unknown_parameters()
        lists = {name: self.untuned.parameters[name] for key in space if "." in key for name in [key.partition(".")[0]]}
        self.search = Search(space, lists | start.parameters, budget.sampler, budget.seed)
        self.trials: list[tuple[dict[str, Any], Row]] = []

    def cell(self, parameters: dict[str, Any]) -> Cell | str:
        """A trial's cell, or why the method refuses it."""
        try:
            return plan(self.spec, self.tried_on, self.suite, Recipe(parameters, "a sweep's trial"))
        except UsageError as error:
            return str(error)

    def record(self, parameters: dict[str, Any], cell: Cell, work: Work) -> None:
        self.trials.append((parameters, row_of(cell, work, self.suite)))
        self.search.tell(len(self.trials) - 1, self.values()[-1])
        for reason in dict.fromkeys(work.failures.values()):
            say(f"Trial {len(self.trials) - 1} of {self.spec} on {self.dataset.name} failed: {reason}")

    def values(self) -> list[float]:
        """A trial with a failed seed has no value: its mean would be over the lucky ones."""
        return [np.nan if row.failures else row.summary(self.criterion)[0] for _, row in self.trials]

    def write(self, session: Session) -> Path | None:
        """Save the trials, and the winner's recipe if there is a winner."""
        budget, dataset, values = self.budget, self.dataset, self.values()
        options = f"--trials {budget.trials} --seeds {budget.seeds} --sampler {budget.sampler} --seed {budget.seed}"
        command = shlex.join(["python", "-m", "benchmark", "sweep", "--dataset", dataset.name, "--method", self.spec])
        command = f"{command} {options} --criterion {self.criterion}"
        search = f"{budget.sampler} {budget.seed} {specs.digest(self.search.space)[:8]}"
        manifest = Manifest(
            self.suite.name, list(self.seeds), command, [row for _, row in self.trials], self.criterion, search
        )
        save(manifest, recipe_path(session.out / "sweeps", dataset.name, self.spec).with_suffix(".json"))
        session.tracker.sweep(manifest)
        if np.isnan(values).all():
            return None
        best = int(np.nanargmax(values))
        parameters = self.trials[best][0] | read_spec(self.spec)[1]
        unset = [name for name, value in parameters.items() if value is None]
        content = {"format": recipes.FORMAT, "method": self.blueprint.name} | ({"none": unset} if unset else {})
        content["parameters"] = {name: value for name, value in parameters.items() if name not in unset}
        content["sweep"] = {
            "command": command,
            "trials": budget.trials,
            "sampler": budget.sampler,
            "seeds": list(self.seeds),
            "criterion": self.criterion,
            "best_trial": best,
            "best_value": round(values[best], 4),
        }
        content["data"] = {
            "name": dataset.name,
            "source": dataset.source,
            "rebuilt": dataset.rebuilt,
            "digest": dataset.views_digest,
        }
        path = recipe_path(session.out / "recipes", dataset.name, self.spec)
        write_text(path, tomli_w.dumps(content))
        return path


def sweep(
    dataset: Given,
    method: str,
    *,
    trials: int = 20,
    seeds: int = 3,
    sampler: str = "random",
    seed: int = 0,
    criterion: str | None = None,
    out: str | Path = "results/local",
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
    data = Shelf(data_dir, download, need_labels=False).get(dataset)
    if task_of(data) == "signals":
        raise UsageError("The toy problem is not tuned.")
    if data.labels is None and criterion != LABEL_FREE:
        raise UsageError(f"{data.name} has no labels: add --criterion {LABEL_FREE}.")
    one = Sweep(method, data, SUITES["voc" if task_of(data) == "ranking" else "clustering"], budget)
    if not one.search.space:
        raise UsageError(f'{method} has nothing to search. A class declares it as search_space = {{"size": (2, 50)}}.')
    with open_session(Path(out).expanduser(), device, workers, scheduler, mlflow) as session:
        _search([one], session)
        path = one.write(session)
        searched = list(dict.fromkeys(key.partition(".")[0] for key in one.search.space))
        frame = pd.DataFrame([{name: row.parameters.get(name) for name in searched} for _, row in one.trials])
        frame = frame.assign(**{one.criterion: one.values()}).rename_axis("trial").reset_index()
        print(frame.to_string(index=False, na_rep="failed"), flush=True)
        if path:
            given = str(dataset if isinstance(dataset, str | Path) else data.name)
            words = ["--suite", one.suite.name, "--dataset", given, "--out", str(out), "--method", "default"]
            words += ["--method", f"{specs.parse(method)[0]}[recipe={path}]"]
            words += ["--data-dir", str(data_dir)] if data_dir else []
            print(f"\nThe best is in {path}. Beside the suite's methods:\npython -m benchmark run {shlex.join(words)}")
    frame.attrs = {"recipe": path, "problems": ["Every trial failed."] * (path is None) + session.incidents()}
    return frame


def tune_cells(wanted: Sequence[tuple[Suite, Cell]], budget: Budget, session: Session) -> list[tuple[Suite, Cell]]:
    """The cells, each with its sweep's winner. One with nothing to search, or with no winner, is left untuned."""
    sweeps: dict[tuple[str, str], Sweep] = {}
    for suite, cell in wanted:
        if suite.criterion and (cell.dataset.name, cell.spec) not in sweeps:
            sweeps[cell.dataset.name, cell.spec] = Sweep(cell.spec, cell.dataset, suite, budget)
    searched = {key: one for key, one in sweeps.items() if one.search.space}
    _search(list(searched.values()), session)
    paths, tuned = {key: one.write(session) for key, one in searched.items()}, []
    for suite, cell in wanted:
        if one := sweeps.get(key := (cell.dataset.name, cell.spec)):
            path = paths.get(key)
            recipe = (
                read_recipe(path, cell.blueprint, cell.dataset)
                if path
                else Recipe(one.search.start, one.untuned.choice)
            )
            cell = plan(cell.spec, cell.dataset, suite, recipe)
        tuned.append((suite, cell))
    return tuned


def _search(sweeps: list[Sweep], session: Session) -> None:
    while asked := [(one, drawn, one.cell(drawn)) for one in sweeps for drawn in one.search.ask(one.budget.trials)]:
        works = iter(session.runner.complete([(cell, one.seeds) for one, _, cell in asked if isinstance(cell, Cell)]))
        for one, drawn, cell in asked:
            if isinstance(cell, Cell):
                one.record(drawn, cell, next(works))
            else:
                refused = replace(one.untuned, blueprint=replace(one.blueprint, parameters=drawn))
                one.record(drawn, refused, Work(refused, one.seeds, failures=dict.fromkeys(one.seeds, cell)))


def _validation_part(dataset: Dataset) -> Dataset:
    """The training rows alone, with the validation rows in the place of the test rows."""
    train = np.asarray(dataset.train)
    views, labels = tuple(view[train] for view in dataset.views), np.asarray(dataset.labels)[train]
    return replace(dataset, views=views, labels=labels, train=~validation_rows(len(labels)))
