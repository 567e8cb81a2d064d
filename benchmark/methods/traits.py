"""What the harness needs to know of a method's class, as plain data."""

import inspect
import json
from dataclasses import dataclass
from typing import Any

SET_BY_THE_RUN = {"random_state": "--seeds", "seed": "--seeds", "device": "--device"}


@dataclass(frozen=True)
class Traits:
    title: str
    caveat: str
    defaults: dict[str, Any]  # of each named parameter; None where it has none
    takes_any_parameter: bool  # through **kwargs
    deterministic: bool
    embeds: bool  # it has fit_transform
    inductive: bool  # it has transform
    supervised: bool  # it has decision_function
    recipes: dict[str, dict[str, Any]]
    origins: dict[str, str]  # how a recipe was chosen, if that took labels


def traits_of(cls: Any) -> Traits:
    defaults = named_parameters(cls)
    constructors = signatures(cls)
    recipes = getattr(cls, "recipes", None)
    return Traits(
        title=str(vars(cls).get("title", cls.__name__)),
        caveat=str(getattr(cls, "caveat", "")),
        defaults=plain(defaults),
        takes_any_parameter=bool(constructors) and is_open(constructors[-1]),
        # A subclass may add randomness, so the flag is not inherited. A parameter of that name is cuDNN's switch.
        deterministic=vars(cls).get("deterministic") is True and "deterministic" not in defaults,
        embeds=hasattr(cls, "fit_transform"),
        inductive=hasattr(cls, "transform"),
        supervised=hasattr(cls, "decision_function"),
        recipes=plain(recipes()) if callable(recipes) else {"default": {}},
        origins=plain(getattr(cls, "origins", {})),
    )


def plain(parameters: dict[str, Any]) -> dict[str, Any]:
    """As JSON holds them. Any other object stands as its type's name, and the code's fingerprint covers it."""
    text = json.dumps(parameters, default=lambda value: f"<{type(value).__name__}>", skipkeys=True)
    return dict(json.loads(text))


def named_parameters(cls: type) -> dict[str, Any]:
    """The named parameters of the constructor, and of those that its **kwargs reach; None for no default."""
    found = {}
    for signature in reversed(signatures(cls)):
        for parameter in signature:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                found[parameter.name] = None if parameter.default is parameter.empty else parameter.default
    return found


def signatures(cls: type) -> list[list[inspect.Parameter]]:
    """The constructor's parameters, and then its parents', as far as each passes **kwargs on."""
    found = []
    for owner in cls.__mro__[:-1]:
        if "__init__" in vars(owner):
            _self, *parameters = inspect.signature(vars(owner)["__init__"]).parameters.values()
            found.append(parameters)
            if not is_open(parameters):
                break
    return found


def is_open(signature: list[inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature)


def stacks(cls: type) -> bool:
    """Whether `fit_seeds` stands for `fit_transform`. It does not in a subclass that overrides only the latter."""
    for owner in cls.__mro__:
        if own := {"fit_seeds", "fit_transform", "fit", "_fit"} & vars(owner).keys():
            return "fit_seeds" in own and hasattr(cls, "stack_size")
    return False
