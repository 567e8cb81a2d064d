"""Before any training: whether each method takes its parameters and its data, and how much memory that needs.

`scripts/speed.py memory` sets these estimates beside measured peaks.
"""

import math
from dataclasses import dataclass
from typing import Self

from benchmark.datasets.dataset import Dataset
from benchmark.engine.inspector import Inspector
from benchmark.messages import UsageError
from benchmark.models.core.limits import check_memory, held_bytes
from benchmark.protocols.protocol import Memory
from benchmark.records.fingerprints import fit_key
from benchmark.records.store import Store
from benchmark.studies.cells import Cell

PARENT_BYTES = 400_000_000  # its libraries, with MLflow
LIBRARY_BYTES = 300_000_000  # a worker's, with the freed memory that it keeps


@dataclass(frozen=True)
class Footprint:
    """The peak of each process, in bytes."""

    parent: int
    fitting: int
    scoring: int
    further_seed: int

    @classmethod
    def of(cls, memory: Memory, dataset: Dataset) -> Self:
        """Each process holds the data, and a fit's output passes through the parent."""
        data = sum(map(held_bytes, dataset.views))
        worker = LIBRARY_BYTES + data
        parent = PARENT_BYTES + data + memory.output
        return cls(parent, worker + memory.fitting, worker + memory.scoring, memory.further_seed)

    @property
    def with_one_worker(self) -> int:
        return self.parent + max(self.fitting, self.scoring)


@dataclass(frozen=True)
class Verdict:
    footprint: Footprint
    stack_sizes: dict[str, int]  # by device
    work: float

    def memory_for(self, seeds: int) -> int:
        """Of a worker that fits a stack. A GPU's stack is larger than a CPU's, and the host holds each fitted seed."""
        further = max(0, seeds - self.stack_sizes["cpu"])
        return self.footprint.fitting + further * self.footprint.further_seed


class Vetting:
    def __init__(self, store: Store, inspector: Inspector, shared_memory: float) -> None:
        self.store = store
        self.inspector = inspector
        self.local = math.isfinite(shared_memory)  # a cluster's memory is not known here
        self.verdicts: dict[Cell, Verdict] = {}

    def of(self, cell: Cell) -> Verdict:
        """Raises UsageError if the cell cannot run."""
        if cell not in self.verdicts:
            try:
                needs = self.inspector.needs(cell.protocol, cell.blueprint, cell.dataset)
                footprint = Footprint.of(needs.memory, cell.dataset)
                if self.local:
                    check_memory(cell.blueprint.traits.title, cell.dataset.views, footprint.with_one_worker)
            except ValueError as error:
                raise UsageError(f"{cell.name}: {error}") from None
            self.verdicts[cell] = Verdict(footprint, needs.stack_sizes, needs.work)
        return self.verdicts[cell]

    def refusals(self, cells: list[Cell]) -> dict[Cell, str]:
        """Why some cannot run. One that has been fitted before is not asked."""
        found = {}
        for cell in sorted(cells, key=lambda cell: cell.blueprint.address):
            try:
                if not self.store.has_fits(fit_key(cell)):
                    self.of(cell)
            except UsageError as error:
                found[cell] = str(error)
        return found

    def require(self, cells: list[Cell]) -> None:
        if refusals := self.refusals(cells):
            raise UsageError(next(iter(refusals.values())))
