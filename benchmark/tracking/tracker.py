"""Mirrors the results into MLflow, on a thread beside the training. Sending a row again changes nothing."""

import logging
import os
import queue
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from benchmark.messages import cause, say
from benchmark.records.manifest import Manifest, Row
from benchmark.tracking.addresses import without_secrets

PATIENCE = 60  # seconds without progress, after which a silent or busy server is given up
# MLflow gives the status only as text. An answer in JSON that names no error of its own becomes INTERNAL_ERROR.
BUSY = re.compile(r"(too many|error code) (429|50[234])|LIMIT_EXCEEDED|EXHAUSTED|UNAVAILABLE|INTERNAL_ERROR")
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the address may hold a password
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # a repeated request could create a run twice; a repeated task cannot
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}
Task = Callable[[Any], object]


class Tracker:
    """`close` waits for what is queued. If MLflow fails, the user is told once and the run goes on."""

    def __init__(self, out: Path, enabled: bool = True, address: str | None = None) -> None:
        self.out = out
        self.enabled = enabled
        self.address = os.environ.get("MLFLOW_TRACKING_URI", "") if address is None else address
        self.tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.stopping = False
        self.failed = False
        self.progress = time.monotonic()

    def row(self, suite: str, row: Row) -> None:
        self._put(lambda mirror: mirror.row(suite, row))

    def sweep(self, manifest: Manifest) -> None:
        self._put(lambda mirror: mirror.sweep(manifest))

    def everything(self) -> None:
        """The folder's tables and sweeps as they now stand. Earlier ones too, in case MLflow was down for them."""
        self._put(lambda mirror: mirror.everything())

    def close(self, wait: bool = True) -> None:
        """Without `wait`, only the run that is being written is finished."""
        self.stopping = not wait
        self.progress = time.monotonic()
        self.tasks.put(None)
        while self.thread.is_alive() and time.monotonic() - self.progress < (PATIENCE if wait else 10):
            self.thread.join(1)
        if wait and self.thread.is_alive():
            self._fail(TimeoutError(f"no answer for {PATIENCE} s"))

    def _put(self, task: Task) -> None:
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
            with _our_settings():
                from benchmark.tracking.mirror import Mirror

                mirror = Mirror(self.out, self.address, self._between_runs)
                for task in iter(self.tasks.get, None):
                    with self._lock():
                        self._persist(task, mirror)
        except Exception as error:
            if not self.stopping:
                self._fail(error)

    def _lock(self) -> Any:
        """Another run into the same folder may be logging, which is no silence on MLflow's part."""
        lock = FileLock(self.out / ".mlflow.lock")
        while True:
            self._between_runs()
            try:
                return lock.acquire(timeout=0.2)
            except Timeout:
                continue

    def _persist(self, task: Task, mirror: Any) -> None:
        """A server that asks for patience gets the task again, for as long as that gets anywhere."""
        waited = 0.0
        while True:
            begun = mirror.writes_begun
            try:
                task(mirror)
                return
            except Exception as error:
                if mirror.writes_begun > begun + 2:  # each try may write a parent again, and fail on the next
                    waited = 0
                if not BUSY.search(str(error)) or waited > PATIENCE:
                    raise
            self._between_runs()
            pause = min(waited + 0.5, 8)
            time.sleep(pause)
            waited += pause

    def _fail(self, error: Exception) -> None:
        self.failed = self.stopping = True
        place = self.address or str(self.out / "mlflow.db")
        reason = " ".join(without_secrets(f"MLflow at {place} failed: {cause(error)}", self.address).split())[:300]
        say(f"{reason}\nThe results are safe in {self.out}, and the next `run` or `report` sends what is missing.")


@contextmanager
def _our_settings() -> Iterator[None]:
    """MLflow takes its settings from the whole process, whose caller may use it too. So they are put back."""
    added = {name: value for name, value in DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    levels = {}
    try:
        import mlflow  # noqa: F401 - it sets its logger's level

        # Their warnings quote the address, password and all.
        for logger in map(logging.getLogger, ("mlflow", "urllib3", "alembic")):
            levels[logger] = logger.level
            logger.setLevel(logging.CRITICAL)
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        for logger, level in levels.items():
            logger.setLevel(level)
