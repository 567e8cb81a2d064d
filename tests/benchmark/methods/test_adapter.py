"""Every way to reach a user's class gives it the same inputs and the same seed."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import benchmark
from benchmark.methods.adapter import Adapter
from benchmark.records.manifest import latest
from benchmark.records.store import Store
from tests.benchmark.commands.test_run import tagged
from tests.benchmark.workbench import blobs

TELLTALE = """
import numpy as np

class Telltale:
    def __init__(self, n_classes=99, gain=1):
        self.n_classes, self.gain, self.start = n_classes, gain, np.random.normal()

    def fit_transform(self, views):
        import torch
        return self.gain * np.hstack(views) + self.n_classes + self.start + torch.rand(1).item()
"""
OWN_SCALING = """
import numpy as np

class Raw:
    def __init__(self, scaling=None):
        pass

    def transform(self, views):
        assert all(type(view) is np.ndarray and view.dtype == float for view in views)
        assert views[1].min() < 0
        return np.hstack(views)

    fit_transform = transform
"""
HINTED = """
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal
from benchmark.models.estimator import Method

if TYPE_CHECKING:
    from torch import Tensor

class Hinted:
    def __init__(self, size: int = 2, weights: Tensor | None = None):
        self.size = size

    def fit_transform(self, views: list[Tensor]) -> Tensor:
        return views[0][:, : self.size]

type Norm = Literal["none", "l2"]

@dataclass(kw_only=True, eq=False, repr=False)
class Ours(Method):
    norm: Norm = "l2"
    start: Tensor | None = None

    def _fit(self, views):
        return views[0][:, : 1 if self.norm == "none" else 2]
"""


def test_annotations_may_name_what_only_a_type_checker_imports(tmp_path):
    (tmp_path / "hinted.py").write_text(HINTED)
    views, _ = blobs()
    assert benchmark.method(f"{tmp_path}/hinted.py:Hinted[size=3]").fit_transform(views).shape[1] == 3
    assert benchmark.method(f"{tmp_path}/hinted.py:Ours[norm=none]").fit_transform(views).shape[1] == 1


def test_run_embed_and_method_give_the_same_output(bench):
    (bench.folder / "telltale.py").write_text(TELLTALE)
    spec, (views, labels) = f"{bench.folder}/telltale.py:Telltale[gain=2]", blobs()
    bench.run(spec)
    stored = Store(bench.out).fits(latest(bench.out)["clustering"].rows[0].fit_key)[2].array("output")
    np.testing.assert_allclose(np.ptp(stored, axis=0), 2)
    assert stored.max() < 20  # it was told of 3 classes
    np.testing.assert_array_equal(benchmark.embed(bench.data, spec, seed=2), stored)
    np.testing.assert_array_equal(benchmark.method(spec, random_state=2).fit_transform(views, labels), stored)


@pytest.mark.parametrize("suite", ["clustering", "voc"])
def test_a_class_with_its_own_scaling_gets_dense_unscaled_views_in_every_suite(bench, suite):
    (bench.folder / "raw.py").write_text(OWN_SCALING)
    data = tagged()
    views = (*data.views[:2], sparse.csr_array(data.views[2]))
    changes = {"views": views} | ({"train": None, "labels": data.labels.argmax(1)} if suite == "clustering" else {})
    data = type(data)(**{name: getattr(data, name) for name in data.__dataclass_fields__} | changes)
    assert bench.run(f"{bench.folder}/raw.py:Raw", suite=suite, datasets=data, seeds=1).attrs["problems"] == []


class Shifted:
    def __init__(self, shift=0.0):
        self.shift = shift

    def fit_transform(self, views):
        self.width_ = views[0].shape[1]
        return views[0] + self.shift


def test_it_is_an_estimator_through_which_the_users_attributes_show():
    method, views = clone(Adapter(Shifted, shift=1)), blobs()[0]
    assert method.get_params() == {"random_state": None, "shift": 1}
    assert not hasattr(method, "transform")
    method.shift = 5
    restored = pickle.loads(pickle.dumps(method.fit(views)))
    assert (restored.embedding_.min(), restored.width_, restored.shift) == (5, 6, 5)


def test_a_fit_leaves_the_callers_generators_as_they_were():
    np.random.seed(5)
    expected = np.random.random(2)
    np.random.seed(5)
    first = np.random.random()
    Adapter(Shifted, random_state=0).fit(blobs()[0])
    assert [first, np.random.random()] == expected.tolist()


def test_a_second_method_from_a_file_leaves_the_first_whole(bench):
    first = benchmark.method(bench.plugin).fit(blobs()[0])
    benchmark.method(f"{bench.plugin}[noise=1]")
    assert pickle.loads(pickle.dumps(first)).noise == 0.3
