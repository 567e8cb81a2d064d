"""What a metric is. Each protocol lists its own, and the tables, the tests, `check` and the sweeps read them there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Metric:
    name: str
    heading: str
    function: Callable[[Any], Any]  # of its protocol's outcome for one seed; None where it does not apply
    lower_is_better: bool = False
    percent: bool = True  # or else from 0 to 1
    parts: str = ""  # if it is a mean over the classes, the prefix of their scores' names
    label: str = ""  # in a sentence, where the heading would not do
    method: str = ""  # a sentence for a table's note, on how it is measured
    of_clusters: bool = False

    def covers(self, score: str) -> bool:
        """Whether a score of that name is this metric, or a class's part of it."""
        return score == self.name or bool(self.parts and score.startswith(self.parts))

    @property
    def sign(self) -> int:
        """What turns a score into a merit, of which more is better."""
        return -1 if self.lower_is_better else 1

    @property
    def points(self) -> int:
        """What turns a score into a merit in points, which are percent."""
        return self.sign if self.percent else 100 * self.sign


# Any table can show it. It is read from the fit's record, depends on the machine, and takes part in no test.
SECONDS = Metric("seconds", "Time (s)", lambda _: None, lower_is_better=True, percent=False, label="seconds")
