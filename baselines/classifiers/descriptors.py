"""What a view's name says about its values, and how each kind of view is prepared for a kernel."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from sklearn.preprocessing import normalize

from benchmark.models.core.scaling import View, as_dense

# words: a histogram of quantised local descriptors. colour: a histogram of pixels. vector: GIST, or anything unknown.
Kind = Literal["tags", "words", "colour", "vector"]
TEXTS = ("tag", "text", "texts", "txt")
KINDS: dict[str, Kind] = {
    "tags": "tags",
    "annot": "tags",
    "sift": "words",
    "densesift": "words",
    "harrissift": "words",
    "densehue": "words",
    "harrishue": "words",
    "rgb": "colour",
    "hsv": "colour",
    "lab": "colour",
}


def kind(name: str) -> Kind:
    """The suffix V3H1 marks the same descriptor over three horizontal bands."""
    return KINDS.get(name.lower().removesuffix("v3h1"), "vector")


def tag_view(names: Sequence[str]) -> int:
    """The one that is named as tags or text, or else the last."""
    named = [index for index, name in enumerate(names) if kind(name) == "tags" or name.lower() in TEXTS]
    return named[0] if named else len(names) - 1


def dense(view: View) -> np.ndarray:
    return np.asarray(as_dense(view), np.float32)


def normalised(view: View, name: str) -> View:
    """A histogram with rows that sum to 1; any other view as it is."""
    return normalize(view, "l1") if is_histogram(name) else view


def rooted(view: View, name: str) -> View:
    """A histogram normalised and square-rooted, so that dot products are Hellinger's kernel; any other as it is."""
    return normalised(view, name) ** 0.5 if is_histogram(name) else view


def is_histogram(name: str) -> bool:
    return kind(name) in ("words", "colour")
