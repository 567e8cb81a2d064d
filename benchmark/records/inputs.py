"""The files that a fit of a user's class read. It is stale once one of them has changed."""

import glob
import hashlib
from pathlib import Path
from typing import Any

from benchmark.methods.plugins import Plugin
from benchmark.records.fingerprints import fingerprint
from benchmark.specs import digest

MOST_HASHED = 2**26  # bytes. A larger file is known by its size and its time
BOOKKEEPING = ("__pycache__", ".git", ".dist-info", ".egg-info")
ABSENT = "absent"
PATTERN = "the files that match "
Inputs = dict[str, Any]  # empty, or "files" with each one's state, and "place"


def state(name: str) -> str:
    """What a file holds, or which names a folder does, or which a pattern matches."""
    if name.startswith(PATTERN):
        return digest(matches(name))
    path = Path(name)
    try:
        if path.is_dir():
            return digest(sorted(each.name for each in path.iterdir() if not each.name.endswith(BOOKKEEPING)))
        if not path.is_file():
            return ABSENT
        facts = path.stat()
        if facts.st_size > MOST_HASHED:
            return digest(facts.st_size, facts.st_mtime_ns)
        content = path.read_bytes()
    except OSError, ValueError:
        return ABSENT
    return fingerprint([content]) if path.suffix == ".py" else hashlib.sha256(content).hexdigest()[:32]


def matches(name: str) -> list[str]:
    found = glob.glob(name.removeprefix(PATTERN), recursive=True)  # noqa: PTH207 - the pattern is absolute
    return sorted(path for path in found if "__pycache__" not in path)


def recorded(files: dict[str, str], plugin: Plugin) -> Inputs:
    return {"files": files, "place": _place(plugin)} if files else {}


class Verifier:
    """Says whether recorded inputs still hold, reading each file once."""

    def __init__(self, plugin: Plugin | None) -> None:
        self.plugin = plugin
        self.states: dict[str, str] = {}

    def __call__(self, inputs: Inputs) -> bool:
        if not inputs:
            return True
        # From another place, the same code would open other files.
        if not self.plugin or inputs["place"] != _place(self.plugin):
            return False
        for name in inputs["files"].keys() - self.states.keys():
            self.states[name] = state(name)
        return all(self.states[name] == then for name, then in inputs["files"].items())


def _place(plugin: Plugin) -> list[str]:
    return [str(plugin.path), str(plugin.working_folder)]
