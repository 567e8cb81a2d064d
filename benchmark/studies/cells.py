"""A cell is one method on one dataset, with every parameter settled and checked before anything trains."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from benchmark import specs
from benchmark.methods.on_representation import OnRepresentation
from benchmark.datasets.dataset import Dataset
from benchmark.messages import UsageError, cause
from benchmark.methods import registry as methods
from benchmark.methods.recipes import Recipe, default_recipe, named_recipe
from benchmark.methods.registry import SET_BY_THE_RUN, Blueprint
from benchmark.models.core.limits import check_size
from benchmark.models.estimator import Estimator
from benchmark.records.fingerprints import module_fingerprint
from benchmark.studies.suites import Suite


@dataclass(frozen=True, eq=False)
class Cell:
    dataset: Dataset
    task: str
    spec: str  # the method, as typed
    blueprint: Blueprint
    title: str
    choice: str  # how the parameters were chosen

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Every parameter that has a plain value; the code's fingerprint covers the other defaults."""
        every = self.blueprint.defaults() | self.blueprint.parameters
        plain = json.loads(json.dumps(every, default=lambda value: f"<{type(value).__name__}>", skipkeys=True))
        return {name: value for name, value in plain.items() if name not in SET_BY_THE_RUN}

    @cached_property
    def deterministic(self) -> bool:
        # A subclass may add randomness, so the flag is not inherited. A parameter of that name is cuDNN's switch.
        return vars(self.blueprint.cls).get("deterministic") is True and "deterministic" not in self.parameters

    @cached_property
    def fit_key(self) -> str:
        code = [self.blueprint.fingerprint, module_fingerprint("benchmark.methods.adapter", with_imports=False)]
        code.append(module_fingerprint("benchmark.models.core.scaling"))
        data: list[Any] = [self.dataset.views_digest]
        if self.task == "ranking":  # the test labels are no part of a fit
            code.append(module_fingerprint(OnRepresentation.__module__))
            data += [np.asarray(self.dataset.labels)[self.dataset.train].tolist(), self.dataset.view_names]
        return specs.digest(data, self.blueprint.name, self.parameters, code)

    @cached_property
    def score_key(self) -> str:
        code = module_fingerprint(f"benchmark.protocols.{self.task}")
        return specs.digest(self.fit_key, self.dataset.digest, self.dataset.class_names, code)

    def stack_size(self, device: str) -> int:
        """How many seeds make one job. It never depends on the number of workers, so neither do the scores."""
        if self.task == "ranking" or not self.blueprint.stacks:
            return 1
        return int(self.blueprint.build(0).stack_size([view.shape for view in self.dataset.views], device))


def plan(spec: str, dataset: Dataset, suite: Suite, recipe: Recipe | None = None) -> Cell:
    """The cell that a method's spec means on this dataset. `recipe` takes the place of the one that it implies."""
    blueprint, given, named = read_spec(spec)
    if recipe is None and named:
        recipe = named_recipe(named, blueprint, dataset, suite)
    recipe = recipe or default_recipe(spec, blueprint, dataset, suite)
    facts = {"n_classes": len(dataset.class_names), "view_names": list(dataset.view_names)}
    told = {name: fact for name, fact in facts.items() if fact and name in blueprint.defaults()}
    parameters = told | recipe.parameters | given
    changed = spec not in suite.titles and any(recipe.parameters.get(name) != value for name, value in given.items())
    shown = {name: f"{name}={text}" for name, text in specs.parse(spec)[1].items()}
    if recipe.label and "recipe" in shown:
        shown["recipe"] = recipe.label
    options = ", ".join(shown.values())
    title = suite.titles.get(spec, f"{blueprint.title} [{options}]" if options else blueprint.title)
    choice = recipe.choice + ", then changed as shown" * changed
    cell = Cell(dataset, suite.task, spec, replace(blueprint, parameters=parameters), title, choice)
    _check(cell, suite)
    return cell


def read_spec(spec: str) -> tuple[Blueprint, dict[str, Any], str | None]:
    """The method, the parameters that the spec gives, and the recipe that it names."""
    name, options = specs.parse(spec)
    recipe = options.pop("recipe", None)
    blueprint, given = methods.find(name), {key: specs.value(text) for key, text in options.items()}
    replace(blueprint, parameters=given).refuse_unknown_parameters()
    return blueprint, given, recipe and recipe.strip("'\"")


def suits(blueprint: Blueprint, suite: Suite) -> bool:
    if suite.task == "ranking":
        return blueprint.supervised or hasattr(blueprint.cls, "transform")
    return hasattr(blueprint.cls, "fit_transform")


def _check(cell: Cell, suite: Suite) -> None:
    blueprint, dataset = cell.blueprint, cell.dataset
    if not suits(blueprint, suite):
        reason = "it is a classifier, for --suite voc" if blueprint.supervised else "it has no transform for test rows"
        raise UsageError(f"{cell.spec} cannot run in the {suite.name} suite: {reason}.")
    blueprint.refuse_unknown_parameters()
    rows = int(np.sum(np.asarray(dataset.train))) if cell.task == "ranking" else dataset.n_samples
    try:
        estimator = blueprint.build(0)
        if cell.task == "ranking" and not blueprint.supervised:
            estimator = OnRepresentation(method=estimator)
        shapes = [(rows, view.shape[1]) for view in dataset.views]
        estimator.check(shapes) if isinstance(estimator, Estimator) else check_size(blueprint.title, shapes)
    except Exception as error:
        raise UsageError(f"{cell.spec} on {dataset.name}: {cause(error).removeprefix('ValueError: ')}") from error
