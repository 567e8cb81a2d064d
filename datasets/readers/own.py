"""The user's own data: a file of several views, or a folder."""

from pathlib import Path

from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, reading
from benchmark.datasets.readers.containers import read_hdf5, read_mat, read_npz
from benchmark.datasets.readers.layout import interpret
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.samples import Samples, dataset_of

READERS = {".mat": read_mat, ".npz": read_npz, ".h5": read_hdf5, ".hdf5": read_hdf5}
ANNOTATED = (".h5mu", ".h5ad")


def read_path(path: Path, request: Request) -> Dataset:
    named = path.resolve() if path.name in ("", "..") else path
    with reading(path):
        return dataset_of(_samples(path, request), named.name if path.is_dir() else named.stem, named.name, request)


def _samples(path: Path, request: Request) -> Samples:
    """Only the readers of tables need pandas, which is slow to import."""
    kind = path.suffix.lower()
    if path.is_dir():
        from benchmark.datasets.readers.folder import read_folder

        return read_folder(path, request)
    if kind not in (*READERS, *ANNOTATED):
        raise DataError(
            "give a .mat, .npz, .h5, .h5mu or .h5ad file, or a folder with a CSV or .npy file for each view."
        )
    if not path.stat().st_size:
        raise DataError("the file is empty. Copy or save it again.")
    if kind in ANNOTATED:
        from benchmark.datasets.readers.annotated import read_annotated

        return read_annotated(path, request)
    return interpret(READERS[kind](path, request.notes), request)
