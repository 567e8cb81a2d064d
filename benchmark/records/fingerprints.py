"""Finds the source files that a module depends on, so that a result's key can cover them."""

import ast
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from benchmark.specs import digest

LIBRARIES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def imported_files(path: Path) -> set[Path]:
    """The file, and all that it imports at any depth, even inside functions, from this project or the user's code."""
    found, waiting = set(), [path]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting.extend(_imports(file))
    return found


def fingerprint(files: Iterable[Path]) -> str:
    """A hash of the files' code. Comments, docstrings and layout do not count."""
    return digest(sorted(_read(file.read_bytes())[0] for file in files))


@cache
def module_fingerprint(module: str, with_imports: bool = True) -> str:
    *_, file = _files(module)
    return fingerprint(imported_files(file) if with_imports else [file])


def is_library(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in LIBRARIES)


@cache
def _read(source: bytes) -> tuple[str, list[tuple[int, str]]]:
    """The bare code, and each import's level and dotted name."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # the import fails too, if it is ever reached
        return repr(source), []
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [(node.level, f"{node.module or ''}.{alias.name}".strip(".")) for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
    return ast.unparse(tree), imports


def _imports(file: Path) -> Iterator[Path]:
    for level, name in _read(file.read_bytes())[1]:
        yield from _below([file.parents[level - 1]], name.split(".")) if level else _files(name)


def _files(module: str) -> Iterator[Path]:
    """The files that importing a dotted name runs, found without running them."""
    top, *rest = module.split(".")
    if top == "benchmark":
        folders = [Path(folder) for folder in sys.modules[top].__path__]
        if rest in ([], ["method"]):  # `benchmark.method` can give any method
            yield from (
                file for name in ("models", "baselines") for root in folders for file in root.glob(f"{name}/**/*.py")
            )
        yield from _below(folders, rest)
        return
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # __main__, or a module that was made at run time
        return
    if spec and spec.origin and spec.origin.endswith(".py") and not is_library(Path(spec.origin)):
        yield Path(spec.origin)
    folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or []]
    yield from _below([folder for folder in folders if not is_library(folder)], rest)


def _below(folders: list[Path], parts: list[str]) -> Iterator[Path]:
    for part in parts:
        candidates = [file for folder in folders for file in (folder / part / "__init__.py", folder / f"{part}.py")]
        yield from (file for file in candidates if file.is_file())
        folders = [folder / part for folder in folders]
