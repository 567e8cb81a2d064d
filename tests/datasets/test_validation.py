import numpy as np
import pytest

from benchmark.datasets import DataError, from_arrays
from benchmark.datasets.readers.files import read_files
from benchmark.datasets.readers.request import Request
from benchmark.datasets.readers.text import read_table


@pytest.mark.parametrize("row", [[1.0, 2.0, 3.0, 4.0, 5.0], [0.0, 0.0, 0.0, 0.0, 5.0]], ids=["dense", "sparse"])
def test_a_constant_view_is_refused_by_name(row):
    with pytest.raises(DataError, match="view flat is the same for every sample"):
        from_arrays({"sound": np.arange(12.0).reshape(6, 2), "flat": np.tile(row, (6, 1))})


def test_points_that_may_mark_thousands_are_refused_and_fixed_decimals_are_not(tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text("a;b\n2.064;3.560\n1.649;684\n7;2.186\n")
    with pytest.raises(DataError, match=r"the mark in 2\.064 could be for decimals or thousands"):
        read_table(path, Request(path))
    assert read_table(path, Request(path, decimal="comma")).values[0].tolist() == [2064, 3560]
    path.write_text("0;1\n2.064;3\n1.649;684\n7.000;2\n")
    assert read_files({"a": path}, ["a"], [], Request(path))["a"].values[-1].tolist() == [7, 2]
