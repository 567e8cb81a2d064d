"""Refuses what cannot fit, before the system kills the process for trying."""

from pathlib import Path

import psutil

from benchmark.datasets.errors import DataError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil reports the host's memory inside a container


def available() -> int:
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
    free = int(psutil.virtual_memory().available)
    return free if limit == "max" else min(free, int(limit))


def check_memory(what: str, size: float) -> None:
    if size > (free := available()):
        raise DataError(
            f"too large for memory: {what} would take {size / 2**30:,.1f} GiB, and {free / 2**30:,.1f} GiB is free. "
            "Keep fewer samples or features."
        )
