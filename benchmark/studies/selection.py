"""Which datasets a command means, read and checked against its suites."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmark import datasets
from benchmark.datasets import DataMissing, Dataset
from benchmark.messages import UsageError, say
from benchmark.studies.suites import Suite, suite_for

Given = str | Path | Dataset


@dataclass
class Loader:
    """Reads each dataset once."""

    data_dir: str | Path | None = None
    download: bool = False
    need_labels: bool = True
    read: dict[Given, Dataset | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.folder = Path(self.data_dir) if self.data_dir else None
        if self.folder and not self.folder.expanduser().is_dir():
            raise UsageError(f"--data-dir {self.folder} is not a folder.")

    def get(self, given: Given) -> Dataset:
        """A name, a path, or either with `[views=a+b,labels=y]`."""
        if found := self.read.get(given):
            return found
        dataset = given if isinstance(given, Dataset) else self._load(given)
        for note in dataset.notes:
            say(f"{dataset.name}: {note}")
        self.read[given] = dataset
        return dataset

    def for_suites(self, suites: list[Suite], named: Sequence[Given], strict: bool) -> dict[str, list[Dataset]]:
        """By suite, the named datasets that it can take, or else those of its own that are on this machine."""
        if named:
            chosen = self._named(named, suites)
            return {suite.name: list(filter(suite.protocol.takes, chosen)) for suite in suites}
        found = {}
        for suite in suites:
            own = [self._if_present(name, strict) for name in suite.datasets]
            found[suite.name] = [dataset for dataset in own if dataset]
        if not any(found.values()):
            raise UsageError("None of the suite's datasets is on this machine.")
        return found

    def _load(self, given: str | Path) -> Dataset:
        name = given if Path(given).exists() else str(given)
        dataset = datasets.load(name, data_dir=self.folder, download=self.download, need_labels=self.need_labels)
        return replace(dataset, typed=str(given))

    def _named(self, named: Sequence[Given], suites: list[Suite]) -> list[Dataset]:
        chosen = {given: self.get(given) for given in named}
        names = Counter(dataset.name for dataset in chosen.values())
        for number, (given, dataset) in enumerate(chosen.items(), 1):
            if names[dataset.name] > 1 and not dataset.has_card:  # two files of one name, in different folders
                name = f"{dataset.name} {number}" if isinstance(given, Dataset) else str(given)
                chosen[given] = replace(dataset, name=name, title=name)
            if dataset.labels is None:
                raise UsageError(f"{dataset.name} has no labels to score against. `embed` needs none.")
            if not any(suite.protocol.takes(dataset) for suite in suites):
                needed = suite_for(dataset).name
                raise UsageError(f"{dataset.name} does not fit the {suites[0].name} suite: use --suite {needed}.")
        return list({dataset.name: dataset for dataset in chosen.values()}.values())

    def _if_present(self, name: str, strict: bool) -> Dataset | None:
        try:
            return self.read[name] if name in self.read else self.get(name)
        except DataMissing as missing:
            if strict:
                raise
            say(f"Skipped: {missing}")
            return self.read.setdefault(name, None)


def as_typed(given: Given) -> str:
    """For a command line."""
    return given.typed or given.name if isinstance(given, Dataset) else str(given)
