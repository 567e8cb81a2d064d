"""Normalisation, dropout and noise for a stack. Each seed has its own statistics and its own draws."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

MOMENTUM = 0.1
EPSILON = 1e-5
WINDOWS = 2**16  # for each seed and layer
MODULUS, MULTIPLIER = 2**31 - 1, 48271  # Park and Miller's generator


class Counted:
    """The rows that enter the statistics of the batch at hand. A network's batch norms share one."""

    share: Tensor | None = None  # (rows,) or (seeds, rows), summing to 1 over the rows. None for all rows alike


class BatchNorm(nn.Module):
    mean: Tensor
    variance: Tensor

    def __init__(self, width: int, seeds: int, counted: Counted, affine: bool = True) -> None:
        super().__init__()
        self.counted = counted
        self.scale = nn.Parameter(torch.ones(seeds, 1, width), affine)
        self.shift = nn.Parameter(torch.zeros(seeds, 1, width), affine)
        self.register_buffer("mean", torch.zeros(seeds, 1, width))
        self.register_buffer("variance", torch.ones(seeds, 1, width))

    def forward(self, inputs: Tensor) -> Tensor:  # (seeds, rows, width)
        if self.training and self.counted.share is not None:
            return self._over_some_rows(inputs, self.counted.share[..., None])
        seeds, rows, width = inputs.shape
        mean, variance, scale, shift = (each.view(-1) for each in (self.mean, self.variance, self.scale, self.shift))
        side_by_side = inputs.transpose(0, 1).reshape(rows, -1)
        outputs = functional.batch_norm(side_by_side, mean, variance, scale, shift, self.training, MOMENTUM, EPSILON)
        return outputs.view(rows, seeds, width).transpose(0, 1)

    def _over_some_rows(self, inputs: Tensor, share: Tensor) -> Tensor:
        exact = inputs.float()
        mean = share.mT @ exact
        centred = exact - mean
        variance = share.mT @ centred.square()
        with torch.no_grad():
            count = (share > 0).sum(-2, keepdim=True)
            pace = MOMENTUM * (count > 1)
            self.mean.lerp_(mean, pace)
            self.variance.lerp_(variance * count / (count - 1).clamp(min=1), pace)
        return torch.addcmul(self.shift, centred, self.scale * (variance + EPSILON).rsqrt()).to(inputs.dtype)


class LayerNorm(nn.Module):
    def __init__(self, width: int, seeds: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(seeds, 1, width))
        self.shift = nn.Parameter(torch.zeros(seeds, 1, width))

    def forward(self, inputs: Tensor) -> Tensor:
        standard = functional.layer_norm(inputs, inputs.shape[-1:], eps=EPSILON)
        return torch.addcmul(self.shift.to(inputs.dtype), standard, self.scale.to(inputs.dtype))


class Draws(nn.Module):
    """Random rows of up to `width` entries. A row is a window on a long random string: one draw, not one an entry.

    It moves on by arithmetic on the device, so a CUDA graph can replay it, and every device gives the same.
    """

    string: Tensor
    starts: Tensor
    state: Tensor

    def __init__(
        self, width: int, generators: Sequence[torch.Generator], draw: Callable[[int, torch.Generator], Tensor]
    ) -> None:
        super().__init__()
        length = WINDOWS + width
        parts = {
            "string": [draw(length, generator) for generator in generators],
            "starts": [torch.randint(WINDOWS, (WINDOWS,), generator=generator) for generator in generators],
            "state": [torch.randint(1, MODULUS, (1,), generator=generator) for generator in generators],
        }
        parts["starts"] = [starts + seed * length for seed, starts in enumerate(parts["starts"])]
        for name, each in parts.items():
            self.register_buffer(name, torch.stack(each), persistent=False)

    def forward(self, like: Tensor) -> Tensor:  # (seeds, rows, width)
        self.state.mul_(MULTIPLIER).remainder_(MODULUS)
        places = (self.state + torch.arange(like.shape[1], device=like.device)) % WINDOWS
        windows = self.string.to(like.dtype).view(-1).unfold(0, like.shape[2], 1)
        return windows.index_select(0, self.starts.gather(1, places).view(-1)).view(like.shape)


class Dropout(nn.Module):
    def __init__(self, rate: float, width: int, generators: Sequence[torch.Generator]) -> None:
        super().__init__()

        def kept(length: int, generator: torch.Generator) -> Tensor:
            return (torch.rand(length, generator=generator) >= rate) / (1 - rate)

        self.draws = Draws(width, generators, kept)

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs * self.draws(inputs) if self.training else inputs
