"""Which datasets a command means, read and checked against its suites."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from benchmark import datasets, specs
from benchmark.datasets import DataMissing, Dataset
from benchmark.datasets.card import cards
from benchmark.messages import UsageError, say
from benchmark.protocols.protocol import Protocol
from benchmark.studies.study import Exhibit, Named
from benchmark.studies.suites import suite_for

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

    def for_exhibits(self, exhibits: list[Exhibit], strict: bool) -> list[list[Dataset]]:
        """For each, the named datasets that it can take, or else those of its suite that are on this machine."""
        named = self._named([each for exhibit in exhibits for each in exhibit.datasets])
        found = []
        for exhibit in exhibits:
            if exhibit.datasets:
                own = {(named[each].name, named[each].title): named[each] for each in exhibit.datasets}.values()
                protocol = exhibit.suite.protocol
                found.append(list(filter(protocol.takes, (shown_to(protocol, each) for each in own))))
            else:
                found.append(list(filter(None, (self._if_present(name, strict) for name in exhibit.suite.datasets))))
        used = {dataset.name for datasets in found for dataset in datasets}
        for exhibit in exhibits:
            for dataset in (named[each] for each in exhibit.datasets if named[each].name not in used):
                suite = exhibit.suite
                raise UsageError(
                    f"{dataset.name} does not fit the {suite.name} suite, which takes {suite.protocol.taken}: "
                    f"use --suite {suite_for(dataset).name}."
                )
        if not any(found):
            raise UsageError("None of the suite's datasets is on this machine.")
        return found

    def _load(self, given: str | Path) -> Dataset:
        name = given if Path(given).exists() else str(given)
        dataset = datasets.load(name, data_dir=self.folder, download=self.download, need_labels=self.need_labels)
        return replace(dataset, typed=str(given))

    def _named(self, named: Sequence[Named]) -> dict[Named, Dataset]:
        givens = {each: _anchored(each) for each in named}
        chosen = {given: self.get(given) for given in givens.values()}
        names = Counter(dataset.name for dataset in chosen.values())
        for number, (given, dataset) in enumerate(chosen.items(), 1):
            if names[dataset.name] > 1 and not dataset.has_card:  # two files of one name, in different folders
                name = f"{dataset.name} {number}" if isinstance(given, Dataset) else str(given)
                chosen[given] = replace(dataset, name=name, title=name)
            if dataset.labels is None:
                raise UsageError(f"{dataset.name} has no labels to score against. `embed` needs none.")
        titled = cache(lambda given, title: replace(chosen[given], title=title) if title else chosen[given])
        return {each: titled(given, each.title) for each, given in givens.items()}

    def _if_present(self, name: str, strict: bool) -> Dataset | None:
        try:
            return self.read[name] if name in self.read else self.get(name)
        except DataMissing as missing:
            if strict:
                raise
            say(f"Skipped: {missing}")
            return self.read.setdefault(name, None)


def shown_to(protocol: Protocol, dataset: Dataset) -> Dataset:
    """In the form that it takes. The user is told what that form assumes."""
    shown = protocol.shown(dataset)
    for note in shown.notes[len(dataset.notes) :]:
        say(f"{dataset.name}: {note}")
    return shown


def _anchored(dataset: Named) -> Given:
    """With its paths relative to the working folder."""
    text = dataset.given
    folder = dataset.folder
    if not isinstance(text, str) or folder == Path():
        return text
    if (folder / text).exists() and text.casefold() not in cards():
        return str(folder / text)
    name, options = specs.parse(text)
    if "source" in options:
        options["source"] = str(folder / Path(options["source"]).expanduser())
    path = folder / Path(name).expanduser()
    is_path = name.casefold() not in cards() and (path.exists() or path.suffix or len(Path(name).parts) > 1)
    return specs.written(str(path) if is_path else name, options)


def as_typed(given: Given) -> str:
    """For a command line."""
    if not isinstance(given, Dataset):
        return str(given)
    return given.typed or given.name
