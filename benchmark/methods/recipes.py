"""Recipes: a method's parameters, kept together with how they were chosen."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.datasets.dataset import Dataset
from benchmark.messages import UsageError, unknown
from benchmark.methods.registry import Blueprint
from benchmark.specs import parse, slug
from benchmark.studies.suites import SUITES, Suite

SHIPPED = Path(__file__).parents[1] / "tuned"  # <dataset>/<method>.toml, as `run --tune` writes them
FORMAT = 1


@dataclass(frozen=True)
class Recipe:
    parameters: dict[str, Any]
    choice: str  # how they were chosen, as a caption puts it
    label: str = ""  # of a file, whose path would be too long for a row's title


def recipe_path(folder: Path, dataset: str, method: str) -> Path:
    return folder / slug(dataset) / f"{slug(method)}.toml"


def default_recipe(spec: str, blueprint: Blueprint, dataset: Dataset, suite: Suite) -> Recipe:
    """The shipped recipe that was tuned for this dataset, or else the untuned one."""
    if dataset.has_card and not blueprint.plugin:
        # `svm2k` is the suite's `svm2k[variant=0]`, and `cca[ridge=1]` is its `cca` with one change.
        for method in (spec.lower(), *(row for row in suite.methods + suite.extras if parse(row)[0] == blueprint.name)):
            if (path := recipe_path(SHIPPED, dataset.name, method)).is_file():
                return read_recipe(path, blueprint, dataset)
    return untuned_recipe(blueprint, dataset, suite)


def untuned_recipe(blueprint: Blueprint, dataset: Dataset, suite: Suite) -> Recipe:
    in_the_paper = dataset.has_card and dataset.name in SUITES["clustering"].datasets
    return named_recipe(
        "paper" if in_the_paper and "paper" in _named(blueprint) else "default", blueprint, dataset, suite
    )


def named_recipe(name: str, blueprint: Blueprint, dataset: Dataset | None, suite: Suite) -> Recipe:
    """One of the method's own recipes, or a TOML file."""
    known = _named(blueprint)
    if name.lower() == "default" and suite.recipe in known:
        name = suite.recipe
    if (key := name.lower()) in known:
        usual = "untuned defaults" if key == "default" else f"the fixed recipe “{key}”"
        return Recipe(known[key], getattr(blueprint.cls, "origins", {}).get(key, usual))
    if name.lower().endswith(".toml") or Path(name).is_file():
        return read_recipe(Path(name).expanduser(), blueprint, dataset)
    raise unknown("recipe", name, [*known, "or a TOML file"], blueprint.name)


def read_recipe(path: Path, blueprint: Blueprint, dataset: Dataset | None) -> Recipe:
    """A file that a sweep wrote, or a hand-written one: parameters at the top or under [parameters]."""
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"The recipe {path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if content.pop("format", FORMAT) != FORMAT:
        raise UsageError(f"The recipe {path} was written by a newer mvbench: upgrade to read it.")
    if str(method := content.pop("method", blueprint.name)).lower() != blueprint.name.lower():
        raise UsageError(f"The recipe {path} is for {method}, not {blueprint.name}.")
    sweep, data, unset = content.pop("sweep", None), content.pop("data", None), content.pop("none", [])
    try:
        parameters = content.pop("parameters", {}) | content | dict.fromkeys(unset)  # TOML has no null
        if sweep:
            return Recipe(parameters, _tuning(sweep, data, dataset), "tuned")
        return Recipe(parameters, f"the recipe file {path.name}", path.stem)
    except (KeyError, TypeError):
        raise UsageError(f"The recipe {path} is incomplete: keep only its [parameters], or sweep again.") from None


def _tuning(sweep: dict[str, Any], data: dict[str, Any], dataset: Dataset | None) -> str:
    judge = {"map": "mean AP on validation rows", "trustworthiness": "trustworthiness, without labels"}
    criterion = judge.get(sweep["criterion"], f"{sweep['criterion'].upper()} against the labels of all rows")
    search = "TPE" if sweep["sampler"] == "tpe" else "random search"
    seeds = f"{len(sweep['seeds'])} other seed{'s' * (len(sweep['seeds']) > 1)}"
    text = f"the best of {sweep['trials']} trials of {search}, by {criterion}, over {seeds}"
    if dataset is None or data["digest"] == dataset.views_digest:
        return text
    return f"{text}, tuned on " + (
        "other features of the same dataset" if data["name"] == dataset.name else data["name"]
    )


def _named(blueprint: Blueprint) -> dict[str, dict[str, Any]]:
    recipes = getattr(blueprint.cls, "recipes", None)
    return recipes() if callable(recipes) else {"default": {}}
