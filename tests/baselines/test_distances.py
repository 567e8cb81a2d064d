import numba
import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.metrics.pairwise import additive_chi2_kernel, manhattan_distances

from benchmark.baselines.mkl import distances as module
from benchmark.baselines.mkl.distances import distances
from benchmark.models.core.compiled import compiled

ORACLES = {"chi2": lambda a, b: -additive_chi2_kernel(a, b), "l1": manhattan_distances}
GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


def histograms(rows, seed):
    rng = np.random.default_rng(seed)
    counts = rng.random((rows, 37)) * (rng.random((rows, 37)) < 0.3) / 6
    counts[0] = 0
    return counts


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("device", ["cpu", "cpu:0", GPU])  # cpu:0 runs the GPU's code on CPU tensors
def test_distances_equal_scikit_learns(metric, layout, device, monkeypatch):
    monkeypatch.setattr(module, "CHUNK", 50_000)
    a, b = histograms(70, 0), histograms(150, 1)
    training = layout(b)
    np.testing.assert_allclose(distances(layout(a), training, metric, device), ORACLES[metric](a, b), atol=1e-5)
    np.testing.assert_allclose(distances(training, training, metric, device), ORACLES[metric](b, b), atol=1e-5)


def test_stored_zeros_are_empty_bins():
    rows = sparse.csr_array(([0.0, 1.0, 1.0], [0, 1, 2], [0, 2, 3]))
    np.testing.assert_allclose(distances(rows, rows, "chi2"), [[0, 2], [2, 0]], atol=1e-6)


def test_negative_values_are_refused():
    with pytest.raises(ValueError, match="negative"):
        distances(-np.eye(2), np.eye(2), "l1")


def test_a_loop_still_compiles_when_no_cache_folder_is_writable(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(lambda x: x + 1)(1) == 2
