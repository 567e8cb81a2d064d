"""In a user's process: whether a call has changed the variables of the user's modules.

The next fit would start from them, and so depend on which fits its worker had done. It then gets a new process.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from benchmark.methods.imports import is_users

_as_imported: dict[ModuleType, dict[str, bytes]] = {}


@contextmanager
def noting(name: str) -> Iterator[None]:
    """Around an import."""
    yield
    if module := sys.modules.get(name):
        note(module)


def note(module: ModuleType) -> None:
    file = getattr(module, "__dict__", {}).get("__file__")
    if file and module not in _as_imported and is_users(Path(file).absolute()):
        _as_imported[module] = _variables(module)


def any_left() -> bool:
    return any(_variables(module) != variables for module, variables in list(_as_imported.items()))


def _variables(module: ModuleType) -> dict[str, bytes]:
    """A hash of each variable of the module and of its classes."""
    found = dict(vars(module))
    for name, cls in vars(module).items():
        if inspect.isclass(cls) and cls.__module__ == module.__name__:
            found |= {f"{name}.{attribute}": value for attribute, value in vars(cls).items()}
    hashes = {}
    for name, value in found.items():
        if not name.endswith("__") and _holds_state(value):
            sha = hashlib.sha256()
            with suppress(Exception):  # not everything can be pickled
                pickle.dump(value, SimpleNamespace(write=sha.update))
                hashes[name] = sha.digest()
    return hashes


def _holds_state(value: Any) -> bool:
    is_network = hasattr(type(value), "state_dict")
    return is_network or not (callable(value) or inspect.ismodule(value))
