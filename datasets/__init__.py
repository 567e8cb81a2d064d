"""Named datasets and the user's own files, each read into a `Dataset`."""

from .dataset import Dataset
from .errors import DataError, DataMissing
from .loading import load
from .named import Entry, catalog, fetch
from .validation import from_arrays

__all__ = ["DataError", "DataMissing", "Dataset", "Entry", "catalog", "fetch", "from_arrays", "load"]
