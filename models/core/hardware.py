"""What `auto` means for the device and the precision."""

import warnings
from functools import cache
from typing import Literal, get_args

Device = Literal["auto", "cpu", "cuda"]
DEVICES = get_args(Device)
Precision = Literal["auto", "float32", "bfloat16"]


def pick_device(device: str) -> str:
    if device == "cpu":
        return device
    obstacle = _gpu_obstacle()
    if obstacle and device == "cuda":
        raise ValueError(f"device cuda was asked for, and PyTorch {obstacle}; use cpu or auto")
    return "cpu" if obstacle else "cuda"


def device_or_refusal(device: str) -> str | ValueError:
    """For a worker, whose exceptions do not travel."""
    try:
        return pick_device(device)
    except ValueError as error:
        return error


@cache
def _gpu_obstacle() -> str:
    """A build of torch may see a GPU that it has no kernels for, so one is run."""
    import torch

    if not torch.cuda.is_available():
        return "finds no GPU here"
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        obstacle = f"cannot use the GPU here ({str(error).splitlines()[0]})"
        warnings.warn(f"PyTorch {obstacle}", stacklevel=1)
        return obstacle
    return ""


def pick_precision(precision: str, device: str) -> str:
    """bfloat16 only on a CPU that multiplies it natively: elsewhere it is emulated, or launches set the pace."""
    if precision != "auto":
        return precision
    import torch

    native = device == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"
