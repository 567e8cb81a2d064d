"""Research code often draws from the global generators of Python, NumPy and torch."""

import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from benchmark.methods.watching import around_imports


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Seeds them for the block, torch too if the block is the first to import it. With None, it leaves them alone."""
    if seed is None:
        yield
        return

    @contextmanager
    def seeding_torch(module: str) -> Iterator[None]:
        first = module == "torch" and module not in sys.modules
        yield
        if first:
            callers["torch"] = _states()["torch"]
            sys.modules["torch"].manual_seed(seed)

    callers = _states()
    _seed(seed)
    try:
        with around_imports(seeding_torch):
            yield
    finally:
        _restore(callers)


def drew_since(seed: int) -> bool:
    """Whether any of them has been drawn from since it was given this seed."""
    states = _states()
    _seed(seed)
    return pickle.dumps(states) != pickle.dumps(_states())


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _states() -> dict[str, Any]:
    states: dict[str, Any] = {"python": random.getstate(), "numpy": np.random.get_state()}
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().numpy()
        if torch.cuda.is_initialized():
            states["cuda"] = torch.cuda.get_rng_state().numpy()
    return states


def _restore(states: dict[str, Any]) -> None:
    random.setstate(states["python"])
    np.random.set_state(states["numpy"])
    torch: Any = sys.modules.get("torch")
    if "torch" in states:
        torch.set_rng_state(torch.from_numpy(states["torch"]))
    if "cuda" in states:
        torch.cuda.set_rng_state(torch.from_numpy(states["cuda"]))
