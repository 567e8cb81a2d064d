"""What `auto` means for the device and the precision."""

import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import Any, Literal, get_args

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


def built_for_gpus() -> bool:
    """Whether this build of torch could use one. It is read without loading torch, which takes seconds."""
    package: Any = find_spec("torch")
    version = run_path(str(Path(package.origin).with_name("version.py")))
    return bool(version["cuda"] or version["hip"])


def count_gpus(device: str) -> int | ValueError:
    """Those that this choice of device would use. It is for a worker, whose exceptions do not travel."""
    import torch

    try:
        return torch.cuda.device_count() if pick_device(device) == "cuda" else 0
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
