"""Inputs of any size, to which nothing was tuned."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import savemat


def blobs(folder: Path, size: str) -> Path:
    """Ten classes in 20 hidden factors, seen through two noisy views that share the columns. `size` is ROWSxCOLUMNS."""
    rows, columns = map(int, size.split("x"))
    generator = np.random.default_rng(0)
    labels = np.arange(rows) % 10
    factors = (generator.normal(size=(10, 20))[labels] + generator.normal(size=(rows, 20))).astype(np.float32)
    views = {}
    for name in "ab":
        mixing = generator.standard_normal((20, columns // 2), np.float32)
        views[name] = factors @ mixing + 3 * generator.standard_normal((rows, columns // 2), np.float32)
    np.savez(path := folder / f"{size}.npz", **views, labels=labels)
    return path


def bag_of_words(folder: Path) -> Path:
    """Of Reuters' size: 18,758 documents of six topics in five languages, with Zipf's law for the words."""
    generator = np.random.default_rng(0)
    rows = 18_758
    length = 120
    labels = np.sort(generator.integers(6, size=rows))
    views = {}
    for number, width in enumerate((21_531, 24_892, 34_251, 25_506, 21_547), 1):
        frequencies = 1 / np.arange(10, width + 10)
        words = generator.choice(width, (rows, length), p=frequencies / frequencies.sum())
        words[:, :12] = (words[:, :12] + 500 * (1 + labels[:, None])) % width
        entries = np.ones(words.size), (np.repeat(np.arange(rows), length), words.ravel())
        views[f"X{number}"] = sparse.csc_array(entries, (rows, width))
    savemat(path := folder / "words.mat", views | {"y": labels})
    return path
