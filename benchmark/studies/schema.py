"""The keys of a study file, and the message for a wrong one."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from benchmark.messages import UsageError, unknown
from benchmark.specs import as_list
from benchmark.studies.suites import MOST_SEEDS

TEXT_KEYS = ("out", "recipes", "data_dir", "suites")  # below [methods], one of these would pass for a method


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _names(value: Any) -> Any:
    """One name, a list, or a table that gives each a title."""
    for key, each in value.items() if isinstance(value, dict) else ():
        is_a_title = isinstance(each, str) and key not in TEXT_KEYS
        if key in StudyFile.model_fields and not is_a_title:
            raise ValueError(f"{key} belongs at the top of the file, above every [section]")
    if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
        return list(value.items())
    if all(isinstance(each, str) for each in as_list(value)):
        return [("", each) for each in as_list(value)]
    raise ValueError('give names in quotes, as in ["a", "b"] or { "A title" = "a" }. A title with a dot needs quotes')


Names = Annotated[list[tuple[str, str]], BeforeValidator(_names), Field(min_length=1)]
Words = Annotated[list[str], BeforeValidator(as_list)]
Seeds = Annotated[int, Field(ge=1, le=MOST_SEEDS)]
Values = Annotated[list[Any], Field(min_length=1)]
PLURALS = ("dataset", "method", "metric")  # either form will do


class Section(BaseModel):
    model_config = ConfigDict(strict=True)

    datasets: Names = []
    methods: Names = []
    seeds: Seeds | None = None
    missing: Annotated[list[float], BeforeValidator(as_list)] = []

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("it must be a section of its own, as in [tables.main]")
        keys = {}
        for typed, value in given.items():
            key = typed.lower().replace("-", "_")
            key = f"{key}s" if key in PLURALS else key
            if key not in cls.model_fields:
                raise unknown("key", typed, cls.model_fields)
            if key in keys:
                raise ValueError(f"{key} is given twice")
            keys[key] = value
        return keys


class Shown(Section):
    suite: Annotated[str, BeforeValidator(_lower)] = "clustering"
    metrics: Words = []


class TableSection(Shown):
    layout: Annotated[Literal["long", "wide"] | None, BeforeValidator(_lower)] = None
    caption: str = ""
    note: bool = True
    std: bool = True
    decimals: Annotated[int, Field(ge=0, le=6)] | None = None
    reported: str = ""


class FigureSection(Shown):
    kind: Annotated[Literal["tsne", "convergence", "grid", "ranks"], BeforeValidator(_lower)]
    grid: dict[str, Values] = {}
    views: bool = False
    table: str = ""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        usual = {"kind", "datasets", "methods", "suite", "missing"}
        allowed = {
            "tsne": {*usual, "views"},
            "convergence": usual,
            "grid": {*usual, "grid", "metrics", "seeds"},
            "ranks": {"kind", "table", "metrics"},
        }[self.kind]
        if stray := sorted(self.model_fields_set - allowed):
            raise ValueError(f"a {self.kind} figure takes no {stray[0]}, but only {', '.join(sorted(allowed))}")
        if self.kind == "grid" and (len(self.methods) != 1 or len(self.grid) not in (1, 2)):
            raise ValueError('a grid needs one method = "…", and one or two parameters, as in grid = { a = [0, 1] }')
        if self.kind == "ranks" and (not self.table or len(self.metrics) > 1):
            raise ValueError('ranks need table = "…", and take one metric')
        return self


class StudyFile(Section):
    out: str = ""
    data_dir: str = ""
    tune: Annotated[int, Field(ge=1)] | None = None
    recipes: Literal["tuned", "untuned"] = "tuned"
    suites: Words = []
    tables: dict[str, TableSection] = {}
    figures: dict[str, FigureSection] = {}

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.tune and self.recipes == "untuned":
            raise ValueError('tune searches for recipes, and recipes = "untuned" uses none: give one of the two')
        return self


def read_file(path: Path) -> StudyFile:
    try:
        return StudyFile.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise UsageError(f"The study {path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        text = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise UsageError(f"{path}, {place}: {text}." if place else f"{path}: {text}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from None
