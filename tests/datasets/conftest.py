import numpy as np
import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("BENCHMARK_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def abc():
    """Two views of 30 samples, and their three classes."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(30, 5)).round(4), rng.normal(size=(30, 3)).round(4), np.arange(30) % 3
