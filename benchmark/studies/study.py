"""A study is tables and figures, each of some methods on some datasets. A `run` command line is one too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from benchmark import specs
from benchmark.messages import UsageError, unknown
from benchmark.studies.forms import Form
from benchmark.studies.suites import Suite, check_seeds, select

LAYOUTS = ("long", "wide")
RECIPES = ("tuned", "untuned")
DEFAULT = "default"  # among methods, all that would run if none were named


@dataclass(frozen=True, eq=False)
class Named:
    """A dataset or a method as the user gave it: a spec, a path or an object."""

    given: Any
    title: str = ""  # the user's own
    folder: Path = Path()  # that its paths are relative to
    base: Self | None = None  # the study's method that it is a variant of
    changes: dict[str, str] = field(default_factory=dict)  # to the options of `given`

    def varied(self, changes: dict[str, str], title: str) -> Self:
        return replace(self, title=title, base=self.base or self, changes=self.changes | changes)


@dataclass(frozen=True)
class Exhibit:
    """A table or a figure. With no datasets or no methods, it takes its suite's."""

    suite: Suite  # with its form and its seeds
    datasets: list[Named]
    methods: list[Named]


@dataclass(frozen=True)
class Options:
    """What the command line says. It overrides a study file."""

    suites: list[str]
    datasets: list[Named]
    methods: list[Named]
    metrics: list[str]
    layout: str | None
    missing: list[float]
    seeds: int | None
    tune: int | None
    recipes: str | None
    only: list[str] = field(default_factory=list)  # of a study file's tables and figures

    def __post_init__(self) -> None:
        check_seeds(self.seeds)
        if self.layout not in (None, *LAYOUTS):
            raise unknown("layout", str(self.layout), LAYOUTS)
        if self.recipes not in (None, *RECIPES):
            raise unknown("value", str(self.recipes), RECIPES, "--recipes")
        if self.tune is not None and self.recipes == "untuned":
            raise UsageError("--tune searches for recipes, and --recipes untuned uses none: give one of the two.")


@dataclass(frozen=True)
class Study:
    exhibits: list[Exhibit]
    tune: int | None
    untuned: bool
    path: Path | None = None
    out: Path | None = None
    data_dir: Path | None = None
    declared: frozenset[tuple[bool, str]] = frozenset()  # (is a table, name) of all in the file, run or not


def named(given: Any) -> list[Named]:
    """One, several, or a dictionary whose keys are the names to print."""
    if isinstance(given, Mapping):
        return [Named(each, str(title)) for title, each in given.items()]
    return list(map(Named, specs.as_list(given)))


def of_suites(options: Options) -> Study:
    exhibits = []
    for suite in select(options.suites or ["clustering"]):
        if options.metrics or options.layout or options.missing:
            suite = suite.shaped(form_of(suite, suite.name, options.metrics, options.layout, options.missing))
        exhibits.append(Exhibit(replace(suite, seeds=options.seeds or suite.seeds), options.datasets, options.methods))
    return Study(exhibits, options.tune, options.recipes == "untuned")


def form_of(
    suite: Suite, name: str, metrics: Sequence[str], layout: Any, missing: Sequence[float] = (), **others: Any
) -> Form:
    """What is not given is the suite's."""
    shown = [suite.protocol.metric(metric) for metric in metrics] or suite.metrics
    names = list(dict.fromkeys(metric.name for metric in shown))
    given = {key: value for key, value in others.items() if value is not None}
    form = Form(name=name, metrics=names, layout=layout or suite.layout, decimals=suite.decimals)
    return replace(form, missing=_rates(missing, suite), **given)


def _rates(given: Sequence[float], suite: Suite) -> list[float]:
    for rate in given:
        if not isinstance(rate, int | float) or not 0 <= rate <= 1:
            raise UsageError(f"A missing rate is the share of incomplete rows, from 0 to 1, and {rate!r} is none.")
    if given and not suite.protocol.hides_views:
        raise UsageError(f"The {suite.name} suite takes no missing rate.")
    return sorted(set(map(float, given))) or suite.missing
