"""Features computed from a dataset's images, and kept in the cache."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path, PurePath

import numpy as np

from benchmark.atomic import atomically
from benchmark.datasets.card import Card, Source
from benchmark.datasets.dataset import Dataset
from benchmark.datasets.errors import DataError, decoding, reading
from benchmark.datasets.readers.archives import members
from benchmark.datasets.readers.containers import read_mat, read_npz
from benchmark.datasets.readers.names import natural
from benchmark.datasets.storage import cache_folder
from benchmark.datasets.validation import validated

IMAGES = (".jpg", ".jpeg", ".pgm", ".png")


def from_images(card: Card, source: Source, root: Path) -> Dataset:
    """From a folder or archive with one folder a class."""

    def wanted(path: PurePath) -> bool:
        return path.parent.name in card.class_names and path.suffix.lower() in IMAGES

    files = {(card.class_names.index(path.parent.name), path.name): data for path, data in members(root, wanted)}
    order = sorted(files, key=lambda key: (key[0], natural(key[1])))

    def images() -> np.ndarray:
        from benchmark.datasets.features.descriptors import decode

        decoded = []
        for label, name in order:
            with reading(f"{card.class_names[label]}/{name}"), decoding("an image"):
                decoded.append(decode(files[label, name], source.side))
        return np.stack(decoded)

    with reading(root):
        if len(files) != card.samples:
            raise DataError(f"found {len(files)} of {card.title}'s {card.samples} images. Supply the whole set.")
        labels = np.array([label for label, _ in order])
        return _rebuilt(card, source, root, (files[key] for key in order), images, labels)


def from_pixels(card: Card, source: Source, path: Path) -> Dataset:
    """From a .mat file with one image a row, in MATLAB's column-major order."""
    with reading(path):
        variables = read_mat(path, [])
        pixels = variables.get(source.variables[0])
        labels = variables.get(str(source.labels))
        if pixels is None or labels is None or pixels.shape != (card.samples, source.side**2):
            raise DataError(f"expected {source.variables[0]}, {card.samples} × {source.side**2}, and {source.labels}.")
        images = pixels.reshape(-1, source.side, source.side).transpose(0, 2, 1).astype(np.float32)
        return _rebuilt(card, source, path, [images.tobytes()], lambda: images, labels)


def _rebuilt(
    card: Card,
    source: Source,
    path: Path,
    inputs: Iterable[bytes],
    images: Callable[[], np.ndarray],
    labels: np.ndarray,
) -> Dataset:
    origin = hashlib.sha256(repr((card.views, source.side)).encode())
    for data in inputs:
        origin.update(data)
    views = _cached(card, origin.hexdigest(), images)
    return replace(validated(card.name, path.name, views, labels), images=origin.hexdigest())


def _cached(card: Card, origin: str, images: Callable[[], np.ndarray]) -> dict[str, np.ndarray]:
    """The card's views, under a key that covers the images, the feature code and its libraries."""
    key = hashlib.sha256(Path(__file__).with_name("descriptors.py").read_bytes())
    key.update(repr((origin, *map(version, ("numpy", "scipy", "pillow", "scikit-image")))).encode())
    path = cache_folder() / card.name / f"rebuilt-{key.hexdigest()[:20]}.npz"
    with suppress(DataError, OSError):
        return read_npz(path, [])

    from benchmark.datasets.features.descriptors import describe

    pixels = images()
    views = {view: describe(view, pixels) for view in card.views}
    # A cache that cannot be written only costs time.
    with suppress(OSError), atomically(path) as partial:
        np.savez(partial, **views)  # type: ignore[arg-type]
    return views
