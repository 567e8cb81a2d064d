"""PASCAL VOC 2007's average precision: the mean over r = 0, 0.1, …, 1 of the highest precision at recall ≥ r.

Everingham, Van Gool, Williams, Winn and Zisserman, "The PASCAL Visual Object Classes (VOC) Challenge", IJCV 2010.
"""

import numpy as np
from numpy.typing import ArrayLike


def average_precision(truth: ArrayLike, scores: ArrayLike) -> float:
    """The AP of one class, or NaN if it has no positive row. `truth` is +1, -1, or 0 for a row that is left out."""
    truth, scores = np.asarray(truth), np.asarray(scores, dtype=float)
    if truth.ndim != 1 or truth.shape != scores.shape:
        raise ValueError(f"AP needs one label and one score a row, and got shapes {truth.shape} and {scores.shape}")
    if not np.isfinite(scores).all():
        raise ValueError("AP needs finite scores")
    positive, scores = truth[truth != 0] > 0, scores[truth != 0]
    if not positive.any():
        return float("nan")
    order = np.argsort(-scores)
    # Tied rows are retrieved together, so the curve has a point only at the last of them.
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = positive[order].cumsum()[ends]
    precision = hits / (ends + 1)
    # In floating point 3 * 0.1 exceeds 3 / 10, so recalls are compared in integers.
    return float(np.mean([precision[10 * hits >= tenths * hits[-1]].max() for tenths in range(11)]))
