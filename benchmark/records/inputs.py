"""The files that a user's method really imports and reads. A stored fit is stale once one of them has changed.

Python's audit events report them. They miss a file that compiled code opens by itself, unless a parameter names it.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from benchmark.methods.imports import is_users
from benchmark.methods.plugins import Plugin
from benchmark.records.fingerprints import fingerprint
from benchmark.specs import digest

MOST_HASHED = 2**26  # bytes. A larger file is known by its size and its time
SYSTEM = tuple(map(Path, ("/proc", "/sys", "/dev", "/etc", "/run", "/lib", "/usr/lib", "/usr/share", user_cache_dir())))
BOOKKEEPING = ("__pycache__", ".git", ".dist-info", ".egg-info")
Inputs = dict[str, Any]  # empty, or "files" with each one's state, and "place"


def state(path: Path) -> str:
    """What a file holds, or which names a folder does."""
    try:
        if path.is_dir():
            return digest(sorted(each.name for each in path.iterdir() if not each.name.endswith(BOOKKEEPING)))
        if not path.is_file():
            return "absent"
        facts = path.stat()
        if facts.st_size > MOST_HASHED:
            return digest(facts.st_size, facts.st_mtime_ns)
        content = path.read_bytes()
    except (OSError, ValueError):
        return "absent"
    return fingerprint([content]) if path.suffix == ".py" else hashlib.sha256(content).hexdigest()[:32]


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
        for path in inputs["files"].keys() - self.states.keys():
            self.states[path] = state(Path(path))
        return all(self.states[path] == recorded for path, recorded in inputs["files"].items())


class _Watcher:
    """One for the life of a process, since a method may read a file once and keep it for later fits."""

    def __init__(self) -> None:
        self.active = False
        self.read: dict[Path, str] = {}
        self.written: set[Path] = set()
        self.inside = threading.local()

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(self.inside, "busy", False):
            return
        self.inside.busy = True
        try:
            with suppress(OSError, TypeError, ValueError):  # a descriptor, or no path at all
                _EVENTS[event](self, *arguments)
        finally:
            self.inside.busy = False

    def note(self, name: Any) -> None:
        path = _absolute(name)
        if path not in self.read and _may_be_input(path):
            self.read[path] = state(path)

    def note_if_file(self, name: Any) -> None:
        with suppress(OSError, ValueError):
            if _absolute(name).is_file():
                self.note(name)

    def _open(self, name: Any, _mode: Any, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_APPEND | os.O_EXCL | os.O_WRONLY):
            self.written.add(_absolute(name))
        elif not _absolute(name).is_dir():
            self.note(name)

    def _rename(self, _source: Any, target: Any, *_: Any) -> None:
        self.written.add(_absolute(target))

    def _list(self, name: Any) -> None:
        # The import system lists every folder on its path.
        caller = sys._getframe(2).f_globals.get("__name__", "")
        if "importlib" not in caller and caller not in ("pkgutil", "shutil"):
            self.note("." if name is None else name)

    def _exec(self, code: Any) -> None:
        self.note_if_file(getattr(code, "co_filename", None))

    def _import(self, _module: str, file: Any, *_: Any) -> None:
        self.note_if_file(file)  # given only for a compiled extension

    def _start_program(self, _program: Any, words: Any, *_: Any) -> None:
        for word in words:
            self._shell(word)

    def _shell(self, line: Any) -> None:
        for word in (os.fsdecode(line), *os.fsdecode(line).split()):
            self.note_if_file(word)


_EVENTS: dict[str, Any] = {
    "open": _Watcher._open,
    "os.rename": _Watcher._rename,
    "os.listdir": _Watcher._list,
    "os.scandir": _Watcher._list,
    "exec": _Watcher._exec,
    "import": _Watcher._import,
    "ctypes.dlopen": _Watcher.note_if_file,
    "sqlite3.connect": _Watcher.note_if_file,
    "subprocess.Popen": _Watcher._start_program,
    "os.system": _Watcher._shell,
}
_watcher = _Watcher()


def watch() -> None:
    """For the rest of this process's life."""
    if not _watcher.active:
        _watcher.active = True
        sys.addaudithook(_watcher.hear)


def watch_parameters(parameters: dict[str, Any]) -> None:
    """A parameter that is a file's path counts as read."""
    if _watcher.active:
        for text in _texts(parameters):
            _watcher.note_if_file(Path(text).expanduser() if text.startswith("~/") else text)


def seen(plugin: Plugin) -> Inputs:
    """All but the method's own outputs, and the files that its key covers already."""
    outputs = {*_watcher.written, *(path.parent for path in list(_watcher.written))}
    files = {
        str(path): found
        for path, found in list(_watcher.read.items())
        if path not in outputs and not plugin.holds(path)
    }
    return {"files": files, "place": _place(plugin)} if files else {}


def _place(plugin: Plugin) -> list[str]:
    return [str(plugin.path), str(plugin.working_folder)]


def _absolute(name: Any) -> Path:
    """Links are not followed, so that pointing one elsewhere is a change."""
    return Path(os.fsdecode(name)).absolute()


def _may_be_input(path: Path) -> bool:
    if path.name.startswith("<") or any(part.endswith(BOOKKEEPING) for part in path.parts):
        return False
    return not any(map(path.is_relative_to, SYSTEM)) and is_users(path)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
