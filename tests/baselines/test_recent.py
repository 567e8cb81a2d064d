"""The test values come from the authors' own functions, and the whole losses from scripts/peers/plain_recent.py."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize

import benchmark
from benchmark.baselines import completer, divide, lmvsc, mflvc
from benchmark.models.core.contrast import contrastive, unit
from benchmark.models.core.layers import Dense
from benchmark.models.core.regularisers import BatchNorm, LayerNorm
from scripts.peers import plain_recent as plain
from tests.benchmark.methods.test_checks import VIEWS, quick

ROW, COLUMN = torch.arange(6.0)[None, :, None], torch.arange(4.0)
SINES, COSINES = torch.sin(ROW + 2 * COLUMN), torch.cos(2 * ROW + COLUMN)
P, Q = (3 * SINES).softmax(2), (3 * COSINES).softmax(2)
EVEN = torch.full((6,), 1 / 6)


def near(value):
    return pytest.approx(value, rel=3e-6, abs=1e-6)


def test_mflvcs_losses():
    assert contrastive(SINES, COSINES, 0.5).item() == near(2.761357512994)
    assert mflvc.cluster_loss(P, Q, 1.0).item() == near(2.106744188286)
    assert contrastive(P.mT, Q.mT, 1.0).item() == near(2.106744188286 - 0.104261467848)
    assert mflvc.tuning_loss(P, torch.arange(6)[None] % 4).item() == near(1.502994886289)


def test_gcfaggs_loss():
    attention = torch.sin(ROW + 3 * torch.arange(6.0)).softmax(2)
    assert contrastive(SINES, COSINES, 0.5, damping=1 - attention).item() == near(2.656989838376)
    assert contrastive(SINES, COSINES, 0.5, damping=torch.ones(1, 6, 6)).item() == near(2.761357512994)


def test_completers_loss():
    assert completer.information_loss(P, Q, 9, EVEN).item() == near(-24.836084300289)
    assert completer.information_loss(P, Q, 0, EVEN).item() == near(-0.036956260174)


def test_divides_loss_and_its_walk():
    keys = unit(torch.cos(0.3 * ROW + COLUMN))
    assert divide.walk_loss(SINES, keys, keys, 0.5).item() == near(0.314355414317)
    assert divide.walk_loss(SINES, keys, divide.walked(keys, 5), 0.5).item() == near(0.313384500629)
    first_row = torch.tensor([0.649954, 0.165237, 0.113514, 0.053188, 0.015506, 0.002601])
    torch.testing.assert_close(divide.walked(keys, 5)[0, 0], first_row @ keys[0], atol=3e-6, rtol=0)


def test_lmvscs_code():
    code = lmvsc.simplex_codes(np.sin(2 * np.arange(4.0))[None], COSINES[0, :3].double().numpy(), 1)
    np.testing.assert_allclose(code[0], [0.577359, 0.191255, 0.231386], atol=1e-6)


@pytest.mark.parametrize("alpha", [0.01, 100])
def test_lmvscs_code_is_a_general_solvers(alpha):
    generator = np.random.default_rng(0)
    anchors, (row,) = 5 + generator.normal(size=(12, 5)), 5 + generator.normal(size=(1, 5))
    simplex = {"bounds": [(0, 1)] * 12, "constraints": {"type": "eq", "fun": lambda z: z.sum() - 1}, "tol": 1e-14}
    best = minimize(lambda z: np.square(row - z @ anchors).sum() + alpha * z @ z, np.full(12, 1 / 12), **simplex)
    np.testing.assert_allclose(lmvsc.simplex_codes(row[None], anchors, alpha)[0], best.x, atol=1e-4)


def test_lmvscs_representation_is_orthonormal():
    found = quick("lmvsc").fit_transform(VIEWS)
    np.testing.assert_allclose(found.T @ found, np.eye(3), atol=1e-9)


def copy_weights(ours, theirs, order):
    """Layer by layer, where `order` lists our sub-modules as the peer has them."""
    layers = [layer for name in order for layer in ours.get_submodule(name).modules()]
    values = []
    for layer in layers:
        if isinstance(layer, Dense):
            values += [layer.weight[0].T, *([] if layer.bias is None else [layer.bias[0, 0]])]
        elif isinstance(layer, BatchNorm | LayerNorm) and (layer.scale.shape[2] != 128 or "averages" not in order):
            values += [layer.scale[0, 0], layer.shift[0, 0]]
    for weight, value in zip(theirs.parameters(), values, strict=True):
        weight.data.copy_(value)


AUTOENCODERS = ["encoders", "decoders", "feature_head"]
FUSION = ["first_norm", "second_norm", "projections", "mixer", "feed_forward", "consensus_head"]
PEERS = {
    "mflvc[n_classes=10]": (plain.MFLVC, [*AUTOENCODERS, "cluster_head"]),
    "gcfagg[dropout=0]": (lambda widths: plain.GCFAgg(widths, 0), AUTOENCODERS + FUSION),
    "completer": (plain.Completer, ["encoders", "decoders", "predictors"]),
    "divide[dropout=0]": (lambda widths: plain.Divide(widths, 0), ["encoders", "averages", "maps"]),
}


@pytest.mark.parametrize("spec", PEERS)
def test_each_stage_has_the_loss_and_the_gradient_of_torchs_own_layers(spec):
    views = [torch.tensor(view, dtype=torch.float32) for view in VIEWS]
    ours = benchmark.method(spec)._network([10, 8], [0])
    ours.hold([view.numpy() for view in views])
    ours.share = torch.full((60,), 1 / 60)
    theirs = PEERS[spec][0]([10, 8])
    copy_weights(ours, theirs, PEERS[spec][1])
    for (loss, _), stage in zip(ours.stages(), theirs.stages, strict=True):
        found, expected = loss([view[None] for view in views]), stage(views)
        assert found.item() == pytest.approx(expected.item(), rel=1e-4)
        (gradient,) = torch.autograd.grad(found, ours.encoders[0][0].weight)
        (wanted,) = torch.autograd.grad(expected, theirs.encoders[0][0].weight)
        assert (gradient[0].T - wanted).norm() < 0.01 * wanted.norm()


@pytest.mark.parametrize("name", ["mflvc", "gcfagg", "completer", "divide"])
def test_fewer_rows_than_a_batch_still_train(name):
    history = quick(name, batch_size=256, epochs=8).fit(VIEWS).history_
    assert len(history) >= 8 and np.isfinite(history).all()


@pytest.mark.parametrize("spec", ["completer", "completer[form=complete]", "divide"])
def test_with_three_views_only_complete_rows_train_and_every_gap_is_predicted(spec):
    name, *_ = spec.split("[")
    method = quick(name, scaling="none", **({"form": "complete"} if "[" in spec else {}))
    views = [*VIEWS, VIEWS[0][:, :3] ** 2]
    observed = np.array([[1, 1, 1]] * 30 + [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 1, 1]] * 6, bool)
    found = method.fit_transform(views, observed=observed)
    assert np.isfinite(found).all() and found.shape == (60, 18)
    moved = [view + 9 * ~observed.all(1, keepdims=True) for view in views]
    np.testing.assert_array_equal(method.fit_transform(moved, observed=observed)[:30], found[:30])


def test_with_no_complete_row_they_say_so():
    with pytest.raises(ValueError, match="every view, and there are 0"):
        quick("completer").fit(VIEWS, observed=np.eye(2)[np.arange(60) % 2])


def test_gcfagg_reads_no_label_from_the_order_of_the_rows():
    """Attention is made to be all that counts, and the rows are noise in the file's order."""
    method = quick("gcfagg", batch_size=20)
    network = method._network([10, 8], [0])
    network.hold([view.astype(np.float32) for view in VIEWS])
    network.projections.weight.data[..., :32] = 0
    network.mixer[0].weight.data *= 1e4
    found = network.represent_all()[0]
    nearest = (found @ found.T).fill_diagonal_(-2).argmax(1)
    assert (nearest // 20 == torch.arange(60) // 20).float().mean() < 0.55


def test_mflvc_is_scored_by_its_own_clusters(bench):
    bench.run("mflvc[hidden=[16],code=8,pretrain_epochs=2,epochs=2,tune_steps=2]", seeds=1)
    assert "gives its own clusters" in bench.text("tables/clustering.md")


def test_clusters_take_the_names_that_agree_most():
    assert mflvc.renamed(np.array([0, 0, 1, 1, 2]), np.array([2, 2, 0, 1, 1]), 3).tolist() == [2, 2, 0, 0, 1]


def test_completer_fills_no_gap_from_untrained_predictors():
    with pytest.raises(ValueError, match="prediction_delay"):
        quick("completer", prediction_delay=5).fit(VIEWS, observed=np.arange(120).reshape(60, 2) > 0)
