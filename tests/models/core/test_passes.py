"""The compiled passes, and the hand-written gradients that are built on them, against torch's own."""

import pytest
import torch

from benchmark.models.core.layers import activated
from benchmark.models.core.mlp import MLP, weighted_error
from benchmark.models.core.passes import FLOORS, fused, plain


def drawn(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("floor", FLOORS.values())
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 2**-8)])
def test_a_fused_pass_is_the_plain_one_rounded_once(dtype, tolerance, floor):
    first, second = (drawn(3, 5, 77, seed=seed).to(dtype) for seed in (1, 2))
    calls = {
        "activate": (4 * first, second[:, :1].contiguous(), floor),
        "through_activation": (first, second.sigmoid(), floor),
        "error_gradient": (first.sigmoid(), second, drawn(3, 5, 1), floor),
        "row_errors": (first, second),
        "column_sums": (first,),
    }
    for name, arguments in calls.items():
        exact = [each.to(torch.float64) if torch.is_tensor(each) else each for each in arguments]
        copies = [each.clone() if torch.is_tensor(each) else each for each in arguments]
        expected = getattr(plain, name)(*exact).double()
        torch.testing.assert_close(getattr(fused, name)(*copies).double(), expected, rtol=tolerance, atol=1e-6)


def test_the_sigmoid_keeps_its_small_values_its_limits_and_a_nan():
    inputs = torch.tensor([[[-60.0, -20, 20, 1e30, -1e30, torch.inf, -torch.inf, torch.nan]]])
    torch.testing.assert_close(activated(inputs, 0.0), inputs.sigmoid(), rtol=1e-5, atol=1e-29, equal_nan=True)


@pytest.mark.parametrize("name", FLOORS)
def test_the_activation_has_torchs_gradient(name):
    inputs = drawn(2, 9, 4).mT.requires_grad_()
    found, expected = (
        output.square().sum() for output in (activated(inputs, FLOORS[name]), getattr(torch, name)(inputs))
    )
    torch.testing.assert_close(torch.autograd.grad(found, inputs), torch.autograd.grad(expected, inputs))


@pytest.mark.parametrize("passes", [plain, fused])
@pytest.mark.parametrize("name", FLOORS)
@pytest.mark.parametrize("squash", [True, False])
def test_a_perceptrons_gradients_are_autograds(squash, name, passes, monkeypatch):
    monkeypatch.setattr("benchmark.models.core.mlp.passes_for", lambda _: passes)
    network = MLP([6, 5, 4], name, [torch.Generator().manual_seed(seed) for seed in (0, 1)], squash)
    inputs, target, scale = drawn(2, 7, 6), drawn(2, 7, 4), drawn(2, 7, 1).abs()
    trace = network.trace(inputs)
    error = weighted_error(trace[-1], target, scale)
    if squash:
        pulled = network.back_from_error(trace, target, scale, pass_on=True)
    else:
        pulled = network.back(trace, scale * (trace[-1] - target), pass_on=True)

    network.requires_grad_()
    activate = getattr(torch, name)
    outputs = network.layers[1](activate(network.layers[0](inputs.requires_grad_())))
    loss = (scale * ((activate(outputs) if squash else outputs) - target).square()).sum((1, 2)) / 2
    torch.testing.assert_close(error, loss.detach())
    found = [pulled, *(weight.grad for weight in network.parameters())]
    torch.testing.assert_close(found, list(torch.autograd.grad(loss.sum(), [inputs, *network.parameters()])))
