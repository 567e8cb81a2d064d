import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

import benchmark
from benchmark.datasets import load
from benchmark.models.core import limits
from benchmark.models.core.affinity import neighbour_graphs
from benchmark.models.core.approximate import approximate_neighbours
from benchmark.protocols.clustering import score_representation

DIGITS = load("handwritten")


@pytest.mark.parametrize("columns", [100, 456], ids=["as they are", "through their components"])
def test_nearly_all_true_neighbours_are_found_with_their_true_distances(columns):
    rows = np.hstack([view / view.std() for view in DIGITS.views])[:, :columns].astype(float) + 1e6
    squares, indices = approximate_neighbours(rows, 6)
    distances = NearestNeighbors(n_neighbors=6).fit(rows - 1e6).kneighbors()[0]
    assert np.isclose(np.sqrt(squares), distances).mean() > 0.98
    np.testing.assert_allclose(squares, np.square(rows[indices] - rows[:, None]).sum(2))


def test_copies_of_one_row_get_neighbours_other_than_themselves():
    rows = np.repeat(np.random.default_rng(0).normal(size=(4, 5)), 500, 0)
    _, indices = approximate_neighbours(rows, 70)
    assert indices.min() >= 0
    assert (indices != np.arange(2000)[:, None]).all()
    assert all(len(set(own)) == 70 for own in indices)


def test_the_approximate_graphs_are_nearly_the_exact_ones(monkeypatch):
    views = [torch.tensor((view - view.mean(0)) / view.std(0), dtype=torch.float32) for view in DIGITS.views]
    views[0][:100] = 0  # as a filled view is
    exact = neighbour_graphs(views, 6)
    monkeypatch.setattr(limits, "MOST_EXACT", 1000)
    for found, expected in zip(neighbour_graphs(views, 6), exact, strict=True):
        assert abs(found - expected)[100:].sum() < 0.03 * expected.sum()


@pytest.mark.parametrize("spec", ["spectral[n_classes=10]", "mdcr[sweeps=1]", "viewwalk[steps=40]"])
def test_a_graph_method_scores_alike_on_either_search(spec, monkeypatch):
    def scores():
        embedding = benchmark.method(spec, random_state=0).fit_transform(DIGITS.views)
        return score_representation(embedding, DIGITS.labels, [0])[0]["knn50"]

    exact = scores()
    monkeypatch.setattr(limits, "MOST_EXACT", 1000)
    assert scores() == pytest.approx(exact, abs=1)


@pytest.mark.parametrize("kind", ["a third filled", "tight clusters", "a curve", "20 dimensions"])
def test_an_index_is_found_that_suits_the_rows(kind):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(6000, 20))
    if kind == "a third filled":
        rows[4000:] = rows.mean(0)
    elif kind == "tight clusters":
        rows += 100 * generator.normal(size=(3, 20))[np.arange(6000) % 3]
    elif kind == "a curve":
        rows = np.sin(rows[:, :1] * np.arange(20) / 10)
    farthest = NearestNeighbors(n_neighbors=7).fit(rows).kneighbors(rows[:500])[0][:, -1:]
    found = np.sqrt(approximate_neighbours(rows, 6)[0][:500])
    assert (found <= farthest + 1e-6).mean() > 0.88
