"""Each probe's nearest row of the gallery, exactly."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

BLOCK = 256  # probes at a time
ROUNDING = 4 * np.finfo(np.float32).eps


def nearest_in_dense(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """Products in float32 settle nearly every probe. One that their rounding could mislead is searched in float64."""
    unit = max(np.abs(probes).max(initial=0), np.abs(gallery).max()) or 1
    halves = np.square(gallery / unit).sum(1) / 2
    # a·b − ‖b‖²/2 orders the b as their distances from a do, in reverse.
    left = np.column_stack([probes / unit, np.ones(len(probes))]).astype(np.float32)
    right = np.vstack([gallery.T / unit, -halves]).astype(np.float32, order="C")
    largest = np.linalg.norm(probes / unit, axis=1) * np.sqrt(2 * halves.max()) + halves.max()
    doubt = ROUNDING * np.sqrt(len(right)) * largest
    nearest = np.empty(len(probes), int)
    leads = np.empty(len(probes))
    for start in range(0, len(probes), BLOCK):
        block = slice(start, start + BLOCK)
        closeness = left[block] @ right
        nearest[block] = closeness.argmax(1)
        winners = np.arange(len(closeness)), nearest[block]
        best = closeness[winners]
        closeness[winners] = -np.inf
        leads[block] = best - closeness.max(1)
    if (close := leads <= doubt).any():
        nearest[close] = pairwise_distances_argmin(probes[close], gallery)
    return nearest


def nearest_from_lists(rows: Any, lists: np.ndarray, probe: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """As an index of `rows`, given each row's nearest others in order. A probe with none in the gallery is searched."""
    listed = lists[probe]
    in_gallery = np.isin(listed, gallery)
    nearest = listed[np.arange(len(probe)), in_gallery.argmax(1)]
    if (left := ~in_gallery.any(1)).any():
        nearest[left] = gallery[pairwise_distances_argmin(rows[probe[left]], rows[gallery])]
    return nearest
