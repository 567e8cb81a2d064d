"""Tells the user how far a run is: what is running, and a line for each finished cell."""

import time
from dataclasses import dataclass
from typing import Self

from rich import progress

from benchmark.engine.forecast import in_words
from benchmark.engine.results import Results
from benchmark.messages import console, say

NOTICE_EVERY = 60  # seconds, where there is no terminal to show a bar
LONG_RUN = 600  # seconds


@dataclass(frozen=True)
class Running:
    name: str
    started: float
    done: float  # the share of its steps, if it says

    def described(self, now: float) -> str:
        seconds = f"{now - self.started:.0f} s"
        return f"{self.name} ({self.done:.0%}, {seconds})" if self.done else f"{self.name} ({seconds})"


class Progress:
    def __init__(self, cells: list[Results]) -> None:
        self.cells = cells
        self.total = self._open_seeds()
        self.bar = progress.Progress(
            progress.BarColumn(bar_width=20),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            disable=not self.total or not console.is_terminal,
        )
        self.line = self.bar.add_task("", total=self.total)
        self.noticed = time.monotonic()
        self.advised = False

    def show(self, running: list[Running], seconds_left: float | None, on_cpu: bool) -> None:
        now = time.monotonic()
        text = "; ".join(job.described(now) for job in running)
        left = f"About {in_words(seconds_left)} left" if seconds_left else ""
        self.bar.update(self.line, description=f"{left}: {text}" if left else text)
        if on_cpu and not self.advised and (seconds_left or 0) > LONG_RUN:
            self.advised = True
            say(f"{left} on this CPU. A GPU or fewer --seeds would help. You can stop it: finished fits are kept.")
        quiet_since = self.noticed if left else max(self.noticed, min(job.started for job in running))
        if self.bar.disable and now - quiet_since > NOTICE_EVERY:
            self.noticed = now
            say(f"Still running: {text}. {left}." if left else f"Still running: {text}.")

    def advance(self, results: Results) -> None:
        done = self.total - self._open_seeds()
        self.bar.update(self.line, completed=done)
        if not results.open_seeds:
            say(f"[{done}/{self.total}] {results.cell.name}")

    def _open_seeds(self) -> int:
        return sum(len(results.open_seeds) for results in self.cells)

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bar.disable:
            self.bar.stop()
