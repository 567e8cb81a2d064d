"""A new instance of a user's class, with its parameters, its seed and the number of classes."""

import copy
import inspect
from typing import Any

import numpy as np

from benchmark.methods.live import state_of
from benchmark.methods.seeding import seeded
from benchmark.methods.traits import (
    class_counts,
    class_of,
    is_open,
    lost_parameters,
    named_parameters,
    parameters_of,
    signatures,
)

SEED_NAMES = ("random_state", "seed")


def build(method: Any, parameters: dict[str, Any], y: Any = None) -> Any:
    """`method` is a class or an unfitted instance. The seed is the parameter `random_state`."""
    given = dict(parameters)
    seed = given.pop("random_state", None)
    if y is not None:
        for name in class_counts(class_of(method)):
            given.setdefault(name, np.shape(y)[1] if np.ndim(y) == 2 else len(np.unique(y)))
    seed_names = [] if seed is None else _seed_names(method)
    given |= dict.fromkeys(seed_names, seed)
    if inspect.isclass(method):
        instance = method(**copy.deepcopy(given))
    else:
        instance = copy.deepcopy(method)
        vars(instance).update(given | _derived(method, given))
    attributes = getattr(instance, "__dict__", {})
    has_a_generator = not isinstance(attributes.get("random_state"), int | None)
    if seed is not None and not seed_names and not has_a_generator:
        attributes["random_state"] = seed
    return instance


def _derived(instance: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The attributes that its constructor would have set otherwise with these parameters."""
    cls = class_of(instance)
    named = named_parameters(cls)
    if not named.keys() & given.keys() or lost_parameters(instance):
        return {}
    held = {name: value for name, value in parameters_of(instance).items() if name in named}
    with seeded(0):
        before = vars(cls(**copy.deepcopy(held)))
    with seeded(0):
        after = vars(cls(**copy.deepcopy(held | {name: given[name] for name in given if name in named})))
    return {name: value for name, value in after.items() if state_of(value) != state_of(before.get(name))}


def _seed_names(method: Any) -> list[str]:
    named = parameters_of(method)
    if names := [name for name in SEED_NAMES if name in named]:
        return names
    # Keywords that go to no parent cannot be refused.
    keeps_keywords = [is_open(signature) for signature in signatures(class_of(method))] == [True]
    return ["random_state"] if keeps_keywords else []
