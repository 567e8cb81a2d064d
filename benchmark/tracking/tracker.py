"""Mirrors the results into MLflow, on a thread beside the training. Sending a row again changes nothing."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from benchmark.messages import cause, say
from benchmark.records.manifest import Manifest, Row
from benchmark.tracking.addresses import without_secrets

PATIENCE = 60  # seconds without progress, after which a silent server is given up
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the address may hold a password
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # a repeated request could create a run twice
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}


class Tracker:
    """`close` waits for what is queued. If MLflow fails, the user is told once and the run goes on."""

    def __init__(self, out: Path, enabled: bool = True) -> None:
        self.out = out
        self.enabled = enabled
        self.address = os.environ.get("MLFLOW_TRACKING_URI", "")
        self.tasks: queue.SimpleQueue[Callable[[Any], None] | None] = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.stopping = False
        self.failed = False
        self.progress = time.monotonic()

    def row(self, suite: str, row: Row) -> None:
        self._put(lambda mirror: mirror.row(suite, row))

    def sweep(self, manifest: Manifest) -> None:
        self._put(lambda mirror: mirror.sweep(manifest))

    def suite(self, manifest: Manifest) -> None:
        """The rows, each with the suite's tables and figures."""
        self._put(lambda mirror: mirror.suite(manifest))

    def close(self, wait: bool = True) -> None:
        """Without `wait`, only the run that is being written is finished."""
        self.stopping = not wait
        self.progress = time.monotonic()
        self.tasks.put(None)
        while self.thread.is_alive() and time.monotonic() - self.progress < (PATIENCE if wait else 10):
            self.thread.join(0.05)
        if wait and self.thread.is_alive():
            self._fail(TimeoutError(f"no answer for {PATIENCE} s"))

    def _put(self, task: Callable[[Any], None]) -> None:
        if self.enabled:
            self.tasks.put(task)
            if self.thread.ident is None:
                self.thread.start()

    def _between_runs(self) -> None:
        self.progress = time.monotonic()
        if self.stopping:
            raise InterruptedError

    def _serve(self) -> None:
        try:
            for name, value in DEFAULTS.items():
                os.environ.setdefault(name, value)
            from benchmark.tracking.mirror import Mirror

            # Their warnings quote the address, password and all.
            for name in ("mlflow", "urllib3", "alembic"):
                logging.getLogger(name).setLevel(logging.CRITICAL)
            mirror = Mirror(self.out, self.address, self._between_runs)
            lock = FileLock(self.out / ".mlflow.lock")
            for task in iter(self.tasks.get, None):
                with lock.acquire(cancel_check=self._waiting):
                    task(mirror)
        except Exception as error:
            if not self.stopping:
                self._fail(error)

    def _waiting(self) -> bool:
        """Another run into the same folder is logging, which is no silence on MLflow's part."""
        self._between_runs()
        return False

    def _fail(self, error: Exception) -> None:
        self.failed = self.stopping = True
        place = self.address or str(self.out / "mlflow.db")
        reason = " ".join(without_secrets(f"MLflow at {place} failed: {cause(error)}", self.address).split())[:300]
        say(f"{reason}\nThe results are safe in {self.out}, and the next `run` or `report` sends what is missing.")
