from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from benchmark.datasets import from_arrays, load
from benchmark.protocols import clustering, signals, structure
from benchmark.protocols.clustering import PROTOCOL, Outcome, narrowed, score_representation


def agreement(truth, predicted):
    outcome = Outcome(None, truth, 0)
    vars(outcome)["clusters"] = predicted
    return {name: clustering.PROTOCOL.metric(name).function(outcome) for name in ("acc", "nmi", "f", "ri")}


def digits(text):
    return np.array(list(text), int)


def test_the_four_metrics_have_their_reference_values():
    expected = {"acc": 70, "nmi": 47.2798, "f": 41.3793, "ri": 62.2222}
    assert agreement(digits("0001112222"), digits("0011111122")) == pytest.approx(expected, abs=1e-4)


def test_nmi_is_the_arithmetic_variant():
    assert agreement(digits("001122"), digits("000011"))["nmi"] == pytest.approx(73.4, abs=0.05)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2, max_size=40))
def test_scores_ignore_the_clusters_names_and_agree_with_counting_every_pair(pairs):
    truth, predicted = np.array(pairs).T
    assert agreement(truth, 9 - predicted) == pytest.approx(agreement(truth, predicted))
    same_class, same_cluster = (pdist(labels[:, None]) == 0 for labels in (truth, predicted))
    f = 200 * np.sum(same_class & same_cluster) / max(1, same_class.sum() + same_cluster.sum())
    found = agreement(truth, predicted)
    assert (found["ri"], found["f"]) == pytest.approx((100 * np.mean(same_class == same_cluster), f))


def test_narrowing_keeps_every_distance_even_with_duplicate_rows():
    rows = np.random.default_rng(0).normal(size=(20, 300)).repeat(2, axis=0) + 1000
    assert narrowed(rows).shape == (40, 40)
    np.testing.assert_allclose(pdist(narrowed(rows)) ** 2, pdist(rows) ** 2, atol=1e-6)


def test_a_probe_is_never_its_own_neighbour():
    rows = np.random.default_rng(0).normal(size=(50, 3))
    assert set(Outcome(rows, np.arange(50), 0).neighbour_accuracy.values()) == {0}


def test_a_collapsed_representation_scores_chance():
    assert score_representation(np.ones((40, 100)), np.arange(40) % 2, [0])[0]["nmi"] < 10


def test_the_true_signals_score_one_on_the_toy_problem_only_in_their_own_blocks():
    toy = load("toy")
    right, swapped = (
        signals.PROTOCOL.score(toy.labels[:, order], {"blocks": [1, 1, 1]}, toy, [0])[0].scores
        for order in ([0, 1, 2], [0, 2, 1])
    )
    assert [right[name] for name in ("x", "z1", "z2")] == pytest.approx([1, 1, 1])
    assert swapped["z1"] == pytest.approx(abs(np.corrcoef(toy.labels[:, 1], toy.labels[:, 2])[0, 1]))


def test_trustworthiness_is_full_for_the_view_itself_and_half_for_noise():
    view, noise = np.random.default_rng(0).random((2, 300, 3))
    data = from_arrays([view, 2 * view])
    faithful, random = (
        structure.PROTOCOL.score(rows, {}, data, [0])[0].scores["trustworthiness"] for rows in (view, noise)
    )
    assert (faithful, random) == (pytest.approx(100, abs=0.1), pytest.approx(50, abs=4))


@pytest.mark.parametrize("clusters", [1, 3, 7])
def test_ari_and_purity_agree_with_counting_pairs_and_majorities(clusters):
    generator = np.random.default_rng(clusters)
    labels = generator.integers(4, size=80)
    found = (labels + generator.integers(2, size=80)) % clusters
    pairs = Counter((labels[i] == labels[j], found[i] == found[j]) for i, j in combinations(range(80), 2))
    a, b, c, d = pairs[True, True], pairs[True, False], pairs[False, True], pairs[False, False]
    ari = 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))  # Hubert and Arabie, 1985
    purity = sum(Counter(labels[found == each]).most_common(1)[0][1] for each in set(found)) / 80
    scores = PROTOCOL.scores_of(Outcome(None, labels, 0, own_clusters=found))
    assert (scores["ari"], scores["purity"]) == pytest.approx((100 * ari, 100 * purity))
