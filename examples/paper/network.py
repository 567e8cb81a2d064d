"""The layers and the contrastive loss of `Ours`."""

from itertools import permutations

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = 64
CODE = 16


class Autoencoders(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(perceptron(width, CODE) for width in widths)
        self.decoders = nn.ModuleList(perceptron(CODE, width) for width in widths)

    def forward(self, views: list[Tensor]) -> tuple[list[Tensor], Tensor]:
        """Each view's code in unit rows, and the squared error of the reconstructions."""
        codes = [functional.normalize(encoder(view)) for encoder, view in zip(self.encoders, views, strict=True)]
        parts = zip(self.decoders, codes, views, strict=True)
        errors = [(decoder(code) - view).square().sum(1).mean() for decoder, code, view in parts]
        return codes, torch.stack(errors).mean()


def perceptron(n_in: int, n_out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_in, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, n_out))


def agreement(codes: list[Tensor], tau: float) -> Tensor:
    """InfoNCE: a row's code in one view must pick out its code in another."""
    same = torch.arange(len(codes[0]))
    return torch.stack([functional.cross_entropy(u @ v.T / tau, same) for u, v in permutations(codes, 2)]).mean()
