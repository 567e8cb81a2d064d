"""Jobs on Dask. The workers need mvbench installed, and no disk in common with this machine."""

import logging
import math
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from benchmark.engine.executors import Executor
from benchmark.engine.slot import Call, Slot
from benchmark.messages import UsageError, cause, say
from benchmark.models.core.hardware import count_gpus

SCHEDULER_PATIENCE = 120  # seconds; it is silent while it takes in a large dataset
_thread = threading.local()


class Cluster:
    memory = math.inf  # each job has a worker to itself

    def __init__(self, device: str, address: str, local: Executor) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask: install mvbench with its extra, `.[dask]`.") from None
        # It logs a lost connection as pages of tracebacks, and `has_room` says it in a line.
        self.levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))}
        warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address} ({cause(error)}).") from None
        for log in self.levels:
            log.setLevel(logging.CRITICAL)
        self.local = local
        try:
            for run in (self.client.run_on_scheduler, self.client.run):
                run(find_spec, __name__)
        except ImportError:
            self.close()
            raise UsageError("The scheduler and each of its workers need mvbench: install it there too.") from None
        self.asked = device
        self.address = address
        self.executor = self.client.get_executor(pure=False)
        self.shared: dict[str, Any] = {}
        self.running: list[Future] = []
        self.threads = -1

    @cached_property
    def gpus(self) -> Future:
        return self.submit(Call(count_gpus, (self.asked,), "cuda"))

    def has_room(self, device: str) -> bool:
        with self._connected():
            threads = sum(self.client.sync(self.client.scheduler.ncores, callback_timeout=SCHEDULER_PATIENCE).values())
        if self.threads and not threads:
            say("The scheduler has no workers: waiting for them.")
        self.threads = threads
        self.running = [job for job in self.running if not job.done()]
        return len(self.running) < 2 * max(1, threads)

    def submit(self, call: Call) -> Future:
        # Dask fills in a shared value only where it can see it, so the arguments travel outside the calls.
        first = call.first or Call(_nothing, ())
        bare = replace(call, arguments=(), first=replace(first, arguments=()), hear=None)
        with self._connected():
            self.running.append(self.executor.submit(_run_in_slot, bare, list(call.arguments), list(first.arguments)))
        return self.running[-1]

    def here(self, call: Call) -> Future:
        return self.local.here(call)

    def share(self, key: str, value: Any) -> Any:
        # As a task, unlike scattered data, it stays with the scheduler, and survives the workers that hold it.
        if key not in self.shared:
            with self._connected():
                self.shared[key] = self.client.submit(_identity, value, key=f"shared-{key}-{self.client.id}")
        return self.shared[key]

    def close(self) -> None:
        self.local.close()
        with suppress(OSError):
            self.client.close(timeout=5)
        for log, level in self.levels.items():
            log.setLevel(level)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """A scheduler that comes back has forgotten the jobs and the data, so the first break is final."""
        gone = ConnectionError(f"the Dask scheduler at {self.address} no longer answers")
        asked = [vars(self)["gpus"]] if "gpus" in vars(self) else []
        if self.client.status != "running" or any(each.cancelled() for each in [*asked, *self.shared.values()]):
            raise gone
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self.client.status != "running":
                raise gone from error
            raise


def _run_in_slot(call: Call, arguments: list[Any], first_arguments: list[Any]) -> Any:
    """A Dask worker runs nothing itself: each of its threads has a slot, as each local worker has."""
    if not hasattr(_thread, "slot"):
        _thread.slot = Slot()
    first = replace(call.first, arguments=tuple(first_arguments)) if call.first else None
    return _thread.slot.run(replace(call, arguments=tuple(arguments), first=first))


def _identity(value: Any) -> Any:
    return value


def _nothing() -> None:
    pass
