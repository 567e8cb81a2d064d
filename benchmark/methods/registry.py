"""The methods by name, and how one is built from its parameters."""

import importlib
import inspect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.messages import UsageError, unknown
from benchmark.methods.plugins import Plugin
from benchmark.records.fingerprints import module_fingerprint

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
SET_BY_THE_RUN = {"random_state": "--seeds", "seed": "--seeds", "device": "--device"}


@dataclass(frozen=True)
class Blueprint:
    """A class and its parameters, in a form that can be sent to a worker."""

    name: str  # a key of BUILT_IN, or the class's name in the plugin
    plugin: Plugin | None = None
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def cls(self) -> Any:
        if self.plugin:
            return getattr(self.plugin.module(), self.name)
        module, name = BUILT_IN[self.name].split(":")
        return getattr(importlib.import_module(f"benchmark.{module}"), name)

    @property
    def fingerprint(self) -> str:
        return self.plugin.fingerprint if self.plugin else module_fingerprint(self.cls.__module__)

    @property
    def title(self) -> str:
        return str(vars(self.cls).get("title", self.cls.__name__))

    @property
    def supervised(self) -> bool:
        return hasattr(self.cls, "decision_function")

    @property
    def stacks(self) -> bool:
        """Whether `fit_seeds` stands for `fit_transform`. It does not in a subclass that overrides only the latter."""
        for cls in self.cls.__mro__:
            if own := {"fit_seeds", "fit_transform", "fit", "_fit"} & vars(cls).keys():
                return "fit_seeds" in own and hasattr(self.cls, "stack_size")
        return False

    def defaults(self) -> dict[str, Any]:
        """The named parameters of the constructor, and of those that its **kwargs reach; None for no default."""
        every = [parameter for signature in reversed(self._signatures()) for parameter in signature]
        named = [p for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        return {p.name: None if p.default is p.empty else p.default for p in named}

    def refuse_unknown_parameters(self) -> None:
        for name in self.parameters:
            if name in SET_BY_THE_RUN:
                raise UsageError(f"{self.name}: {name} is set by {SET_BY_THE_RUN[name]}, for all methods alike.")
            if name not in self.defaults() and not any(map(_is_open, self._signatures()[-1:])):
                known = [known for known in self.defaults() if known not in SET_BY_THE_RUN]
                raise unknown("parameter", name, [*known, "recipe"], self.name)

    def build(self, seed: int, **context: Any) -> Any:
        """An estimator with that seed. Of `context`, such as the device, it gets what its constructor names."""
        named, context = set(self.defaults()), context | {"random_state": seed, "seed": seed}
        if list(map(_is_open, self._signatures())) == [True] and "seed" not in named:
            named.add("random_state")  # its **kwargs go to no parent that could refuse them
        estimator = self.cls(**self.parameters | {name: value for name, value in context.items() if name in named})
        if not named & {"random_state", "seed"} and hasattr(estimator, "__dict__"):
            vars(estimator)["random_state"] = seed
        return estimator

    def _signatures(self) -> list[list[inspect.Parameter]]:
        """The constructor's parameters, and then its parents', as far as each passes **kwargs on."""
        signatures = []
        for cls in (cls for cls in self.cls.__mro__[:-1] if "__init__" in vars(cls)):
            signatures.append(list(inspect.signature(cls.__init__).parameters.values())[1:])
            if not _is_open(signatures[-1]):
                break
        return signatures


def _is_open(signature: list[inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature)


def find(name: str) -> Blueprint:
    """A built-in method, or `my_file.py:MyClass`."""
    file, _, member = name.rpartition(":")
    if name.lower() in BUILT_IN:
        return Blueprint(name.lower())
    if "[" in member or "=" in member:
        raise UsageError(f"{name}: write parameters as name[parameter=value,other=value], in quotes.")
    if name.endswith(".py"):
        raise UsageError(f"{name}: name the class too, as in {name}:MyClass.")
    if not file:
        raise unknown("method", name, BUILT_IN)
    plugin = Plugin.read(Path(file).expanduser())
    classes = [key for key, value in vars(plugin.module()).items() if inspect.isclass(value)]
    if member not in classes:
        raise unknown("class", member, classes, file)
    blueprint = Blueprint(member, plugin)
    if not hasattr(blueprint.cls, "fit_transform") and not blueprint.supervised:
        raise UsageError(f"{name} needs a method fit_transform(views), which returns a row for each sample.")
    return blueprint
