"""The methods by name, and what a spec such as `cca[ridge=1]` asks for."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark import specs
from benchmark.messages import UsageError, unknown
from benchmark.methods.blueprint import Blueprint, built_in_class
from benchmark.methods.live import packed
from benchmark.methods.plugins import Plugin
from benchmark.methods.traits import class_of, lost_parameters, named_parameters, plain, traits_of

BUILT_IN = {
    "featconcat": "baselines.featconcat:FeatConcat",
    "cca": "baselines.cca:CCA",
    "dcca": "baselines.dcca:DCCA",
    "dccae": "baselines.dccae:DCCAE",
    "mdcr": "baselines.mdcr:MDcR",
    "dmf-mvc": "baselines.dmf_mvc:DMFMVC",
    "ae2nets": "models.ae2nets:AE2Nets",
    "spectral": "baselines.spectral:Spectral",
    "ae2nets-nbr": "models.ae2nets_nbr:AE2NetsNbr",
    "viewwalk": "models.viewwalk:ViewWalk",
    "lmvsc": "baselines.lmvsc:LMVSC",
    "completer": "baselines.completer:Completer",
    "mflvc": "baselines.mflvc:MFLVC",
    "gcfagg": "baselines.gcfagg:GCFAgg",
    "divide": "baselines.divide:Divide",
    "pca": "baselines.pca:PCA",
    "single-view": "baselines.single_view:SingleView",
    "images": "baselines.svm:Images",
    "tags": "baselines.svm:Tags",
    "mkl": "baselines.mkl:MKL",
    "svm2k": "baselines.svm2k:SVM2K",
    "odae": "models.odae:ODAE",
    "concat": "baselines.svm:Concat",
}


@dataclass(frozen=True)
class MethodSpec:
    text: str  # as typed
    blueprint: Blueprint  # with the parameters that the text gives
    recipe: str | None  # the name or file that the text gives
    refit: bool = False  # its stored fits are not to be used
    title: str = ""  # the user's own
    base: MethodSpec | None = None  # the method whose tuned recipe this variant of it keeps
    folder: Path = Path()  # that a recipe's path is relative to


def read_plugin(file: Path, member: str) -> Blueprint:
    """Imports the user's file into this process."""
    plugin = Plugin.read(file)
    classes = {name: value for name, value in vars(plugin.module()).items() if inspect.isclass(value)}
    if member not in classes:
        raise unknown("class", member, classes, str(file))
    traits = traits_of(classes[member])
    return _usable(Blueprint(member, plugin, traits), f"{file}:{member}")


def _usable(blueprint: Blueprint, name: str) -> Blueprint:
    traits = blueprint.traits
    if not (traits.embeds or traits.clusters or traits.supervised):
        raise UsageError(
            f"{name} needs a method fit_transform(views), which returns a row for each sample; or fit_predict(views); "
            "or fit(views), which sets labels_ or affinity_."
        )
    return blueprint


def read_spec(
    method: Any,
    read: Callable[[Path, str], Blueprint] = read_plugin,
    folder: Path = Path(),
    changes: dict[str, str] | None = None,
) -> MethodSpec:
    """A spec, a class or an instance, with any changes to its options.

    `read` finds a class in a user's file. A command passes one that does so in another process.
    """
    if isinstance(method, str):
        name, options = specs.parse(method)
        blueprint = find(name, lambda file, member: read(folder / file, member))
        held: dict[str, str] = {}
    else:
        blueprint, held = _read_object(method)
        name = blueprint.name
        # A number of classes that an instance was given is not replaced by the data's.
        options = {key: held[key] for key in blueprint.traits.class_counts if held.get(key, "None") != "None"}
    options |= changes or {}
    text = method if isinstance(method, str) and not changes else specs.written(name, held | options)
    recipe = options.pop("recipe", None)
    given: dict[str, Any] = {}
    for parameter, typed in options.items():
        is_word = typed.lower() == "none" and parameter in blueprint.traits.none_is_a_word
        given[parameter] = "none" if is_word else specs.value(typed)
    recipe = recipe.strip("'\"") if recipe else None
    return MethodSpec(text, blueprint.with_parameters(given), recipe, folder=folder)


def _read_object(method: Any) -> tuple[Blueprint, dict[str, str]]:
    """With the text of each parameter in which an instance differs from its class."""
    cls = class_of(method)
    if cls.__module__ in ("builtins", "pathlib"):
        raise UsageError(f"{method!r} is no method: give a spec such as 'cca', a class, or an instance of one.")
    if method is not cls and (lost := lost_parameters(method)):
        raise UsageError(
            f"An instance of {cls.__name__} does not show its {lost[0]}, so that could be neither set nor recorded. "
            f"Keep it as self.{lost[0]}, or give the class itself."
        )
    blueprint = _usable(Blueprint(cls.__name__, packed(method), traits_of(method)), cls.__name__)
    usual = plain(named_parameters(cls))
    held = blueprint.every_parameter
    return blueprint, {name: specs.text_of(value) for name, value in held.items() if value != usual.get(name)}


def find(name: str, read: Callable[[Path, str], Blueprint] = read_plugin) -> Blueprint:
    """A built-in method, or `my_file.py:MyClass`."""
    if name.lower() in BUILT_IN:
        home = f"benchmark.{BUILT_IN[name.lower()]}"
        return Blueprint(name.lower(), home, traits_of(built_in_class(home)))
    file, _, member = name.rpartition(":")
    if "[" in member or "=" in member:
        raise UsageError(f"{name}: write parameters as name[parameter=value,other=value], in quotes.")
    if name.endswith(".py"):
        raise UsageError(f"{name}: name the class too, as in {name}:MyClass.")
    if not file:
        raise unknown("method", name, BUILT_IN)
    return read(Path(file).expanduser(), member)
