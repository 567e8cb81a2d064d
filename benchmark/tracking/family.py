"""A parent run and its children in MLflow, written so that sending them again changes nothing.

A run's `mvbench.id` and `mvbench.role` tags say what it stands for, and `mvbench.state` what it last received. So a run
that was cut off is found and finished, and none is made twice.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run, RunTag

from benchmark.records.manifest import Row
from benchmark.specs import digest

PARENT = "parent"
STATE = "mvbench.state"
SHOWN = "mvbench.shown"
TABLE = "table"  # the table that shows a run, or one of these two:
PENDING, REPLACED = "pending", "replaced"


@dataclass(frozen=True)
class Content:
    """What one run shows."""

    name: str
    row: Row
    parameters: dict[str, Any]
    metrics: dict[str, Any]  # each a number, or a series
    tags: dict[str, str] = field(default_factory=dict)
    failure: str = ""


@dataclass
class Member:
    run_id: str
    started: int
    tags: dict[str, str]
    artifacts: str
    metrics: dict[str, float] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)


class Family:
    def __init__(
        self, client: MlflowClient, experiment: str, table: str, identity: str, between_runs: Callable[[], None]
    ) -> None:
        self.client = client
        self.experiment = experiment
        self.table = table
        self.identity = identity
        self.between_runs = between_runs
        self.members: dict[str, Member] = {}  # by role
        self._find(PARENT)
        self.knows_children = PARENT not in self.members

    @property
    def parent(self) -> Member:
        return self.members[PARENT]

    @property
    def is_shown(self) -> bool:
        return self.has(TABLE, self.table)

    def has(self, tag: str, value: str) -> bool:
        """Whether the parent is there, with that tag."""
        return PARENT in self.members and self.members[PARENT].tags.get(tag) == value

    def set(self, tag: str, value: str) -> None:
        self._tag(self.parent, {tag: value})

    def put_parent(self, content: Content) -> None:
        """Its state stays empty until the caller has put the children."""
        self._find_children()
        self._put(PARENT, "", content)

    def put_child(self, role: str, state: str, content: Content) -> None:
        if role not in self.members or self.members[role].tags.get(STATE) != state:
            self._put(role, state, content)

    def show(self, roles: list[str], tags: dict[str, str]) -> None:
        """As part of the table, with these children and no others."""
        if self.is_shown and self.has(SHOWN, digest(roles)):
            return
        self._mark_children(dict.fromkeys(roles, self.table))
        self._tag(self.parent, tags | {SHOWN: digest(roles), TABLE: self.table})

    def hide(self) -> None:
        self._mark_children({})
        self._tag(self.parent, {TABLE: REPLACED})

    def _mark_children(self, tables: dict[str, str]) -> None:
        self._find_children()
        for role, member in self.members.items():
            if role != PARENT and member.tags.get(TABLE) != (table := tables.get(role, REPLACED)):
                self._tag(member, {TABLE: table})

    def _tag(self, member: Member, tags: dict[str, str]) -> None:
        self.between_runs()
        self.client.log_batch(member.run_id, tags=[RunTag(name, value) for name, value in tags.items()])
        member.tags |= tags

    def _find_children(self) -> None:
        if not self.knows_children:
            self._find("child")
            self.knows_children = True

    def _put(self, role: str, state: str, content: Content) -> None:
        self.between_runs()
        if role not in self.members:
            self._create(role, content)
        member = self.members[role]
        tags = content.tags | {STATE: state, "mlflow.runName": content.name, "choice": content.row.choice}
        if content.failure or "failure" in member.tags:
            tags["failure"] = content.failure
        self.client.log_inputs(member.run_id, [_dataset(content.row)])
        parameters = {_key(name): str(value)[:6000] for name, value in content.parameters.items()}
        self.client.log_batch(
            member.run_id,
            metrics=list(_points(content.metrics, member)),
            params=[Param(name, value) for name, value in parameters.items() if name not in member.parameters],
            tags=[RunTag(name, value[:5000]) for name, value in tags.items()],
        )
        self.client.set_terminated(member.run_id, "FAILED" if content.failure else "FINISHED")

    def _create(self, role: str, content: Content) -> None:
        row = content.row
        tags = {
            "dataset": row.data.name,
            "method": row.method,
            "features": "rebuilt" if row.data.rebuilt else "as given",
            "mvbench.role": role,
        }
        if role == PARENT:
            tags |= {"mvbench.id": f"{self.identity}-{PARENT}", "level": "summary", TABLE: PENDING}
        else:
            tags |= {"mvbench.id": f"{self.identity}-child", "level": role.split()[0], TABLE: PENDING}
            tags["mlflow.parentRunId"] = self.parent.run_id
        info = self.client.create_run(self.experiment, tags=tags, run_name=content.name).info
        self.members[role] = Member(info.run_id, info.start_time, tags, info.artifact_uri)

    def _find(self, kind: str) -> None:
        for run in search(self.client, self.experiment, f"tags.`mvbench.id` = '{self.identity}-{kind}'"):
            tags = dict(run.data.tags)
            if run.info.status == "RUNNING":  # it was cut off
                tags[STATE] = ""
            info = run.info
            member = Member(info.run_id, info.start_time, tags, info.artifact_uri, run.data.metrics, run.data.params)
            self.members[tags["mvbench.role"]] = member


def search(client: MlflowClient, experiment: str, query: str) -> Iterator[Run]:
    """Every page of the matches."""
    page = client.search_runs([experiment], query)
    yield from page
    while page.token:
        page = client.search_runs([experiment], query, page_token=page.token)
        yield from page


def _dataset(row: Row) -> DatasetInput:
    """MLflow's Dataset column and its filter read this."""
    source = json.dumps({"uri": row.data.source})
    return DatasetInput(Dataset(row.data.name[:500], row.data.digest[:8], "local", source))


def _points(metrics: dict[str, Any], member: Member) -> Iterator[Metric]:
    now = int(time.time() * 1000)
    outdated = set(member.metrics)
    for name, value in metrics.items():
        # MLflow drops a point that it already has, so a series that is sent again keeps its time.
        moment = member.started if np.ndim(value) else now
        for step, number in enumerate(np.atleast_1d(value)):
            if np.isfinite(number):
                outdated.discard(_key(name))
                yield Metric(_key(name), float(number), moment, step)
    for name in outdated:  # such as the deviation, once there is only one seed. MLflow deletes no metric
        yield Metric(name, float("nan"), now, 0)


def _key(text: str) -> str:
    """MLflow refuses a whole batch over one key with another character."""
    return re.sub(r"[^\w\- /]", "_", text)[:250]
