"""How long a run will still take, from the pace of the fits that have run or are running."""

import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

LEAST_WATCHED = 5  # seconds of training, before its pace is believed


@dataclass(eq=False)
class Training:
    """A fit of some seeds of one cell."""

    cell: Hashable
    seeds: int
    work: float  # of one seed, as its method counts it; 0 for a method that does not
    pulses: list[tuple[float, float]] = field(default_factory=list)  # the first and the last: when, and how far

    def hear(self, share: float) -> None:
        self.pulses[1:] = [(time.monotonic(), share)]

    @property
    def done(self) -> float:
        return self.pulses[-1][1] if self.pulses else 0

    @property
    def pace(self) -> float | None:
        """In seconds a seed, without the start-up."""
        if len(self.pulses) < 2:
            return None
        (began, start), (now, reached) = self.pulses
        is_telling = now - began >= LEAST_WATCHED and reached > start
        return (now - began) / (reached - start) / self.seeds if is_telling else None


class Forecast:
    def __init__(self) -> None:
        self.paces: dict[Hashable, tuple[float, float]] = {}  # by cell, the seconds and the work of one seed

    def finished(self, training: Training, seconds: float) -> None:
        self.paces[training.cell] = seconds / training.seeds, training.work

    def seconds_left(self, running: list[Training], waiting: Iterable[Training]) -> float | None:
        """None until a method that counts its work has shown a pace. Scoring and quick fits are left out."""
        paces = {each.cell: (each.pace, each.work) for each in running if each.pace} | self.paces
        counted = [(seconds, work) for seconds, work in paces.values() if work]
        if not counted or not running:
            return None
        seconds_a_product = sum(seconds for seconds, _ in counted) / sum(work for _, work in counted)
        left = []
        for each in [*running, *waiting]:
            a_seed = paces[each.cell][0] if each.cell in paces else each.work * seconds_a_product
            left.append(a_seed * each.seeds * (1 - each.done))
        return max(*left, sum(left) / len(running))


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(10, round(seconds, -1)):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
