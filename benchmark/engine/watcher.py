"""In a user's process: which files the method really imports, reads and writes.

Python's audit events report them. They miss a file that compiled code opens by itself, unless a parameter names it.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from benchmark.methods.imports import is_library
from benchmark.methods.plugins import Plugin
from benchmark.records.inputs import ABSENT, BOOKKEEPING, PATTERN, Inputs, matches, recorded, state

SYSTEM = ["/proc", "/sys", "/etc", "/bin", "/sbin", "/lib", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/share"]
CLOCK_TICK = 0.02  # seconds by which a file's time may lag
NO_PATH = (OSError, TypeError, ValueError)  # what a descriptor raises, or a text that names no file
WRITING = os.O_TRUNC | os.O_APPEND | os.O_EXCL | os.O_WRONLY


class Watcher:
    """One for the life of a process, since a method may read a file once and keep it for later fits."""

    def __init__(self) -> None:
        self.active = False
        self.read: dict[str, str] = {}  # each with its state when it was first read
        self.written: set[Path] = set()
        self.private: set[Path] = set()  # from tempfile, so no other process has them
        self.read_back: set[Path] = set()  # in this job: files that were read after they changed in it
        self.began = time.time()
        self.inside = threading.local()

    def start(self) -> None:
        self.active = True
        self.process = os.getpid()
        self.from_forks = tempfile.TemporaryFile("a+", buffering=1, encoding="utf-8")  # noqa: SIM115 - for good
        sys.addaudithook(self._hear)

    def begin_job(self, parameters: dict[str, Any]) -> None:
        """A parameter that is a file's path counts as read."""
        self.began = time.time()
        self.read_back.clear()
        for text in _texts(parameters) if self.active else ():
            with self.unheard(), suppress(*NO_PATH):
                self._read_if_file(Path(text).expanduser() if text.startswith("~/") else text)

    def inputs(self, plugin: Plugin) -> Inputs:
        """All but the method's own outputs, and the files that its key covers already."""
        if not self.active:
            return {}
        files = {}
        with self.unheard(), suppress(*NO_PATH):
            self.from_forks.seek(0)
            read = dict(map(json.loads, self.from_forks)) | self.read
            ours = [getattr(module, "__file__", None) for name, module in list(sys.modules.items()) if _is_ours(name)]
            files = {
                name: then
                for name, then in read.items()
                if name not in ours and not plugin.holds(Path(name)) and not self._is_output(name, then)
            }
        return recorded(files, plugin)

    def _is_output(self, name: str, then: str) -> bool:
        if name.startswith(PATTERN):
            return any(Path(match) in self.written or self._is_fresh(Path(match)) for match in matches(name))
        path = Path(name)
        if path.is_dir():
            return any(other.is_relative_to(path) for other in list(self.written))
        if then == ABSENT and self._is_fresh(path):  # a cache that it went on to make
            self.written.add(path)
        return path in self.written and state(name) != then

    def _is_fresh(self, path: Path) -> bool:
        """Whether a file changed during this job. That shows what compiled code, such as torch.save, has written."""
        return path.is_file() and self.began - CLOCK_TICK <= path.stat().st_mtime <= time.time() + CLOCK_TICK

    @contextmanager
    def unheard(self) -> Iterator[None]:
        """What the harness reads for itself is no input of the method's."""
        self.inside.busy = True
        try:
            yield
        finally:
            self.inside.busy = False

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and not getattr(self.inside, "busy", False):
            caller = sys._getframe(1)
            if event in ("os.listdir", "os.scandir") and _lists_for_itself(caller.f_globals.get("__name__", "")):
                return
            if event == "pathlib.Path.glob" and caller.f_locals.get("case_sensitive") is False:
                folder, pattern = arguments
                arguments = folder, Path(*(part if part in ("**", "..") else "*" for part in Path(pattern).parts))
            with self.unheard(), suppress(*NO_PATH):
                _EVENTS[event](self, *arguments)

    def _read(self, name: Any) -> None:
        path = _absolute(name)
        if not _may_be_input(path) or any(map(path.is_relative_to, self.private)):
            return
        if self._is_fresh(path) and (path in self.written or str(path) not in self.read):
            self.read_back.add(path)
            self.written.add(path)
        elif path not in self.written:
            self._keep(str(path))

    def _keep(self, name: str) -> None:
        if name not in self.read:
            self.read[name] = state(name)
            if os.getpid() != self.process:
                self.from_forks.write(json.dumps([name, self.read[name]]) + "\n")

    def _read_if_file(self, name: Any) -> None:
        with suppress(*NO_PATH):
            if _absolute(name).is_file():
                self._read(name)

    def _write(self, name: Any, *_: Any) -> None:
        self.written.add(_absolute(name))

    def _open(self, name: Any, _mode: Any, flags: int) -> None:
        if flags & WRITING:
            self._write(name)
        elif not _absolute(name).is_dir():
            self._read(name)

    def _glob(self, pattern: Any, _recursive: bool, root: Any, *_: Any) -> None:
        whole = _absolute(Path(root or ".", os.fsdecode(pattern)))
        if _may_be_input(whole):
            self._keep(f"{PATTERN}{whole}")

    def _command(self, *words: Any) -> None:
        for word in map(os.fsdecode, words):
            for part in (word, *word.split()):
                self._read_if_file(part)


_EVENTS: dict[str, Any] = {
    "open": Watcher._open,
    "os.mkdir": Watcher._write,
    "os.rename": lambda watcher, _source, target, *_: watcher._write(target),
    "os.listdir": lambda watcher, name: watcher._read(name or "."),
    "os.scandir": lambda watcher, name: watcher._read(name or "."),
    "glob.glob/2": Watcher._glob,
    "pathlib.Path.glob": lambda watcher, folder, pattern: watcher._glob(pattern, True, folder),
    "pathlib.Path.rglob": lambda watcher, folder, pattern: watcher._glob(f"**/{pattern}", True, folder),
    "tempfile.mkstemp": lambda watcher, name: watcher.private.add(_absolute(name)),
    "tempfile.mkdtemp": lambda watcher, name: watcher.private.add(_absolute(name)),
    "exec": lambda watcher, code: watcher._read_if_file(getattr(code, "co_filename", None)),
    "import": lambda watcher, _module, extension, *_: watcher._read_if_file(extension),
    "ctypes.dlopen": Watcher._read_if_file,
    "sqlite3.connect": Watcher._read_if_file,
    "subprocess.Popen": lambda watcher, _program, words, *_: watcher._command(*words),
    "os.system": Watcher._command,
}
watcher = Watcher()


def _absolute(name: Any) -> Path:
    """Links are not followed, so that pointing one elsewhere is a change."""
    return Path(os.fsdecode(name)).absolute()


def _lists_for_itself(caller: str) -> bool:
    """The import system lists every folder on its path, and a pattern is noted as a pattern."""
    return "importlib" in caller or caller in ("glob", "pkgutil", "shutil")


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "benchmark"


def _may_be_input(path: Path) -> bool:
    if (
        path.name.startswith("<")
        or path.name == "recipes.toml"
        or any(part.endswith(BOOKKEEPING) for part in path.parts)
    ):
        return False
    is_device = path.exists() and not (path.is_file() or path.is_dir())
    return not (is_device or any(map(path.is_relative_to, (*SYSTEM, user_cache_dir()))) or is_library(path))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
