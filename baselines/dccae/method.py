"""DCCAE: Wang, Arora, Livescu and Bilmes, ICML 2015.

minimise −corr(f_1(X_1), …, f_V(X_V)) + λ Σ_v mean over rows of ‖x_v − decoder_v(f_v(x_v))‖²
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from benchmark.baselines.dcca.method import DCCA
from benchmark.models.estimator import Shapes, Weight

if TYPE_CHECKING:
    from benchmark.baselines.dccae.network import DCCAENetwork


@dataclass(kw_only=True, eq=False, repr=False)
class DCCAE(DCCA):
    title = "DCCAE"
    citation = "Wang, Arora, Livescu and Bilmes, On Deep Multi-View Representation Learning, ICML 2015"
    search_space: ClassVar[dict[str, Any]] = DCCA.search_space | {"lam": (1e-3, 10.0, "log")}

    lam: Weight = 1e-3

    def _network(self, widths: list[int], seeds: list[int]) -> DCCAENetwork:
        from benchmark.baselines.dccae.network import DCCAENetwork

        return DCCAENetwork(self, widths, seeds)

    def _n_weights(self, shapes: Shapes) -> int:
        return 2 * super()._n_weights(shapes)
