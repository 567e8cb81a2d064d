"""The memory and the cores that this process may use. A container or a SLURM job has less than its machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")


def memory_limit() -> int:
    """In bytes."""
    return min([psutil.virtual_memory().total, *_group_limits(), *_slurm_limits()])


def free_memory() -> int:
    return min(psutil.virtual_memory().available, memory_limit())


def cores() -> int:
    import joblib  # it knows of affinity and of a container's quota

    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return int(min(joblib.cpu_count(), int(granted)) if granted else joblib.cpu_count())


def _slurm_limits() -> Iterator[int]:
    """SLURM gives megabytes, and 0 for the whole node."""
    if per_node := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        yield per_node * 2**20
    if per_core := int(os.environ.get("SLURM_MEM_PER_CPU", 0)):
        yield per_core * cores() * 2**20


def _group_limits() -> Iterator[int]:
    """Of this process's control group and each one above it, in either version of cgroups."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, name = GROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = GROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                yield int((root / folder / name).read_text())
