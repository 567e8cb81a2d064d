"""What would break a CUDA graph, found without a GPU: each network is held on the `meta` device.

There, reading a value raises, as waiting for the GPU does during a capture.
"""

import sys

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import benchmark
from benchmark.methods.registry import BUILT_IN, find
from benchmark.models.core.network import Network
from benchmark.models.neural import Neural

SHORT = {"pretrain_steps": 2, "pretrain_epochs": 1, "steps": 2, "epochs": 1, "latent_steps": 2, "batch_size": 25}
SHORT |= {"n_classes": 3, "hidden": [8, 8], "epochs": 2, "prediction_delay": 1, "walk_delay": 1, "tune_steps": 0}
SPECS = [name for name in BUILT_IN if issubclass(find(name).cls, Neural)]
SPECS += ["ae2nets[recipe=released]", "ae2nets[view_weights=[1,2]]", "odae[orthogonality=1]", "odae[noise=0]"]
VIEWS = [np.zeros((61, width), np.float32) for width in (9, 7)]


class NoHostTensors(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        # This one has no kernel for `meta`, and returns nothing.
        skipped = operator is torch.ops.aten._fused_adam_.tensor_lr
        result = None if skipped else operator(*arguments, **options or {})
        for tensor in tree_leaves([arguments, options, result]):
            assert not isinstance(tensor, torch.Tensor) or tensor.is_meta, f"{operator} touches a host tensor"
        return result


class MayWait(TorchDispatchMode):
    """Before the first step, reading a value is allowed. It gets 1."""

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator is torch.ops.aten._local_scalar_dense.default and arguments[0].is_meta:
            return torch.ones((), dtype=arguments[0].dtype).item()
        return operator(*arguments, **options or {})


@pytest.fixture(autouse=True)
def adam_on_meta(monkeypatch):
    """torch offers its fused Adam only on the devices that it lists."""
    monkeypatch.setattr(sys.modules["torch.optim.optimizer"], "_get_fused_kernels_supported_devices", lambda: ["meta"])


def run_steps(network):
    """Each step as `Captured` would record it. Returns how many there were."""
    network.hold(VIEWS, "meta")
    with MayWait():
        network.configure_optimizers()
    batches = list(network.schedule())
    for step, *arguments in batches:
        assert all(argument.is_meta for argument in arguments)
        if network.capturable:
            with NoHostTensors():
                step(*arguments)
        else:
            step(*arguments)  # a tensor on another device still raises
    return len(batches)


@pytest.mark.parametrize("spec", SPECS)
def test_a_step_neither_waits_for_the_device_nor_touches_the_host(spec):
    method = benchmark.method(spec)
    method.set_params(**{name: value for name, value in SHORT.items() if name in method.get_params()})
    assert run_steps(method._network([9, 7], [0, 1])) >= 2


FAULTS = {
    "a host tensor": (lambda share: share * torch.tensor(2.0), "host tensor"),
    "a read": (lambda share: share.sum().item(), "meta"),
    "a branch": (lambda share: share if share.any() else None, "meta"),
    "a shape that depends on values": (lambda share: share[share > 0], "meta|data-independent"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_sees(fault):
    function, message = FAULTS[fault]
    network = Network([0])
    network.configure_optimizers = lambda: None
    network.schedule = lambda: network.batches(lambda rows, share: function(share), 10, 1)
    with pytest.raises((AssertionError, RuntimeError), match=message):
        run_steps(network)
