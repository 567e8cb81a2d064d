"""Research code often draws from the global generators of Python, NumPy and torch."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from benchmark.methods.watching import around_imports


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Seeds them all, and torch too if the block is the first to import it. With None, it leaves them alone."""
    if seed is None:
        yield
        return

    @contextmanager
    def seeding_torch(module: str) -> Iterator[None]:
        first = module == "torch" and module not in sys.modules
        yield
        if first:
            sys.modules["torch"].manual_seed(seed)

    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    with around_imports(seeding_torch):
        yield
