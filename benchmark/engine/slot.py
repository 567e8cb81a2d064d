"""A place for one job at a time. Our methods and the scoring share a process there, and a user's class has its own."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.engine.worker import ONE_THREAD, Worker, spent_if

START_UP = 300  # seconds that imports get beyond a call's limit. A cluster's can take minutes
_for_good = ExitStack()


@dataclass(frozen=True)
class Tenant:
    """A user's class, in one run."""

    name: str
    folder: Path
    all_cores: bool = False
    sees_gpu: bool = True


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    device: str = "cpu"
    tenant: Tenant | None = None
    limit: float | None = None  # in seconds
    first: Call | None = None  # start-up, which the limit does not count
    hear: Callable[[float], None] | None = None  # is told how far a local fit is


class Slot:
    """A death costs only that job, and the next job starts a new process."""

    def __init__(self) -> None:
        self.gpu: str | None = None  # the only one that its processes see
        self.workers: dict[tuple[Tenant | None, str], Worker] = {}  # by tenant and device
        self.changing = threading.Lock()
        self.aborted = False

    def run(self, call: Call) -> Any:
        if call.first:
            limit = call.limit + START_UP if call.limit else None
            self._worker(call).call(call.first.function, call.first.arguments, limit)
        return self._worker(call).call(call.function, call.arguments, call.limit, call.hear)

    def abort(self) -> None:
        """From another thread, to end what runs."""
        with self.changing:
            self.aborted = True
            for worker in self.workers.values():
                worker.kill()

    def close(self) -> None:
        with self.changing:
            while self.workers:
                self.workers.popitem()[1].close()

    def _worker(self, call: Call) -> Worker:
        tenant = call.tenant
        key = (tenant, "") if tenant else (None, call.device)
        with self.changing:
            if self.aborted:
                raise ChildProcessError("the run has ended")
            for (other, device), worker in list(self.workers.items()):
                makes_room = tenant is not None and other not in (None, tenant)
                if makes_room or not worker.alive:
                    self.workers.pop((other, device)).close()
            if key in self.workers:
                return self.workers[key]
            worker = self.workers[key] = Worker(_environment(call, self.gpu))
        if tenant:
            worker.call(_move_in, (tenant.folder,), None)
        return worker


def _environment(call: Call, gpu: str | None) -> dict[str, str]:
    tenant = call.tenant
    environment = {} if tenant and tenant.all_cores else dict(ONE_THREAD)
    # Lightning and Adam would open a CUDA context, and take its memory, even for a fit on the CPU.
    if not (tenant.sees_gpu if tenant else call.device == "cuda"):
        environment["CUDA_VISIBLE_DEVICES"] = ""
    elif gpu:
        environment["CUDA_VISIBLE_DEVICES"] = gpu
    return environment


def _move_in(folder: Path) -> None:
    """In the new process, before any of the user's code."""
    from benchmark.engine import leftovers
    from benchmark.engine.watcher import watcher
    from benchmark.methods import plugins
    from benchmark.methods.watching import around_imports

    with suppress(OSError):  # a cluster's worker may lack it
        os.chdir(folder)
    sys.dont_write_bytecode = True  # cached bytecode misses an edit that keeps the file's size and second
    if sys.platform == "linux":
        # The watcher sees what a DataLoader's workers read only if they are forks. After `set_start_method` here, the
        # user's own call of it would raise.
        default: Any = multiprocessing.context._default_context
        default._default_context = multiprocessing.get_context("fork")
    plugins.when_loaded.append(leftovers.note)
    _for_good.enter_context(around_imports(leftovers.noting))
    spent_if.append(leftovers.any_left)
    watcher.start()
