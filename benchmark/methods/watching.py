"""Hears of the imports that a block of code makes, however it spells them."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


@contextmanager
def around_imports(around: Callable[[str], AbstractContextManager[Any]]) -> Iterator[None]:
    """Within the block, the first import of each module runs inside `around(name)`."""
    # `import` and `import_module` meet in this one function. No public hook sees an import end.
    machinery: Any = importlib._bootstrap
    find_and_load = machinery._find_and_load

    def wrapped(name: str, *arguments: Any, **options: Any) -> Any:
        with around(name):
            return find_and_load(name, *arguments, **options)

    machinery._find_and_load = wrapped
    try:
        yield
    finally:
        machinery._find_and_load = find_and_load
