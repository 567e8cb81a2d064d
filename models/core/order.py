"""Most of the field's files are sorted by class, so whatever breaks a tie by position would read the labels.

The built-in methods and the scoring therefore see the rows in one fixed order that has nothing to do with the file's.
"""

import numpy as np

SEED = 2_718_281_828  # no table, sweep or split draws from it


def shuffled(rows: int) -> np.ndarray:
    # RandomState's stream is frozen across NumPy versions, and Generator's is not.
    return np.random.RandomState(SEED).permutation(rows)


def unshuffled(rows: int) -> np.ndarray:
    """What puts shuffled rows back in their given order."""
    return np.argsort(shuffled(rows))
