"""The user's own data: a .mat or .npz file, or a folder."""

from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, reading
from benchmark.datasets.readers.containers import read_mat, read_npz
from benchmark.datasets.readers.folder import read_folder
from benchmark.datasets.readers.layout import Request, interpret

READERS = {".mat": read_mat, ".npz": read_npz}


def read_path(request: Request) -> Dataset:
    path = request.path
    with reading(path):
        if path.is_dir():
            return read_folder(request)
        if path.suffix.lower() not in READERS:
            raise DataError("give a .mat or .npz file, or a folder with one CSV or .npy file a view and a labels file.")
        if not path.stat().st_size:
            raise DataError("the file is empty. Copy or save it again.")
        return interpret(READERS[path.suffix.lower()](path, request.notes), request)
