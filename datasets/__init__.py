"""Named datasets and the user's own files, each read into a `Dataset`."""

from benchmark.datasets.arrays import from_arrays, paired
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, DataMissing
from benchmark.datasets.loading import load
from benchmark.datasets.named import Entry, catalog, fetch

__all__ = ["DataError", "DataMissing", "Dataset", "Entry", "catalog", "fetch", "from_arrays", "load", "paired"]
