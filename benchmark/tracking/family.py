"""A parent run and its children in MLflow, written so that sending them again changes nothing.

A run's `mvbench.id` and `mvbench.role` tags say what it stands for, and `mvbench.state` what it last received. So a run
that was cut off is found and finished, and none is made twice.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from mlflow import MlflowClient
from mlflow.entities import Param, Run, RunTag

from benchmark.specs import digest
from benchmark.tracking.bulk import Bulk
from benchmark.tracking.content import Content, now

PARENT = "parent"
STATE = "mvbench.state"
SHOWN = "mvbench.shown"
TABLE = "table"  # the table that shows a run, or one of these two:
PENDING, REPLACED = "pending", "replaced"


@dataclass
class Member:
    run_id: str
    started: int
    tags: dict[str, str]
    artifacts: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)


class Family:
    def __init__(
        self,
        client: MlflowClient,
        bulk: Bulk | None,
        experiment: str,
        table: str,
        identity: str,
        between_runs: Callable[[], None],
    ) -> None:
        self.client = client
        self.bulk = bulk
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

    def put_children(self, children: dict[str, tuple[str, Content]]) -> None:
        """By role, each with its state."""
        new = {role: child for role, child in children.items() if role not in self.members}
        if self.bulk and new:
            self._add_at_once(self.bulk, new)
        for role, (state, content) in children.items():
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
        stale = defaultdict(list)
        for role, member in self.members.items():
            if role != PARENT and member.tags.get(TABLE) != (table := tables.get(role, REPLACED)):
                stale[table].append(member)
        for table, members in stale.items():
            if self.bulk:
                self.bulk.retag([member.run_id for member in members], TABLE, table)
                for member in members:
                    member.tags[TABLE] = table
            else:
                for member in members:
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
            tags = self._first_tags(role, content)
            info = self.client.create_run(self.experiment, tags=tags, run_name=content.name).info
            self.members[role] = Member(info.run_id, info.start_time, tags, info.artifact_uri)
        member = self.members[role]
        mended = {"failure": ""} if "failure" in member.tags else {}
        entry = content.entry(mended | {STATE: state}, member.started, member.metrics)
        self.client.log_inputs(member.run_id, [content.dataset])
        self.client.log_batch(
            member.run_id,
            metrics=entry.points,
            params=[Param(name, value) for name, value in entry.parameters.items() if name not in member.parameters],
            tags=[RunTag(name, value) for name, value in entry.tags.items()],
        )
        self.client.set_terminated(member.run_id, entry.status)

    def _add_at_once(self, bulk: Bulk, children: dict[str, tuple[str, Content]]) -> None:
        self.between_runs()
        entries = [
            content.entry(self._first_tags(role, content) | {STATE: state}, now())
            for role, (state, content) in children.items()
        ]
        for role, entry, run in zip(children, entries, bulk.add_children(self.parent.run_id, entries), strict=True):
            self.members[role] = Member(run, entry.started, entry.tags)

    def _first_tags(self, role: str, content: Content) -> dict[str, str]:
        row = content.row
        tags = {
            "dataset": row.data.name,
            "method": row.method,
            "features": "rebuilt" if row.data.rebuilt else "as given",
            "mvbench.role": role,
            TABLE: PENDING,
        }
        if role == PARENT:
            return tags | {"mvbench.id": f"{self.identity}-{PARENT}", "level": "summary"}
        family = {"mvbench.id": f"{self.identity}-child", "mlflow.parentRunId": self.parent.run_id}
        return tags | family | {"level": role.split()[0]}

    def _find(self, kind: str) -> None:
        for run in search(self.client, self.experiment, f"tags.`mvbench.id` = '{self.identity}-{kind}'"):
            tags = dict(run.data.tags)
            if kind != PARENT and tags.get("mlflow.parentRunId") != self.parent.run_id:  # its parent was deleted
                continue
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
