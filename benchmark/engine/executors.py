"""What the scheduler needs of the place where jobs run, and the processes on this machine as one such place."""

import os
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from importlib import import_module
from typing import Any, Protocol

from benchmark import machine
from benchmark.engine.slot import Call, Slot
from benchmark.messages import UsageError, unknown
from benchmark.models.core.hardware import DEVICES, built_for_gpus, count_gpus

GPU_WORKERS = 3  # for each GPU. While one prepares or finishes a stack on the CPU, another keeps the GPU busy
WORKER_BYTES = 10**9  # what one may hold while it waits


class Executor(Protocol):
    @property
    def gpus(self) -> Future:
        """For `device_of`. A worker is asked when this is first read, and jobs for the CPU need not wait for it."""

    @property
    def memory(self) -> float:
        """The bytes that the running jobs must share."""

    def has_room(self, device: str) -> bool:
        """Whether to submit another job for that device. Raises if no job can ever finish."""

    def submit(self, call: Call) -> Future: ...

    def here(self, call: Call) -> Future:
        """On this machine, which has the user's files. Only while no job runs."""

    def share(self, key: str, value: Any) -> Any:
        """What to put in a call in place of a value that many jobs need."""

    def close(self) -> None: ...


def open_executor(device: str, workers: int | None, scheduler: str | None) -> Executor:
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if workers is not None and (workers < 1 or scheduler):
        raise UsageError("--workers is the number of local processes: at least 1, and not with --scheduler.")
    executor: Executor = Local(device, workers)
    if scheduler:
        from benchmark.engine.cluster import Cluster

        executor = Cluster(device, scheduler, executor)
    try:
        if device == "cuda":  # `auto` waits until a network has to train, since finding out loads torch
            while not wait([executor.gpus], 1).done or executor.gpus.cancelled():
                executor.has_room("cpu")
            device_of(executor.gpus)
    except BaseException:
        executor.close()
        raise
    return executor


class _ThreadedSlot:
    def __init__(self, gpu: str | None = None) -> None:
        self.slot = Slot(gpu)
        self.thread = ThreadPoolExecutor(1)
        self.job: Future | None = None

    @property
    def idle(self) -> bool:
        return self.job is None or self.job.done()

    def submit(self, call: Call) -> Future:
        self.job = self.thread.submit(self.slot.run, call)
        return self.job

    def close(self) -> None:
        self.slot.abort()
        self.thread.shutdown()
        self.slot.close()


class Local:
    """Processes on this machine. Each starts with its first job, so a run that fits nothing starts none."""

    def __init__(self, device: str, workers: int | None) -> None:
        self.asked = device
        self.memory = float(machine.free_memory())
        self.workers = workers or max(1, min(machine.cores(), machine.memory_limit() // WORKER_BYTES))
        sizes = {"cpu": self.workers, "cuda": min(self.workers, GPU_WORKERS)}
        self.slots = {device: [_ThreadedSlot() for _ in range(size)] for device, size in sizes.items()}
        self.spare: list[_ThreadedSlot] = []  # started for a GPU, and not needed

    @cached_property
    def gpus(self) -> Future:
        """A worker finds out, so that this process loads no torch and holds no part of a GPU."""
        first, *others = self.slots["cuda"]
        if self.asked == "cpu" or (self.asked == "auto" and not built_for_gpus()):
            none: Future = Future()
            none.set_result(0)
            return none
        for other in others:  # on a cluster's disks, imports take longer than most fits
            other.thread.submit(other.slot.run, Call(_load_libraries, (), "cuda"))
        return first.thread.submit(self._take_gpus)

    def _take_gpus(self) -> int | ValueError:
        started = self.slots["cuda"]
        answer = started[0].slot.run(Call(count_gpus, (self.asked,), "cuda"))
        count = 0 if isinstance(answer, ValueError) else answer
        # The workers that have started see every GPU, and use the first. Each later one sees only its own.
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        names = visible.split(",") if visible else list(map(str, range(count)))
        slots = [slot for first in started for slot in (first, *map(_ThreadedSlot, names[1:count]))]
        self.slots["cuda"] = slots[: self.workers] if count else []
        for unused in set(started) - set(self.slots["cuda"]):
            unused.slot.abort()
            self.spare.append(unused)
        return answer

    def has_room(self, device: str) -> bool:
        return any(slot.idle for slot in self.slots[device])

    def submit(self, call: Call) -> Future:
        return next(slot for slot in self.slots[call.device] if slot.idle).submit(call)

    def here(self, call: Call) -> Future:
        return self.slots["cpu"][0].submit(call)

    def share(self, key: str, value: Any) -> Any:
        return value

    def close(self) -> None:
        for slot in [*self.slots["cuda"], *self.slots["cpu"], *self.spare]:
            slot.close()


def _load_libraries() -> None:
    import_module("benchmark.engine.jobs")
    import_module("benchmark.models.core.training")


def device_of(gpus: Future) -> str:
    """What `--device` means on the workers."""
    if isinstance(answer := gpus.result(), ValueError):
        raise UsageError(f"--{answer}.")
    return "cuda" if answer else "cpu"
