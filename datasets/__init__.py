"""Named datasets and the user's own files, each read into a `Dataset`."""

from pathlib import Path

import numpy as np

from .canonical import canonical, class_indices
from .card import cards
from .dataset import Dataset
from .errors import DataError, DataMissing
from .toy import toy

__all__ = ["DataError", "DataMissing", "Dataset", "load"]


def load(name_or_path: str | Path, **options: object) -> Dataset:
    if name_or_path == "toy":
        return toy()
    card = cards()[str(name_or_path)]
    if card.sources[0].kind != "bundled":
        raise DataMissing(f"{card.name} is not on this machine")
    with np.load(Path(__file__).parent / "bundled" / "handwritten.npz") as file:
        views = tuple(canonical(file[view]) for view in card.views)
        labels, names = class_indices(file["labels"])
    return Dataset(card.name, card.title, "handwritten.npz", views, card.views, labels, names, has_card=True)
