"""The toy problem of Ye et al., "Learning Multiple Views with Orthogonal Denoising Autoencoders", Algorithm 1."""

import numpy as np

from benchmark.datasets.dataset import Dataset


def toy() -> Dataset:
    """Two views that mix a shared signal x with a private one each, and end in the correlated noise c."""
    rng = np.random.default_rng(0)
    t = np.linspace(-1, 1, 101)
    x, z1, z2 = np.sin(2 * np.pi * t), np.cos(np.pi**2 * t), np.cos(5 * np.pi * t)
    c = 0.02 * np.sin(3.6 * np.pi * t)
    views = []
    for z in (z1, z2):
        mixed = rng.uniform(size=(20, 2)) @ np.stack([x, z]) + 0.01 * rng.standard_normal((20, len(t)))
        views.append(np.ascontiguousarray(np.vstack([mixed, c]).T))
    signals = np.column_stack([x, z1, z2, c])
    names = ("x", "z1", "z2", "c")
    return Dataset("toy", "toy", "generated", tuple(views), ("view 1", "view 2"), signals, names, has_card=True)
