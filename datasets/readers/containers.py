"""Reads .mat, HDF5, .npz and .npy files into named arrays, having judged their size from the headers."""

import io
import math
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from benchmark.datasets.errors import DataError, decoding
from benchmark.datasets.memory import check_memory

Variables = dict[str, Any]  # arrays, dense or sparse, named as in MATLAB: `X{2}` in a cell, `data.y` in a struct
MATRIX, COMPRESSED = 14, 15  # the two top-level tags of MathWorks' "MAT-File Format", level 5


def read_mat(path: Path, notes: list[str]) -> Variables:
    import pymatreader
    from scipy.io import matlab

    with decoding("a MATLAB file"), warnings.catch_warnings(action="ignore"):
        names = None
        with path.open("rb") as file:
            generation = matlab.matfile_version(file)[0]
            if generation == 2:
                check_hdf5(path)
            elif generation == 1 and (junk := path.stat().st_size - (end := _end_of_variables(file))):
                file.seek(0)
                names = [name for name, *_ in matlab.whosmat(io.BytesIO(file.read(end)))]
                notes.append(
                    f"{junk:,} bytes of junk after the last variable ({names[-1]}) were ignored; "
                    "if a variable is missing, save the file again"
                )
        content = pymatreader.read_mat(path, names)
    # HDF5 keeps no order of saving.
    keys = sorted(content) if generation == 2 else content
    return dict(pair for key in keys if key[:2] != "__" and key[0] != "#" for pair in _flatten(key, content[key]))


def read_hdf5(path: Path, notes: list[str]) -> Variables:
    import h5py

    variables = {}

    def read(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            is_text = h5py.check_string_dtype(item.dtype)
            variables[name.replace("/", ".")] = np.array(item.asstr("utf-8")[()], str) if is_text else np.array(item)
        elif "pandas_type" in item.attrs or "indptr" in item:
            raise DataError(
                f"{name} is a pandas table or a sparse matrix, and not a plain array. Save it as one, or as CSV. "
                "AnnData and MuData files must end in .h5ad and .h5mu."
            )

    with decoding("an HDF5 file"):
        check_hdf5(path)
        with h5py.File(path) as file:
            file.visititems(read)
    return variables


def read_npz(path: Path, notes: list[str]) -> Variables:
    variables = {}
    with decoding("a .npz file"), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        for member in members:
            check_memory(f"array {member.filename[:-4]}", member.file_size)
        check_memory("its arrays", sum(member.file_size for member in members))
        for member in members:
            with archive.open(member) as file:
                variables[member.filename[:-4]] = read_npy(file, f"array {member.filename[:-4]}")
    return variables


def read_npy(file: IO[bytes], what: str = "the array") -> np.ndarray:
    npy = np.lib.format
    with decoding("a NumPy array"):
        header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(file)
        if dtype.hasobject:
            raise DataError(
                f"{what} holds pickled Python objects, which can run code and are never loaded. "
                "Save each view as its own numeric array, and text labels with .astype(str)."
            )
        check_memory(what, math.prod(shape) * dtype.itemsize)
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def _end_of_variables(file: IO[bytes]) -> int:
    """Walks a level 5 file's tags, which also give the unpacked size of the cells that `whosmat` leaves out."""
    size = file.seek(0, io.SEEK_END)
    file.seek(126)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    end = 128
    unpacked = 0
    while len(head := file.read(1024)) >= tag.size:
        kind, length = tag.unpack_from(head)
        if kind not in (MATRIX, COMPRESSED):
            break
        end += tag.size + length
        if end > size:
            raise DataError(f"truncated: its last variable lacks {end - size:,} bytes. Copy or download it again.")
        if kind == COMPRESSED:
            length = tag.unpack(zlib.decompressobj().decompress(head[tag.size :], tag.size))[1]
        unpacked += length
        file.seek(end)
    if not unpacked:
        raise DataError("empty or truncated: it holds no variable. Save it again.")
    check_memory("its variables", 2 * unpacked)  # the reader copies each one
    return end


def check_hdf5(path: Path) -> None:
    import h5py

    sizes: dict[str, int] = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: sizes.update({name: getattr(item, "nbytes", 0)}))
    if not sizes:
        raise DataError("it holds no variable. Save it again.")
    check_memory(f"its variables, the largest being {max(sizes, key=sizes.__getitem__)},", sum(sizes.values()))


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for field in sorted(value):
            yield from _flatten(f"{name}.{field}", value[field])
    elif isinstance(value, list) and not all(_is_scalar(item) for item in value):
        for number, item in enumerate(value, 1):
            yield from _flatten(f"{name}{{{number}}}", item)
    elif isinstance(value, list):
        yield name, np.array([np.asarray(item).item() if np.size(item) else "" for item in value])
    else:
        yield name, value if sparse.issparse(value) else np.asarray(value)


def _is_scalar(item: Any) -> bool:
    return isinstance(item, str | int | float | np.generic) or (isinstance(item, np.ndarray) and item.size <= 1)
