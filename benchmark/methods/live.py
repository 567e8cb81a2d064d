"""A class or an instance that the caller holds, as in a notebook. It travels to the workers as a pickle."""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from benchmark.messages import UsageError, cause
from benchmark.methods.imports import is_users, users_imports
from benchmark.methods.plugins import Plugin, Surroundings
from benchmark.methods.traits import DESCRIPTIONS, class_of

# What Python adds to a class, and what only describes it.
NO_BEHAVIOUR = re.compile(
    r"__(module|doc|dict|weakref|firstlineno|classdictcell|slotnames|static_attributes|annotat\w+)__|_abc_impl"
)


@dataclass(frozen=True)
class Live(Plugin):
    """Its first file is no source, but a hash of the object. The others are the user's modules that it names."""

    pickled: bytes = field(repr=False)
    member: str

    def module(self) -> ModuleType:
        """A new copy each time, so that no fit starts from another's leftovers."""
        module = ModuleType("mvbench_plugin")
        setattr(module, self.member, cloudpickle.loads(self.pickled))
        return module

    def surroundings(self) -> Surroundings:
        return Surroundings(self.member)


def packed(method: Any) -> Live:
    name = class_of(method).__name__
    try:
        pickled = cloudpickle.dumps(method)
        walk = _Walk()
        walk.add(method)
    except Exception as error:
        advice = "Move that into its fit, or give the class as my_file.py:MyClass."
        raise UsageError(f"{name}, or a global that it uses, cannot be pickled ({cause(error)}). {advice}") from None
    roots = tuple(filter(is_users, dict.fromkeys(Path(root).resolve() for root in sys.path)))
    files, built_on = users_imports(walk.files, roots)
    built_on |= {module for module in walk.modules if module.startswith("benchmark")}
    path = Path(f"<{walk.sha.hexdigest()[:16]}>")
    sources = [
        (path, f"hash = {walk.sha.hexdigest()!r}".encode()),
        *((file, file.read_bytes()) for file in sorted(files)),
    ]
    return Live(path, Path.cwd(), roots, tuple(sources), tuple(sorted(built_on)), pickled, name)


def state_of(value: Any) -> bytes:
    """Equal for objects that hold and do the same."""
    walk = _Walk()
    walk.add(value)
    return walk.sha.digest()


class _Walk:
    """Hashes what an object does and holds. A pickle would not serve: it differs with each start of the kernel."""

    def __init__(self) -> None:
        self.sha = hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}  # held, so that no id is used again
        self.modules: set[str] = set()

    @cached_property
    def files(self) -> list[Path]:
        found = [getattr(sys.modules.get(name), "__file__", None) for name in self.modules - {"__main__"}]
        return [Path(file).resolve() for file in found if file and is_users(Path(file).resolve())]

    def add(self, value: Any) -> None:
        if value is None or isinstance(value, str | bytes | int | float | complex):
            self.sha.update(f"{type(value).__name__} {value!r};".encode())
        elif type(value) in (tuple, frozenset) or id(value) not in self.seen:
            self.seen.setdefault(id(value), (len(self.seen), value))
            self.add(type(value).__name__)
            for part in self._parts(value):
                self.add(part)
            self.add("end")
        else:
            self.add(self.seen[id(value)][0])

    def _parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return [value.__name__]
        if isinstance(value, type | FunctionType) and _is_imported(value):
            self.modules.add(value.__module__)
            return [value.__module__, value.__qualname__]
        if isinstance(value, type):
            ignored = DESCRIPTIONS - {"search_space"}  # which a fit may read
            own = {name: item for name, item in sorted(vars(value).items()) if not NO_BEHAVIOUR.fullmatch(name)}
            return [value.__name__, value.__bases__, {name: own[name] for name in own if name not in ignored}]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            return _code(value)
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).digest()]
        if type(value).__name__ in ("Tensor", "Parameter"):  # its pickle holds an address
            return [str(value.dtype), value.requires_grad, value.detach().cpu().to_dense().double().numpy()]
        return _reduced(value)

    def _function(self, function: FunctionType) -> list[Any]:
        names = sorted(_names(function.__code__))
        self.modules |= {name for name in names if name in sys.modules}  # imported inside it
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, cells, used]


def _is_imported(value: type | FunctionType) -> bool:
    """Whether a worker finds it by its name."""
    found: Any = None if value.__module__ == "__main__" else sys.modules.get(value.__module__)
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    is_built_in = inspect.isclass(value) and value.__module__ == "builtins"
    return found is value or is_built_in


def _code(code: CodeType) -> list[Any]:
    """Without its file and its lines, which follow the cell's number."""
    if "__firstlineno__" in code.co_names and not code.co_flags & inspect.CO_NEWLOCALS:
        # The body of a class begins by storing its line.
        steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
        return [steps[steps.index(("STORE_NAME", "__firstlineno__")) :], code.co_exceptiontable]
    return [code.co_code, code.co_consts, code.co_names, code.co_varnames, code.co_exceptiontable]


def _names(code: CodeType) -> set[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*map(_names, inner))


def _reduced(value: Any) -> list[Any]:
    """What a pickle would make it from."""
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if position in (3, 4) and part else part for position, part in enumerate(reduced)]
