"""Which recipe a method gets on a dataset, and how a caption says that it was chosen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark import specs
from benchmark.datasets.card import cards
from benchmark.datasets.dataset import Dataset
from benchmark.messages import counted, unknown
from benchmark.methods import recipes
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.recipes import DataFacts, SweepFacts, read_recipe, recipe_path
from benchmark.methods.registry import MethodSpec
from benchmark.studies.suites import SUITES, Suite


@dataclass(frozen=True)
class Recipe:
    parameters: dict[str, Any]
    choice: str  # how they were chosen, as a caption puts it
    label: str = ""  # of a file, whose path would be too long for a row's title
    trials: int = 0  # of the sweep that found it


def table_recipe(spec: MethodSpec, dataset: Dataset, suite: Suite) -> Recipe:
    """The one that the spec names, or else the shipped one for this dataset, or else the untuned one."""
    if not spec.recipe and (path := _shipped(spec, dataset, suite)):
        return file_recipe(path, spec.blueprint, dataset)
    return starting_recipe(spec, dataset, suite)


def starting_recipe(spec: MethodSpec, dataset: Dataset, suite: Suite) -> Recipe:
    """Where a sweep starts: the one that the spec names, or else the one that the card names, or else the default."""
    card = cards().get(_card_name(dataset) or "")
    untuned = card.recipe if card and card.recipe in spec.blueprint.traits.recipes else "default"
    return named_recipe(spec.recipe or untuned, spec.blueprint, dataset, suite, spec.folder)


def named_recipe(
    name: str, blueprint: Blueprint, dataset: Dataset | None, suite: Suite, folder: Path = Path()
) -> Recipe:
    """One of the method's own recipes, or a TOML file."""
    known = blueprint.traits.recipes
    key = name.lower()
    if key == "default" and suite.recipe in known:
        key = suite.recipe
    if key in known:
        usual = "untuned defaults" if key == "default" else f"the fixed recipe “{key}”"
        return Recipe(known[key], blueprint.traits.origins.get(key, usual))
    path = folder / Path(name).expanduser()
    if key.endswith(".toml") or path.is_file():
        return file_recipe(path, blueprint, dataset)
    raise unknown("recipe", name, [*known, "or a TOML file"], blueprint.name)


def file_recipe(path: Path, blueprint: Blueprint, dataset: Dataset | None) -> Recipe:
    file = read_recipe(path, blueprint)
    if file.sweep and file.data:
        return Recipe(
            file.parameters, _search_text(file.sweep) + _data_text(file.data, dataset), "tuned", file.sweep.trials
        )
    return Recipe(file.parameters, f"the recipe file {path.name}", path.stem)


def _card_name(dataset: Dataset) -> str | None:
    """Its own, or that of the dataset which has the same views."""
    return dataset.name if dataset.has_card else recipes.shipped_for(dataset.views_digest)


def _shipped(spec: MethodSpec, dataset: Dataset, suite: Suite) -> Path | None:
    """That of the suite's row which the spec changes: the one with the most options that the spec agrees with.

    So `svm2k` is `svm2k[variant=0]`, and `odae[steps=0,noise=0]` is `odae[steps=0]` with one change.
    """
    if spec.blueprint.plugin or not (card := _card_name(dataset)):
        return None
    asked = spec.blueprint.every_parameter
    agreeing = {spec.blueprint.name: 0}
    for row in suite.methods + suite.extras:
        name, options = specs.parse(row)
        if name == spec.blueprint.name and all(asked[key] == specs.value(text) for key, text in options.items()):
            agreeing[row] = len(options)
    paths = [recipe_path(recipes.SHIPPED, card, row) for row in sorted(agreeing, key=lambda row: -agreeing[row])]
    return next(filter(Path.is_file, paths), None)


def _search_text(sweep: SweepFacts) -> str:
    criterion = sweep.criterion
    for suite in SUITES.values():
        if judge := suite.protocol.criteria().get(sweep.criterion):
            criterion = (judge.metric(sweep.criterion).label or sweep.criterion.upper()) + judge.judged_on
    search = "TPE" if sweep.sampler == "tpe" else "random search"
    return (
        f"the best of {sweep.trials} trials of {search}, by {criterion}, over {counted(len(sweep.seeds), 'other seed')}"
    )


def _data_text(data: DataFacts, dataset: Dataset | None) -> str:
    if dataset is None or data.digest == dataset.views_digest:
        return ""
    if data.name == dataset.name:
        return ", tuned on other features of the same dataset"
    return f", tuned on {data.name}"
