"""What the user asked of their data, and the notes that collect what was decided for them."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from benchmark.datasets.errors import DataError
from benchmark.messages import unknown

CHOICES = {
    "samples": ("rows", "columns"),
    "header": ("yes", "no"),
    "decimal": ("point", "comma"),
    "unmatched": ("drop", "missing"),
    "unlabelled": ("drop",),
    "classes": ("literal", "caseless"),
    "leaks": ("keep",),
}
SEVERAL = ("views", "ids", "samples", "keep")  # these take a list, or text with + between its items


@dataclass(frozen=True)
class Request:
    path: Path | None  # None for arrays and frames
    views: Sequence[str] | None = None
    labels: str | None = None
    ids: Sequence[str] | None = None  # the columns, by heading or number; or "none"
    samples: Sequence[str] | None = None  # where they lie, for all views or for each
    keep: Sequence[str] | None = None  # columns that are features, whatever their headings
    header: str | None = None
    decimal: str | None = None
    observed: str | None = None  # the variable or file that says which samples have which views; or "none"
    unmatched: str | None = None
    unlabelled: str | None = None
    classes: str | None = None
    leaks: str | None = None
    need_labels: bool = True
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, path: Path | None, need_labels: bool = True, **options: Any) -> Request:
        given = {}
        for name, value in options.items():
            if name not in OPTIONS:
                raise DataError(str(unknown("option", name, [*OPTIONS, "source"])))
            if value is None:
                continue
            items = list(value) if isinstance(value, list | tuple) else [value]
            if name in SEVERAL and isinstance(value, str):
                items = value.split("+")
            items = [str(item).strip().casefold() if name in CHOICES else str(item).strip() for item in items]
            if name in CHOICES and not set(items) <= set(CHOICES[name]):
                raise DataError(f"{name}={value} is not one of {', '.join(CHOICES[name])}.")
            given[name] = items if name in SEVERAL else items[0]
        if "views" in given and len({view.casefold() for view in given["views"]}) < max(len(given["views"]), 1):
            raise DataError("views= must name each view once.")
        return cls(path, need_labels=need_labels, **given)  # type: ignore[arg-type]

    @property
    def by_position(self) -> bool:
        return [name.casefold() for name in self.ids or ()] == ["none"]

    def option(self, **changes: Any) -> str:
        """What settles a question: the argument quoted for a shell, or the keywords for Python."""
        chosen = {name: getattr(self, name) for name in OPTIONS} | changes
        if self.path is None:
            return ", ".join(f"{name}={value!r}" for name, value in changes.items())
        texts = {name: value if isinstance(value, str) else "+".join(value) for name, value in chosen.items() if value}
        return shlex.quote(f"{self.path}[{','.join(f'{name}={text}' for name, text in texts.items())}]")

    def either(self, name: str, values: Iterable[Any] | None = None) -> str:
        """The option with each of these values, or with each that it can take."""
        return " or ".join(self.option(**{name: value}) for value in (CHOICES[name] if values is None else values))

    def in_columns(self, views: Sequence[str]) -> dict[str, bool]:
        """By view, whether the user says that its samples are in columns. Empty if they do not say."""
        if self.samples and len(self.samples) not in (1, len(views)):
            raise DataError(f"samples= takes one value, or one for each of {', '.join(views)}.")
        sides = list(self.samples or ()) * len(views)
        return {name: side == "columns" for name, side in zip(views, sides, strict=False)}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


OPTIONS = [each.name for each in fields(Request) if each.name not in ("path", "need_labels", "notes")]
