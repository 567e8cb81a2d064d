"""Walks folders and archives alike. Members are read into memory; nothing is ever extracted."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO

from benchmark.datasets.errors import decoding, reading

Wanted = Callable[[PurePath], bool]
ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


def members(root: Path, wanted: Wanted) -> Iterator[tuple[PurePath, bytes]]:
    """The wanted files at or under `root`, with their bytes."""
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if (wanted(path) or path.name.endswith(ARCHIVES)) and path.is_file():
            with reading(path), decoding("an archive"), path.open("rb") as file:
                yield from _unpack(path, file, wanted)


def _unpack(name: PurePath, file: IO[bytes], wanted: Wanted) -> Iterator[tuple[PurePath, bytes]]:
    if name.name.startswith("."):  # macOS adds a ._ twin for each file
        return
    if name.suffix == ".zip":
        with zipfile.ZipFile(file) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as inner:
                        yield from _unpack(PurePath(entry.filename), inner, wanted)
    elif name.name.endswith(ARCHIVES):
        with tarfile.open(fileobj=file, mode="r|*") as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield from _unpack(PurePath(member.name), stream, wanted)
    elif wanted(name):
        yield name, file.read()
