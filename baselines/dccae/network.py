"""DCCA's network with a decoder for each view."""

from typing import TYPE_CHECKING

from torch import Tensor, nn

from benchmark.baselines.dcca.network import DCCANetwork
from benchmark.models.core.layers import MLP, squared_error

if TYPE_CHECKING:
    from benchmark.baselines.dccae.method import DCCAE


class DCCAENetwork(DCCANetwork):
    def __init__(self, method: "DCCAE", widths: list[int], seeds: list[int]) -> None:
        super().__init__(method, widths, seeds)
        self.lam = method.lam
        self.decoders = nn.ModuleList(MLP(sizes[::-1], "sigmoid", self.generators) for sizes in self.sizes)

    def loss(self, codes: list[Tensor], views: list[Tensor], share: Tensor) -> Tensor:
        parts = zip(self.decoders, codes, views, strict=True)
        reconstruction = sum(squared_error(decoder(code), view, share) for decoder, code, view in parts)
        return super().loss(codes, views, share) + self.lam * reconstruction
