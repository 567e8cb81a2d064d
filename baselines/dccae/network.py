"""DCCA's network with a decoder for each view."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from benchmark.baselines.dcca.network import DCCANetwork
from benchmark.models.core.mlp import MLP, weighted_error

if TYPE_CHECKING:
    from benchmark.baselines.dccae.method import DCCAE


class DCCAENetwork(DCCANetwork):
    def __init__(self, method: DCCAE, widths: list[int], seeds: list[int]) -> None:
        super().__init__(method, widths, seeds)
        self.lam = method.lam
        self.decoders: Any = nn.ModuleList(MLP(sizes[::-1], "sigmoid", self.generators) for sizes in self.sizes)

    def loss(self, codes: list[Tensor], views: list[Tensor], share: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
        loss, gradients = super().loss(codes, views, share)
        scale = (2 * self.lam * share[:, None]).expand(len(loss), -1, -1)
        for decoder, code, view, gradient in zip(self.decoders, codes, views, gradients, strict=True):
            decoded = decoder.trace(code)
            loss = loss + weighted_error(decoded[-1], view, scale)
            gradient += decoder.back_from_error(decoded, view, scale, pass_on=True)
        return loss, gradients
