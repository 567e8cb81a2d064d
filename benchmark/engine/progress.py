"""Tells the user how far a run is: a bar on a terminal, and a line for each finished cell."""

from typing import Self

from rich import progress

from benchmark.engine.results import Results
from benchmark.messages import console, say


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

    def advance(self, results: Results) -> None:
        done = self.total - self._open_seeds()
        self.bar.update(self.line, completed=done, description=results.cell.name)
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
