import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmark.protocols.nearest import nearest_in_dense

ROWS = np.random.default_rng(0).normal(size=(900, 30))
CASES = {
    "ordinary": ROWS,
    "beyond float32's range": 1e60 * ROWS,
    "tight groups far apart": 1e-4 * ROWS + 10 * np.sign(ROWS[:, :1]),
    "one far row": np.vstack([ROWS, 1e6 * ROWS[:1]]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_nearest_row_is_the_one_that_float64_finds(case):
    probes, gallery = np.split(CASES[case], [600])
    np.testing.assert_array_equal(nearest_in_dense(probes, gallery), cdist(probes, gallery).argmin(1))
