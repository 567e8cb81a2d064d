"""The memory that may be used, the guard, and wide sparse data."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import pairwise_distances

import benchmark
from benchmark import machine
from benchmark.datasets import from_arrays
from benchmark.engine.scheduler import Scheduler
from benchmark.engine.vetting import Vetting
from benchmark.models.core import limits
from benchmark.protocols.clustering import score_representation
from tests.benchmark.workbench import blobs

GB = 2**30


@pytest.mark.parametrize(
    ("own", "file"),
    [
        ("0::/job/step", "job/memory.max"),
        ("4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
        ("0::/", "memory.max"),
    ],
)
def test_a_control_group_above_this_process_limits_it(tmp_path, monkeypatch, own, file):
    (tmp_path / "own").write_text(f"3:cpuset:/\n{own}\n")
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(f"{GB}\n")
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    assert machine.memory_limit() == GB


def test_slurm_limits_the_memory_and_the_cores(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "1024")
    assert (machine.cores(), machine.memory_limit()) == (1, GB)


def words(rows, width, density, seed=0):
    """Counts whose first columns follow the class."""
    rng, labels = np.random.default_rng(seed), np.arange(rows) % 3
    noise = sparse.random_array((rows, width), density=density, rng=rng, format="csr")
    topic = sparse.csr_array((np.full(rows, 9.0), (np.arange(rows), labels)), (rows, width))
    return noise + topic, labels


def test_what_would_not_fit_is_refused_before_any_training(bench, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "8192")
    (view, labels), other = words(20_000, 25_000, 1e-4), words(20_000, 25_000, 1e-4, 1)[0]
    data = from_arrays([view, other], labels)
    for method in (bench.plugin, "featconcat[scaling=zscore]", "dcca"):
        with pytest.raises(benchmark.UsageError, match=r"cannot take 20,000 rows of 50,000 features.* GB"):
            bench.run("pca", method, datasets=data)
        assert bench.fitted == []


@pytest.mark.parametrize(("memory", "most"), [(1e12, 3), (0, 1)])
def test_jobs_run_side_by_side_only_as_far_as_memory_allows(bench, monkeypatch, memory, most):
    counts, dispatch = [], Scheduler._dispatch
    monkeypatch.setattr(Scheduler, "_dispatch", lambda self: dispatch(self) or counts.append(len(self.running)))
    bench.memory, bench.has_room = memory, lambda device: True
    assert len(bench.run(bench.plugin)) == 12
    assert counts[0] == most


def test_a_gpus_stack_reserves_the_host_memory_that_its_fitted_seeds_hold(bench, monkeypatch):
    verdicts, of = [], Vetting.of
    monkeypatch.setattr(Vetting, "of", lambda self, cell: verdicts.append(of(self, cell)) or verdicts[-1])
    spec = "dcca[epochs=1,n_components=2,hidden=[64]]"
    views, labels = blobs()
    wide = [np.tile(view, 200) for view in views]
    bench.run(spec, datasets=from_arrays(wide, labels), seeds=1)
    fitted = benchmark.method(spec).fit(wide)
    held = fitted.embedding_.nbytes + sum(weight.nbytes for weight in fitted.weights_.values())
    verdict = verdicts[0]
    assert verdict.memory_for(1) == verdict.memory_for(5)
    assert 25 * held * 0.9 < verdict.memory_for(30) - verdict.memory_for(5) < 25 * held * 4


@pytest.mark.parametrize("spec", ["featconcat", "pca[n_components=5]", "spectral[n_classes=3]", "single-view"])
def test_views_that_stay_sparse_give_the_scores_of_dense_ones(bench, monkeypatch, spec):
    (view, labels), other = words(120, 300, 0.05), words(120, 200, 0.05, 1)[0]
    data = from_arrays([view, other], labels)
    dense = bench.run(spec, datasets=data, out=bench.folder / "dense")
    expected = benchmark.method(spec).fit_transform(data.views)
    monkeypatch.setattr(limits, "MOST_MADE_DENSE", 0)
    method = benchmark.method(spec)
    found = method.fit_transform(data.views)
    assert all(method.sparse_)
    distances = [pairwise_distances(each) for each in (found, expected)]
    np.testing.assert_allclose(*distances, atol=1e-6)
    assert score_representation(found, labels, [0]) == [pytest.approx(score_representation(expected, labels, [0])[0])]
    np.testing.assert_allclose(bench.run(spec, datasets=data).value, dense.value)
