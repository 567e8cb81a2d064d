"""The layout in MLflow: an experiment a suite, a parent run a row, a child run a seed or a trial.

A run's `mvbench.id` tag says what it stands for, and `mvbench.state` what it last received. So a run that was cut off
is found and finished, and none is made twice.
"""

import json
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy import NullPool, create_engine, event

from benchmark.datasets.storage import atomically
from benchmark.messages import say
from benchmark.records.manifest import Manifest, Row
from benchmark.records.store import Store
from benchmark.specs import digest, slug
from benchmark.tracking.tracker import sqlite_uri

CURVE_POINTS = 25
UNSYNCED = "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST"


class Mirror:
    def __init__(self, out: Path, address: str, between_runs: Callable[[], None]) -> None:
        self.out, self.address, self.between_runs = out, address, between_runs
        self.experiments: dict[str, str] = {}

    @cached_property
    def client(self) -> MlflowClient:
        if not self.address:
            _prepare(self.out / "mlflow.db", self._artifacts("default"))
        elif self.address.startswith(("postgresql", "mysql", "mssql")):
            create_engine(self.address, poolclass=NullPool).connect().close()  # MLflow would retry for 100 s
        return MlflowClient(self.address or sqlite_uri(self.out / "mlflow.db"))

    def row(self, suite: str, row: Row, files: Sequence[Path] = ()) -> None:
        family = _Family(self, suite, digest(row.data.name, row.method, row.score_key))
        state, name = digest(row.scores, row.failures, row.choice), _name(row)
        if not family.has("parent", state):
            curves = self._curves(row)
            # The first seed's curve, since a mean would change with more seeds and MLflow cannot replace a series.
            family.put("parent", "", name, row, _summary(row) | {"objective": next(iter(curves.values()), [])})
            for seed in sorted([*row.scores, *row.failures]):
                scores = {metric: np.mean(value) for metric, value in row.scores.get(seed, {}).items()}
                metrics: dict[str, Any] = {
                    **scores,
                    "seconds": row.seconds.get(seed, np.nan),
                    "objective": curves.get(seed, []),
                }
                failure = row.failures.get(seed, "")
                family.put(
                    f"seed {seed}", digest(scores, failure), f"seed {seed} · {name}", row, metrics, failure, seed=seed
                )
            family.seal("parent", "mvbench.state", state)
        if files and not family.has(
            "parent", version := digest([file.read_bytes() for file in files]), "mvbench.files"
        ):
            for file in files:
                self.between_runs()
                self.client.log_artifact(family.ids["parent"], str(file), "figures" if file.suffix == ".png" else None)
            family.seal("parent", "mvbench.files", version)

    def suite(self, manifest: Manifest) -> None:
        tables = sorted(self.out.glob(f"tables/{manifest.suite}.*"))
        figures = sorted(self.out.glob("figures/[!.]*.png"))
        for row in manifest.rows:
            own = [figure for figure in figures if figure.stem.endswith(f"-{slug(row.data.name)}")]
            self.row(manifest.suite, row, tables + own)

    def sweep(self, manifest: Manifest) -> None:
        first, criterion = manifest.rows[0], manifest.criterion
        identity = digest(first.data.name, first.method, first.score_key, manifest.seeds, criterion, manifest.search)
        family, state = (
            _Family(self, "sweeps", identity),
            digest([(row.score_key, row.scores) for row in manifest.rows]),
        )
        if family.has("parent", state):
            return
        name = _name(first)
        values = [np.nan if row.failures else row.summary(criterion)[0] for row in manifest.rows]
        best = {f"best_{criterion}": np.fmax.accumulate(values), "trials": len(values)}
        family.put(
            "parent", "", f"{name} · sweep", first, best, parameters={"criterion": criterion, "search": manifest.search}
        )
        for number, row in enumerate(manifest.rows):
            failure = next(iter(row.failures.values()), "")
            role, title = f"trial {number} {row.score_key}", f"trial {number} · {name}"
            family.put(role, digest(row.scores, failure), title, row, _summary(row), failure, trial=number)
        family.seal("parent", "mvbench.state", state)

    def experiment(self, name: str) -> str:
        if name not in self.experiments:
            found = self.client.get_experiment_by_name(name)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            location = None if self.address.startswith(("http", "databricks")) else self._artifacts(name)
            tags = {"mlflow.experimentKind": "custom_model_development"}  # opens on the runs, not on traces
            self.experiments[name] = (
                found.experiment_id if found else self.client.create_experiment(name, location, tags)
            )
        return self.experiments[name]

    def _artifacts(self, experiment: str) -> str:
        return (self.out.resolve() / "mlflow-artifacts" / experiment).as_uri()

    def _curves(self, row: Row) -> dict[int, np.ndarray]:
        """Each seed's objective, as means over equal parts of the training."""
        fits = Store(self.out).fits(row.fit_key)
        histories = {seed: fits[seed].array("history") for seed in row.scores if seed in fits}
        parts = {seed: np.array_split(h, min(len(h), CURVE_POINTS)) for seed, h in histories.items() if len(h)}
        return {seed: np.array([part.mean() for part in split]) for seed, split in parts.items()}


