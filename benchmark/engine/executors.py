"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Protocol

import joblib
import psutil

from benchmark.engine.worker import Worker
from benchmark.messages import UsageError, cause, say, unknown
from benchmark.models.core.hardware import pick_device

GPU_WORKERS = 3  # while one prepares or finishes a stack on the CPU, another keeps the GPU busy
WORKER_BYTES = 10**9
SCHEDULER_PATIENCE = 120  # seconds; it is silent while it takes in a large dataset


class Executor(Protocol):
    @property
    def device(self) -> str:
        """What `--device` means on the workers."""

    def has_room(self, device: str) -> bool:
        """Whether to submit another job for that device. Raises if no job can ever finish."""

    def submit(self, device: str, function: Callable[..., Any], *arguments: Any) -> Future: ...

    def share(self, key: str, value: Any) -> Any:
        """What to pass to `submit` in place of a value that many jobs need."""

    def close(self) -> None: ...


def open_executor(device: str, workers: int | None, scheduler: str | None) -> Executor:
    if device not in ("auto", "cpu", "cuda"):
        raise unknown("device", device, ["auto", "cpu", "cuda"])
    if workers is not None and (workers < 1 or scheduler):
        raise UsageError("--workers is the number of local processes: at least 1, and not with --scheduler.")
    executor = Cluster(device, scheduler) if scheduler else Local(device, workers)
    try:
        if device == "cuda":  # `auto` waits until a network has to train, since finding out loads torch
            executor.device  # noqa: B018
    except ValueError as error:
        executor.close()
        raise UsageError(f"--{error}.") from None
    return executor


class Local:
    """Processes on this machine. Each starts with its first job, so a run that fits nothing starts none."""

    def __init__(self, device: str, workers: int | None) -> None:
        self.asked = device
        workers = workers or max(1, min(joblib.cpu_count(), psutil.virtual_memory().total // WORKER_BYTES))
        sizes = {"cpu": workers, "cuda": min(workers, GPU_WORKERS)}
        self.workers = {device: [Worker() for _ in range(size)] for device, size in sizes.items()}

    @cached_property
    def device(self) -> str:
        return pick_device(self.asked)

    def has_room(self, device: str) -> bool:
        return any(worker.idle for worker in self.workers[device])

    def submit(self, device: str, function: Callable[..., Any], *arguments: Any) -> Future:
        return next(worker for worker in self.workers[device] if worker.idle).submit(function, *arguments)

    def share(self, key: str, value: Any) -> Any:
        return value

    def close(self) -> None:
        for workers in self.workers.values():
            for worker in workers:
                worker.close()


class Cluster:
    """Dask. The workers need mvbench installed, and no disk in common with this machine."""

    def __init__(self, device: str, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask: install mvbench with its extra, `.[dask]`.") from None
        # It logs a lost connection as pages of tracebacks, and `has_room` says it in a line.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address} ({cause(error)}).") from None
        try:
            for run in (self.client.run_on_scheduler, self.client.run):
                run(find_spec, "benchmark.engine.jobs")
        except ImportError:
            self.client.close()
            raise UsageError("The scheduler and each of its workers need mvbench: install it there too.") from None
        self.asked, self.address, self.executor = device, address, self.client.get_executor(pure=False)
        self.shared: dict[str, Any] = {}
        self.running: list[Future] = []
        self.threads = -1

    @cached_property
    def device(self) -> str:
        job = self.submit("cpu", pick_device, self.asked)
        while not wait([job], 1).done or job.cancelled():
            self.has_room("cpu")
        return str(job.result())

    def has_room(self, device: str) -> bool:
        with self._connected():
            threads = sum(self.client.sync(self.client.scheduler.ncores, callback_timeout=SCHEDULER_PATIENCE).values())
        if self.threads and not threads:
            say("The scheduler has no workers: waiting for them.")
        self.threads, self.running = threads, [job for job in self.running if not job.done()]
        return len(self.running) < 2 * max(1, threads)

    def submit(self, device: str, function: Callable[..., Any], *arguments: Any) -> Future:
        with self._connected():
            self.running.append(self.executor.submit(function, *arguments))
        return self.running[-1]

    def share(self, key: str, value: Any) -> Any:
        # As a task, unlike scattered data, it stays with the scheduler, and survives the workers that hold it.
        if key not in self.shared:
            with self._connected():
                self.shared[key] = self.client.submit(_identity, value, key=f"shared-{key}-{self.client.id}")
        return self.shared[key]

    def close(self) -> None:
        with suppress(OSError):
            self.client.close(timeout=5)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """A scheduler that comes back has forgotten the jobs and the data, so the first break is final."""
        gone = ConnectionError(f"the Dask scheduler at {self.address} no longer answers")
        if self.client.status != "running" or any(value.cancelled() for value in self.shared.values()):
            raise gone
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self.client.status != "running":
                raise gone from error
            raise


def _identity(value: Any) -> Any:
    return value
