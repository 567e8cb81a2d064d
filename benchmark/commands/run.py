"""`run`: from suites to their tables."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchmark.commands.publishing import publish
from benchmark.commands.session import Session, open_session
from benchmark.engine.inspector import Inspector
from benchmark.engine.sweeps import Budget, Sweep, run_sweeps
from benchmark.messages import UsageError, listed, say, unknown
from benchmark.methods.registry import MethodSpec
from benchmark.records.manifest import Manifest, Row
from benchmark.specs import as_list, parse
from benchmark.studies.cells import Cell, plan
from benchmark.studies.choices import file_recipe
from benchmark.studies.selection import Given, Loader, as_typed
from benchmark.studies.suites import Suite, check_seeds, select
from benchmark.tables import files

RECIPES = ("tuned", "untuned")


def run(
    suite: str | Sequence[str] = "clustering",
    *,
    datasets: Given | Sequence[Given] = (),
    methods: str | Sequence[str] = (),
    seeds: int | None = None,
    tune: int | None = None,
    recipes: str = "tuned",
    refit: str | Sequence[str] = (),
    timeout: float | None = None,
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
    if recipes not in RECIPES:
        raise unknown("value", recipes, RECIPES, "--recipes")
    if budget and recipes == "untuned":
        raise UsageError("--tune searches for recipes, and --recipes untuned uses none: give one of the two.")
    options: dict[str, Any] = {
        "dataset": list(map(as_typed, as_list(datasets))),
        "method": methods,
        "seeds": seeds,
        "tune": tune,
    }
    if recipes == "untuned":
        options["recipes"] = recipes
    places = {"out": out, "data-dir": data_dir}

    with open_session(Path(out).expanduser(), device, workers, scheduler, mlflow, timeout) as session:
        # The methods first, as the data is slower to read.
        specs = _methods(as_list(methods), as_list(refit), recipes, suites, session.scheduler.inspector)
        found = Loader(data_dir, download).for_suites(suites, as_list(datasets), strict)
        cells = [plan(spec, data, each) for each in suites for data in found[each.name] for spec in specs[each.name]]
        session.scheduler.vetting.require(cells)
        if budget:
            cells = _tuned(cells, budget, session)
        manifests = _complete(_told_apart(cells), seeds, options, session)
        publish(manifests, session, _typed(places))
        rows = [row for manifest in manifests for row in manifest.rows]
        _name_repeated_fits(rows)
        if not budget:
            again = {"suite": [each.name for each in suites], **options, **places}
            _name_unequal_tuning(manifests, cells, again)
    frame = files.scores_frame(manifests)
    # Two suites that share their fits share their failures.
    failures = dict.fromkeys(line for row in rows for line in row.failure_lines())
    frame.attrs["problems"] = [*failures, *session.incidents()]
    return frame


def _methods(
    texts: list[str], refit: list[str], recipes: str, suites: list[Suite], inspector: Inspector
) -> dict[str, list[MethodSpec]]:
    """By suite, its own methods or the named ones; `default` among those stands for its own."""
    wanted = {}
    for suite in suites:
        own = suite.methods + suite.extras
        wanted[suite.name] = [each for text in texts or ["default"] for each in (own if text == "default" else [text])]
    every = list(dict.fromkeys(text for named in wanted.values() for text in named))
    for name in refit:
        if not any(_is_called(text, name) for text in every):
            raise unknown("method", name, every, "this run, for --refit")

    specs = {}
    for text in every:
        again = any(_is_called(text, name) for name in refit)
        spec = replace(inspector.read_spec(text, remembered=not again), refit=again)
        specs[text] = replace(spec, recipe=spec.recipe or "default") if recipes == "untuned" else spec
    return {
        suite.name: [specs[text] for text in dict.fromkeys(wanted[suite.name]) if _belongs(specs[text], suite, suites)]
        for suite in suites
    }


def _is_called(text: str, name: str) -> bool:
    """By the whole spec, or without its options, or by the class alone."""
    method = parse(text)[0]
    return name.casefold() in (text.casefold(), method.casefold(), method.rpartition(":")[2].casefold())


def _belongs(spec: MethodSpec, suite: Suite, suites: list[Suite]) -> bool:
    """A method that fits none of the suites is kept, so that planning says why."""
    homes = [each for each in suites if not each.protocol.refusal(spec.blueprint.traits)]
    return suite in homes or not homes


def _tuned(cells: list[Cell], budget: Budget, session: Session) -> list[Cell]:
    """The cells, each with its sweep's winner. One with nothing to search, or with no winner, is left untuned."""
    by_name: dict[str, Sweep] = {}  # two suites with one protocol share the sweep
    for cell in cells:
        if cell.suite.criterion and cell.name not in by_name:
            by_name[cell.name] = Sweep(cell.spec, cell.dataset, cell.suite, budget, session.scheduler)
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


def _complete(cells: list[Cell], seeds: int | None, options: dict[str, Any], session: Session) -> list[Manifest]:
    wanted = [(cell, range(seeds or cell.suite.seeds)) for cell in cells]
    rows = session.scheduler.complete(wanted, lambda cell, row: session.tracker.row(cell.suite.name, row))
    manifests: dict[str, Manifest] = {}
    for (cell, its_seeds), row in zip(wanted, rows, strict=True):
        name = cell.suite.name
        command = _command({"suite": name} | options)
        manifests.setdefault(name, Manifest(name, list(its_seeds), command, [])).rows.append(row)
    return list(manifests.values())


def _name_repeated_fits(rows: list[Row]) -> None:
    """Of a built-in method, the caption says it: DMF-MVC with one layer draws nothing."""
    repeating = [row for row in rows if row.repeats_one_fit and not row.built_in]
    for name in dict.fromkeys(f"{row.method} on {row.data.name}" for row in repeating):
        say(
            f"Every seed of {name} gave the same output, so its spread holds no training. If it is random, it fixes "
            "its own seed: take a `random_state` parameter. If it is not, `deterministic = True` fits it once."
        )


def _name_unequal_tuning(manifests: list[Manifest], cells: list[Cell], options: dict[str, Any]) -> None:
    blocks = [rows for manifest in manifests for rows in manifest.by_dataset().values()]
    trials = max(row.trials for rows in blocks for row in rows)
    beside_tuned = [row for rows in blocks if any(row.trials for row in rows) for row in rows]
    untuned = [row.method for row in beside_tuned if not row.built_in and not row.trials]
    if not untuned:
        return
    say(
        f"Not tuned, beside methods that were tuned against the labels: {listed(untuned)}. For a fair table, tune none:"
    )
    say(_command(options | {"recipes": "untuned"}))
    if all(cell.blueprint.traits.tunable for cell in cells if cell.spec.text in untuned):
        say(f"or give each the same budget:\n{_command(options | {'tune': trials, 'recipes': None})}")


def _command(options: dict[str, Any]) -> str:
    return f"python -m benchmark run {_typed(options)}"


def _typed(options: dict[str, Any]) -> str:
    words = [word for name, given in options.items() for value in as_list(given) for word in (f"--{name}", str(value))]
    return shlex.join(words)
