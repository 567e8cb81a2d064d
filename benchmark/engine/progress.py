"""Tells the user how far a run is: what is running, and a line for each finished cell."""

import time
from typing import Self

from rich import progress

from benchmark.engine.results import Results
from benchmark.messages import console, say

NOTICE_EVERY = 60  # seconds, where there is no terminal to show a bar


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

    def show(self, running: dict[str, float]) -> None:
        """Each job's name, and when it began."""
        now = time.monotonic()
        names = "; ".join(f"{name} ({now - started:.0f} s)" for name, started in running.items())
        self.bar.update(self.line, description=names)
        if self.bar.disable and now - max(self.noticed, min(running.values())) > NOTICE_EVERY:
            self.noticed = now
            say(f"Still running: {names}.")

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
