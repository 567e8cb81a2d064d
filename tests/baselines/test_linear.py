"""The baselines without a network, against reference values from independent implementations."""

import warnings

import numpy as np
import pytest
from scipy import linalg
from sklearn import decomposition
from sklearn.preprocessing import minmax_scale, normalize

from benchmark.baselines.cca import CCA
from benchmark.baselines.dmf_mvc import DMFMVC
from benchmark.baselines.mdcr import MDcR
from benchmark.baselines.pca import PCA
from benchmark.baselines.spectral import Spectral
from benchmark.datasets import load
from benchmark.models.core.neighbours import heat_graph
from benchmark.protocols.clustering import score_representation


@pytest.fixture(scope="module")
def views():
    return load("handwritten").views


def test_cca_finds_the_reference_correlations(views):
    correlations = CCA().fit(views).correlations_
    np.testing.assert_allclose(correlations[:3], [0.999167, 0.998368, 0.997672], atol=1e-6)
    assert correlations.sum() == pytest.approx(9.932323, abs=1e-6)


def test_cca_takes_more_features_than_rows(views):
    few = [minmax_scale(view.astype(float))[::20] for view in views]
    assert CCA(ridge=0.1, scaling="none").fit(few).correlations_.sum() == pytest.approx(8.500548, abs=1e-6)


@pytest.mark.parametrize("count", [2, 3])
def test_cca_solves_the_generalised_eigenproblem(count):
    generator = np.random.default_rng(0)
    shared = generator.normal(size=(200, 3)) * [3, 2, 1]
    views = [shared @ generator.normal(size=(3, d)) + generator.normal(size=(200, d)) for d in (8, 6, 7)[:count]]
    within = linalg.block_diag(*(np.cov(view.T) for view in views))
    directions = linalg.eigh(np.cov(np.hstack(views).T), within)[1][:, :-4:-1]
    weights = np.split(directions, np.cumsum([view.shape[1] for view in views[:-1]]))
    theirs = np.hstack([view @ weight for view, weight in zip(views, weights, strict=True)])
    ours = CCA(n_components=3, ridge=0).fit_transform(views)
    np.testing.assert_allclose(np.abs(np.corrcoef(ours.T, theirs.T).diagonal(3 * count)), 1, atol=1e-6)


def test_cca_finds_no_correlation_in_held_out_noise():
    noise = np.random.default_rng(0).normal(size=(2, 2200, 40))
    method = CCA(n_components=1).fit(list(noise[:, :200]))
    assert np.corrcoef(method.embedding_.T)[0, 1] > 0.6
    assert abs(np.corrcoef(method.transform(list(noise[:, 200:])).T)[0, 1]) < 0.07


def test_the_heat_graph_has_the_reference_size_and_weight(views):
    graph = heat_graph(normalize(minmax_scale(views[0].astype(float))), 5)
    assert (graph.nnz, graph.sum()) == (14566, pytest.approx(12904.6712, rel=1e-6))


def test_mdcr_climbs_to_the_reference_objective(views):
    history = MDcR().fit(views).history_
    np.testing.assert_allclose(history[[0, -1]], [109215581.4, 109741426.2], rtol=1e-6)
    assert len(history) == 1 + 11
    assert (np.diff(history) >= 0).all()


def test_mdcr_is_unchanged_by_padding_a_view_past_its_rows():
    narrow = list(np.random.default_rng(0).random((2, 40, 12)))
    wide = [np.pad(view, [(0, 0), (0, 50)]) for view in narrow]
    np.testing.assert_allclose(*(abs(MDcR(n_components=3).fit_transform(views)) for views in (narrow, wide)), atol=1e-8)


def test_dmf_mvc_follows_the_authors_objective(views):
    method = DMFMVC(layers=[50]).fit(views)
    expected = [12.766110, 12.892544, 12.776844, 12.456735, 12.253597]
    np.testing.assert_allclose(method.history_[[0, 1, 9, 49, 99]], expected, rtol=1e-6)
    np.testing.assert_allclose(method.view_weights_, [0.753101, 0.246899], atol=1e-6)


def test_dmf_mvc_copes_with_an_empty_sample_and_shares_work_among_seeds():
    views = list(np.random.default_rng(0).random((2, 50, 12)))
    views[0][3] = 0
    method = DMFMVC(layers=[8, 4], iterations=10, random_state=7)
    alone = method.fit_transform(views)
    assert np.isfinite(alone).all()
    np.testing.assert_array_equal(alone, method.fit_seeds(views, [6, 7])[1].embedding_)


@pytest.mark.parametrize("rows", [20, 200])
def test_pca_agrees_with_scikit_learn(rows):
    views = list(np.random.default_rng(0).random((2, rows, 30)))
    expected = decomposition.PCA(5, svd_solver="full").fit_transform(minmax_scale(np.hstack(views)))
    np.testing.assert_allclose(abs(PCA(n_components=5).fit_transform(views)), abs(expected), atol=1e-8)


@pytest.mark.parametrize("rows", [200, 4200])
def test_spectral_separates_a_graph_in_pieces_without_a_warning(rows):
    labels = np.arange(rows) % 5
    views = [10 * np.eye(5)[labels] + np.random.default_rng(seed).random((rows, 5)) for seed in range(2)]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        embedding = Spectral(n_classes=5).fit_transform(views)
    assert score_representation(embedding, labels, [0])[0]["acc"] == 100


def test_default_cca_finds_classes_and_not_noise_when_there_are_more_features_than_rows():
    generator, labels = np.random.default_rng(0), np.arange(90) % 3
    views = [0.4 * generator.normal(size=(3, d))[labels] + generator.normal(size=(90, d)) for d in (300, 200)]
    method = CCA().fit(views)
    assert method.correlations_.max() < 0.9
    assert score_representation(method.embedding_, labels, [0])[0]["acc"] > 95


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("cls", [CCA, DMFMVC])
def test_a_view_of_one_feature_does_not_cut_the_others_down(cls, place):
    generator, labels = np.random.default_rng(0), np.arange(200) % 5
    views = [generator.normal(size=(5, d))[labels] + 0.5 * generator.normal(size=(200, d)) for d in (40, 30)]
    views.insert(place, generator.normal(size=(200, 1)))
    assert score_representation(cls(random_state=0).fit_transform(views), labels, [0])[0]["acc"] > 95
