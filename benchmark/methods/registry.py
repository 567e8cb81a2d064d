"""The methods by name, and what a spec such as `cca[ridge=1]` asks for."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark import specs
from benchmark.messages import UsageError, unknown
from benchmark.methods.blueprint import Blueprint, built_in_class
from benchmark.methods.plugins import Plugin
from benchmark.methods.traits import traits_of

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


def read_plugin(file: Path, member: str) -> Blueprint:
    """Imports the user's file into this process."""
    plugin = Plugin.read(file)
    classes = {name: value for name, value in vars(plugin.module()).items() if inspect.isclass(value)}
    if member not in classes:
        raise unknown("class", member, classes, str(file))
    traits = traits_of(classes[member])
    if not traits.embeds and not traits.supervised:
        raise UsageError(f"{file}:{member} needs a method fit_transform(views), which returns a row for each sample.")
    return Blueprint(member, plugin, traits)


def read_spec(text: str, read: Callable[[Path, str], Blueprint] = read_plugin) -> MethodSpec:
    """`read` finds a class in a user's file. A command passes one that does so in another process."""
    name, options = specs.parse(text)
    recipe = options.pop("recipe", None)
    blueprint = find(name, read)
    given: dict[str, Any] = {}
    for parameter, typed in options.items():
        is_word = typed.lower() == "none" and parameter in blueprint.traits.none_is_a_word
        given[parameter] = "none" if is_word else specs.value(typed)
    return MethodSpec(text, blueprint.with_parameters(given), recipe and recipe.strip("'\""))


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
