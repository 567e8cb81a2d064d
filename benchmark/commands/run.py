"""`run`: from suites to their tables."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchmark.commands.session import Session, open_session
from benchmark.commands.sweep import Budget, check_seeds, tune_cells
from benchmark.engine.rows import row_of
from benchmark.records.manifest import Manifest, latest, manifest_path, save, sweeps
from benchmark.studies.cells import Cell, plan, read_spec, suits
from benchmark.studies.selection import Given, Shelf
from benchmark.studies.suites import Suite, select
from benchmark.tables import comparison, typesetting
from benchmark.tables import files as outputs
from benchmark.tables import layouts as tables


def run(
    suite: str | Sequence[str] = "clustering",
    *,
    datasets: Given | Sequence[Given] = (),
    methods: str | Sequence[str] = (),
    seeds: int | None = None,
    tune: int | None = None,
    out: str | Path = "results/local",
    data_dir: str | Path | None = None,
    download: bool = False,
    strict: bool = False,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    mlflow: bool = True,
) -> pd.DataFrame:
    """Train what the store lacks, print and write the tables, and return the scores as scores.csv has them.

    `attrs["problems"]` of the result lists the failed seeds and dead workers, and is empty if all went well.
    """
    check_seeds(seeds)
    suites, named, specs = select(_listed(suite or "clustering")), _listed(datasets), _listed(methods)
    budget = None if tune is None else Budget(trials=tune)
    for spec in set(specs) - {"default"}:  # before the data, which is slower to read
        read_spec(spec)
    with open_session(Path(out).expanduser(), device, workers, scheduler, mlflow) as session:
        found = Shelf(data_dir, download).for_suites(suites, named, strict)
        wanted = [
            (each, plan(spec, dataset, each))
            for each in suites
            for dataset in found[each.name]
            for spec in _methods(specs, each, suites)
        ]
        if budget:
            wanted = tune_cells(wanted, budget, session)
        options = {"dataset": named, "method": specs, "seeds": _listed(seeds), "tune": _listed(tune)}
        manifests = _complete(_told_apart(wanted), seeds, options, session)
        problems = _publish(manifests, session)
    frame = outputs.scores_frame(manifests)
    frame.attrs["problems"] = problems + session.incidents()
    return frame


def _methods(specs: list[str], suite: Suite, suites: list[Suite]) -> list[str]:
    """The suite's own methods, or the named ones; `default` among those stands for the suite's own."""
    own = suite.methods + suite.extras
    named = [each for spec in specs for each in (own if spec == "default" else [spec])] or own
    # A method that fits none of the suites is kept, so that planning says why.
    fitting = {spec: [other for other in suites if suits(read_spec(spec)[0], other)] for spec in named}
    return [spec for spec, homes in fitting.items() if suite in homes or not homes]


def _told_apart(wanted: list[tuple[Suite, Cell]]) -> list[tuple[Suite, Cell]]:
    """Two classes of one name, or two tuned recipes, are numbered."""
    seen: Counter[tuple[str, str, str]] = Counter()
    cells = []
    for suite, cell in wanted:
        seen[place := (suite.name, cell.dataset.name, cell.title)] += 1
        cells.append((suite, replace(cell, title=f"{cell.title} ({seen[place]})") if seen[place] > 1 else cell))
    return cells


def _complete(
    wanted: list[tuple[Suite, Cell]], seeds: int | None, options: dict[str, list[Any]], session: Session
) -> list[Manifest]:
    rows = {}

    def finished(index: int, work: Any) -> None:
        suite, cell = wanted[index]
        rows[index] = row_of(cell, work, suite)
        session.tracker.row(suite.name, rows[index])

    session.runner.complete([(cell, range(seeds or suite.seeds)) for suite, cell in wanted], finished)
    words = [word for name, values in options.items() for x in values for word in (f"--{name}", _typed(x))]
    return [
        Manifest(
            name,
            list(range(seeds or suite.seeds)),
            shlex.join(["python", "-m", "benchmark", "run", "--suite", name, *words]),
            [rows[index] for index, (other, _) in enumerate(wanted) if other is suite],
        )
        for name, suite in {suite.name: suite for suite, _ in wanted}.items()
    ]


def _publish(manifests: list[Manifest], session: Session) -> list[str]:
    """Write and print the tables. Returns the failures."""
    out = session.out
    problems: dict[str, None] = {}  # two suites that share their fits share their failures
    with outputs.lock(out):
        for manifest in manifests:
            save(manifest, manifest_path(out, manifest.suite))
            table = tables.table(manifest)
            outputs.write_tables(out, manifest, table)
            print(typesetting.plain(table), end="\n\n", flush=True)
            print(comparison.brief(manifest), end="", flush=True)
        current = latest(out)
        outputs.write_scores(out, current.values())
    # Earlier runs too, in case MLflow was down for them.
    for manifest in current.values():
        session.tracker.suite(manifest)
    for manifest in sweeps(out):
        session.tracker.sweep(manifest)
    for row in (row for manifest in manifests for row in manifest.rows):
        for reason in dict.fromkeys(row.failures.values()):
            failed = ", ".join(str(seed) for seed, other in row.failures.items() if other == reason)
            problems[f"{row.method} failed on {row.data.name}, seed {failed}: {reason}"] = None
    return list(problems)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _typed(option: Any) -> str:
    return str(option if isinstance(option, str | Path | int) else option.name)
