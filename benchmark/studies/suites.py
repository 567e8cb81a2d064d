"""The suites: which protocol, datasets, methods and metrics make each of the papers' tables."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from benchmark.datasets.dataset import Dataset
from benchmark.messages import UsageError, unknown
from benchmark.protocols.metrics import Metric
from benchmark.protocols.protocol import Protocol, protocol_named
from benchmark.studies.forms import Form, Layout

MOST_SEEDS = 10_000


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    protocol: Protocol  # suites with one protocol share their fits and scores
    metrics: list[Metric]  # the table's columns
    seeds: int
    datasets: list[str]
    methods: list[str]  # the paper's rows
    caption: str = ""  # unless it is brief
    extras: list[str] = field(default_factory=list)  # ours, below a rule
    decimals: int = 2
    layout: Layout = "long"
    criterion: str = ""  # what a sweep goes by, unless told otherwise. Without one, nothing is tuned
    recipe: str = ""  # the named recipe that is a method's default here, if it has one of that name
    published: str = ""  # the paper's table, in benchmark/tables/published/
    least_drop: float = 2  # in points, for `check`
    optional: list[str] = field(default_factory=list)  # rows that are left out for data that they refuse
    titles: dict[str, str] = field(default_factory=dict)  # by method, the row's title
    spread: str = "{seeds}"  # what a cell's deviation is over
    brief: bool = False  # set for a paper of today: a short caption and a note, and no rule above our methods
    missing: list[float] = field(default_factory=list)  # the rates at which views are hidden
    form: Form | None = None  # of a table or figure that a user has shaped

    @property
    def table_name(self) -> str:
        return self.form.name if self.form else self.name

    def shaped(self, form: Form | None) -> Self:
        if not form:
            return self
        metrics = [self.protocol.metric(name) for name in form.metrics]
        looks: dict[str, Any] = {"layout": form.layout, "decimals": form.decimals, "missing": form.missing}
        return replace(self, form=form, metrics=metrics, brief=True, **looks)

    def shows(self, score: str) -> bool:
        return any(metric.covers(score) for metric in self.metrics)

    def metric_of(self, score: str) -> Metric:
        return next(metric for metric in self.metrics if metric.covers(score))

    def heading(self, score: str) -> str:
        metric = self.metric_of(score)
        return metric.heading if score == metric.name else score.removeprefix(metric.parts)


def read_suite(name: str, facts: dict[str, Any]) -> Suite:
    protocol = protocol_named(facts["protocol"])
    metrics = [protocol.metric(metric) for metric in facts["metrics"]]
    resolved: dict[str, Any] = {"protocol": protocol, "metrics": metrics}
    return Suite(name, **facts | resolved)


SUITES = {
    name: read_suite(name, facts)
    for name, facts in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


def select(names: list[str]) -> list[Suite]:
    """`all` is the two papers' suites."""
    for name in names:
        if name.lower() not in (*SUITES, "all"):
            raise unknown("suite", name, [*SUITES, "all"])
    wanted = {name.lower() for name in names}
    return [suite for suite in SUITES.values() if suite.name in wanted or ("all" in wanted and not suite.brief)]


def suite_for(dataset: Dataset) -> Suite:
    """The first suite that can take it."""
    return next(suite for suite in SUITES.values() if suite.protocol.takes(dataset))


def check_seeds(seeds: int | None) -> None:
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise UsageError(f"--seeds must be between 1 and {MOST_SEEDS:,}.")
