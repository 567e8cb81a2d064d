"""What `run` tells its user beside the tables, and the commands that it quotes."""

import shlex
from dataclasses import dataclass
from typing import Any

from benchmark.messages import listed, say
from benchmark.methods.traits import class_of
from benchmark.records.manifest import Manifest
from benchmark.specs import as_list
from benchmark.studies.cells import Cell
from benchmark.studies.selection import as_typed
from benchmark.studies.study import Options, Study
from benchmark.studies.suites import Suite


@dataclass(frozen=True)
class Commands:
    study: Study
    options: Options
    folders: dict[str, Any]

    @property
    def places(self) -> str:
        """The options that name this run's folders."""
        return _typed(self.folders)

    def of(self, suite: Suite) -> str:
        """What remakes that table, given the data."""
        return self._line({} if self.study.path else {"suite": suite.name})

    def again(self, **changes: Any) -> str:
        suites = {} if self.study.path else {"suite": [exhibit.suite.name for exhibit in self.study.exhibits]}
        return self._line(suites | self.folders | changes)

    def _line(self, changes: dict[str, Any]) -> str:
        options = self.options
        methods = [each.given for each in options.methods]
        given = {
            "only": options.only,
            "suite": options.suites,
            "dataset": [as_typed(each.given) for each in options.datasets],
            "method": [each if isinstance(each, str) else f"FILE.py:{class_of(each).__name__}" for each in methods],
            "metric": options.metrics,
            "layout": options.layout,
            "missing": options.missing,
            "seeds": options.seeds,
            "tune": options.tune,
            "recipes": "untuned" if options.recipes == "untuned" else None,
        }
        file = shlex.quote(str(self.study.path)) if self.study.path else ""
        return " ".join(filter(None, ["python -m benchmark run", file, _typed(given | changes)]))


def before_training(exhibits: list[list[Cell]]) -> None:
    lines = []
    for cell in (cell for cells in exhibits for cell in cells):
        classes = len(cell.dataset.class_names)
        for name in cell.blueprint.traits.class_counts:
            if cell.parameters[name] not in (classes, None):
                lines.append(f"{cell.name} keeps its {name}={cell.parameters[name]}, and there are {classes} classes.")
    for line in dict.fromkeys(lines):
        say(line)


def on_the_fits(tables: list[Manifest]) -> None:
    """Of a built-in method, the caption says it: DMF-MVC with one layer draws nothing."""
    rows = [row for table in tables for row in table.rows if not row.built_in]
    for name in dict.fromkeys(
        f"{row.method} on {row.data.name}" for row in rows if row.repeats_one_fit and not row.gives
    ):
        say(
            f"Every seed of {name} gave the same output, so its spread holds no training. If it is random, it fixes "
            "its own seed: take a `random_state` parameter. If it is not, `deterministic = True` fits it once."
        )
    for name in dict.fromkeys(row.method for row in rows if row.details.get("square")):
        say(f"{name} returned an n × n matrix, which went to k-means. If it is an affinity, keep it as `affinity_`.")


def on_unequal_tuning(tables: list[Manifest], cells: list[Cell], commands: Commands) -> None:
    blocks = [rows for table in tables for rows in table.by_dataset().values()]
    beside_tuned = [row for rows in blocks if any(row.trials for row in rows) for row in rows]
    untuned = [row.method for row in beside_tuned if not row.built_in and not row.trials]
    if not untuned:
        return
    say(
        f"Not tuned, beside methods that were tuned against the labels: {listed(untuned)}. For a fair table, tune none:"
    )
    say(commands.again(recipes="untuned"))
    if all(cell.blueprint.traits.tunable for cell in cells if cell.spec.text in untuned):
        trials = max(row.trials for row in beside_tuned)
        say(f"or give each the same budget:\n{commands.again(tune=trials, recipes=None)}")


def _typed(options: dict[str, Any]) -> str:
    words = [word for name, given in options.items() for value in as_list(given) for word in (f"--{name}", str(value))]
    return shlex.join(words)
