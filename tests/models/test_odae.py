import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmark.datasets import load
from benchmark.models.odae import ODAE, voc_space
from benchmark.models.odae.network import correlation_penalty


def mixtures(rows, widths=(12, 7, 9), seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((rows, 3))
    return [factors @ rng.standard_normal((3, width)) + 0.1 * rng.standard_normal((rows, width)) for width in widths]


def small(**parameters):
    return ODAE(**{"shared": 3, "private": 2, "steps": 20, "precision": "float32", "random_state": 0} | parameters)


def toy_correlations(**parameters):
    """Mean |correlation| between Y, Z_1, Z_2, x, z_1, z_2 and c."""
    toy = load("toy")
    fits = ODAE.from_recipe("toy", steps=1500, **parameters).fit_seeds(toy.views, range(5))
    return np.mean([abs(np.corrcoef(fit.embedding_, toy.labels, rowvar=False)) for fit in fits], 0)


def test_the_toy_signals_are_recovered():
    assert toy_correlations().diagonal(3)[:3].min() >= 0.93


def test_the_penalty_frees_the_toys_private_codes_of_the_shared_one():
    correlations = toy_correlations(orthogonality=1.0)
    assert correlations[0, 1:3].max() < 0.05
    assert correlations.diagonal(3)[:3].min() >= 0.93


def test_another_view_moves_the_shared_code_and_no_private_code_but_its_own():
    views = mixtures(50)
    odae = small(private=[2, 1, 4]).fit(views)
    moved = (odae.transform([views[0], views[1][::-1], views[2]]) != odae.transform(views)).any(0)
    assert odae.blocks_ == [3, 2, 1, 4]
    assert moved.tolist() == np.repeat([True, False, True, False], odae.blocks_).tolist()


def test_the_representation_is_affine_as_it_precedes_the_activation():
    views = mixtures(50)
    odae = small().fit(views)
    np.testing.assert_allclose(
        odae.transform([(view[:1] + view[1:2]) / 2 for view in views])[0], odae.embedding_[:2].mean(0), atol=1e-5
    )


@pytest.mark.parametrize(("activation", "s", "floor"), [("sigmoid", expit, 0), ("tanh", np.tanh, -1)])
def test_the_error_is_that_of_the_papers_decoder(activation, s, floor):
    views = mixtures(50)
    odae = small(activation=activation, scaling="none").fit(views)
    shared, *private = np.split(odae.embedding_, [3, 5, 7], axis=1)
    for v, (view, error) in enumerate(zip(views, odae.reconstruction_error(views), strict=True)):
        weight, bias = (odae.weights_[f"branches.{v}.decoder.{name}"][0] for name in ("weight", "bias"))
        output = s((s(np.hstack([shared, private[v]])) - s(0)) @ weight + bias)
        rebuilt = np.interp(output, (floor, 1), (view.min(), view.max()))
        assert error == pytest.approx(np.square(rebuilt - view).sum(1).mean() / view.var(0).sum(), rel=1e-4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_training_takes_the_held_out_error_far_below_the_means(precision):
    views = mixtures(301)
    train, held = [view[:201] for view in views], [view[201:] for view in views]
    trained, untrained = (small(steps=n, batch_size=100, precision=precision).fit(train) for n in (300, 0))
    assert trained.reconstruction_error(held).max() < 0.2
    assert untrained.reconstruction_error(held).min() > 0.7
    np.testing.assert_allclose(trained.transform(train), trained.embedding_, atol=1e-5)


def test_noise_zeroes_its_share_of_entries_anew_for_each_row_and_keeps_the_mean():
    network = small(noise=0.3)._network([400, 300], [0, 1])
    network.hold([np.ones((200, 400), np.float32), np.ones((200, 300), np.float32)])
    for view in map(network.corrupt, network.gather(next(network.blocks()))):
        assert (view == 0).float().mean() == pytest.approx(0.3, abs=0.01)
        assert view.mean() == pytest.approx(1, abs=0.02)
        assert len(view.flatten(0, 1).unique(dim=0)) > 390


def test_the_penalty_is_the_mean_squared_correlation_over_the_real_rows():
    blocks = mixtures(30, (2, 3, 1))
    squares = np.corrcoef(np.hstack(blocks)[:20].T) ** 2
    share = torch.tensor([1 / 20] * 20 + [0] * 10)
    penalty = correlation_penalty([torch.tensor(block[None]) for block in blocks], share)
    assert penalty.item() == pytest.approx(squares[:2, 2:5].mean() + squares[:2, 5].mean() + squares[2:5, 5].mean())


def test_a_seed_does_not_depend_on_its_neighbours():
    views, odae = mixtures(50), small(batch_size=16, orthogonality=0.1, random_state=7)
    np.testing.assert_allclose(odae.fit_seeds(views, [3, 7])[1].embedding_, odae.fit_transform(views), atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [{"noise": 0.0}, {"orthogonality": 1.0}, {"batch_size": 8}, {"learning_rate": 0.1}, {"weight_decay": 0.1}],
    ids=str,
)
def test_each_training_parameter_has_an_effect(change):
    views = mixtures(50)
    assert not np.allclose(small(**change).fit_transform(views), small().fit_transform(views), atol=1e-3)


@pytest.mark.parametrize("shape", ["narrow", "wide", "words"])
def test_the_defaults_keep_clusters_apart(shape):
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    if shape == "words":
        topics = labels[:, None] == np.arange(600) % 3
        views = [sparse.csr_array(rng.poisson(0.01 + 0.15 * topics)) for _ in range(2)]
    else:
        widths = (1, 2, 2) if shape == "narrow" else (500, 300)
        views = [labels[:, None] * rng.uniform(1, 2, width) + rng.normal(0, 0.1, (60, width)) for width in widths]
    code = ODAE(random_state=0).fit_transform(views)
    assert adjusted_rand_score(labels, KMeans(3, n_init=5, random_state=0).fit_predict(code)) > 0.9


def test_private_widths_must_match_the_views():
    with pytest.raises(ValueError, match="each of the 3 views"):
        small(private=[2, 2]).fit(mixtures(10))


def test_the_voc_recipe_and_space_hold_the_papers_neuron_counts():
    assert ODAE.from_recipe("voc").block_widths(3) == [29, 120, 120, 672]
    space = voc_space(["DenseHue", "HarrisHue", "tags"])
    (private,) = space.pop("private")
    assert space == {"shared": (3, 40), "private.0": (50, 200), "private.1": (50, 100), "private.2": (500, 700)}
    assert ODAE.from_recipe("voc", private=private).block_widths(3) == [29, *private]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_agrees_with_the_cpu():
    on_cpu, on_gpu = (small(device=d, orthogonality=0.1).fit_transform(mixtures(50)) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)
