"""What the scheduler needs of the place where jobs run, and the processes on this machine as one such place."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any, Protocol

from benchmark import machine
from benchmark.engine.slot import Call, Slot
from benchmark.messages import UsageError, unknown
from benchmark.models.core.hardware import DEVICES, device_or_refusal

GPU_WORKERS = 3  # while one prepares or finishes a stack on the CPU, another keeps the GPU busy
WORKER_BYTES = 10**9  # what one may hold while it waits


class Executor(Protocol):
    @property
    def device(self) -> str:
        """What `--device` means on the workers."""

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
            executor.device  # noqa: B018
    except BaseException:
        executor.close()
        raise
    return executor


class _ThreadedSlot:
    def __init__(self) -> None:
        self.slot = Slot()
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
        workers = workers or max(1, min(machine.cores(), machine.memory_limit() // WORKER_BYTES))
        sizes = {"cpu": workers, "cuda": min(workers, GPU_WORKERS)}
        self.slots = {device: [_ThreadedSlot() for _ in range(size)] for device, size in sizes.items()}

    @cached_property
    def device(self) -> str:
        """A worker finds out, so that this process loads no torch and holds no part of the GPU."""
        if self.asked == "cpu":
            return "cpu"
        device = checked_device(self.submit(Call(device_or_refusal, (self.asked,), "cuda")).result())
        if device == "cpu":
            self.slots["cuda"][0].slot.close()
        return device

    def has_room(self, device: str) -> bool:
        return any(slot.idle for slot in self.slots[device])

    def submit(self, call: Call) -> Future:
        return next(slot for slot in self.slots[call.device] if slot.idle).submit(call)

    def here(self, call: Call) -> Future:
        return self.slots["cpu"][0].submit(call)

    def share(self, key: str, value: Any) -> Any:
        return value

    def close(self) -> None:
        for slots in self.slots.values():
            for slot in slots:
                slot.close()


def checked_device(answer: str | ValueError) -> str:
    if isinstance(answer, ValueError):
        raise UsageError(f"--{answer}.")
    return answer
