"""`run`: from a study, or from suites, to their tables and figures."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benchmark.commands import OUT, remarks
from benchmark.commands.publishing import publish
from benchmark.commands.session import Session, open_session
from benchmark.engine.sweeps import Budget, Sweep, run_sweeps
from benchmark.messages import UsageError
from benchmark.records.manifest import Manifest, Row
from benchmark.specs import as_list
from benchmark.studies.cells import Cell, plan
from benchmark.studies.choices import file_recipe
from benchmark.studies.planning import at_rate, cells_of, told_apart
from benchmark.studies.selection import Given, Loader
from benchmark.studies.study import Options, Study, named, of_suites
from benchmark.studies.study_file import read_study
from benchmark.studies.suites import SUITES
from benchmark.tables import files


def run(
    suite: str | Path | Sequence[str] = (),
    *,
    study: str | Path | None = None,
    only: str | Sequence[str] = (),
    datasets: Given | Sequence[Given] | Mapping[str, Given] = (),
    methods: Any = (),
    metrics: str | Sequence[str] = (),
    layout: str | None = None,
    missing: float | Sequence[float] = (),
    seeds: int | None = None,
    tune: int | None = None,
    recipes: str | None = None,
    refit: str | Sequence[str] = (),
    timeout: float | None = None,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    download: bool = False,
    strict: bool = False,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    mlflow: bool = True,
) -> pd.DataFrame:
    """Train what the store lacks, write the tables and figures, and return the scores as scores.csv has them.

    The first argument is a study file, or one or more suites. A method is a spec, a class or an instance. The keys of
    a dictionary of datasets or methods are the names to print.

    `attrs["problems"]` of the result lists the failed seeds and dead workers, and is empty if all went well.
    """
    if isinstance(suite, Path) or (isinstance(suite, str) and suite.lower().endswith(".toml")):
        study, suite = suite, ()
    options = Options(
        suites=as_list(suite or ()),
        datasets=named(datasets),
        methods=named(methods),
        metrics=as_list(metrics),
        layout=layout,
        missing=as_list(missing),
        seeds=seeds,
        tune=tune,
        recipes=recipes,
        only=as_list(only),
    )
    asked = _read(study, options)
    budget = None if asked.tune is None else Budget(trials=asked.tune)
    folder = Path(out or asked.out or OUT).expanduser()
    commands = remarks.Commands(asked, options, {"out": folder, "data-dir": data_dir})
    with open_session(folder, device, workers, scheduler, mlflow, timeout) as session:
        inspector = session.scheduler.inspector
        if asked.path:
            inspector.folder = asked.path.parent.resolve()
        loader = Loader(data_dir or asked.data_dir or os.environ.get("BENCHMARK_DATA"), download)
        exhibits = cells_of(asked, inspector.read_spec, as_list(refit), loader, strict)
        session.scheduler.vetting.require([cell for cells in exhibits for cell in cells])
        remarks.before_training(exhibits)
        if budget:
            exhibits = _tuned(exhibits, budget, session)
        exhibits = list(map(told_apart, exhibits))
        every = [cell for cells in exhibits for cell in cells]
        manifests = _complete(asked, exhibits, commands, session)
        undrawn = publish(manifests, asked, every, session, commands.places)
        tables = [manifest for manifest in manifests if manifest.is_table]
        remarks.on_the_fits(tables)
        if not budget:
            remarks.on_unequal_tuning(tables, every, commands)
    frame = files.scores_frame(tables)
    # Two tables that share their fits share their failures.
    failures = dict.fromkeys(line for manifest in manifests for row in manifest.rows for line in row.failure_lines())
    frame.attrs["problems"] = [*failures, *undrawn, *session.incidents()]
    return frame


def _read(study: str | Path | None, options: Options) -> Study:
    if study is None:
        if options.only:
            raise UsageError("--only picks from the tables and figures of a study file. Without one, use --suite.")
        return of_suites(options)
    if str(study).lower() in (*SUITES, "all"):
        raise UsageError(f"{study} is a suite, and no study file: write --suite {study}.")
    return read_study(Path(study).expanduser(), options)


def _tuned(exhibits: list[list[Cell]], budget: Budget, session: Session) -> list[list[Cell]]:
    """The cells, each with its sweep's winner. One with nothing to search, or with no winner, is left untuned."""

    def key(cell: Cell) -> tuple[Any, ...]:
        return (cell.spec.base or cell.spec).text, cell.dataset.name, cell.protocol

    sweeps: dict[tuple[Any, ...], Sweep] = {}  # two tables with one protocol share the sweep
    for cell in (cell for cells in exhibits for cell in cells):
        if cell.suite.criterion and key(cell) not in sweeps:
            complete = at_rate(cell.dataset, 0)
            sweeps[key(cell)] = Sweep(cell.spec.base or cell.spec, complete, cell.suite, budget, session.scheduler)
    run_sweeps([sweep for sweep in sweeps.values() if sweep.searched], session.scheduler)
    recipes = {}
    for name, sweep in sweeps.items():
        path = session.save_sweep(sweep) if sweep.searched else None
        recipes[name] = file_recipe(path, sweep.spec.blueprint, sweep.dataset) if path else sweep.start

    def with_winner(cell: Cell) -> Cell:
        has_its_own_recipe = cell.spec.base and cell.spec.recipe != cell.spec.base.recipe
        return cell if has_its_own_recipe else plan(cell.spec, cell.dataset, cell.suite, recipes.get(key(cell)))

    return [list(map(with_winner, cells)) for cells in exhibits]


def _complete(study: Study, exhibits: list[list[Cell]], commands: remarks.Commands, session: Session) -> list[Manifest]:
    """All in one queue, so that the workers stay busy."""

    def log(cell: Cell, row: Row) -> None:
        if not cell.suite.form or cell.suite.form.kind == "table":
            session.tracker.row(cell.suite.table_name, row)

    rows = iter(
        session.scheduler.complete([(cell, range(cell.suite.seeds)) for each in exhibits for cell in each], log)
    )
    manifests = []
    for exhibit, cells in zip(study.exhibits, exhibits, strict=True):
        suite = exhibit.suite
        if cells or (suite.form and suite.form.table):
            its_rows = [next(rows) for _ in cells]
            manifests.append(
                Manifest(suite.name, list(range(suite.seeds)), commands.of(suite), its_rows, form=suite.form)
            )
    return manifests
