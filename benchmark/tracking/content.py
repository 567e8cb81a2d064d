"""What one run shows, and the same in MLflow's terms."""

import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mlflow.entities import Dataset, DatasetInput, Metric

from benchmark.records.manifest import Row


@dataclass(frozen=True)
class Entry:
    """Within MLflow's limits on names and lengths."""

    name: str
    started: int
    status: str
    tags: dict[str, str]
    parameters: dict[str, str]
    points: list[Metric]


@dataclass(frozen=True)
class Content:
    name: str
    row: Row
    parameters: dict[str, Any]
    metrics: dict[str, Any]  # each a number, or a series
    tags: dict[str, str] = field(default_factory=dict)
    failure: str = ""

    @property
    def dataset(self) -> DatasetInput:
        """MLflow's Dataset column and its filter read this."""
        data = self.row.data
        return DatasetInput(Dataset(data.name[:500], data.digest[:8], "local", json.dumps({"uri": data.source})))

    def entry(self, tags: dict[str, str], started: int, earlier_metrics: Iterable[str] = ()) -> Entry:
        tags = tags | self.tags | {"mlflow.runName": self.name, "choice": self.row.choice}
        if self.failure:
            tags["failure"] = self.failure
        points = self._points(started)
        # Such as the deviation, once there is only one seed. MLflow deletes no metric.
        outdated = set(earlier_metrics) - {point.key for point in points}
        return Entry(
            self.name,
            started,
            "FAILED" if self.failure else "FINISHED",
            {name: value[:5000] for name, value in tags.items()},
            {_key(name): str(value)[:6000] for name, value in self.parameters.items()},
            points + [Metric(name, float("nan"), now(), 0) for name in outdated],
        )

    def _points(self, started: int) -> list[Metric]:
        points = []
        for name, value in self.metrics.items():
            # MLflow drops a point that it already has, so a series that is sent again keeps its time.
            moment = started if np.ndim(value) else now()
            steps = enumerate(np.atleast_1d(value))
            points += [Metric(_key(name), float(number), moment, step) for step, number in steps if np.isfinite(number)]
        return points


def now() -> int:
    """In MLflow's milliseconds."""
    return int(time.time() * 1000)


def _key(text: str) -> str:
    """MLflow refuses a whole batch over one key with another character."""
    return re.sub(r"[^\w\- /]", "_", text)[:250]
