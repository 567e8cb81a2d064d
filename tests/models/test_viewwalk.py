import tracemalloc

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy, normalize

from benchmark.datasets import load
from benchmark.models.viewwalk import ViewWalk
from benchmark.models.viewwalk.inputs import Projector
from benchmark.models.viewwalk.network import matching
from benchmark.models.viewwalk.walks import Graph
from benchmark.protocols.masks import mask

GENERATOR = np.random.default_rng(0)


def test_matching_is_the_symmetric_cross_entropy_of_the_counted_rows():
    one, other = normalize(torch.tensor(GENERATOR.normal(size=(2, 1, 9, 4))), dim=3)
    logits = one[0, :6] @ other[0, :6].T / 0.5
    expected = (cross_entropy(logits, torch.arange(6)) + cross_entropy(logits.T, torch.arange(6))) / 2
    assert matching(one, other, 0.5, torch.arange(9)[None] < 6).item() == pytest.approx(expected.item())


def test_walks_end_as_the_power_of_the_transition_matrix_says():
    graph = Graph([torch.tensor(GENERATOR.normal(size=(12, 3)), dtype=torch.float32) for _ in range(2)], 3)
    step = sparse.csr_array((np.diff(graph.running_total), graph.targets, graph.starts)).toarray()
    np.testing.assert_allclose(step.sum(1), 1, atol=1e-6)
    ends = graph.walk(np.full(40_000, 5), 3, torch.Generator().manual_seed(0))
    np.testing.assert_allclose(np.bincount(ends, minlength=12) / 40_000, np.linalg.matrix_power(step, 3)[5], atol=0.01)


def test_a_projected_view_is_centred_with_unit_rows_and_zero_where_it_says_nothing():
    counts = GENERATOR.poisson(0.05, (200, 400)).astype(float)
    counts[:5] = 0
    counts[5:9] = np.nan
    rows = Projector("auto", np.float32).fit(counts).transform(counts)
    assert rows.shape == (200, 200) and not rows[:9].any()
    np.testing.assert_allclose(rows[9:].mean(0), 0, atol=1e-5)
    assert np.square(rows[9:]).sum(1).mean() == pytest.approx(1, rel=1e-3)


def test_new_rows_with_one_view_land_among_their_class():
    digits = load("handwritten")
    fitted = ViewWalk(steps=100, random_state=0).fit(
        [view[::2] for view in digits.views], observed=mask(1000, 2, 0.5, 0)
    )
    new = fitted.transform([view[1::2] for view in digits.views], mask(1000, 2, 1, 0))
    assert np.mean(digits.labels[::2][(new @ fitted.embedding_.T).argmax(1)] == digits.labels[1::2]) > 0.85


def test_it_trains_with_no_complete_row_and_with_an_empty_view():
    views = [GENERATOR.normal(size=(50, 4)), GENERATOR.normal(size=(50, 3)), np.zeros((50, 20))]
    assert np.isfinite(ViewWalk(steps=5).fit_transform(views, observed=mask(50, 3, 1, 0))).all()


def test_it_holds_no_matrix_of_all_pairs():
    views = [GENERATOR.normal(size=(12_000, 4)) for _ in range(2)]
    ViewWalk(steps=2).fit([view[:50] for view in views])  # the imports
    tracemalloc.start()
    with torch.profiler.profile(profile_memory=True) as profile:
        ViewWalk(steps=2, device="cpu").fit(views)
    _, numpy_peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(numpy_peak, *(event.self_cpu_memory_usage for event in profile.events())) < 12_000**2
