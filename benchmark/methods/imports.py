"""Which source files a module imports, at any depth and even inside functions, found without running them."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

HOME = Path(__file__).parents[1]
# In a checkout, three of the sub-packages lie beside this package.
OURS = [HOME] if (HOME / "models").is_dir() else [HOME, *map(HOME.with_name, ("models", "baselines", "datasets"))]
LIBRARIES = list(map(Path, [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]))
LIBRARIES.append(LIBRARIES[0].with_name(f"python{sys.version_info.major}{sys.version_info.minor}.zip"))
# Python and the project may be reached through links, and a user's folders are compared with their links followed.
OURS += set(map(Path.resolve, OURS)) - set(OURS)
LIBRARIES += set(map(Path.resolve, LIBRARIES)) - set(LIBRARIES)
# These change no result, and through them every method would depend on every other.
NEUTRAL = {
    "benchmark.datasets",
    "benchmark.machine",
    "benchmark.messages",
    "benchmark.pulse",
    "benchmark.protocols.metrics",
}


def is_users(path: Path) -> bool:
    """Whether a file is neither this project's nor a library's."""
    return not any(map(path.is_relative_to, OURS)) and not is_library(path)


def is_library(path: Path) -> bool:
    if any(map(path.is_relative_to, LIBRARIES)):
        return True
    # Cluster modules and `pip --target` put libraries anywhere, each beside the record of its distribution.
    return any(inner.name in _installed_in(inner.parent) for inner in (path, *path.parents))


@cache
def _installed_in(folder: Path) -> set[str]:
    """The names in a folder that belong to a distribution. A checkout's own egg-info records no installed file."""
    names = set()
    for distribution in metadata.distributions(path=[str(folder)]):
        record = distribution.read_text("RECORD") or distribution.read_text("installed-files.txt") or ""
        names |= {line.removeprefix("../").split(",")[0].split("/")[0] for line in record.splitlines()}
    return names - {"", ".."}


def our_files(names: Iterable[str]) -> set[Path]:
    """This project's files that importing these dotted names can run."""
    found: set[Path] = set()
    waiting = [file for name in names for file in _ours(name)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += [other for _, name in _imports(file.read_bytes()) for other in _ours(name)]
    return found


def users_imports(starts: Iterable[Path], roots: Sequence[Path] = ()) -> tuple[set[Path], set[str]]:
    """These files with the user's own that they import, and the names that they all import from this project."""
    found: set[Path] = set()
    ours: set[str] = set()
    waiting = list(starts)
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        for level, name in _imports(file.read_bytes()):
            if level:
                waiting += _below([file.parents[level - 1]], name.split("."))
            elif name.split(".")[0] == "benchmark":
                ours.add(name)
            else:
                waiting += filter(is_users, _below(list(roots), name.split(".")))
    return found, ours


@cache
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Each import's level and dotted name."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError, RecursionError:  # the import fails too, if it is ever reached
        return []
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [(node.level, f"{node.module or ''}.{alias.name}".strip(".")) for alias in node.names]
    return imports


def _ours(name: str) -> Iterator[Path]:
    top, *parts = name.split(".")
    if top != "benchmark":
        return
    folders = [Path(folder) for folder in sys.modules[top].__path__]
    if parts in ([], ["method"]):  # `benchmark.method` can give any method
        for folder in folders:
            yield from folder.glob("models/**/*.py")
            yield from folder.glob("baselines/**/*.py")
    for depth, part in enumerate(parts, 1):
        if ".".join([top, *parts[:depth]]) not in NEUTRAL:
            yield from _below(folders, [part])
        folders = [folder / part for folder in folders]


def _below(folders: list[Path], parts: list[str]) -> Iterator[Path]:
    for part in parts:
        candidates = [file for folder in folders for file in (folder / part / "__init__.py", folder / f"{part}.py")]
        yield from (file for file in candidates if file.is_file())
        folders = [folder / part for folder in folders]
