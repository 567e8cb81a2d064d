import re
import shlex

import numpy as np
import pandas as pd
import pytest

from benchmark.datasets import DataError, from_arrays, load


class Study:
    """Two views and the labels of 30 named samples, to be saved in other ways."""

    def __init__(self, abc, folder):
        a, b, self.y = abc
        self.folder = folder
        self.ids = pd.Index([f"TCGA-{number:02}" for number in range(30)], name="sample")
        self.a = pd.DataFrame(a, self.ids).add_prefix("f")
        self.b = pd.DataFrame(b, self.ids).add_prefix("g")
        self.labels = pd.DataFrame({"label": np.array(["ant", "bee", "wasp"])[self.y]}, self.ids)

    def digest(self, rows=slice(None)):
        return from_arrays([self.a.to_numpy()[rows], self.b.to_numpy()[rows]], self.y[rows]).digest

    def save(self, options=None, **changes):
        """None leaves a file out."""
        for name, frame in ({"a": self.a, "b": self.b, "labels": self.labels} | changes).items():
            if frame is not None:
                frame.to_csv(self.folder / (name if "." in name else f"{name}.csv"), **options or {})
        return self.folder


@pytest.fixture
def study(abc, tmp_path):
    return Study(abc, tmp_path)


@pytest.fixture
def hints():
    def follow(path, cause, **options):
        """What each option that the refusal offers gives, pasted as it is printed."""
        with pytest.raises(DataError, match=cause) as error:
            load(path, **options)
        offered = re.findall(r"'[^']+\[\w+=[^']+\]'", str(error.value))
        assert offered, error.value
        return [load(shlex.split(hint)[0], **options) for hint in offered]

    return follow
