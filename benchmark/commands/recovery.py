"""A store of format 1 kept neither the clusters nor the ids. `export` finds them again, from the data."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from benchmark.datasets import DataError, load
from benchmark.datasets.card import cards
from benchmark.models.core.kmeans import fitted_kmeans
from benchmark.protocols.clustering import narrowed
from benchmark.records.manifest import Data
from benchmark.specs import stem


@dataclass(frozen=True)
class Facts:
    classes: int
    ids: Sequence[str] | None

    def clusters(self, output: Any, seed: int) -> np.ndarray:
        """As format 1 scored them, in the file's order."""
        return np.asarray(fitted_kmeans(narrowed(output), self.classes, seed).labels_)


class Recovery:
    def __init__(self, typed: list[Any], problems: list[str]) -> None:
        self.typed = typed  # the datasets that the user named
        self.problems = problems
        self.found: dict[str, Facts | None] = {}  # by the data's digest

    def facts(self, data: Data, command: str) -> Facts | None:
        """`command` made the table, and may say where the data was."""
        if data.has_card:
            return Facts(cards()[data.name].classes, None)
        if data.digest not in self.found:
            quoted = [word for option, word in pairwise(shlex.split(command)) if option == "--dataset"]
            self.found[data.digest] = _read(data, [*self.typed, *quoted])
            if not self.found[data.digest]:
                self.problems.append(f"No clusters for {data.name}, as its data was not found: add --dataset PATH.")
        return self.found[data.digest]


def _read(data: Data, places: list[Any]) -> Facts | None:
    for place in (each for each in places if stem(str(each)) == stem(data.source)):
        with suppress(DataError):
            if (dataset := load(place)).digest == data.digest:
                return Facts(len(dataset.class_names), dataset.ids)
    return None
