"""Downloads pinned files. The only module that touches the network."""

import hashlib
from pathlib import Path

from benchmark.atomic import atomically
from benchmark.datasets.card import Pin
from benchmark.datasets.errors import DataError

TIMEOUT = 30  # seconds of silence


def matches(path: Path, pin: Pin) -> bool:
    algorithm, _, expected = pin.checksum.partition(":")
    # Git hashes a blob's length before its bytes.
    name, prefix = ("sha1", b"blob %d\0" % path.stat().st_size) if algorithm == "git-blob" else (algorithm, b"")
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(name, prefix)).hexdigest() == expected


def download(pin: Pin, folder: Path) -> Path:
    """Tries each mirror in turn, and keeps the first file whose checksum is right."""
    from http.client import HTTPException

    failures = []
    for url in pin.urls:
        try:
            with atomically(folder / pin.name) as partial:
                _transfer(url, partial, pin.name)
                if not matches(partial, pin):
                    raise OSError("wrong checksum")
            return folder / pin.name
        except (OSError, HTTPException) as error:
            failures.append(f"{url} ({error})")
    raise DataError(f"could not download {pin.name} from {' or '.join(failures)}")


def _transfer(url: str, target: Path, title: str) -> None:
    from urllib.request import urlopen

    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    progress = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    with target.open("wb") as file, urlopen(url, timeout=TIMEOUT) as response, progress:
        task = progress.add_task(title, total=response.length)
        while chunk := response.read(2**16):
            progress.advance(task, file.write(chunk))
        if response.length:
            raise OSError(f"the connection was cut with {response.length:,} bytes to go")
