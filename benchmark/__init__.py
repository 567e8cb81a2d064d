"""A rerunnable benchmark for multi-view representation learning."""

from importlib import import_module
from pathlib import Path
from typing import Any

# In a checkout, models/, baselines/ and datasets/ lie beside this folder; installed, they lie inside it.
if not (Path(__file__).parent / "models").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

# Each call is loaded on first use, so that importing the package, and `--help`, cost nothing.
_HOMES = {
    "run": "commands.run",
    "sweep": "commands.sweep",
    "report": "commands.report",
    "figures": "commands.figures",
    "check": "commands.check",
    "export": "commands.export",
    "merge": "commands.merge",
    "embed": "commands.embed",
    "method": "commands.embed",
    "check_method": "methods.checks",
    "UsageError": "messages",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'benchmark' has no attribute {name!r}")
    return getattr(import_module(f"benchmark.{_HOMES[name]}"), name)
