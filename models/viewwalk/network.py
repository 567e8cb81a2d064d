"""The encoders of ViewWalk, and its loss."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from benchmark.models.core.contrast import LEFT_OUT, unit
from benchmark.models.core.learner import Learner, Loss
from benchmark.models.core.network import Batch, Step
from benchmark.models.core.principal import principal_axes
from benchmark.models.core.regularisers import Draws
from benchmark.models.viewwalk.inputs import SAMPLE
from benchmark.models.viewwalk.walks import Graph

DROPOUT = 0.2
LINEAR_COMPONENTS = 32


def matching(one: Tensor, other: Tensor, temperature: float, counted: Tensor) -> Tensor:
    """The cross-entropy of matching two lists' unit rows by cosine, both ways, over the `counted` ones."""
    shifted = (one @ other.mT - 1) / temperature  # at most 0, so its exponential is safe
    kernel = shifted.masked_fill(~(counted[:, None] & counted[..., None]), LEFT_OUT).exp()
    totals = (kernel.sum(1) + 1e-30).log() + (kernel.sum(2) + 1e-30).log()
    return _mean(totals / 2 - shifted.diagonal(0, 1, 2), counted)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum(1) / counted.sum(1).clamp(min=1)


class ViewWalkNetwork(Learner):
    remainder = "drop"
    linear_axes: Tensor  # (seeds, all views' features, components)

    def build(self, widths: list[int]) -> None:
        self.encoders = nn.ModuleList(map(self.encoder, widths))
        self.noise = Draws(max(widths), self.generators, lambda length, draws: torch.randn(length, generator=draws))
        self.register_buffer("linear_axes", torch.zeros(len(self.generators), sum(widths), LINEAR_COMPONENTS))
        self.graphs: list[Graph] = []  # one for all seeds, or one for each

    def encoder(self, width: int) -> nn.Module:
        hidden = self.method.hidden
        layers = self.perceptron([width, *hidden, self.method.n_components], norm=True, bias=False)
        layers.insert(3, self.dropout(DROPOUT, hidden[0]))
        return layers.append(self.norm(self.method.n_components, affine=False))

    def hold(self, views: Sequence[np.ndarray], device: str = "cpu", precision: str = "float32") -> None:
        if self.training and not self.graphs:
            self.survey(list(zip(*views, strict=True)) if views[0].ndim == 3 else [views], device)
        super().hold(views, device, precision)

    def survey(self, shown: list, device: str) -> None:
        """The graph, the size of the noise and the linear part, from the views that each seed is shown."""
        place = "cuda" if device == "cuda" else "cpu"
        axes = np.zeros((len(shown), *self.linear_axes.shape[1:]), np.float32)
        for views, own in zip(shown, axes, strict=True):
            self.graphs.append(Graph([torch.from_numpy(view).to(place) for view in views], self.method.neighbours))
            if (rows := np.hstack([view[:SAMPLE] for view in views])).any():
                found = principal_axes(rows.astype(float), LINEAR_COMPONENTS)
                own[:, : found.shape[1]] = found
        self.linear_axes.copy_(torch.from_numpy(axes))
        self.spacings = torch.tensor([graph.spacings for graph in self.graphs]).T[..., None, None].to(device)
        self.has_gaps = not all(view.any(-1).all() for views in shown for view in views)

    def stages(self) -> list[tuple[Loss, int]]:
        return [(self.loss, self.method.steps)]

    def batches_an_epoch(self, size: int) -> int:
        return 1  # the schedule is in steps, whatever the rows

    def rate_at(self, epoch: float) -> float:
        return super().rate_at(epoch) * min(1, 2 * (1 - epoch / self.method.steps))

    def batches(self, step: Step, size: int, total: int) -> Iterator[Batch]:
        """Each batch's rows, and then the ends of their walks."""
        drawn = (rows.numpy() for order in self.orders(size) for rows in order.split(size, 1))
        starts = np.stack(list(islice(drawn, total)), 1)  # (seeds, steps, rows)
        graphs = self.graphs * (len(self.generators) // len(self.graphs))
        parts = zip(graphs, starts, self.generators, strict=True)
        ends = np.stack([graph.walk(rows, self.method.walk, draws) for graph, rows, draws in parts])
        every = torch.from_numpy(np.concatenate([starts, ends], 2)).to(self.device)
        share = torch.full(every.shape[2:], 1 / every.shape[2], device=self.device)
        return ((step, rows, share) for rows in every.unbind(1))

    def encode(self, views: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The codes, (views, seeds, rows, width), which are zero where a view is absent; and where it is present."""
        present = torch.stack([view.any(2) for view in views])
        codes = []
        for index, (encoder, view, rows) in enumerate(zip(self.encoders, views, present, strict=True)):
            if self.training:
                self.counted.share = rows / rows.sum(1, keepdim=True).clamp(min=1) if self.has_gaps else None
                deviation = self.method.noise * self.spacings[index] / view.shape[2] ** 0.5
                view = torch.addcmul(view, self.noise(view), deviation.to(view.dtype))
            codes.append(encoder(view))
        return torch.stack(codes).float() * present[..., None], present

    def loss(self, views: list[Tensor]) -> Tensor:
        temperature = self.method.temperature
        codes, present = self.encode(views)
        total = codes.sum(0)
        count = total.shape[1] // 2
        fused = unit(total)
        seen = present.any(0)
        along_walks = matching(fused[:, :count], fused[:, count:], temperature, seen[:, :count])

        alone = unit(codes)
        cosines = (alone * fused.detach().roll(count, 1)).sum(3)
        towards_partners = _mean(1 - cosines.sum(0) / present.sum(0).clamp(min=1), seen) / temperature

        shared = present[..., :count] & (present[..., :count].sum(0) > 1)
        others = unit((total - codes)[:, :, :count])
        distinct = 1 if len(views) == 2 else len(views)  # with two views, the second term is the first
        across = [matching(alone[v, :, :count], others[v], temperature, shared[v]) for v in range(distinct)]
        return along_walks + towards_partners + torch.stack(across).mean(0)

    def represent(self, views: list[Tensor]) -> Tensor:
        linear = unit(torch.cat(views, 2) @ self.linear_axes)
        return torch.cat([unit(self.encode(views)[0].sum(0)), self.method.detail * linear], 2)

    def observe(self, observed: np.ndarray) -> None:
        """It needs no mask, as a missing row is zero. So every row trains."""
