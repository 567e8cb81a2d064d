"""The record of every fit and score. A job's results are one file, which is there whole or not at all.

    store/fits/<fit key>/<seeds>.npz        arrays output-<seed> and history-<seed>, any clusters-<seed> or
                                            affinity-<seed>, and `record`
    store/scores/<score key>/<seeds>.npz    `record`, and any clusters-<seed> that were scored
    store/ids/<hash>/0-0.npz                a dataset's ids, in `record`

A sparse array is held as its three parts and its shape. The name of a file of fits ends in a hash of the user's files
that they read, if there are any. `record` is JSON: the format version, the key, and an entry for each seed.
The archive's checksums reveal damage.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from benchmark.atomic import atomically
from benchmark.messages import UsageError, say
from benchmark.specs import digest

FORMAT = 1
SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Stored:
    """One seed's entry, and the file that holds its arrays."""

    seed: int
    entry: dict[str, Any]
    path: Path

    def array(self, name: str) -> Any:
        key = f"{name}-{self.seed}"
        with np.load(self.path) as archive:
            if key in archive:
                return archive[key]
            *parts, shape = (archive[f"{key}-{part}"] for part in SPARSE_PARTS)
            return sparse.csr_array(tuple(parts), tuple(shape))

    def arrays(self) -> dict[str, Any]:
        """All of this seed's, as they are stored."""
        with np.load(self.path) as archive:
            return {name: archive[name] for name in archive.files if name.split("-")[1:2] == [str(self.seed)]}

    def details(self) -> dict[str, Any]:
        """Of a fit, with the arrays that lie beside its output."""
        return dict(self.entry["details"]) | {name: self.array(name) for name in self.entry.get("beside", [])}


@dataclass(frozen=True)
class Store:
    out: Path
    read_only: bool = False

    def write(self, kind: str, key: str, entries: dict[int, dict[str, Any]], **arrays: Any) -> list[Stored]:
        if not entries:
            return []
        first, last = min(entries), max(entries)
        # Only the same seeds have the same name, so replacing a file loses none.
        name = f"{first}-{last}" if len(entries) == last - first + 1 else "_".join(map(str, sorted(entries)))
        if inputs := entries[first].get("inputs"):
            name += f"-{digest(inputs)[:8]}"
        path = self.out / "store" / kind / key / f"{name}.npz"
        arrays = {part: each for whole, array in arrays.items() for part, each in in_parts(whole, array).items()}
        record = json.dumps({"format": FORMAT, "key": key, "seeds": entries, "arrays": list(arrays)})
        with atomically(path) as partial, partial.open("wb") as file:
            np.savez(file, record=np.frombuffer(record.encode(), np.uint8), **arrays)
            file.flush()
            os.fsync(file.fileno())  # a pre-empted machine loses its page cache
        return [Stored(seed, entry, path) for seed, entry in entries.items()]

    def read(self, kind: str, key: str) -> Iterator[Stored]:
        """Every sound entry under a key. A damaged file is reported and removed, so that its work is done again."""
        for path in sorted((self.out / "store" / kind / key).glob("[0-9]*.npz")):
            try:
                content = path.open("rb")
            except FileNotFoundError:  # another run found it damaged first
                continue
            with content:
                record = _verified(content)
            if record and record["format"] > FORMAT:
                raise UsageError(f"{path} was written by a newer mvbench: upgrade, or use another --out.")
            if record and record["key"] == key:
                yield from (Stored(int(seed), entry, path) for seed, entry in record["seeds"].items())
            elif self.read_only:
                say(f"{path} is damaged, and is passed over.")
            else:
                say(f"{path} is damaged. It is removed, and `run` computes it again.")
                path.unlink(missing_ok=True)

    def keys(self, kind: str) -> list[str]:
        return sorted({path.parent.name for path in (self.out / "store" / kind).glob("*/[0-9]*.npz")})

    def fits(self, key: str, wanted: Callable[[Stored], bool] = lambda _: True) -> dict[int, Stored]:
        return {stored.seed: stored for stored in self.read("fits", key) if wanted(stored)}

    def keep_ids(self, key: str, ids: Sequence[str] | None) -> None:
        if ids and not (self.out / "store" / "ids" / key / "0-0.npz").exists():
            self.write("ids", key, {0: {"ids": list(ids)}})

    def ids(self, key: str) -> list[str] | None:
        return next((stored.entry["ids"] for stored in self.read("ids", key)), None) if key else None

    def has_fits(self, key: str) -> bool:
        return any((self.out / "store" / "fits" / key).glob("[0-9]*.npz"))

    def discard_fits(self, key: str) -> None:
        if (folder := self.out / "store" / "fits" / key).is_dir():
            shutil.rmtree(folder)


def _verified(content: IO[bytes]) -> dict[str, Any] | None:
    try:
        with np.load(content) as archive:
            record = json.loads(archive["record"].tobytes())
            whole = archive.zip.testzip() is None and set(record.get("arrays", [])) <= set(archive.files)
            return record if whole and {"format", "key", "seeds"} <= record.keys() else None
    except MemoryError:
        raise
    except Exception:  # zipfile, zlib, NumPy and json each have their own ways to fail on stray bytes
        return None


def in_parts(name: str, matrix: Any, separator: str = "-") -> dict[str, Any]:
    """A matrix as arrays that NumPy can save."""
    if not sparse.issparse(matrix):
        return {name: matrix}
    return {f"{name}{separator}{part}": np.asarray(getattr(matrix, part)) for part in SPARSE_PARTS}
