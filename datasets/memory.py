"""Refuses what cannot fit, before the system kills the process for trying."""

from benchmark.datasets.errors import DataError
from benchmark.machine import free_memory


def check_memory(what: str, size: float) -> None:
    if size > (free := free_memory()):
        raise DataError(
            f"too large for memory: {what} would take {size / 2**30:,.1f} GiB, and {free / 2**30:,.1f} GiB is free. "
            "Keep fewer samples or features."
        )
