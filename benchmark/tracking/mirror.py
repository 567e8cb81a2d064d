"""The layout in MLflow: an experiment a suite, a parent run a row, a child run a seed or a trial."""

import platform
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient
from sqlalchemy import NullPool, create_engine

from benchmark.methods.recipes import recipe_path
from benchmark.records import figure_index
from benchmark.records.manifest import Manifest, Row, latest, sweeps
from benchmark.records.store import Store
from benchmark.specs import digest, slug
from benchmark.studies.suites import SUITES
from benchmark.tracking import local_store
from benchmark.tracking.addresses import sqlite_uri
from benchmark.tracking.bulk import Bulk
from benchmark.tracking.content import Content
from benchmark.tracking.experiments import Experiments
from benchmark.tracking.family import PARENT, REPLACED, STATE, TABLE, Family, search

CURVE_POINTS = 25
SWEEPS = "sweeps"
FILES = "mvbench.files"
FOLDER = "mvbench.folder"


class Mirror:
    def __init__(self, out: Path, address: str, between_runs: Callable[[], None]) -> None:
        self.out = out
        self.address = address
        self.on_progress = between_runs
        self.writes_begun = 0
        self.bulk: Bulk | None = None  # once the client has opened the folder's own store
        # A server holds other people's runs too, which are theirs to replace.
        self.owner = {FOLDER: digest(platform.node(), str(out.resolve()))} if address else {}

    @cached_property
    def client(self) -> MlflowClient:
        if not self.address:
            self.bulk = Bulk(local_store.prepare(self.out / "mlflow.db", str(self._artifacts("default"))))
        elif self.address.startswith(("postgresql", "mysql", "mssql")):
            create_engine(self.address, poolclass=NullPool).connect().close()  # MLflow would retry for 100 s
        return MlflowClient(self.address or sqlite_uri(self.out / "mlflow.db"))

    @cached_property
    def experiments(self) -> Experiments:
        return Experiments(self.client, self._artifacts)

    def everything(self) -> None:
        shown = [family for manifest in latest(self.out).values() for family in self._table(manifest)]
        if every_sweep := sweeps(self.out):
            shown += map(self.sweep, every_sweep)
            criteria = dict.fromkeys(manifest.criterion for manifest in every_sweep)
            self.experiments.save_view(SWEEPS, "summary", [*(f"best_{name}" for name in criteria), "trials"])
            self.experiments.save_view(SWEEPS, "trial", [f"{name}_mean" for name in criteria])
        self._hide_all_but({family.parent.run_id for family in shown})

    def _table(self, manifest: Manifest) -> list[Family]:
        suite = manifest.name
        tables = sorted(self.out.glob(f"tables/{suite}.*"))
        figures = figure_index.read(self.out)
        families = []
        for row in manifest.rows:
            family = self.row(suite, row, published=True)
            self._attach(family, tables + [path for path, keys in figures.items() if row.fit_key in keys])
            family.show(list(_roles(row).values()), self.owner)
            families.append(family)
        names = [metric.name for metric in manifest.table.metrics]
        summaries = [f"{name}_{part}" for name in names for part in ("mean", "std")]
        self.experiments.save_view(suite, "summary", [*summaries, "seeds"])
        self.experiments.save_view(suite, "seed", list(dict.fromkeys([*names, "seconds"])))
        return families

    def _hide_all_but(self, shown: set[str]) -> None:
        earlier = [path.stem for path in self.out.glob("replaced/*/manifests/*.json")]
        found = filter(None, map(self.experiments.find, {*SUITES, SWEEPS, *latest(self.out), *earlier}))
        query = f"tags.level = 'summary' and tags.`{TABLE}` != '{REPLACED}'"
        for experiment in dict.fromkeys(each.experiment_id for each in found):
            for run in list(search(self.client, experiment, query)):
                tags = run.data.tags
                if run.info.run_id not in shown and self.owner.items() <= tags.items():
                    identity = tags["mvbench.id"].removesuffix(f"-{PARENT}")
                    Family(self.client, self.bulk, experiment, REPLACED, identity, self._between_runs).hide()

    def row(self, suite: str, row: Row, published: bool = False) -> Family:
        """Until its table is written, a row changes no run that the earlier table shows."""
        # A refit is another run, as MLflow cannot replace its loss curves.
        first_output = list(row.outputs.values())[:1]
        family = self._family(suite, row.data.name, row.method, row.score_key, *first_output)
        state = digest(row.scores, row.failures, row.choice, _name(row))
        if family.has(STATE, state) or (family.is_shown and not published):
            return family
        curves = self._curves(row)
        # The first seed's curve, since a mean would change with more seeds and MLflow cannot replace a series.
        metrics: dict[str, Any] = _summary(row) | {"objective": next(iter(curves.values()), [])}
        failure = "" if row.scores else "every seed failed"
        family.put_parent(
            Content(_name(row), row, row.settled_parameters, metrics, _provenance(row) | self.owner, failure)
        )
        children = {}
        for seed, role in _roles(row).items():
            scores = {metric: np.mean(value) for metric, value in row.scores.get(seed, {}).items()}
            failure = row.failures.get(seed, "")
            content = Content(
                name=f"seed {seed} · {_name(row)}",
                row=row,
                parameters=row.settled_parameters | {"seed": seed},
                metrics=scores | {"seconds": row.seconds.get(seed, np.nan), "objective": curves.get(seed, [])},
                failure=failure,
            )
            children[role] = digest(scores, failure, _name(row), row.choice), content
        family.put_children(children)
        family.set(STATE, state)
        return family

    def sweep(self, manifest: Manifest) -> Family:
        first = manifest.rows[0]
        identity = first.data.name, first.method, first.score_key, manifest.seeds, manifest.criterion, manifest.search
        family = self._family(SWEEPS, *identity)
        if PARENT in family.members and family.parent.metrics.get("trials", 0) > len(manifest.rows):
            family = self._family(SWEEPS, *identity, len(manifest.rows))  # a series cannot be shortened
        roles = [f"trial {number} {row.score_key}" for number, row in enumerate(manifest.rows)]
        state = digest([(row.score_key, row.scores) for row in manifest.rows])
        if not family.has(STATE, state):
            self._put_sweep(family, manifest, roles)
            family.set(STATE, state)
        recipe = recipe_path(self.out / "recipes", first.data.name, first.method)
        self._attach(family, [recipe] if recipe.is_file() else [])
        family.show(roles, self.owner)
        return family

    def _put_sweep(self, family: Family, manifest: Manifest, roles: list[str]) -> None:
        first = manifest.rows[0]
        criterion = manifest.criterion_metric
        values = manifest.trial_values
        merits = criterion.sign * values
        best = manifest.best_trial
        parent = Content(
            name=f"{_name(first)} · sweep",
            row=first,
            parameters={"criterion": criterion.name, "search": manifest.search},
            metrics={f"best_{criterion.name}": criterion.sign * np.fmax.accumulate(merits), "trials": len(values)},
            tags=_provenance(first) | self.owner | {"winner": "none" if best is None else f"trial {best}"},
        )
        family.put_parent(parent)
        children = {}
        for number, (role, row) in enumerate(zip(roles, manifest.rows, strict=True)):
            failure = next(iter(row.failures.values()), "")
            won = number == best
            content = Content(
                name=f"trial {number}{' (winner)' if won else ''} · {_name(first)}",
                row=row,
                parameters=row.settled_parameters | {"trial": number},
                metrics=_summary(row),
                tags={"winner": str(won).lower()},
                failure=failure,
            )
            children[role] = digest(row.scores, failure, won), content
        family.put_children(children)

    def _attach(self, family: Family, files: Sequence[Path]) -> None:
        version = digest([file.read_bytes() for file in files])
        if family.has(FILES, version) or self._in_another_folder(family.parent.artifacts):
            return
        run = family.parent.run_id
        for file in files:
            self._between_runs()
            self.client.log_artifact(run, str(file), "figures" if file.suffix == ".png" else None)
            if file.suffix == ".tex":  # MLflow has no preview for that ending
                self.client.log_text(run, file.read_text("utf-8"), f"{file.name}.txt")
        family.set(FILES, version)

    def _in_another_folder(self, artifacts: str) -> bool:
        """A shared database keeps an experiment's artifacts in the results folder that created it."""
        home = local_store.artifacts_home(self.out).as_uri()
        in_a_folder = artifacts.startswith("file:") and f"/{local_store.ARTIFACTS}/" in artifacts
        return in_a_folder and not artifacts.startswith(f"{home}/")

    def _family(self, table: str, *identity: Any) -> Family:
        self.on_progress()
        experiment = self.experiments.get(table).experiment_id
        shared = [table] if self.experiments.chosen else []  # two tables may hold the same fits
        return Family(self.client, self.bulk, experiment, table, digest(*identity, *shared), self._between_runs)

    def _between_runs(self) -> None:
        self.writes_begun += 1
        self.on_progress()

    def _artifacts(self, experiment: str) -> str | None:
        if self.address.startswith(("http", "databricks")):
            return None
        return (local_store.artifacts_home(self.out) / slug(experiment)).as_uri()

    def _curves(self, row: Row) -> dict[int, np.ndarray]:
        """Each seed's objective, as means over equal parts of the training."""
        fits = row.stored_fits(Store(self.out))
        curves = {}
        for seed in row.scores:
            if seed in fits and len(history := fits[seed].array("history")):
                parts = np.array_split(history, min(len(history), CURVE_POINTS))
                curves[seed] = np.array([part.mean() for part in parts])
        return curves


def _name(row: Row) -> str:
    return f"{row.title} · {row.data.full_title}{row.data.at_rate}"


def _roles(row: Row) -> dict[int, str]:
    return {seed: f"seed {seed}" for seed in sorted([*row.scores, *row.failures])}


def _summary(row: Row) -> dict[str, Any]:
    summary = {}
    for metric in row.metrics:
        summary[f"{metric}_mean"], summary[f"{metric}_std"] = row.summary(metric)
    seconds = np.mean(list(row.seconds.values())) if row.seconds else np.nan
    return summary | {"seconds_mean": seconds, "seeds": len(row.scores), "failed_seeds": len(row.failures)}


def _provenance(row: Row) -> dict[str, str]:
    tags = {
        "missing": f"{row.data.missing:g}",
        "filled": str(row.filled).lower(),
        "data.source": row.data.source,
        "data.digest": row.data.digest,
    }
    for name in dict.fromkeys(name for environment in row.provenance for name in environment):
        values = [environment.get(name, "") for environment in row.provenance]
        tags[name] = " / ".join(dict.fromkeys(values))
    return tags
