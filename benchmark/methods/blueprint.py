"""A method with its parameters, in a form that can be sent to a worker and built there."""

import importlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

from benchmark.messages import UsageError, unknown
from benchmark.methods.adapter import Adapter
from benchmark.methods.plugins import Plugin
from benchmark.methods.traits import SET_BY_THE_RUN, Traits, plain


@dataclass(frozen=True)
class Blueprint:
    name: str  # of a built-in method, or of the class in a plugin
    home: str | Plugin  # a built-in method's "module:Class"
    traits: Traits
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def plugin(self) -> Plugin | None:
        return self.home if isinstance(self.home, Plugin) else None

    @property
    def address(self) -> str:
        """Of a user's class; empty for ours."""
        return f"{self.plugin.path}:{self.name}" if self.plugin else ""

    @property
    def cls(self) -> Any:
        """The class, or the instance that the user gave."""
        if isinstance(self.home, Plugin):
            return getattr(self.home.module(), self.name)
        return built_in_class(self.home)

    @property
    def every_parameter(self) -> dict[str, Any]:
        """The given ones and the defaults, without the seed and the device."""
        every = self.traits.defaults | plain(self.parameters)
        return {name: value for name, value in every.items() if name not in SET_BY_THE_RUN}

    def with_parameters(self, parameters: dict[str, Any]) -> Self:
        self.refuse_unknown(list(parameters))
        return replace(self, parameters=parameters)

    def refuse_unknown(self, names: list[str]) -> None:
        for name in names:
            if name in SET_BY_THE_RUN:
                raise UsageError(f"{self.name}: {name} is set by {SET_BY_THE_RUN[name]}, for all methods alike.")
            if name not in self.traits.defaults and not self.traits.takes_any_parameter:
                known = [known for known in self.traits.defaults if known not in SET_BY_THE_RUN]
                raise unknown("parameter", name, [*known, "recipe"], self.name)

    def estimator(self, **parameters: Any) -> Any:
        """An unfitted estimator."""
        if self.plugin:
            return Adapter(self.cls, self.plugin.surroundings(), **self.parameters | parameters)
        return self.cls(**self.parameters | parameters)

    def for_seed(self, seed: int, **offered: Any) -> Any:
        """An unfitted estimator with that seed. Of what is offered, such as the device, it gets what it names."""
        taken = {name: value for name, value in offered.items() if name in self.traits.defaults}
        return self.estimator(random_state=seed, **taken)


def built_in_class(home: str) -> Any:
    module, name = home.split(":")
    return getattr(importlib.import_module(module), name)
