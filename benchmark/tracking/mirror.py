"""The layout in MLflow: an experiment a suite, a parent run a row, a child run a seed or a trial."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient
from sqlalchemy import NullPool, create_engine

from benchmark.records.manifest import Manifest, Row
from benchmark.records.store import Store
from benchmark.specs import digest, slug
from benchmark.tracking import local_store
from benchmark.tracking.addresses import sqlite_uri
from benchmark.tracking.family import PARENT, STATE, Content, Family

CURVE_POINTS = 25
FILES = "mvbench.files"


class Mirror:
    def __init__(self, out: Path, address: str, between_runs: Callable[[], None]) -> None:
        self.out = out
        self.address = address
        self.between_runs = between_runs
        self.experiments: dict[str, str] = {}

    @cached_property
    def client(self) -> MlflowClient:
        if not self.address:
            local_store.prepare(self.out / "mlflow.db", self._artifacts("default"))
        elif self.address.startswith(("postgresql", "mysql", "mssql")):
            create_engine(self.address, poolclass=NullPool).connect().close()  # MLflow would retry for 100 s
        return MlflowClient(self.address or sqlite_uri(self.out / "mlflow.db"))

    def suite(self, manifest: Manifest) -> None:
        tables = sorted(self.out.glob(f"tables/{manifest.suite}.*"))
        figures = sorted(self.out.glob("figures/[!.]*.png"))
        for row in manifest.rows:
            own = [figure for figure in figures if figure.stem.endswith(f"-{slug(row.data.name)}")]
            self._attach(self.row(manifest.suite, row), tables + own)

    def row(self, suite: str, row: Row) -> Family:
        family = self._family(suite, digest(row.data.name, row.method, row.score_key))
        state = digest(row.scores, row.failures, row.choice)
        if family.has(STATE, state):
            return family
        curves = self._curves(row)
        # The first seed's curve, since a mean would change with more seeds and MLflow cannot replace a series.
        metrics: dict[str, Any] = _summary(row) | {"objective": next(iter(curves.values()), [])}
        failure = "" if row.scores else "every seed failed"
        family.put_parent(Content(_name(row), row, row.parameters, metrics, _provenance(row), failure))
        for seed in sorted([*row.scores, *row.failures]):
            scores = {metric: np.mean(value) for metric, value in row.scores.get(seed, {}).items()}
            failure = row.failures.get(seed, "")
            content = Content(
                name=f"seed {seed} · {_name(row)}",
                row=row,
                parameters=row.parameters | {"seed": seed},
                metrics=scores | {"seconds": row.seconds.get(seed, np.nan), "objective": curves.get(seed, [])},
                failure=failure,
            )
            family.put_child(f"seed {seed}", digest(scores, failure), content)
        family.set(STATE, state)
        return family

    def sweep(self, manifest: Manifest) -> None:
        first = manifest.rows[0]
        criterion = manifest.criterion_metric
        identity = digest(
            first.data.name, first.method, first.score_key, manifest.seeds, criterion.name, manifest.search
        )
        family = self._family("sweeps", identity)
        state = digest([(row.score_key, row.scores) for row in manifest.rows])
        if family.has(STATE, state):
            return
        values = np.array([np.nan if row.failures else row.summary(criterion.name)[0] for row in manifest.rows])
        best_so_far = criterion.sign * np.fmax.accumulate(criterion.sign * values)
        parent = Content(
            name=f"{_name(first)} · sweep",
            row=first,
            parameters={"criterion": criterion.name, "search": manifest.search},
            metrics={f"best_{criterion.name}": best_so_far, "trials": len(values)},
            tags=_provenance(first),
        )
        family.put_parent(parent)
        for number, row in enumerate(manifest.rows):
            failure = next(iter(row.failures.values()), "")
            content = Content(
                name=f"trial {number} · {_name(first)}",
                row=row,
                parameters=row.parameters | {"trial": number},
                metrics=_summary(row),
                failure=failure,
            )
            family.put_child(f"trial {number} {row.score_key}", digest(row.scores, failure), content)
        family.set(STATE, state)

    def _attach(self, family: Family, files: Sequence[Path]) -> None:
        version = digest([file.read_bytes() for file in files])
        if family.has(FILES, version):
            return
        for file in files:
            self.between_runs()
            folder = "figures" if file.suffix == ".png" else None
            self.client.log_artifact(family.members[PARENT].run_id, str(file), folder)
        family.set(FILES, version)

    def _family(self, experiment: str, identity: str) -> Family:
        return Family(self.client, self._experiment(experiment), identity, self.between_runs)

    def _experiment(self, name: str) -> str:
        if name not in self.experiments:
            self.experiments[name] = self._find_or_create(name)
        return self.experiments[name]

    def _find_or_create(self, name: str) -> str:
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)
        location = None if self.address.startswith(("http", "databricks")) else self._artifacts(name)
        tags = {"mlflow.experimentKind": "custom_model_development"}  # opens on the runs, not on traces
        return self.client.create_experiment(name, location, tags)

    def _artifacts(self, experiment: str) -> str:
        return (self.out.resolve() / "mlflow-artifacts" / experiment).as_uri()

    def _curves(self, row: Row) -> dict[int, np.ndarray]:
        """Each seed's objective, as means over equal parts of the training."""
        fits = Store(self.out).fits(row.fit_key)
        curves = {}
        for seed in row.scores:
            if seed in fits and len(history := fits[seed].array("history")):
                parts = np.array_split(history, min(len(history), CURVE_POINTS))
                curves[seed] = np.array([part.mean() for part in parts])
        return curves


def _name(row: Row) -> str:
    return f"{row.title} · {row.data.full_title}"


def _summary(row: Row) -> dict[str, Any]:
    summary = {}
    for metric in row.metrics:
        summary[f"{metric}_mean"], summary[f"{metric}_std"] = row.summary(metric)
    seconds = np.mean(list(row.seconds.values())) if row.seconds else np.nan
    return summary | {"seconds_mean": seconds, "seeds": len(row.scores), "failed_seeds": len(row.failures)}


def _provenance(row: Row) -> dict[str, str]:
    tags = {"data.source": row.data.source, "data.digest": row.data.digest, "choice": row.choice}
    for name in dict.fromkeys(name for environment in row.provenance for name in environment):
        values = [environment.get(name, "") for environment in row.provenance]
        tags[name] = " / ".join(dict.fromkeys(values))
    return tags
