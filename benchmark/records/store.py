"""The record of every fit and score. A job's results are one file, which is there whole or not at all.

    store/fits/<fit key>/<seeds>.npz        arrays output-<seed> and history-<seed>, and `record`
    store/scores/<score key>/<seeds>.npz    `record`

`record` is JSON: the format version, the key, and an entry for each seed. The archive's checksums reveal damage.
"""

import io
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.atomic import atomically
from benchmark.messages import UsageError, say

FORMAT = 1


@dataclass(frozen=True)
class Stored:
    """One seed's entry, and the file that holds its arrays."""

    seed: int
    entry: dict[str, Any]
    path: Path

    def array(self, name: str) -> np.ndarray:
        with np.load(self.path) as archive:
            return np.asarray(archive[f"{name}-{self.seed}"])


@dataclass(frozen=True)
class Store:
    out: Path

    def write(self, kind: str, key: str, entries: dict[int, dict[str, Any]], **arrays: Any) -> list[Stored]:
        if not entries:
            return []
        first, last = min(entries), max(entries)
        # Only the same seeds have the same name, so replacing a file loses none.
        name = f"{first}-{last}" if len(entries) == last - first + 1 else "_".join(map(str, sorted(entries)))
        path, content = self.out / "store" / kind / key / f"{name}.npz", io.BytesIO()
        record = json.dumps({"format": FORMAT, "key": key, "seeds": entries, "arrays": list(arrays)})
        np.savez(content, record=np.frombuffer(record.encode(), np.uint8), **arrays)
        with atomically(path) as partial, partial.open("wb") as file:
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())  # a pre-empted machine loses its page cache
        return [Stored(seed, entry, path) for seed, entry in entries.items()]

    def read(self, kind: str, key: str) -> Iterator[Stored]:
        """Every sound entry under a key. A damaged file is reported and removed, so that its work is done again."""
        for path in sorted((self.out / "store" / kind / key).glob("[0-9]*.npz")):
            try:
                content = io.BytesIO(path.read_bytes())
            except FileNotFoundError:  # another run found it damaged first
                continue
            record = _verified(content)
            if record and record["format"] > FORMAT:
                raise UsageError(f"{path} was written by a newer mvbench: upgrade, or use another --out.")
            if record and record["key"] == key:
                yield from (Stored(int(seed), entry, path) for seed, entry in record["seeds"].items())
            else:
                say(f"{path} is damaged. It is removed, and `run` computes it again.")
                path.unlink(missing_ok=True)

    def fits(self, key: str) -> dict[int, Stored]:
        return {stored.seed: stored for stored in self.read("fits", key)}


def _verified(content: io.BytesIO) -> dict[str, Any] | None:
    try:
        with np.load(content) as archive:
            record = json.loads(archive["record"].tobytes())
            whole = archive.zip.testzip() is None and set(record.get("arrays", [])) <= set(archive.files)
            return record if whole and {"format", "key", "seeds"} <= record.keys() else None
    except MemoryError:
        raise
    except Exception:  # zipfile, zlib, NumPy and json each have their own ways to fail on stray bytes
        return None
