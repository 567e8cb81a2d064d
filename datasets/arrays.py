"""Data that is in memory already. pandas is slow to import, so each function imports its reader."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import reading
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import dataset_of

Features = list[list[str] | None]  # the names of each view's columns, if it is a frame


def from_arrays(
    views: Sequence[Any] | Mapping[str, Any], labels: Any = None, name: str = "data", **options: Any
) -> Dataset:
    """A dataset from arrays, data frames or sparse matrices with samples in rows, read as a folder would be.

    `labels` may name a column. The options are those of `load`.
    """
    from benchmark.datasets.readers.frames import read_frames

    named = views if isinstance(views, Mapping) else {f"X{i}": view for i, view in enumerate(views, 1)}
    with reading(name):
        request = Request.of(None, labels is not None, **options)
        return dataset_of(read_frames(named, labels, request), name, "arrays", request)


def paired(views: Sequence[Any], fitted: Features | None = None) -> tuple[list[Any], Features]:
    """Frames as matrices with their rows in the first one's order, and the columns that are features.

    With the features that a method was fitted on, just those are taken, by name.
    """
    from benchmark.datasets.readers.frames import pair_frames

    samples = pair_frames(views, fitted or ())
    return list(samples.views.values()), [samples.features.get(name) for name in samples.views]
