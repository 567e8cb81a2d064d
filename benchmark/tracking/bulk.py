"""Writes many runs to a results folder's own store in one transaction.

MLflow's client takes eight transactions and 12 ms for a run, and the papers' tables have thousands. A server is always
written through the client, and the tests hold the two to the same result.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from mlflow.entities import Metric
from mlflow.store.tracking.dbmodels.models import SqlInput, SqlLatestMetric, SqlMetric, SqlParam, SqlRun, SqlTag
from sqlalchemy import Engine, insert, select, update

from benchmark.tracking.content import Entry


class Bulk:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def add_children(self, parent: str, entries: Sequence[Entry]) -> list[str]:
        """Finished runs, in the parent's experiment and on its dataset. Returns their ids."""
        rows: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        with self.engine.begin() as connection:
            run = connection.execute(select(SqlRun).filter_by(run_uuid=parent)).mappings().one()
            inputs = select(SqlInput).filter_by(destination_type="RUN", destination_id=parent)
            datasets = connection.execute(inputs).mappings().all()
            for entry in entries:
                child = uuid4().hex
                rows[SqlRun].append({**run, **_columns(entry, child, run["artifact_uri"].replace(parent, child))})
                rows[SqlInput] += [{**each, "input_uuid": uuid4().hex, "destination_id": child} for each in datasets]
                rows[SqlTag] += _pairs(entry.tags, child)
                rows[SqlParam] += _pairs(entry.parameters, child)
                points = {(metric.key, metric.step): _point(metric, child) for metric in entry.points}
                rows[SqlMetric] += points.values()
                rows[SqlLatestMetric] += {key: point for (key, _), point in points.items()}.values()  # the last step
            for table, values in rows.items():
                if values:
                    connection.execute(insert(table), values)
        return [row["run_uuid"] for row in rows[SqlRun]]

    def retag(self, runs: Sequence[str], name: str, value: str) -> None:
        """Of runs that have that tag."""
        with self.engine.begin() as connection:
            connection.execute(update(SqlTag).where(SqlTag.key == name, SqlTag.run_uuid.in_(runs)).values(value=value))


def _columns(entry: Entry, run: str, artifacts: str) -> dict[str, Any]:
    times = {"start_time": entry.started, "end_time": entry.started}
    return times | {"run_uuid": run, "name": entry.name, "status": entry.status, "artifact_uri": artifacts}


def _pairs(values: dict[str, str], run: str) -> list[dict[str, str]]:
    return [{"run_uuid": run, "key": key, "value": value} for key, value in values.items()]


def _point(metric: Metric, run: str) -> dict[str, Any]:
    return {
        "run_uuid": run,
        "key": metric.key,
        "value": metric.value,
        "timestamp": metric.timestamp,
        "step": metric.step,
    }
