import numpy as np
import pytest
import torch
from torch.nn.functional import mse_loss

from benchmark.datasets import load
from benchmark.models.ae2nets import AE2Nets
from benchmark.protocols.clustering import score_representation

SHORT = {"pretrain_steps": 3, "pretrain_epochs": 0, "steps": 6, "epochs": 1, "latent_steps": 2, "precision": "float32"}


def random_views(n=60, widths=(9, 7, 5)):
    generator = np.random.default_rng(0)
    return [generator.random((n, width), np.float32) for width in widths]


class Spy:
    """Stands in for an optimiser: keeps the gradients, and moves nothing."""

    def __init__(self, tensors):
        self.tensors = list(tensors)

    def zero_grad(self):
        for tensor in self.tensors:
            tensor.grad = None

    def step(self):
        self.gradients = [tensor.grad.clone() for tensor in self.tensors]


def plain(mlp, index, inputs, activation):
    for layer in mlp.layers:
        inputs = activation(inputs @ layer.weight[index] + layer.bias[index])
    return inputs


@pytest.mark.parametrize("recipe", ["released", "paper"])
def test_the_gradients_of_a_stacked_step_equal_plain_autograd(recipe):
    alpha, lam, views = [1.0, 0.5, 2.0], 0.3, random_views(n=33)
    method = AE2Nets.from_recipe(recipe, lam=lam, view_weights=alpha, batch_size=20, latent_steps=1)
    network = method._network([view.shape[1] for view in views], [3, 4])
    network.hold(views)
    network.configure_optimizers()
    inner, outer = [*network.encoders.parameters(), *network.decoders.parameters()], [*network.degraders.parameters()]
    network.inner_adam, network.outer_adam = Spy(inner), Spy(outer)
    network.latent_adam = Spy([network.batch_latent, *outer * method.joint_latent_step])
    *_, (_, rows, share) = network.batches(None, 20, 2)  # 13 rows, and 7 of padding
    network.alternate(rows, share)
    network.requires_grad_()

    activation, latent = getattr(torch, method.activation), network.batch_latent.clone().requires_grad_()
    reconstruction = degradation = weighted = 0
    for seed in range(2):
        for v, view in enumerate(views):
            x = torch.tensor(view)[rows[seed, :13]]
            code = plain(network.encoders[v], seed, x, activation)
            reconstruction += mse_loss(plain(network.decoders[v], seed, code, activation), x)
            error = lam * mse_loss(plain(network.degraders, 3 * seed + v, latent[seed, :13], activation), code)
            degradation, weighted = degradation + error, weighted + alpha[v] * error
    for spy, loss, tensors in [
        (network.inner_adam, (reconstruction + degradation) / 2, inner),
        (network.outer_adam, degradation, outer),
        (network.latent_adam, weighted, [latent, *outer * method.joint_latent_step]),
    ]:
        for found, expected in zip(spy.gradients, torch.autograd.grad(loss, tensors, retain_graph=True), strict=True):
            torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item())


@pytest.mark.nightly
def test_the_released_recipe_lands_where_the_authors_code_does():
    data = load("handwritten")
    fits = AE2Nets.from_recipe("released").fit_seeds(data.views, range(3))
    scores = [score_representation(fit.embedding_, data.labels, [0])[0] for fit in fits]
    # Their 30 runs: a deviation of H's entries of 0.190, NMI 79.9 ± 3.3, and 1-NN 97.5.
    assert 0.18 < np.mean([fit.embedding_.std() for fit in fits]) < 0.20
    assert np.mean([score["nmi"] for score in scores]) == pytest.approx(79.9, abs=3 * 3.3 / 3**0.5)
    assert np.mean([score["knn80"] for score in scores]) == pytest.approx(97.5, abs=1.5)


def test_every_row_is_fitted_when_the_budget_in_batches_is_too_small():
    views = random_views(n=201)
    options = SHORT | {"steps": 1, "batch_size": 100, "random_state": 0}
    moved = AE2Nets(**options).fit_transform(views) - AE2Nets(**options, latent_rate=1e-12).fit_transform(views)
    assert np.abs(moved).max(1).min() > 1e-3


def test_the_objective_falls():
    history = AE2Nets(**SHORT | {"steps": 60}, random_state=0).fit(random_views()).history_
    assert len(history) == 60
    assert history[-1] < history[0] / 2


def test_new_rows_land_among_the_fitted_rows_of_their_class():
    data = load("handwritten")
    method = AE2Nets(random_state=0).fit([view[::2] for view in data.views])
    distances = torch.cdist(
        torch.tensor(method.transform([view[1::2] for view in data.views])), torch.tensor(method.embedding_)
    )
    assert np.mean(data.labels[::2][distances.argmin(1)] == data.labels[1::2]) > 0.93


def test_the_defaults_do_not_collapse_on_word_counts():
    generator = np.random.default_rng(0)
    labels = np.arange(200) % 4
    views = [generator.poisson(generator.dirichlet([0.1] * 600, 4)[labels] * 20 + 0.02) for _ in range(2)]
    assert score_representation(AE2Nets(random_state=0).fit_transform(views), labels, [0])[0]["nmi"] > 90


@pytest.mark.parametrize("weights", [[1.0], [0.0, 0.0, 0.0]])
def test_view_weights_must_cover_the_views(weights):
    with pytest.raises(ValueError, match="each of the 3 views"):
        AE2Nets(view_weights=weights).fit(random_views())
