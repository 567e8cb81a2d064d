"""What the harness needs to know of a method's class, as plain data."""

import inspect
import json
from annotationlib import Format, call_evaluate_function
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAliasType, get_args

from benchmark.models.estimator import Estimator

SET_BY_THE_RUN = {"random_state": "--seeds", "seed": "--seeds", "device": "--device"}
# A class says these of itself for captions and sweeps. They decide no fit.
DESCRIPTIONS = {"title", "citation", "caveat", "origins", "search_space", "format_1_defaults"}


@dataclass(frozen=True)
class Traits:
    title: str
    caveat: str
    defaults: dict[str, Any]  # of each named parameter; None where it has none
    opaque: list[str]  # the parameters whose default a recipe file cannot hold
    takes_any_parameter: bool  # through **kwargs
    deterministic: bool
    embeds: bool  # it has fit_transform
    clusters: bool  # it has only fit_predict or fit
    class_counts: list[str]  # the parameters that are told the number of classes
    inductive: bool  # it has transform
    supervised: bool  # it has decision_function
    recipes: dict[str, dict[str, Any]]
    origins: dict[str, str]  # how a recipe was chosen, if that took labels
    tunable: bool  # it has a search space
    none_is_a_word: list[str]  # the parameters among whose choices is the text "none"
    format_1_defaults: dict[str, Any]


def traits_of(method: Any) -> Traits:
    """Of a class, or of an instance, whose values are then the defaults."""
    cls = class_of(method)
    defaults = parameters_of(method)
    constructors = signatures(cls)
    recipes = getattr(cls, "recipes", None)
    return Traits(
        title=title_of(cls),
        caveat=str(getattr(cls, "caveat", "")),
        defaults=plain(defaults),
        opaque=[name for name, default in defaults.items() if not _is_storable(default, issubclass(cls, Estimator))],
        takes_any_parameter=bool(constructors) and is_open(constructors[-1]),
        # A subclass may add randomness, so the flag is not inherited. A parameter of that name is cuDNN's switch.
        deterministic=vars(cls).get("deterministic") is True and "deterministic" not in defaults,
        embeds=hasattr(cls, "fit_transform"),
        clusters=_clusters(cls),
        class_counts=class_counts(cls),
        inductive=hasattr(cls, "transform"),
        supervised=hasattr(cls, "decision_function"),
        recipes=plain(recipes()) if callable(recipes) else {"default": {}},
        origins=plain(getattr(cls, "origins", {})),
        tunable=bool(getattr(cls, "search_space", None)),
        none_is_a_word=[name for name, default in defaults.items() if _takes_the_word_none(cls, name, default)],
        format_1_defaults=_format_1_defaults(cls),
    )


def class_of(method: Any) -> Any:
    return method if inspect.isclass(method) else type(method)


def parameters_of(method: Any) -> dict[str, Any]:
    """The parameters that the class names, with their values in the class or the instance."""
    named = named_parameters(class_of(method))
    if inspect.isclass(method):
        return named
    held = {name: getattr(method, name) for name in ("random_state", "seed", "scaling") if hasattr(method, name)}
    return {name: getattr(method, name, default) for name, default in named.items()} | held


def lost_parameters(instance: Any) -> list[str]:
    """Those that it does not keep under their own names."""
    return [name for name in named_parameters(type(instance)) if not hasattr(instance, name)]


def title_of(cls: type) -> str:
    """A subclass does not appear under its parent's name."""
    return str(vars(cls).get("title", cls.__name__))


def class_counts(cls: type) -> list[str]:
    """In a class that gives a representation, `n_clusters` may mean anything, such as its anchors."""
    names = ["n_classes", "n_clusters"] if _clusters(cls) else ["n_classes"]
    return [name for name in names if name in named_parameters(cls)]


def _clusters(cls: type) -> bool:
    has_another_use = hasattr(cls, "fit_transform") or hasattr(cls, "decision_function")
    return not has_another_use and (hasattr(cls, "fit_predict") or hasattr(cls, "fit"))


def _is_storable(default: Any, takes_lists: bool) -> bool:
    """A recipe gives back a list for a tuple, which only our own classes are known to take alike."""
    if isinstance(default, list) or (isinstance(default, tuple) and takes_lists):
        return all(item is not None and _is_storable(item, takes_lists) for item in default)
    return default is None or type(default) in (bool, int, float, str)


def _takes_the_word_none(cls: type, name: str, default: Any) -> bool:
    annotations = [parameter.annotation for each in signatures(cls) for parameter in each if parameter.name == name]
    choices = getattr(cls, "search_space", {}).get(name, ())
    words = [default, *(choices if isinstance(choices, list) else ())]
    for annotation in annotations:
        if isinstance(annotation, TypeAliasType):
            annotation = call_evaluate_function(annotation.evaluate_value, Format.FORWARDREF)
        words += get_args(annotation)
    return any(isinstance(word, str) and word == "none" for word in words)


def _format_1_defaults(cls: type) -> dict[str, Any]:
    """Those that a class declares, unless a subclass gives that parameter a default of its own."""
    today = named_parameters(cls)
    return {
        name: value
        for owner in cls.__mro__
        for name, value in vars(owner).get("format_1_defaults", {}).items()
        if name in today and today[name] is named_parameters(owner)[name]
    }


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
            _self, *parameters = _parameters(vars(owner)["__init__"]).values()
            found.append(parameters)
            if not is_open(parameters):
                break
    return found


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Its annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def is_open(signature: list[inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature)


def stacks(cls: type) -> bool:
    """Whether `fit_seeds` stands for `fit_transform`. It does not in a subclass that overrides only the latter."""
    for owner in cls.__mro__:
        if own := {"fit_seeds", "fit_transform", "fit", "_fit"} & vars(owner).keys():
            return "fit_seeds" in own and hasattr(cls, "stack_size")
    return False


def takes_observed(cls: type, name: str) -> bool:
    """By name, or as scikit-learn's mixins do, which pass their keywords on to `fit`."""
    parameters = _parameters(getattr(cls, name))
    passes_on = name.startswith("fit_") and is_open(list(parameters.values())) and hasattr(cls, "fit")
    return "observed" in parameters or (passes_on and takes_observed(cls, "fit"))
