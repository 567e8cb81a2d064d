"""AE²-Nets with neighbours: our extension. It uses no labels and no class count.

The paper invites a task-specific goal on H. Here, after the training, a graph A links each row to its nearest
neighbours in H and in the views. With Ĥ the centred H in unit rows, the representation is

    [ E,  diffusion × (A's diffusion map),  detail × Ĥ ]

where the unit rows e_i minimise  −Σ_ij P_ij log softmax_{j≠i}(e_i·e_j / τ) + anchor Σ_i ‖e_i − ĥ_i‖²,
and P is A with rows that sum to 1.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from benchmark.models.ae2nets.method import AE2NetsModel
from benchmark.models.core.order import shuffled, unshuffled
from benchmark.models.estimator import Count, Natural, Positive, Weight

if TYPE_CHECKING:
    from torch import Tensor

    from benchmark.models.ae2nets.network import AE2NetsNetwork

# Over the seeds whose graphs are embedded together. A CPU loses once they leave its cache, and a GPU saves launches.
ROWS_AT_ONCE = {"cpu": 2000, "cuda": 2_000_000}


@dataclass(kw_only=True, eq=False, repr=False)
class AE2NetsNbr(AE2NetsModel):
    title = "AE²-Nets-nbr"
    citation = "Our extension of Zhang, Liu and Fu, CVPR 2019"
    origins: ClassVar[dict[str, str]] = {
        "default": "one setting for all data, developed with the labels of the paper's datasets and nine others"
    }
    searches_neighbours = True
    copies = 2
    search_space: ClassVar[dict[str, Any]] = {
        "neighbours": (4, 20, "log"),
        "temperature": (0.3, 2.0, "log"),
        "diffusion": (0.0, 3.0),
        "detail": (0.1, 1.0),
    }

    neighbours: Count = 6
    temperature: Positive = 1.0  # τ
    anchor: Weight = 0.01
    contrast_steps: Natural = 150
    diffusion: Weight = 1.5
    detail: Weight = 0.6

    def _finish(self, network: AE2NetsNetwork, views: list[np.ndarray], copies: list[Self]) -> None:
        from benchmark.models.core import affinity

        # Ties among neighbours go by position, so a subclass that trains in the file's order is shuffled here.
        order: Any = slice(None) if self.shuffles else shuffled(network.n_rows)
        back: Any = slice(None) if self.shuffles else unshuffled(network.n_rows)
        network.hold([view[..., order, :] for view in views], self.device_)  # less than float32 would tie them
        shown = zip(*network.views, strict=True) if views[0].ndim == 3 else [network.views]
        graphs = [affinity.graph_of_views(each, self.neighbours) for each in shown]
        graphs *= len(copies) // len(graphs)
        sound = []
        for index, (fitted, latent) in enumerate(zip(copies, network.latent, strict=True)):
            if latent.isfinite().all():
                sound.append(index)
            else:
                fitted.embedding_ = latent.numpy(force=True)
        size = max(1, ROWS_AT_ONCE[self.device_] // network.n_rows)
        for start in range(0, len(sound), size):
            stack = sound[start : start + size]
            generators = [network.generators[index] for index in stack]
            joined = self._extended(network.latent[stack][:, order], [graphs[index] for index in stack], generators)
            for index, embedding in zip(stack, joined.numpy(force=True), strict=True):
                copies[index].embedding_ = embedding[back]

    def _extended(self, latent: Tensor, of_views: list[Any], generators: list[Any]) -> Tensor:
        """The representation, from H and the views' graphs of some seeds."""
        import torch

        from benchmark.models.ae2nets_nbr.graph_embedding import contrast, diffusion_map
        from benchmark.models.core.affinity import neighbour_graphs, trusted

        unit = torch.nn.functional.normalize(latent - latent.mean(1, keepdim=True), dim=2)
        pairs = zip(of_views, unit, strict=True)
        graphs = [trusted(graph + neighbour_graphs([rows], self.neighbours)[0]) for graph, rows in pairs]
        pulled = contrast(graphs, unit, generators, self.temperature, self.anchor, self.contrast_steps)
        diffused = diffusion_map(graphs, generators, unit.device)
        return torch.cat([pulled, self.diffusion * diffused, self.detail * unit], 2)
