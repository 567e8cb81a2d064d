"""ViewWalk: our method for complete and incomplete views. It uses no labels and no class count.

Each view that a row has gives a code z_v, and h is their sum at unit length. A row i's partner j is the end of a random
walk on the rows' neighbour graph. With N the cross-entropy of matching two lists by cosine / τ,

    minimise  N(h_i, h_j)  +  mean_v N(z_v, the row's other views)  +  mean_v (1 − cos(z_v of i, h_j)) / τ

The inputs get noise in proportion to the distance between a view's neighbours. The representation is [h, detail × l],
where l is the leading principal components of all views together, at unit length.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from benchmark.models.core.scaling import Scaler
from benchmark.models.deep import Learning
from benchmark.models.estimator import Count, Inductive, Positive, Shapes, Views, Weight, Widths
from benchmark.models.viewwalk.inputs import COMPONENTS, SAMPLE, Projector

if TYPE_CHECKING:
    from benchmark.models.viewwalk.network import ViewWalkNetwork


@dataclass(kw_only=True, eq=False, repr=False)
class ViewWalk(Learning, Inductive):
    title = "ViewWalk"
    citation = "Our method"
    origins: ClassVar[dict[str, str]] = {
        "default": "one setting for all data, developed with other datasets' labels too"
    }
    searches_neighbours = True
    takes_missing = True
    copies = 0  # no view is scaled whole
    search_space: ClassVar[dict[str, Any]] = {
        "neighbours": (4, 20, "log"),
        "walk": (2, 12),
        "noise": (0.5, 2.5),
        "temperature": (0.2, 1.0, "log"),
    }

    n_components: Count = 64  # of h
    hidden: Widths = (256, 256)
    neighbours: Count = 6
    walk: Count = 6  # its steps
    noise: Weight = 1.5  # its length, in distances between neighbours
    temperature: Positive = 0.5
    detail: Weight = 0.7
    steps: Count = 300
    learning_rate: Positive = 3e-3

    def _heeds_gaps(self) -> bool:
        return True  # a missing row is zero, whatever a subclass does

    def _scaler(self) -> Scaler:
        return Projector(self.scaling, self.dtype)

    def _network(self, widths: list[int], seeds: list[int]) -> ViewWalkNetwork:
        from benchmark.models.viewwalk.network import ViewWalkNetwork

        return ViewWalkNetwork(self, widths, seeds)

    def _n_weights(self, shapes: Shapes) -> int:
        # A batch's activations outweigh the weights.
        return len(shapes) * sum(self.hidden) * (COMPONENTS + 2 * self.batch_size)

    def _other_bytes(self, views: Views) -> int:
        rows = views[0].shape[0]
        sample = 4 * min(rows, SAMPLE) * max(view.shape[1] for view in views)
        projected = 4 * rows * sum(min(COMPONENTS, view.shape[1]) for view in views)
        links = 100 * rows * self.neighbours * (len(views) + 1)
        return super()._other_bytes(views) + 3 * sample + 4 * projected + links
