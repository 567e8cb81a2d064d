"""A cell is one method on one dataset, with every parameter settled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchmark import specs
from benchmark.datasets.dataset import Dataset
from benchmark.messages import UsageError, at_missing_rate
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.registry import MethodSpec
from benchmark.protocols.protocol import Protocol
from benchmark.studies.choices import Recipe, table_recipe
from benchmark.studies.suites import Suite


@dataclass(frozen=True, eq=False)
class Cell:
    suite: Suite
    dataset: Dataset
    spec: MethodSpec
    blueprint: Blueprint  # with the recipe's parameters too
    title: str
    choice: str  # how the parameters were chosen
    trials: int  # of the sweep that chose them, if one did

    @property
    def name(self) -> str:
        return f"{self.spec.text} on {self.dataset.name}{at_missing_rate(self.dataset.missing)}"

    @property
    def protocol(self) -> Protocol:
        return self.suite.protocol

    @property
    def deterministic(self) -> bool:
        """Whether one fit serves all seeds. Each seed has its own mask."""
        return self.blueprint.traits.deterministic and not self.dataset.missing

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return self.blueprint.every_parameter


def plan(spec: MethodSpec, dataset: Dataset, suite: Suite, recipe: Recipe | None = None) -> Cell:
    """The cell that a spec means on this dataset. `recipe` takes the place of the one that it implies."""
    if reason := suite.protocol.refusal(spec.blueprint.traits):
        raise UsageError(f"{spec.text} cannot run in the {suite.name} suite: {reason}.")
    recipe = recipe or table_recipe(spec, dataset, suite)
    given = spec.blueprint.parameters
    blueprint = spec.blueprint.with_parameters(_told(spec.blueprint, dataset) | recipe.parameters | given)
    choice = recipe.choice
    if recipe.trials and dataset.missing:
        choice += ", on complete views"
    if spec.text not in suite.titles and any(recipe.parameters.get(name) != value for name, value in given.items()):
        choice += ", then changed as shown"
    title = spec.title or suite.titles.get(spec.text) or _title(spec, recipe)
    return Cell(suite, dataset, spec, blueprint, title, choice, recipe.trials)


def _told(blueprint: Blueprint, dataset: Dataset) -> dict[str, Any]:
    """The facts of the data that the method has a parameter for."""
    facts: dict[str, Any] = dict.fromkeys(blueprint.traits.class_counts, len(dataset.class_names))
    facts["view_names"] = list(dataset.view_names)
    return {name: fact for name, fact in facts.items() if fact and name in blueprint.traits.defaults}


def _title(spec: MethodSpec, recipe: Recipe) -> str:
    shown = {name: f"{name}={text}" for name, text in specs.parse(spec.text)[1].items()}
    if recipe.label and "recipe" in shown:
        shown["recipe"] = recipe.label
    title = spec.blueprint.traits.title
    return f"{title} [{', '.join(shown.values())}]" if shown else title
