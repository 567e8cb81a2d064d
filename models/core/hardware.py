"""What `auto` means for the device and the precision."""

from typing import Literal

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "float32", "bfloat16"]


def pick_device(device: str) -> str:
    if device == "cpu":
        return device
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise ValueError("device cuda was asked for, and PyTorch finds no GPU here; use cpu or auto")
    return "cpu"


def pick_precision(precision: str, device: str) -> str:
    """bfloat16 only on a CPU that multiplies it natively: elsewhere it is emulated, or launches set the pace."""
    if precision != "auto":
        return precision
    import torch

    native = device == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"
