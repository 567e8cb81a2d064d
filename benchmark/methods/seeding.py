"""Research code often draws from the global generators of Python, NumPy and torch."""

import pickle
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

    _seed(seed)
    with around_imports(seeding_torch):
        yield


def drew_since(seed: int) -> bool:
    """Whether any of them has been drawn from since it was given this seed."""
    states = _states()
    _seed(seed)
    return states != _states()


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _states() -> list[object]:
    states: list[object] = [random.getstate(), pickle.dumps(np.random.get_state())]
    if torch := sys.modules.get("torch"):
        states.append(torch.get_rng_state().tolist())
        if torch.cuda.is_initialized():
            states.append(torch.cuda.get_rng_state().tolist())
    return states
