"""Which views a seed hides. The rate is the share of incomplete rows, as in DSIMVC (Tang and Liu, ICML 2022).

For two views that is also COMPLETER's and DIVIDE's protocol.
"""

import numpy as np

STREAM = 1_414_213_562  # sets a mask's draws apart from a method's and the scoring's


def incomplete_rows(rows: int, rate: float) -> int:
    return int(rows * rate + 1e-9)


def mask(rows: int, views: int, rate: float, seed: int) -> np.ndarray:
    """(rows, views), true where observed. An incomplete row keeps 1 to V − 1 views: their number and set are uniform.

    A seed's mask at a higher rate hides all that it hides at a lower one.
    """
    generator = np.random.RandomState([STREAM, seed])  # its stream is frozen across NumPy versions
    turn = generator.permutation(rows)
    kept = generator.randint(1, views, rows)
    ranks = generator.random_sample((rows, views)).argsort(1)
    return (ranks < kept[:, None]) | (turn >= incomplete_rows(rows, rate))[:, None]
