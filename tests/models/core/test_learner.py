"""What the core gives a deep method, against torch's own layers and optimiser."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import benchmark
from benchmark.models.core.contrast import contrastive
from benchmark.models.core.cpu_adam import CPUAdam
from benchmark.models.core.epoch import Epoch
from benchmark.models.core.network import Network
from benchmark.models.core.regularisers import BatchNorm, Counted, Dropout
from benchmark.protocols.masks import mask
from tests.benchmark.methods.test_checks import VIEWS, quick

TWINS = f"{Path(__file__).parents[3] / 'examples' / 'my_deep_method.py'}:Twins"
ROWS = torch.randn(2, 12, 5, generator=torch.Generator().manual_seed(0))
SHARE = (torch.arange(12) < 9) / 9


@pytest.mark.parametrize("share", [None, SHARE])
def test_batch_norm_is_torchs_on_each_seeds_real_rows(share):
    counted = Counted()
    counted.share = share
    real = 12 if share is None else 9
    ours, theirs = BatchNorm(5, 2, counted), nn.BatchNorm1d(5)
    torch.testing.assert_close(ours(ROWS)[1, :real], theirs(ROWS[1, :real]))
    torch.testing.assert_close(ours.eval()(ROWS)[1], theirs.eval()(ROWS[1]))


def test_padding_is_no_anchor_and_no_negative():
    other = ROWS.flip(2)
    torch.testing.assert_close(contrastive(ROWS, other, 0.5, SHARE), contrastive(ROWS[:, :9], other[:, :9], 0.5))


def test_dropout_keeps_the_mean_and_differs_by_step_row_and_seed():
    dropout = Dropout(0.25, 400, [torch.Generator().manual_seed(seed) for seed in range(2)])
    masks = torch.stack([dropout(torch.ones(2, 100, 400)) for _ in range(2)])
    assert masks.unique().tolist() == pytest.approx([0, 4 / 3])
    assert masks.mean().item() == pytest.approx(1, abs=0.01)
    for axis in range(4):
        neighbours = torch.stack([masks.flatten(), masks.roll(1, axis).flatten()])
        assert abs(torch.corrcoef(neighbours)[0, 1]) < 0.02
    assert dropout.eval()(ROWS) is ROWS


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_cpu_adam_is_torchs_adam_on_the_exact_weights(dtype):
    theirs, ours, exact = ROWS.clone(), ROWS.to(dtype, copy=True), ROWS.clone()
    copies = {ours: exact} if dtype == torch.bfloat16 else {}
    optimisers = (
        torch.optim.Adam([theirs], 0.01, (0.9, 0.99), weight_decay=0.1),
        CPUAdam([ours], copies, 0.01, 0.1, (0.9, 0.99)),
    )
    for step in range(20):
        ours.grad = torch.sin(ROWS * step).to(dtype)
        theirs.grad = ours.grad.float().clone()
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(copies.get(ours, ours), theirs)
    assert torch.equal(ours, copies.get(ours, ours).to(dtype))


@pytest.mark.parametrize("name", ["completer", "ae2nets"])
def test_training_in_bfloat16_ends_with_exact_weights(name):
    weights = quick(name, precision="bfloat16").fit(VIEWS).weights_
    first = torch.tensor(next(value for key, value in weights.items() if key.endswith("weight")))
    assert first.dtype == torch.float32 and not torch.equal(first, first.bfloat16().float())


def test_a_padded_last_batch_trains_as_a_short_one(monkeypatch):
    short = quick("completer", learning_rate=1e-3).fit(VIEWS)
    monkeypatch.setattr(Epoch, "keeps_shapes", True)
    np.testing.assert_allclose(quick("completer", learning_rate=1e-3).fit(VIEWS).history_, short.history_, rtol=1e-4)


def test_a_users_deep_method_passes_the_checks_and_is_stacked_under_masks(bench, monkeypatch):
    benchmark.check_method(benchmark.method(TWINS, epochs=5, precision="float32"))
    sizes = []
    monkeypatch.setattr(Network, "on_train_start", lambda self: sizes.append(len(self.generators)))
    assert bench.run(f"{TWINS}[epochs=2]", missing=[0, 0.5]).attrs["problems"] == []
    assert sizes == [3, 3]
    assert benchmark.method(TWINS, epochs=1).fit(VIEWS, observed=mask(60, 2, 0.5, 0)).filled_
