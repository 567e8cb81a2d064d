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

PARENT = "parent"
STATE = "mvbench.state"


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


class Family:
    def __init__(self, client: MlflowClient, experiment: str, identity: str, between_runs: Callable[[], None]) -> None:
        self.client = client
        self.experiment = experiment
        self.identity = identity
        self.between_runs = between_runs
        self.members: dict[str, Member] = {}  # by role
        self._find(PARENT)

    def has(self, tag: str, value: str) -> bool:
        """Whether the parent is there, with that tag."""
        return PARENT in self.members and self.members[PARENT].tags.get(tag) == value

    def set(self, tag: str, value: str) -> None:
        self.client.set_tag(self.members[PARENT].run_id, tag, value)
        self.members[PARENT].tags[tag] = value

    def put_parent(self, content: Content) -> None:
        """Its state stays empty until the caller has put the children."""
        if PARENT in self.members:
            self._find("child")
        self._put(PARENT, "", content)

    def put_child(self, role: str, state: str, content: Content) -> None:
        if role not in self.members or self.members[role].tags.get(STATE) != state:
            self._put(role, state, content)

    def _put(self, role: str, state: str, content: Content) -> None:
        self.between_runs()
        if role not in self.members:
            self._create(role, content)
        member = self.members[role]
        tags = content.tags | {STATE: state}
        if content.failure or "failure" in member.tags:
            tags["failure"] = content.failure
        if role == PARENT:
            self.client.log_inputs(member.run_id, [_dataset(content.row)])
        self.client.log_batch(
            member.run_id,
            metrics=list(_points(content.metrics, member.started)),
            params=[Param(_key(name), str(value)[:6000]) for name, value in content.parameters.items()],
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
            tags |= {"mvbench.id": f"{self.identity}-{PARENT}", "level": "summary"}
        else:
            tags |= {"mvbench.id": f"{self.identity}-child", "level": role.split()[0]}
            tags["mlflow.parentRunId"] = self.members[PARENT].run_id
        info = self.client.create_run(self.experiment, tags=tags, run_name=content.name).info
        self.members[role] = Member(info.run_id, info.start_time, tags)

    def _find(self, kind: str) -> None:
        for run in search(self.client, self.experiment, f"tags.`mvbench.id` = '{self.identity}-{kind}'"):
            tags = dict(run.data.tags)
            if run.info.status == "RUNNING":  # it was cut off
                tags[STATE] = ""
            self.members[tags["mvbench.role"]] = Member(run.info.run_id, run.info.start_time, tags)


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


def _points(metrics: dict[str, Any], started: int) -> Iterator[Metric]:
    now = int(time.time() * 1000)
    for name, value in metrics.items():
        # MLflow drops a point that it already has, so a series that is sent again keeps its time.
        moment = started if np.ndim(value) else now
        for step, number in enumerate(np.atleast_1d(value)):
            if np.isfinite(number):
                yield Metric(_key(name), float(number), moment, step)


def _key(text: str) -> str:
    """MLflow refuses a whole batch over one key with another character."""
    return re.sub(r"[^\w\- /]", "_", text)[:250]
