"""A user's method file: loaded here, and on workers that may not share this disk."""

import importlib
import os
import sys
import tempfile
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Self

from benchmark.messages import UsageError, cause, is_sigterm
from benchmark.methods.imports import is_users, users_imports


@dataclass(frozen=True)
class Plugin:
    path: Path
    roots: tuple[Path, ...]  # where its imports are looked for
    files: tuple[tuple[Path, bytes], ...]  # it and its local imports, as they were when the run began
    built_on: tuple[str, ...]  # the names that those files import from `benchmark`

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise UsageError(f"{path}: no such file. A method of your own is given as my_file.py:MyClass.")
        path = path.resolve()
        try:
            _loader.load(path, (_packages(path)[0].parent, path.parent, Path.cwd()))
        except (Exception, SystemExit) as error:
            if is_sigterm(error):
                raise
            raise UsageError(f"{path.name} cannot be imported: {cause(error)}") from error
        starts = [path, *(package / "__init__.py" for package in _packages(path)[:-1])]
        files, built_on = users_imports(starts)
        roots = [Path(root).resolve() for root in sys.path]  # the file may have added some
        used = [root for root in roots if any(file.is_relative_to(root) for file in files)]
        return cls(
            path, tuple(used), tuple((file, file.read_bytes()) for file in sorted(files)), tuple(sorted(built_on))
        )

    def module(self) -> ModuleType:
        """From the user's own folder where it still holds these very files, or else from a copy of them."""
        if _loader.plugin != self:
            if all(os.access(file, os.R_OK) and file.read_bytes() == source for file, source in self.files):
                _loader.load(self.path, self.roots)
            else:
                folder = tempfile.TemporaryDirectory(prefix="mvbench-")
                for file, source in self.files:
                    _inside(folder.name, file).parent.mkdir(parents=True, exist_ok=True)
                    _inside(folder.name, file).write_bytes(source)
                _loader.load(_inside(folder.name, self.path), tuple(_inside(folder.name, root) for root in self.roots))
                _loader.copy = folder
            _loader.plugin = self
        return _loader.module


class _Loader:
    """Holds one plugin at a time: two users' folders may each have a helpers.py, and a file may have been edited."""

    plugin: Plugin | None = None
    copy: object = None
    module: ModuleType
    roots: tuple[Path, ...] = ()
    before: frozenset[str] | None = None  # the modules that were loaded before the current plugin

    def load(self, path: Path, roots: tuple[Path, ...]) -> None:
        self.unload()
        self.roots, self.before = roots, frozenset(sys.modules)
        sys.path[:0] = map(str, roots)
        importlib.invalidate_caches()
        # Its own name, where that is free, lets it use relative imports, pickle and child processes.
        name = ".".join(part.stem for part in _packages(path))
        self.module = ModuleType("mvbench_plugin" if name in sys.modules or "." in path.stem else name)
        self.module.__file__, self.module.__package__ = str(path), name.rpartition(".")[0]
        # Cached bytecode misses an edit that keeps the file's size and second.
        writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            if len(_packages(path)) > 1:
                importlib.import_module(name.rpartition(".")[0])
            sys.modules[self.module.__name__] = self.module
            exec(compile(path.read_bytes(), path, "exec"), vars(self.module))
        finally:
            sys.dont_write_bytecode = writes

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


def _inside(folder: str, path: Path) -> Path:
    return Path(folder, *path.parts[1:])


_loader = _Loader()
