"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from typing import Any, Protocol

import loky
import psutil

from benchmark import worker
from benchmark.messages import UsageError, cause, say, unknown
from benchmark.models.hardware import pick_device

GPU_WORKERS = 3  # while one prepares or finishes a stack on the CPU, another keeps the GPU busy
WORKER_BYTES = 10**9


class Executor(Protocol):
    @property
    def device(self) -> str:
        """What `--device` means on the workers."""

    def has_room(self, lane: str) -> bool:
        """Whether to submit another job for the lane, which is a device."""

    def submit(self, lane: str, function: Callable[..., Any], *arguments: Any) -> Future: ...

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
    """A pool for each process, so that a death costs only that process's job, and is blamed on no other."""

    def __init__(self, device: str, workers: int | None) -> None:
        self.asked = device
        workers = workers or max(1, min(loky.cpu_count(), psutil.virtual_memory().total // WORKER_BYTES))
        self.sizes = {"cpu": workers, "cuda": min(workers, GPU_WORKERS)}
        self.pools: dict[str, dict[Any, Future]] = {"cpu": {}, "cuda": {}}  # each with its latest job

    @cached_property
    def device(self) -> str:
        return pick_device(self.asked)

    def has_room(self, lane: str) -> bool:
        return sum(not job.done() for job in self.pools[lane].values()) < self.sizes[lane]

    def submit(self, lane: str, function: Callable[..., Any], *arguments: Any) -> Future:
        pools = self.pools[lane]
        for pool in [pool for pool, job in pools.items() if job.done()]:
            try:
                pools[pool] = pool.submit(function, *arguments)
                return pools[pool]
            except loky.BrokenProcessPool:
                del pools[pool]
        pool = loky.ProcessPoolExecutor(1, initializer=worker.serve, initargs=(os.getpid(),), env=worker.ENVIRONMENT)
        pools[pool] = pool.submit(function, *arguments)
        return pools[pool]

    def share(self, key: str, value: Any) -> Any:
        return value

    def close(self) -> None:
        for pools in self.pools.values():
            for pool in pools:
                pool.shutdown(kill_workers=True)


class Cluster:
    """Dask. The workers need mvbench installed, and no disk in common with this machine."""

    def __init__(self, device: str, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask: install mvbench with its extra, `.[dask]`.") from None
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address} ({cause(error)}).") from None
        self.asked, self.executor = device, self.client.get_executor(pure=False)
        self.shared: dict[str, Any] = {}
        self.running: list[Future] = []
        if not self.client.nthreads():
            say("The scheduler has no workers yet: waiting for them.")

    @cached_property
    def device(self) -> str:
        return str(self.executor.submit(pick_device, self.asked).result())

    def has_room(self, lane: str) -> bool:
        self.running = [job for job in self.running if not job.done()]
        return len(self.running) < 2 * max(1, sum(self.client.nthreads().values()))

    def submit(self, lane: str, function: Callable[..., Any], *arguments: Any) -> Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self.running.append(self.executor.submit(function, *arguments))
        return self.running[-1]

    def share(self, key: str, value: Any) -> Any:
        # As a task, unlike scattered data, it stays with the scheduler, and survives the workers that hold it.
        if key not in self.shared:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self.shared[key] = self.client.submit(_identity, value, key=f"shared-{key}-{self.client.id}")
        return self.shared[key]

    def close(self) -> None:
        self.client.close()


def _identity(value: Any) -> Any:
    return value
