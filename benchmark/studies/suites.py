"""The suites: which datasets, methods and metrics make each of the papers' tables."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.messages import unknown


@dataclass(frozen=True)
class Suite:
    name: str
    task: str  # benchmark/score_<task>.py scores it. Suites with one task share their fits and scores
    seeds: int
    datasets: list[str]
    methods: list[str]  # the paper's rows
    extras: list[str]  # ours, below a rule
    caption: str
    decimals: int
    criterion: str = ""  # what a sweep maximises by default
    recipe: str = ""  # the named recipe that is a method's default here, if it has one of that name
    columns: dict[str, str] = field(default_factory=dict)  # metric: heading. If empty, the classes' APs and their mean
    titles: dict[str, str] = field(default_factory=dict)  # method: the row's title


SUITES = {
    name: Suite(name, **facts)
    for name, facts in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


def select(names: list[str]) -> list[Suite]:
    for name in names:
        if name.lower() not in (*SUITES, "all"):
            raise unknown("suite", name, [*SUITES, "all"])
    return [suite for suite in SUITES.values() if {suite.name, "all"} & set(map(str.lower, names))]
