"""Recipe files: a method's parameters, kept together with how they were chosen."""

import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import TypeAdapter

from benchmark.atomic import write_text
from benchmark.messages import UsageError
from benchmark.methods.blueprint import Blueprint
from benchmark.specs import slug

SHIPPED = Path(__file__).parents[1] / "tuned"  # <dataset>/<method>.toml, as `run --tune` writes them
FORMAT = 2  # holds every parameter. Format 1, and a file that names no format, left the defaults of its day out


@dataclass(frozen=True, kw_only=True)
class SweepFacts:
    command: str = ""
    trials: int
    sampler: str
    seeds: list[int]
    criterion: str
    best_trial: int = 0
    best_value: float = 0


@dataclass(frozen=True, kw_only=True)
class DataFacts:
    name: str
    source: str = ""
    rebuilt: bool = False
    digest: str  # of the views


@dataclass(frozen=True)
class RecipeFile:
    parameters: dict[str, Any]
    sweep: SweepFacts | None = None  # a hand-written file has neither
    data: DataFacts | None = None


def recipe_path(folder: Path, dataset: str, method: str) -> Path:
    return folder / slug(dataset) / f"{slug(method)}.toml"


def shipped_for(views_digest: str) -> str | None:
    """The name of the dataset with these very views that recipes are shipped for."""
    for folder in sorted(SHIPPED.glob("*/")):
        for path in sorted(folder.glob("*.toml"))[:1]:  # a dataset's recipes come from one run
            data = tomllib.loads(path.read_text("utf-8"))["data"]
            if data["digest"] == views_digest:
                return str(data["name"])
    return None


def read_recipe(path: Path, blueprint: Blueprint) -> RecipeFile:
    """A file that a sweep wrote, or a hand-written one: parameters at the top or under [parameters]."""
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"The recipe {path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    version = content.pop("format", 1)
    if version not in range(1, FORMAT + 1):
        raise UsageError(f"The recipe {path} was written by a newer mvbench: upgrade to read it.")
    method = str(content.pop("method", blueprint.name))
    if method.lower() != blueprint.name.lower():
        raise UsageError(f"The recipe {path} is for {method}, not {blueprint.name}.")
    sweep = content.pop("sweep", None)
    data = content.pop("data", None)
    unset = content.pop("none", [])  # TOML has no null
    try:
        implied = blueprint.traits.format_1_defaults if version == 1 else {}
        parameters = implied | content.pop("parameters", {}) | content | dict.fromkeys(unset)
        if not sweep:
            return RecipeFile(parameters)
        return RecipeFile(
            parameters, TypeAdapter(SweepFacts).validate_python(sweep), TypeAdapter(DataFacts).validate_python(data)
        )
    except TypeError, ValueError:
        raise UsageError(f"The recipe {path} is incomplete: keep only its [parameters], or sweep again.") from None


def write_recipe(path: Path, method: str, parameters: dict[str, Any], sweep: SweepFacts, data: DataFacts) -> None:
    content: dict[str, Any] = {"format": FORMAT, "method": method}
    if unset := [name for name, value in parameters.items() if value is None]:
        content["none"] = unset
    content["parameters"] = {name: value for name, value in parameters.items() if value is not None}
    content["sweep"] = asdict(sweep)
    content["data"] = asdict(data)
    write_text(path, tomli_w.dumps(content))
