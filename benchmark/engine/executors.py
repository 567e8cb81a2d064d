"""What the scheduler needs of the place where jobs run, and the choice of that place."""

from concurrent.futures import Future, wait
from typing import Any, Protocol

from benchmark.engine.local import Local
from benchmark.engine.slot import Call
from benchmark.messages import UsageError, unknown
from benchmark.models.core.hardware import DEVICES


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
                executor.has_room("cpu")  # raises if a cluster has gone
            device_of(executor.gpus)
    except BaseException:
        executor.close()
        raise
    return executor


def device_of(gpus: Future) -> str:
    """What `--device` means on the workers."""
    if isinstance(answer := gpus.result(), ValueError):
        raise UsageError(f"--{answer}.")
    return "cuda" if answer else "cpu"
