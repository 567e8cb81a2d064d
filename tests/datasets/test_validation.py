import numpy as np
import pytest

from benchmark.datasets import DataError, from_arrays


@pytest.mark.parametrize("row", [[1.0, 2.0, 3.0, 4.0, 5.0], [0.0, 0.0, 0.0, 0.0, 5.0]], ids=["dense", "sparse"])
def test_a_constant_view_is_refused_by_name(row):
    with pytest.raises(DataError, match="view flat is the same for every sample"):
        from_arrays({"sound": np.arange(12.0).reshape(6, 2), "flat": np.tile(row, (6, 1))})
