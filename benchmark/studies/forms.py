"""How a study's table or figure is to look. Its manifest keeps this, so that `report` needs no study file."""

from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["table", "tsne", "convergence", "grid", "ranks"]
Layout = Literal["long", "wide", "classes"]


@dataclass(frozen=True)
class Reported:
    """A figure that the user copied from a paper."""

    dataset: str  # its title, or its name
    method: str
    metric: str
    mean: float
    std: float | None
    source: str
    missing: float = 0
    cite: str = ""  # a key of the user's bibliography


@dataclass(frozen=True, kw_only=True)
class Form:
    name: str
    kind: Kind = "table"
    study: str = ""  # the name of the file that asked for it
    typed: str = field(default="", compare=False)  # its path, as it was given
    position: int = 0  # in that file
    metrics: list[str]
    layout: Layout = "long"
    missing: list[float] = field(default_factory=list)  # the rates
    decimals: int = 2
    caption: str = ""
    note: bool = True
    std: bool = True
    reported: list[Reported] = field(default_factory=list)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    views: bool = False  # a t-SNE shows the views too
    table: str = ""  # that a diagram of ranks is drawn from
