import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans, spectral_clustering
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import benchmark
from benchmark.datasets import from_arrays
from benchmark.records.manifest import latest


class Clusters:
    def __init__(self, n_clusters=8, random_state=None):
        self.n_clusters, self.random_state = n_clusters, random_state

    def fit_predict(self, views):
        return KMeans(self.n_clusters, random_state=self.random_state).fit_predict(views[0])


class Attributes:
    """Sets what it is told to, for the rows of the workbench, whose classes are 0, 1, 2, 0, …"""

    def __init__(self, **fitted):
        self.fitted = fitted

    def fit(self, views):
        vars(self).update(self.fitted)


class Returns:
    def __init__(self, make):
        self.make = make

    def fit_transform(self, views):
        return self.make(views)


class Graph:
    def fit(self, views):
        self.affinity_ = kneighbors_graph(views[0], 8)


def scores(bench, method, **options):
    frame = bench.run(method, **{"metrics": ["acc", "purity", "knn50"], "seeds": 1} | options)
    return dict(zip(frame.metric, frame.value, strict=True))


def test_its_own_clusters_are_scored_as_they_are(bench):
    two_classes_joined = np.where(np.arange(60) % 3, "rest", "first")
    assert scores(bench, Attributes(labels_=two_classes_joined)) == pytest.approx({"acc": 200 / 3, "purity": 200 / 3})
    assert "gives its own clusters" in bench.text("tables/clustering.md")


def test_an_embedding_beside_them_serves_the_rest(bench):
    found = scores(bench, Attributes(labels_=np.arange(60), embedding_=np.eye(3)[np.arange(60) % 3]))
    assert found == pytest.approx({"acc": 5, "purity": 100, "knn50": 100})


def test_a_class_that_clusters_is_told_how_many_unless_its_instance_says(bench):
    bench.run(Clusters, Clusters(), Clusters(n_clusters=5), seeds=1)
    assert [row.parameters["n_clusters"] for row in latest(bench.out)["clustering"].rows] == [3, 3, 5]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.coo_array])
def test_an_affinity_gets_scikit_learns_spectral_clustering(bench, form):
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    labels = np.arange(300) // 150
    rings = (1 + 2 * labels[:, None]) * np.c_[np.cos(angles), np.sin(angles)]  # k-means cannot part them
    graph = np.exp(-2 * np.square(rings[:, None] - rings).sum(2))
    expected = 100 * adjusted_rand_score(labels, spectral_clustering(graph, n_clusters=2, random_state=0))
    data = from_arrays([rings, rings + 1], labels, leaks="keep")
    assert scores(bench, Attributes(affinity_=form(graph)), datasets=data, metrics=["ari"]) == {"ari": expected}
    assert expected == 100


def test_codes_for_each_view_are_joined(bench):
    assert scores(bench, Returns(tuple)) == scores(bench, Returns(np.hstack))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Returns(lambda views: views[0] @ views[0].T), "affinity_"),
        (Returns(lambda views: [view @ view.T for view in views]), "affinity_"),
        (Returns(lambda views: (views[0], np.zeros(60))), "one for each of the 2 views"),
        (Attributes(), "it gave nothing"),
        (Attributes(labels_=np.ones((60, 3))), "argmax"),
        (Attributes(labels_=np.full(60, np.nan)), "whole numbers"),
        (Attributes(affinity_=-np.ones((60, 60))), "negative"),
        (Attributes(affinity_=np.ones((60, 5))), "not (60, 60)"),
    ],
)
def test_what_cannot_be_scored_fails_with_its_cause(bench, method, message):
    (problem,) = bench.run(method, seeds=1).attrs["problems"]
    assert message in problem


@pytest.mark.filterwarnings("ignore")
def test_the_shared_checks_take_clusters_and_affinities():
    benchmark.check_method(Clusters)
    benchmark.check_method(Graph)
    with pytest.raises(AssertionError, match="loses the classes"):
        benchmark.check_method(Attributes(labels_=np.arange(150) // 50))


def test_embed_says_that_clusters_are_no_representation(bench):
    with pytest.raises(RuntimeError, match="embedding_"):
        benchmark.embed(bench.data, Clusters)
