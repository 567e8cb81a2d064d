"""ODAE, the orthogonal denoising autoencoder: Ye, Wang, McGuinness, Guo and Gurrin, MMM 2016.

    Y = Σ_v S_v x̃_v + b        Z_v = P_v x̃_v        x̂_v = s( U_v s(Y) + V_v s(Z_v) + c_v )

    minimise Σ_v ‖x̂_v − x_v‖² / Var x_v

x̃_v is the view with a share of its entries zeroed. The representation is [Y, Z_1, …, Z_V] of the clean views.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from benchmark.models.estimator import (
    Count,
    Fraction,
    Inductive,
    Natural,
    Positive,
    Shapes,
    Views,
    Weight,
    Widths,
    checked,
)
from benchmark.models.neural import Neural

if TYPE_CHECKING:
    from benchmark.models.odae.network import ODAENetwork


@dataclass(kw_only=True, eq=False, repr=False)
class ODAE(Neural, Inductive):
    title = "ODAE"
    citation = (
        "Ye, Wang, McGuinness, Guo and Gurrin, Learning Multiple Views with Orthogonal Denoising Autoencoders, MMM 2016"
    )
    recipe_file = Path(__file__).with_name("recipes.toml")
    search_space: ClassVar[dict[str, Any]] = {
        "shared": (3, 100),
        "private": (2, 100, "log"),
        "noise": [0.0, 0.1, 0.3, 0.5],
        "learning_rate": (1e-3, 3e-2, "log"),
    }

    shared: Count = 40
    private: Count | Widths = 20  # the same for every view, or a list with one for each
    last_private: Count | None = None  # beside a single `private`, another width for the last view, such as the tags
    activation: Literal["sigmoid", "tanh"] = "sigmoid"
    noise: Fraction = 0.1
    orthogonality: Weight = 0.0
    steps: Natural = 300  # batches; with 0 the representation is a random projection
    batch_size: Count = 256
    learning_rate: Positive = 1e-2
    weight_decay: Weight = 0.0

    @classmethod
    def space(cls, recipe: str, view_names: Sequence[str]) -> dict[str, Any]:
        return voc_space(view_names) if recipe == "voc" else cls.search_space

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if np.ndim(self.private) and np.size(self.private) != len(shapes):
            raise ValueError(f"private={self.private!r} must be one width, or one for each of the {len(shapes)} views")

    def block_widths(self, n_views: int) -> list[int]:
        """The widths of Y, Z_1, …, Z_V."""
        same = [self.private] * (n_views - 1) + [self.last_private or self.private]
        return np.array([self.shared, *(self.private if isinstance(self.private, Iterable) else same)]).tolist()

    def reconstruction_error(self, views: Views) -> np.ndarray:
        """Each view's squared error on these rows, without noise, as a share of its variance in training."""
        return self._restored(self._scaled(checked(views, self.features_)[0])).mean_errors()[0].numpy()

    def _network(self, widths: list[int], seeds: list[int]) -> ODAENetwork:
        from benchmark.models.odae.network import ODAENetwork

        return ODAENetwork(self, widths, seeds)

    def _n_weights(self, shapes: Shapes) -> int:
        shared, *private = self.block_widths(len(shapes))
        return sum(2 * width * (shared + units) for (_, width), units in zip(shapes, private, strict=True))

    def _finish(self, network: ODAENetwork, views: list[np.ndarray], copies: list[Self]) -> None:
        network.hold(views, self.device_)  # in float32, as `transform` embeds new rows
        for fitted, code in zip(copies, network.represent(), strict=True):
            fitted.embedding_ = code.numpy(force=True)
            fitted.blocks_ = self.block_widths(len(views))

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        return self._restored(views).represent()[0].numpy()

    if TYPE_CHECKING:
        blocks_ = list[int]()  # the widths of the representation's blocks


def voc_space(view_names: Sequence[str]) -> dict[str, Any]:
    """The paper's search over neuron counts, for views of these names with the tags last."""
    ranges = [(50, 100 if name == "HarrisHue" else 200) for name in view_names[:-1]] + [(500, 700)]
    # The one choice for `private` makes it a list, whose elements the other keys then set.
    space: dict[str, Any] = {"shared": (3, 40), "private": [[low for low, _ in ranges]]}
    return space | {f"private.{index}": bounds for index, bounds in enumerate(ranges)}