class _Family:
    """A parent run and its children, each known by its role."""

    def __init__(self, mirror: Mirror, experiment: str, identity: str) -> None:
        self.mirror, self.client, self.identity = mirror, mirror.client, identity
        self.experiment = mirror.experiment(experiment)
        self.ids: dict[str, str] = {}
        self.tags: dict[str, dict[str, str]] = {}
        self.started: dict[str, int] = {}
        self._find("parent")

    def has(self, role: str, state: str, tag: str = "mvbench.state") -> bool:
        return self.tags.get(role, {}).get(tag) == state

    def seal(self, role: str, tag: str, state: str) -> None:
        self.client.set_tag(self.ids[role], tag, state)

    def put(
        self,
        role: str,
        state: str,
        name: str,
        row: Row,
        metrics: dict[str, Any],
        failure: str = "",
        parameters: dict[str, Any] | None = None,
        **place: int,
    ) -> None:
        self.mirror.between_runs()
        if role == "parent" and role in self.ids:
            self._find("child")
        elif self.has(role, state):
            return
        if role not in self.ids:
            self._create(role, name, row)
        tags = {"mvbench.state": state} | ({"failure": failure} if failure or "failure" in self.tags[role] else {})
        if role == "parent":
            source = json.dumps({"uri": row.data.source})  # MLflow's Dataset column and its filter read this
            data = Dataset(row.data.name[:500], row.data.digest[:8], "local", source)
            self.client.log_inputs(self.ids[role], [DatasetInput(data)])
            tags |= {"data.source": row.data.source, "data.digest": row.data.digest, "choice": row.choice}
            tags |= {
                key: " / ".join(dict.fromkeys(p.get(key, "") for p in row.provenance))
                for p in row.provenance
                for key in p
            }
        settings = (row.parameters if parameters is None else parameters) | place
        now = int(time.time() * 1000)
        self.client.log_batch(
            self.ids[role],
            metrics=[
                # MLflow drops a point that it already has, so a series that is sent again keeps its time.
                Metric(_key(key), float(number), self.started[role] if np.ndim(value) else now, step)
                for key, value in metrics.items()
                for step, number in enumerate(np.atleast_1d(value))
                if np.isfinite(number)
            ],
            params=[Param(_key(key), str(value)[:6000]) for key, value in settings.items()],
            tags=[RunTag(key, value[:5000]) for key, value in tags.items()],
        )
        self.client.set_terminated(
            self.ids[role], "FAILED" if failure or (role == "parent" and not row.scores) else "FINISHED"
        )

    def _create(self, role: str, name: str, row: Row) -> None:
        kind = "parent" if role == "parent" else "child"
        tags = {"dataset": row.data.name, "method": row.method, "mvbench.id": f"{self.identity}-{kind}"}
        tags |= {"mvbench.role": role, "level": "summary", "features": "rebuilt" if row.data.rebuilt else "as given"}
        if kind == "child":
            tags |= {"level": role.split()[0], "mlflow.parentRunId": self.ids["parent"]}
        info = self.client.create_run(self.experiment, tags=tags, run_name=name).info
        self.ids[role], self.started[role], self.tags[role] = info.run_id, info.start_time, {}

    def _find(self, kind: str) -> None:
        token = None
        while True:
            query = f"tags.`mvbench.id` = '{self.identity}-{kind}'"
            page = self.client.search_runs([self.experiment], query, page_token=token)
            for run in page:
                role = run.data.tags["mvbench.role"]
                self.ids[role], self.started[role] = run.info.run_id, run.info.start_time
                self.tags[role] = run.data.tags | ({"mvbench.state": ""} if run.info.status == "RUNNING" else {})
            if not (token := page.token):
                return


def _prepare(database: Path, artifacts: str) -> None:
    """Make sure of a sound SQLite store. The caller holds the folder's lock."""
    if database.exists() and _damaged(database):
        aside = database.replace(database.with_name("mlflow-damaged.db"))
        say(f"{database} is damaged. It is moved to {aside.name}, and filled again from the latest results.")
    if not database.exists():
        for leftover in [*database.parent.glob(f".{'[0-9a-f]' * 32}.db*"), *database.parent.glob("mlflow.db-journal")]:
            leftover.unlink()
        with atomically(database) as partial:  # a store whose creation was cut off never opens
            SqlAlchemyStore(sqlite_uri(partial), artifacts).engine.dispose()
    # MLflow keeps one engine for an address, so the client gets this one. It commits five times a run, and waiting for
    # the disk each time is most of the cost. A killed process still leaves a sound store; a power cut may not.
    engine = SqlAlchemyStore(sqlite_uri(database), artifacts).engine
    event.listen(engine, "connect", lambda connection, _: connection.executescript(UNSYNCED))
    engine.dispose()


def _damaged(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            return connection.execute("PRAGMA quick_check").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return True
        raise


def _name(row: Row) -> str:
    return f"{row.title} · {row.data.title}" + " (rebuilt)" * row.data.rebuilt


def _summary(row: Row) -> dict[str, Any]:
    summary = {f"{m}_{part}": x for m in row.metrics for part, x in zip(("mean", "std"), row.summary(m), strict=True)}
    seconds = np.mean(list(row.seconds.values()) or np.nan)
    return summary | {"seconds_mean": seconds, "seeds": len(row.scores), "failed_seeds": len(row.failures)}


def _key(text: str) -> str:
    """MLflow refuses a whole batch over one key with another character."""
    return re.sub(r"[^\w\- /]", "_", text)[:250]
