"""What every reader returns."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from benchmark.gaps import observed_in

type View = np.ndarray | sparse.csr_array  # (samples, features)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Several views of the same samples."""

    name: str  # a card's name, or the name of the user's file
    title: str  # as a table prints it
    source: str  # the file that was read, without its folder
    views: tuple[View, ...]
    view_names: tuple[str, ...]
    # (samples,) in 0..classes-1. With `train`: (samples, classes) in +1, -1, and 0 for "left out".
    # For the toy problem: the true signals, (samples, signals).
    labels: np.ndarray | None = None
    class_names: tuple[str, ...] = ()
    train: np.ndarray | None = None  # (samples,) bool, where the dataset has a fixed split
    # The same for data with one class a sample, which is used whole unless a protocol asks for `in_parts`.
    saved_split: np.ndarray | None = None
    has_card: bool = False  # false for the user's own data, whatever its file is called
    rebuilt: bool = False  # features computed here from the images, not the published ones
    images: str = ""  # if so, a hash of the images and of the card's recipe
    typed: str = ""  # what a command line gave, which gives it again
    ids: tuple[str, ...] | None = None  # of the rows, as the data spells them
    notes: tuple[str, ...] = ()  # what the reader decided: a dropped id column, a transposed view
    missing: float = 0  # the share of rows from which a protocol hides views, beside any real gaps

    @property
    def n_samples(self) -> int:
        return int(self.views[0].shape[0])

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [view.shape for view in self.views]

    def in_parts(self) -> Self:
        """With the split that it was saved in, and its labels as a column for each class."""
        if self.saved_split is None or self.labels is None:
            return self
        marks = class_marks(self.labels, len(self.class_names))
        return replace(self, labels=marks, train=self.saved_split, saved_split=None)

    @cached_property
    def observed(self) -> np.ndarray:
        """(samples, views). Where it is false, the view's row is NaN."""
        return observed_in(self.views)

    @cached_property
    def views_digest(self) -> str:
        return digest(*self.views, self.train)

    @cached_property
    def digest(self) -> str:
        """A hash of the views, the split and the labels."""
        return digest(np.array(self.views_digest), self.labels)

    @cached_property
    def ids_digest(self) -> str:
        return digest(np.array(self.ids))[:32] if self.ids else ""


def digest(*arrays: View | None) -> str:
    """A hash of the arrays' shapes, types and values."""
    sha = hashlib.sha256()
    for array in arrays:
        if array is None:
            continue
        sha.update(f"{array.shape}{array.dtype}".encode())
        for part in [array] if isinstance(array, np.ndarray) else [array.data, array.indices, array.indptr]:
            sha.update(np.ascontiguousarray(part).view(np.uint8).data)
    return sha.hexdigest()


def class_marks(classes: np.ndarray, count: int) -> np.ndarray:
    """(samples, count) in +1 and −1, from classes that are numbered from 0."""
    return np.where(classes[:, None] == np.arange(count), 1, -1).astype(np.int8)
