"""A user's method file, in a form that a worker can load even if it does not share this disk."""

import importlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Self, cast

from benchmark.messages import UsageError, cause, is_sigterm
from benchmark.methods.imports import is_users, users_imports
from benchmark.methods.seeding import seeded

when_loaded: list[Callable[[ModuleType], None]] = []


@dataclass(frozen=True)
class Surroundings:
    """Research code reads the command line, and changes the working folder. It must see and change only its own."""

    program: str
    folder: Path | None = None  # where the import of the file left it, if elsewhere

    @contextmanager
    def entered(self) -> Iterator[None]:
        arguments, sys.argv = sys.argv, [self.program]
        start = Path.cwd()
        try:
            if self.folder:
                os.chdir(self.folder)
            yield
        finally:
            sys.argv = arguments
            with suppress(OSError):  # it may be gone
                os.chdir(start)


@dataclass(frozen=True)
class Plugin:
    path: Path
    working_folder: Path  # of the run
    roots: tuple[Path, ...]  # where its imports are looked for
    files: tuple[tuple[Path, bytes], ...]  # it and its local imports, as they were when the run began
    built_on: tuple[str, ...]  # the names that those files import from `benchmark`

    @classmethod
    def read(cls, path: Path) -> Self:
        """Imports the file into this process."""
        path = located(path)
        if (loaded := _loader.plugin) and loaded.path == path and loaded == cls.scan(path, loaded.roots, Path.cwd()):
            return cast(Self, loaded)  # loading it again would leave earlier instances without their class
        try:
            _loader.load(path, (_packages(path)[0].parent, path.parent, Path.cwd()))
        except (Exception, SystemExit) as error:
            if is_sigterm(error):
                raise
            raise UsageError(f"{path.name} cannot be imported: {cause(error)}") from error
        roots = dict.fromkeys(Path(root).resolve() for root in sys.path)  # the file may have added some
        plugin = cls.scan(path, list(filter(is_users, roots)), Path.cwd())
        _loader.plugin = plugin
        return plugin

    @classmethod
    def scan(cls, path: Path, roots: Sequence[Path], working_folder: Path) -> Self:
        """Runs none of the user's code."""
        starts = [path, *(package / "__init__.py" for package in _packages(path)[:-1])]
        files, built_on = users_imports(starts, roots)
        sources = tuple((file, file.read_bytes()) for file in sorted(files))
        return cls(path, working_folder, tuple(roots), sources, tuple(sorted(built_on)))

    def module(self) -> ModuleType:
        """From the user's own folder where it still holds these very files, or else from a copy of them."""
        if _loader.plugin != self:
            if all(os.access(file, os.R_OK) and file.read_bytes() == source for file, source in self.files):
                _loader.load(self.path, self.roots)
            else:
                self._load_a_copy()
            _loader.plugin = self
        return _loader.module

    def holds(self, path: Path) -> bool:
        """Whether that is one of its files, or lies in the copy of them."""
        in_the_copy = _loader.copy is not None and path.is_relative_to(_loader.copy.name)
        return in_the_copy or any(path == file for file, _ in self.files)

    def surroundings(self) -> Surroundings:
        self.module()
        return _loader.surroundings

    def _load_a_copy(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="mvbench-")

        def inside(path: Path) -> Path:
            return Path(folder.name, *path.parts[1:])

        for file, source in self.files:
            inside(file).parent.mkdir(parents=True, exist_ok=True)
            inside(file).write_bytes(source)
        _loader.load(inside(self.path), (*map(inside, self.roots), *self.roots))
        _loader.copy = folder


def located(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"{path}: no such file. A method of your own is given as my_file.py:MyClass.")
    return path.resolve()


class _Loader:
    """Holds one plugin at a time: two users' folders may each have a helpers.py, and a file may have been edited."""

    plugin: Plugin | None = None
    copy: tempfile.TemporaryDirectory | None = None
    module: ModuleType
    surroundings: Surroundings
    roots: tuple[Path, ...] = ()
    before: frozenset[str] | None = None  # the modules that were loaded before the current plugin

    def load(self, path: Path, roots: tuple[Path, ...]) -> None:
        self.unload()
        self.roots = roots
        self.before = frozenset(sys.modules)
        sys.path[:0] = map(str, roots)
        importlib.invalidate_caches()
        # Its own name, where that is free, lets it use relative imports, pickle and child processes.
        name = ".".join(part.stem for part in _packages(path))
        package = name.rpartition(".")[0]
        self.module = ModuleType("mvbench_plugin" if name in sys.modules or "." in path.stem else name)
        self.module.__file__ = str(path)
        self.module.__package__ = package
        # Cached bytecode misses an edit that keeps the file's size and second.
        writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        start = Path.cwd()
        try:
            with Surroundings(str(path)).entered(), seeded(0):  # every worker draws the same at import
                if package:
                    importlib.import_module(package)
                sys.modules[self.module.__name__] = self.module
                exec(compile(path.read_bytes(), path, "exec"), vars(self.module))
                self.surroundings = Surroundings(str(path), None if Path.cwd() == start else Path.cwd())
        finally:
            sys.dont_write_bytecode = writes
        for listener in when_loaded:
            listener(self.module)

    def unload(self) -> None:
        for name in set(sys.modules) - self.before if self.before else ():
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and Path(file).is_absolute() and is_users(Path(file)):
                del sys.modules[name]
        for root in map(str, self.roots):
            if root in sys.path:
                sys.path.remove(root)
        self.plugin = self.copy = None


def _packages(path: Path) -> list[Path]:
    """The packages that hold a file, from the outermost, and then the file."""
    inside = takewhile(lambda folder: (folder / "__init__.py").is_file() and folder.name.isidentifier(), path.parents)
    return [*reversed(list(inside)), path]


_loader = _Loader()
