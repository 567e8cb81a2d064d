"""A sweep: the trials of one method on one dataset, through the same scheduler and store as a table."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

from benchmark import specs
from benchmark.datasets import Dataset
from benchmark.engine.results import Results
from benchmark.engine.scheduler import Scheduler
from benchmark.engine.search import Search, plain_space
from benchmark.messages import UsageError, say, unknown
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.recipes import DataFacts, SweepFacts
from benchmark.methods.registry import MethodSpec
from benchmark.methods.traits import class_of
from benchmark.models.estimator import Estimator
from benchmark.records.manifest import Manifest, Row
from benchmark.studies.cells import Cell, plan
from benchmark.studies.choices import Recipe, starting_recipe
from benchmark.studies.selection import as_typed
from benchmark.studies.suites import MOST_SEEDS, Suite

MOST_TRIALS = 10_000
FIRST_SEED = 900_000  # beyond any table's seeds, and a multiple of every stack's size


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
    def __init__(self, spec: MethodSpec, dataset: Dataset, suite: Suite, budget: Budget, scheduler: Scheduler) -> None:
        self.spec = spec
        self.dataset = dataset
        self.budget = budget
        self.seeds = range(FIRST_SEED, FIRST_SEED + budget.seeds)
        self.rows: list[Row] = []  # of the trials so far

        criterion = (budget.criterion or suite.criterion).lower()
        criteria = suite.protocol.criteria()
        if criterion not in criteria:
            raise unknown("criterion", criterion, criteria)
        judge = criteria[criterion]
        self.criterion = judge.metric(criterion)
        if dataset.labels is None and judge.needs_labels:
            label_free = " or ".join(name for name, protocol in criteria.items() if not protocol.needs_labels)
            raise UsageError(f"{dataset.name} has no labels: add --criterion {label_free}.")

        self.start = starting_recipe(spec, dataset, suite)
        judged_by = replace(suite, protocol=judge, metrics=list(judge.metrics))
        self.untuned = plan(spec, judge.for_tuning(dataset), judged_by, self.start)
        declared = scheduler.inspector.ask(
            spec.blueprint, search_space, spec.blueprint, suite.recipe, dataset.view_names
        )
        space = self._space(declared)
        # A key such as "widths.0" sets an element of a list, so that list must be there.
        lists = {_parameter(key): self.untuned.parameters[_parameter(key)] for key in space if "." in key}
        self.search = Search(space, lists | self.start.parameters, budget.sampler, budget.seed)

    @property
    def searched(self) -> list[str]:
        return list(dict.fromkeys(map(_parameter, self.search.space)))

    def ask(self) -> list[Cell]:
        """The next trials, which may run side by side."""
        untuned = self.untuned
        drawn = self.search.ask(self.budget.trials)
        return [plan(self.spec, untuned.dataset, untuned.suite, Recipe(each, "a sweep's trial")) for each in drawn]

    def tell(self, row: Row) -> None:
        number = len(self.rows)
        self.rows.append(row)
        self.search.tell(number, self.criterion.sign * replace(self.manifest(), rows=[row]).trial_values[0])
        for reason in dict.fromkeys(row.failures.values()):
            say(f"Trial {number} of {self.untuned.name} failed: {reason}")

    def command(self) -> str:
        budget = self.budget
        words = ["python", "-m", "benchmark", "sweep", "--dataset", as_typed(self.dataset), "--method", self.spec.text]
        words += ["--trials", str(budget.trials), "--seeds", str(budget.seeds)]
        words += ["--sampler", budget.sampler, "--seed", str(budget.seed), "--criterion", self.criterion.name]
        return shlex.join(words)

    def manifest(self) -> Manifest:
        search = f"{self.budget.sampler} {self.budget.seed} {specs.digest(self.search.space)[:8]}"
        suite = self.untuned.suite.name
        return Manifest(suite, list(self.seeds), self.command(), self.rows, self.criterion.name, search)

    def recipe(self, best: int) -> tuple[dict[str, Any], SweepFacts, DataFacts]:
        """The winner's parameters, and how they were found."""
        dataset = self.dataset
        blueprint = self.spec.blueprint
        chosen = self.search.drawn[best] | blueprint.parameters
        # Defaults too, so that a later change to one does not change the recipe. The data's facts are no part of it.
        facts = [*blueprint.traits.class_counts, "view_names"]
        defaults = {name: value for name, value in blueprint.every_parameter.items() if name not in facts}
        parameters = {name: value for name, value in defaults.items() if name not in blueprint.traits.opaque} | chosen
        sweep = SweepFacts(
            command=self.command(),
            trials=self.budget.trials,
            sampler=self.budget.sampler,
            seeds=list(self.seeds),
            criterion=self.criterion.name,
            best_trial=best,
            best_value=round(float(self.manifest().trial_values[best]), 4),
        )
        data = DataFacts(name=dataset.name, source=dataset.source, rebuilt=dataset.rebuilt, digest=dataset.views_digest)
        return parameters, sweep, data

    def _space(self, declared: dict[str, Any]) -> dict[str, Any]:
        """Parameters that the spec gives stay fixed."""
        blueprint = self.spec.blueprint
        space = {key: values for key, values in declared.items() if _parameter(key) not in blueprint.parameters}
        blueprint.refuse_unknown([_parameter(key) for key in space])
        return space


def search_space(blueprint: Blueprint, recipe: str, view_names: tuple[str, ...]) -> dict[str, Any]:
    cls = class_of(blueprint.cls)
    return plain_space(
        cls.space(recipe, view_names) if issubclass(cls, Estimator) else getattr(cls, "search_space", {})
    )


def run_sweeps(sweeps: list[Sweep], scheduler: Scheduler) -> None:
    """All of them together, so that the workers stay busy."""
    while trials := [(sweep, cell) for sweep in sweeps for cell in sweep.ask()]:
        refusals = scheduler.vetting.refusals([cell for _, cell in trials])
        rows = {cell: _refused(cell, sweep.seeds, refusals[cell]) for sweep, cell in trials if cell in refusals}
        accepted = {cell: sweep.seeds for sweep, cell in trials if cell not in rows}
        rows |= zip(accepted, scheduler.complete(list(accepted.items())), strict=True)
        for sweep, cell in trials:
            sweep.tell(rows[cell])


def _refused(cell: Cell, seeds: range, reason: str) -> Row:
    return Results(cell, seeds, failures=dict.fromkeys(seeds, reason)).row(cell, seeds)


def _parameter(key: str) -> str:
    return key.partition(".")[0]
