import numpy as np
import pytest
import torch

from benchmark.baselines.dcca import DCCA
from benchmark.baselines.dcca.network import correlation, polar_factor
from benchmark.baselines.dccae import DCCAE
from benchmark.datasets import load
from benchmark.protocols.clustering import score_representation

ROWS = 50
SHARE = torch.full((ROWS,), 1 / ROWS)


def white(columns):
    """Centred columns with an exactly unit covariance, (1, rows, columns)."""
    drawn = torch.randn(ROWS, columns, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    return torch.linalg.qr(drawn - drawn.mean(0)).Q[None] * (ROWS - 1) ** 0.5


def test_the_objective_is_the_sum_of_the_canonical_correlations():
    first, noise = white(6).split(3, 2)
    rho, mixing = torch.tensor([0.9, 0.5, 0.1]), torch.tensor([[2, 1, 0], [0, 1, 0], [1, 0, 3.0]]).double()
    second = (rho * first + (1 - rho**2).sqrt() * noise) @ mixing + 5
    assert correlation([first, second], SHARE, 1e-9).item() == pytest.approx(1.5, abs=1e-6)


@pytest.mark.parametrize("views", [2, 3])
def test_identical_views_reach_the_number_of_outputs(views):
    assert correlation([white(4)] * views, SHARE, 1e-4).item() == pytest.approx(4, abs=1e-3)


def test_the_polar_factor_is_that_of_the_singular_value_decomposition():
    left, right = (torch.linalg.qr(part[:, :6]).Q for part in white(12).split(6, 2))
    values = torch.tensor([1, 0.999, 0.5, 0.5, 1e-3, 2e-6], dtype=torch.float64)
    torch.testing.assert_close(polar_factor(left * values @ right.mT), left @ right.mT, atol=1e-7, rtol=0)


def test_the_gradient_of_the_objective_is_its_finite_difference():
    first, noise = white(6).split(3, 2)
    codes = [first.clone().requires_grad_(), (first + noise * torch.tensor([0.5, 1, 3])).requires_grad_()]
    assert torch.autograd.gradcheck(lambda *codes: correlation(list(codes), SHARE, 1e-2), codes)


def test_dccae_adds_the_gradient_of_its_reconstruction():
    network = DCCAE(n_components=3, hidden=[4], lam=0.3)._network([5, 5], [0])
    codes, views = ([part.float().contiguous() for part in white(2 * width).split(width, 2)] for width in (3, 5))
    codes[1] += codes[0]
    loss, gradients = network.loss(codes, views, SHARE)
    expected = -correlation([code.requires_grad_() for code in codes], SHARE, 1e-4)
    for decoder, code, view in zip(network.decoders, codes, views, strict=True):
        output = decoder.layers[1](decoder.layers[0](code).sigmoid()).sigmoid()
        expected = expected + 0.3 * (output - view).square().sum(2).mean(1)
    torch.testing.assert_close([loss, *gradients], [expected, *torch.autograd.grad(expected, codes)])


def test_padding_rows_do_not_count():
    codes = list(white(6).split(3, 2))
    share = torch.cat([torch.full((40,), 1 / 40), torch.zeros(10)])
    torch.testing.assert_close(
        correlation(codes, share, 1e-4), correlation([c[:, :40] for c in codes], share[:40], 1e-4)
    )


def test_two_constant_units_leave_the_gradient_finite():
    codes = [(part * torch.tensor([1, 1, 0, 0])).requires_grad_() for part in white(8).split(4, 2)]
    correlation(codes, SHARE, 1e-4).backward()
    assert all(code.grad.isfinite().all() for code in codes)


def test_a_batch_smaller_than_the_code_is_refused_with_both_numbers():
    with pytest.raises(ValueError, match=r"batch of 8 rows .* 10 outputs"):
        DCCA(batch_size=8).check([(200, 5), (200, 5)])


def test_many_outputs_on_small_batches_stay_finite():
    method = DCCA(n_components=50, batch_size=200, epochs=10, random_state=0)
    assert np.isfinite(method.fit_transform(load("handwritten").views)).all()


def test_held_out_noise_is_uncorrelated():
    noise = np.random.default_rng(0).normal(size=(2, 2100, 20))
    method = DCCA(n_components=1, hidden=[32], learning_rate=0.01, random_state=0).fit(list(noise[:, :100]))
    assert np.corrcoef(method.embedding_.T)[0, 1] > 0.7
    assert abs(np.corrcoef(method.transform(list(noise[:, 100:])).T)[0, 1]) < 0.08


def test_the_defaults_reach_the_reference_correlation_on_the_digits():
    data = load("handwritten")
    method = DCCA(random_state=0).fit(data.views)
    assert method.cca_.correlations_.sum() == pytest.approx(9.88, abs=0.05)
    assert score_representation(method.embedding_, data.labels, [0])[0]["knn50"] == pytest.approx(94.2, abs=2)
