import numpy as np
import pytest
import torch

from benchmark.baselines.dcca import DCCA
from benchmark.baselines.dcca.network import correlation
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
