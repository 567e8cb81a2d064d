"""The time and the memory of a whole command, start-up included."""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float  # the peak of its processes' summed resident memory


def measure(*arguments: object, folder: Path | None = None) -> Measured:
    """Of Python with these arguments, started in that folder."""
    start = time.perf_counter()
    peak = 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log, cwd=folder)
        while True:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
                code = process.wait(0.1)
                break
            except psutil.TimeoutExpired, psutil.NoSuchProcess:
                continue
        log.seek(0)
        if code:
            sys.exit(f"{arguments} failed:\n{log.read()}")
    return Measured(time.perf_counter() - start, peak / 1e9)


def command(*words: object, folder: Path | None = None) -> Measured:
    return measure("-m", "benchmark", *words, folder=folder)
