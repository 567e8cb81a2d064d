"""Data that is in memory already. pandas is slow to import, so each function imports its reader."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, reading
from benchmark.datasets.readers.masks import aligned
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples, dataset_of
from benchmark.gaps import hidden


def from_arrays(
    views: Sequence[Any] | Mapping[str, Any],
    labels: Any = None,
    name: str = "data",
    observed: Any = None,
    **options: Any,
) -> Dataset:
    """A dataset from arrays, data frames or sparse matrices with samples in rows, read as a folder would be.

    `labels` may name a column. `observed` is (samples, views), with 0 where a sample lacks a view, as a row of NaN
    also says. The options are those of `load`.
    """
    from benchmark.datasets.readers.frames import read_frames

    named = views if isinstance(views, Mapping) else {f"X{i}": view for i, view in enumerate(views, 1)}
    with reading(name):
        request = Request.of(None, labels is not None, **options)
        samples = read_frames(named, labels, request)
        if observed is not None:
            if hasattr(observed, "iloc"):
                observed = aligned(observed, list(samples.views), samples.ids)
            try:
                masked = hidden(list(samples.views.values()), observed)
            except ValueError as error:
                raise DataError(f"{error}.") from None
            samples = replace(samples, views=dict(zip(samples.views, masked, strict=True)))
        return dataset_of(samples, name, "arrays", request)


def paired(views: Sequence[Any], fitted: Samples | None = None) -> tuple[list[Any], Samples]:
    """The views with any frames as matrices, in the first one's order, and which columns were features and ids.

    Given the latter as `fitted`, the same columns are taken by name.
    """
    if not any(hasattr(view, "iloc") for view in views):
        return list(views), Samples({})
    from benchmark.datasets.readers.frames import pair_frames

    samples = pair_frames(views, fitted)
    return list(samples.views.values()), Samples({}, features=samples.features, id_columns=samples.id_columns)
