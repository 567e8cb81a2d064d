"""Jobs in processes on this machine, on its cores and its GPUs."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from importlib import import_module
from typing import Any

from benchmark import machine
from benchmark.engine.slot import Call, Slot
from benchmark.messages import say
from benchmark.models.core.hardware import built_for_gpus, count_gpus

GPU_WORKERS = 3  # for each GPU. While one prepares or finishes a stack on the CPU, another keeps the GPU busy
WORKER_BYTES = 10**9  # what one may hold while it waits


class _ThreadedSlot:
    def __init__(self) -> None:
        self.slot = Slot()
        self.usable = True
        self.thread = ThreadPoolExecutor(1)
        self.job: Future | None = None

    @property
    def idle(self) -> bool:
        return self.usable and (self.job is None or self.job.done())

    def try_its_gpu(self) -> None:
        """It takes no job until then. On a GPU that is full or too old, it would fail them all, and quickly."""

        def probe() -> None:
            self.usable = _count_in(self.slot, "cuda") == 1
            if not self.usable and not self.slot.aborted:
                self.slot.abort()
                say(f"A worker cannot use GPU {self.slot.gpu}, and takes no jobs.")

        self.usable = False
        self.thread.submit(probe)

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
        answer = _count_in(started[0].slot, self.asked)
        count = 0 if isinstance(answer, ValueError) else answer
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        names = visible.split(",") if visible else list(map(str, range(count)))
        slots = []
        for number in range(min(self.workers, count * len(started))):
            turn, gpu = divmod(number, count)
            slot = _ThreadedSlot() if gpu else started[turn]
            slot.slot.gpu = names[gpu]  # a process that has started sees every GPU, and uses the first
            if gpu:
                slot.try_its_gpu()
            slots.append(slot)
        self.slots["cuda"] = slots
        for unused in set(started) - set(slots):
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


def _count_in(slot: Slot, device: str) -> int | ValueError:
    try:
        return slot.run(Call(count_gpus, (device,), "cuda"))
    except ChildProcessError as error:
        return ValueError(f"device {device}: the worker that looked for a GPU died ({error}); use cpu")


def _load_libraries() -> None:
    import_module("benchmark.engine.jobs")
    import_module("benchmark.models.core.training")
