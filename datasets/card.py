"""The facts about each named dataset. Each file in cards/ is one, and its name is the dataset's."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, model_validator
from pydantic.dataclasses import dataclass

from benchmark.datasets.errors import DataError

CARDS = Path(__file__).with_name("cards")
STRICT = ConfigDict(extra="forbid")
Descriptor = Literal["intensity", "Gabor", "GIST", "HOG"]  # the features that can be rebuilt from images


@dataclass(frozen=True, config=STRICT)
class Pin:
    """A file that can be downloaded."""

    name: str
    checksum: Annotated[str, Field(pattern=r"^(sha256|md5|git-blob):[0-9a-f]+$")]
    urls: tuple[str, ...]


@dataclass(frozen=True, config=STRICT)
class Source:
    """One form in which a dataset may be on a machine."""

    # It names the reader.
    kind: Literal["bundled", "published", "images", "pixels", "corel5k", "voc07", "wikipedia", "toy"]
    bundled: str = ""  # a file in bundled/
    files: tuple[Pin, ...] = ()
    supplied: tuple[str, ...] = ()  # glob patterns for a file, folder or archive that the user brings
    page: str = ""  # where the user finds it
    variables: tuple[str, ...] = ()  # the card's views, as the file names them
    labels: str | None = None
    layout_seen: bool = True  # false where the layout is known only from other people's loaders
    side: int = 0  # of the square images that features are rebuilt from

    @property
    def rebuilt(self) -> bool:
        return self.kind in ("images", "pixels")

    @property
    def generated(self) -> bool:
        return self.kind == "toy"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.bundled or self.files or self.supplied or self.generated):
            raise ValueError("a source needs `bundled`, `files` or `supplied`")
        if self.rebuilt and self.side < 1:
            raise ValueError("features that are rebuilt need the images' `side`")
        return self


@dataclass(frozen=True, config=STRICT)
class Card:
    name: str
    title: str
    samples: Annotated[int, Field(ge=2)]
    classes: Annotated[int, Field(ge=0)]
    views: Annotated[tuple[str, ...], Field(min_length=2)]
    credit: str
    terms: str
    sources: Annotated[tuple[Source, ...], Field(min_length=1)]  # the preferred one first
    usual: tuple[str, ...] = ()  # the views that papers use, if not all. `views=` gives the others
    widths: tuple[int, ...] = ()
    class_names: tuple[str, ...] = ()
    recipe: str = ""  # a method that has a recipe of this name runs it here when it is not tuned

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.class_names and len(self.class_names) != self.classes:
            raise ValueError(f"there are {len(self.class_names)} class_names for {self.classes} classes")
        if not set(self.usual) <= set(self.views):
            raise ValueError("`usual` must be among the `views`")
        for source in self.sources:
            if source.kind == "published" and source.variables and len(source.variables) != len(self.views):
                raise ValueError(f"a source names {len(source.variables)} variables for {len(self.views)} views")
            if source.rebuilt and (unknown := set(self.views) - set(get_args(Descriptor))):
                known = ", ".join(get_args(Descriptor))
                raise ValueError(f"{', '.join(sorted(unknown))} cannot be rebuilt from images; only {known} can")
        return self


@cache
def cards() -> dict[str, Card]:
    found = [read_card_file(path) for path in CARDS.glob("[!.]*.toml")]
    return {card.name: card for card in sorted(found, key=lambda card: card.name)}


def read_card_file(path: Path) -> Card:
    try:
        return TypeAdapter(Card).validate_python(
            tomllib.loads(path.read_text("utf-8")) | {"name": path.stem.casefold()}
        )
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"the card {path} is not TOML: {error}") from None
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc'])) or 'card'}: {each['msg']}" for each in error.errors()]
        raise DataError(f"the card {path} is wrong. {'; '.join(faults)}") from None
