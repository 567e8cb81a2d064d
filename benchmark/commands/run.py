"""`run`: from suites to their tables."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmark.commands.session import Session, open_session
from benchmark.engine.sweeps import Budget, Sweep, run_sweeps
from benchmark.methods.registry import MethodSpec, read_spec
from benchmark.records.manifest import Manifest, latest, lock, manifest_path, save, sweeps
from benchmark.specs import as_list
from benchmark.studies.cells import Cell, plan
from benchmark.studies.choices import file_recipe
from benchmark.studies.selection import Given, Loader, as_typed
from benchmark.studies.suites import Suite, check_seeds, select
from benchmark.tables import comparison, files, layouts, typesetting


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
    suites = select(as_list(suite or "clustering"))
    budget = None if tune is None else Budget(trials=tune)
    options = [word for given in as_list(datasets) for word in ("--dataset", as_typed(given))]
    for name, values in {"--method": methods, "--seeds": seeds, "--tune": tune}.items():
        options += [word for value in as_list(values) for word in (name, str(value))]

    with open_session(Path(out).expanduser(), device, workers, scheduler, mlflow) as session:
        specs = _methods(as_list(methods), suites)  # before the data, which is slower to read
        found = Loader(data_dir, download).for_suites(suites, as_list(datasets), strict)
        cells = [plan(spec, data, each) for each in suites for data in found[each.name] for spec in specs[each.name]]
        for cell in cells:
            cell.check()
        if budget:
            cells = _tuned(cells, budget, session)
        manifests = _complete(_told_apart(cells), seeds, options, session)
        _publish(manifests, session)
    frame = files.scores_frame(manifests)
    frame.attrs["problems"] = _failures(manifests) + session.incidents()
    return frame


def _methods(texts: list[str], suites: list[Suite]) -> dict[str, list[MethodSpec]]:
    """By suite, its own methods or the named ones; `default` among those stands for its own."""
    named = {text: read_spec(text) for text in texts if text != "default"}
    chosen = {}
    for suite in suites:
        own = {text: read_spec(text) for text in suite.methods + suite.extras if not texts or "default" in texts}
        specs: dict[str, MethodSpec] = {}
        for text in texts or ["default"]:
            specs |= own if text == "default" else {text: named[text]}
        chosen[suite.name] = [spec for spec in specs.values() if _belongs(spec, suite, suites)]
    return chosen


def _belongs(spec: MethodSpec, suite: Suite, suites: list[Suite]) -> bool:
    """A method that fits none of the suites is kept, so that planning says why."""
    homes = [each for each in suites if not each.protocol.refusal(spec.blueprint.traits)]
    return suite in homes or not homes


def _tuned(cells: list[Cell], budget: Budget, session: Session) -> list[Cell]:
    """The cells, each with its sweep's winner. One with nothing to search, or with no winner, is left untuned."""
    by_name: dict[str, Sweep] = {}  # two suites with one protocol share the sweep
    for cell in cells:
        if cell.suite.criterion and cell.name not in by_name:
            by_name[cell.name] = Sweep(cell.spec, cell.dataset, cell.suite, budget)
    run_sweeps([sweep for sweep in by_name.values() if sweep.searched], session.scheduler)
    recipes = {}
    for name, sweep in by_name.items():
        path = session.save_sweep(sweep) if sweep.searched else None
        recipes[name] = file_recipe(path, sweep.spec.blueprint, sweep.dataset) if path else sweep.start
    return [plan(cell.spec, cell.dataset, cell.suite, recipes.get(cell.name)) for cell in cells]


def _told_apart(cells: list[Cell]) -> list[Cell]:
    """Two classes of one name, or two tuned recipes, are numbered."""
    seen: Counter[tuple[str, str, str]] = Counter()
    titled = []
    for cell in cells:
        place = cell.suite.name, cell.dataset.name, cell.title
        seen[place] += 1
        titled.append(replace(cell, title=f"{cell.title} ({seen[place]})") if seen[place] > 1 else cell)
    return titled


def _complete(cells: list[Cell], seeds: int | None, options: list[str], session: Session) -> list[Manifest]:
    wanted = [(cell, range(seeds or cell.suite.seeds)) for cell in cells]
    rows = session.scheduler.complete(wanted, lambda cell, row: session.tracker.row(cell.suite.name, row))
    manifests: dict[str, Manifest] = {}
    for (cell, its_seeds), row in zip(wanted, rows, strict=True):
        name = cell.suite.name
        command = shlex.join(["python", "-m", "benchmark", "run", "--suite", name, *options])
        manifests.setdefault(name, Manifest(name, list(its_seeds), command, [])).rows.append(row)
    return list(manifests.values())


def _publish(manifests: list[Manifest], session: Session) -> None:
    """Write and print the tables, and send them to MLflow."""
    out = session.out
    with lock(out):
        for manifest in manifests:
            save(manifest, manifest_path(out, manifest.suite))
            table = layouts.table(manifest)
            files.write_tables(out, manifest, table)
            print(typesetting.plain(table), end="\n\n", flush=True)
            print(comparison.brief(manifest), end="", flush=True)
        current = latest(out)
        files.write_scores(out, current.values())
    # Earlier runs too, in case MLflow was down for them.
    for manifest in current.values():
        session.tracker.suite(manifest)
    for manifest in sweeps(out):
        session.tracker.sweep(manifest)


def _failures(manifests: list[Manifest]) -> list[str]:
    """Each once: two suites that share their fits share their failures."""
    rows = [row for manifest in manifests for row in manifest.rows]
    return list(dict.fromkeys(line for row in rows for line in row.failure_lines()))
