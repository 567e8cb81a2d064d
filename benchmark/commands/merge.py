"""`merge`: add another folder's fits and scores to this one's store."""

from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

from benchmark.commands import OUT
from benchmark.messages import UsageError, counted, say
from benchmark.records.store import Store, Stored
from benchmark.specs import digest

KINDS = ("fits", "scores", "tsne", "ids")


def merge(other: str | Path, out: str | Path = OUT) -> dict[str, int]:
    """Returns how many entries of each kind were added. A seed that both folders have stays as it is in `out`."""
    source = Store(Path(other).expanduser(), read_only=True)
    target = Store(Path(out).expanduser())
    if not source.keys("fits"):
        raise UsageError(f"{source.out} holds no fits. Name a folder that `run --out` wrote, with its store/.")
    if source.out.resolve() == target.out.resolve():
        raise UsageError(f"{source.out} is --out itself: name another folder.")
    added = Counter(dict.fromkeys(KINDS, 0))
    differing = 0
    for kind in KINDS:
        for key in source.keys(kind):
            held = {_identity(stored): stored for stored in target.read(kind, key)}
            for _, in_a_file in groupby(source.read(kind, key), lambda stored: stored.path):
                entries = list(in_a_file)
                new = [stored for stored in entries if _identity(stored) not in held]
                arrays = {name: array for stored in new for name, array in stored.arrays().items()}
                target.write(kind, key, {stored.seed: stored.entry for stored in new}, **arrays)
                held |= {_identity(stored): stored for stored in new}
                added[kind] += len(new)
                differing += sum(
                    each.entry.get("digest") != held[_identity(each)].entry.get("digest") for each in entries
                )
    if differing:
        say(f"Both folders have {counted(differing, 'fit')} with other results. Those of {target.out} are kept.")
    return dict(added)


def _identity(stored: Stored) -> tuple[int, Any]:
    return stored.seed, digest(stored.entry.get("inputs") or {})
