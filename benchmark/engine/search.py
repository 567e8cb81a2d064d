"""Draws a sweep's trials with Optuna. The study is replayed from its seed, and the store skips what is done."""

import copy
import json
import math
from typing import Any

from benchmark.messages import UsageError

TPE_ROUND = 4  # trials asked for at once. It is fixed, so that the trials do not depend on the number of workers


class Search:
    """Trial 0 is the untuned method, so tuning never loses to it on the sweep's own seeds."""

    def __init__(self, space: dict[str, Any], start: dict[str, Any], sampler: str, seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        if sampler == "tpe":
            made: Any = optuna.samplers.TPESampler(seed=seed, n_startup_trials=7)
        else:
            made = optuna.samplers.RandomSampler(seed)
        self.study = optuna.create_study(direction="maximize", sampler=made)
        self.start = start
        self.space = space
        self.distributions = {name: _distribution(name, values) for name, values in self.space.items()}
        self.round = TPE_ROUND if sampler == "tpe" else None
        self.asked: list[Any] = []  # Optuna's trials; None for the untuned method
        self.drawn: list[dict[str, Any]] = []  # their parameters

    def ask(self, budget: int) -> list[dict[str, Any]]:
        """The parameters of the next trials, which may run side by side."""
        done = len(self.asked)
        for number in range(done, min(done + (self.round or budget), budget)):
            trial = self.study.ask(self.distributions) if number else None
            self.asked.append(trial)
            self.drawn.append(self._parameters(trial.params if trial else {}))
        return self.drawn[done:]

    def tell(self, number: int, value: float) -> None:
        """NaN marks a trial that failed."""
        # TPE never reads a trial that is told as failed, and would keep proposing that region.
        if trial := self.asked[number]:
            self.study.tell(trial, -math.inf if math.isnan(value) else value)

    def _parameters(self, drawn: dict[str, Any]) -> dict[str, Any]:
        parameters = copy.deepcopy(self.start)
        for key, value in sorted(drawn.items()):
            if isinstance(self.space[key], list):
                value = copy.deepcopy(self.space[key][value])
            elif isinstance(value, float):
                value = min(max(float(f"{value:.3g}"), self.space[key][0]), self.space[key][1])
            name, _, index = key.partition(".")
            if index:
                parameters[name][int(index)] = value
            else:
                parameters[name] = value
        return parameters


def plain_space(space: dict[str, Any]) -> dict[str, Any]:
    return {name: _plain(name, space[name]) for name in sorted(space)}


def _plain(name: str, values: Any) -> Any:
    """A space's entry in numbers, text and lists, which a key and a recipe can hold. A range stays a tuple."""
    try:
        plain = json.loads(json.dumps(values, default=lambda x: list(x) if isinstance(x, range) else x.tolist()))
    except AttributeError, TypeError:
        raise UsageError(f"search_space[{name!r}] may hold only numbers, text and lists of them.") from None
    return tuple(plain) if isinstance(values, tuple) else plain


def _distribution(name: str, values: Any) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    try:
        if isinstance(values, list):  # by position, since Optuna's choices cannot be lists
            return CategoricalDistribution(range(len(values)))
        low, high, *scale = values
        if scale not in ([], ["log"]):
            raise ValueError(scale)
        kind = IntDistribution if isinstance(low, int) and isinstance(high, int) else FloatDistribution
        return kind(low, high, log=bool(scale))
    except TypeError, ValueError:
        forms = 'a list of choices, (low, high) or (low, high, "log")'
        raise UsageError(f"search_space[{name!r}] is {values!r}, and must be {forms}.") from None
