import pytest
import torch

from benchmark.models.core import hardware


def test_a_gpu_that_this_torch_has_no_kernels_for_is_not_picked(monkeypatch, request):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nmore")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    hardware._gpu_obstacle.cache_clear()
    request.addfinalizer(hardware._gpu_obstacle.cache_clear)
    with pytest.warns(UserWarning, match="no kernel image"):
        assert hardware.pick_device("auto") == "cpu"
    with pytest.raises(ValueError, match="no kernel image"):
        hardware.pick_device("cuda")
