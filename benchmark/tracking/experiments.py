"""Which MLflow experiment a table goes to, and the saved views that show its runs with their scores."""

import json
import os
from collections.abc import Callable
from itertools import count

from mlflow import MlflowClient
from mlflow.entities import Experiment

from benchmark.tracking.addresses import VIEW_TAG
from benchmark.tracking.family import TABLE


class Experiments:
    """One for each table, or the one that MLFLOW_EXPERIMENT_NAME names for all."""

    def __init__(self, client: MlflowClient, artifacts: Callable[[str], str | None]) -> None:
        self.client = client
        self.artifacts = artifacts
        self.chosen = os.environ.get("MLFLOW_EXPERIMENT_NAME", "")
        self.found: dict[str, Experiment] = {}

    def find(self, table: str) -> Experiment | None:
        return self._first_free(self.chosen or table)[1]

    def get(self, table: str) -> Experiment:
        name, found = self._first_free(self.chosen or table)
        if not found:
            tags = {"mlflow.experimentKind": "custom_model_development"}  # opens on the runs, not on traces
            found = self.client.get_experiment(self.client.create_experiment(name, self.artifacts(name), tags))
        return found

    def save_view(self, table: str, level: str, metrics: list[str]) -> None:
        """A page holds 100 runs, so a view shows one level of one table."""
        columns = ["attributes.`Dataset`", *(f"metrics.`{name}`" for name in metrics), "tags.`choice`"]
        state = {"searchFilter": f'tags.{TABLE} = "{table}" and tags.level = "{level}"', "selectedColumns": columns}
        experiment = self.get(table)
        key = f"{VIEW_TAG}{table}-{level}"
        if experiment.tags.get(key) != json.dumps(state):
            self.client.set_experiment_tag(experiment.experiment_id, key, json.dumps(state))

    def _first_free(self, wanted: str) -> tuple[str, Experiment | None]:
        """A deleted experiment keeps its name, and restoring it would bring back everyone's runs."""
        if found := self.found.get(wanted):
            return found.name, found
        for number in count(1):
            name = f"{wanted} ({number})" if number > 1 else wanted
            found = self.client.get_experiment_by_name(name)
            if not found or found.lifecycle_stage != "deleted":
                break
        if found:
            self.found[wanted] = found
        return name, found
