"""A network that learns by Adam on one loss at a time. A subclass writes its layers, its loss and its output."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from benchmark.models.core.contrast import contrastive
from benchmark.models.core.epoch import Remainder
from benchmark.models.core.layers import Dense, squared_error
from benchmark.models.core.network import Batch, Network, Step
from benchmark.models.core.regularisers import BatchNorm, Counted, Dropout

Loss = Callable[[list[Tensor]], Tensor]  # from each view's batch, (seeds, rows, features), to (seeds,)


class Learner(Network):
    """With missing views, a method that takes them natively trains on the complete rows."""

    remainder: Remainder = "keep"
    betas = (0.9, 0.999)
    share: Tensor  # of each row in the batch at hand, (rows,). It is 0 on padding

    def __init__(self, method: Any, widths: list[int], seeds: list[int]) -> None:
        super().__init__(seeds)
        self.method = method
        self.counted = Counted()
        self.build(widths)
        for name, value in self.state_dict().items():
            if value.ndim != 3 or len(value) != len(seeds):
                raise ValueError(
                    f"{name} must be (seeds, rows, columns): use self.linear and self.norm, not torch's layers"
                )

    def build(self, widths: list[int]) -> None:
        """Make the layers, for views of these widths."""
        raise NotImplementedError

    def loss(self, views: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def represent(self, views: list[Tensor]) -> Tensor:
        """(seeds, rows, width). It is called without dropout, and with the running statistics."""
        raise NotImplementedError

    def complete(self, views: list[Tensor], observed: Tensor) -> Tensor:
        """The same for rows that may lack views. `observed` is (seeds, views, rows, 1), and 0 or 1."""
        raise NotImplementedError

    def stages(self) -> list[tuple[Loss, int]]:
        """Each loss in turn, with its epochs."""
        return [(self.loss, self.method.epochs)]

    def after_delay(self, delay: int, until_then: Loss) -> list[tuple[Loss, int]]:
        """The stages of a method whose whole loss starts only after some epochs."""
        delay = min(delay, self.method.epochs)
        return [(until_then, delay), (self.loss, self.method.epochs - delay)]

    def rate_at(self, epoch: float) -> float:
        return float(self.method.learning_rate)

    def linear(self, n_in: int, n_out: int, bias: bool = True) -> Dense:
        """It starts as torch's does."""
        return Dense(n_in, n_out, self.generators, bias, bound=n_in**-0.5)

    def norm(self, width: int, affine: bool = True) -> BatchNorm:
        return BatchNorm(width, len(self.generators), self.counted, affine)

    def dropout(self, rate: float, width: int) -> nn.Module:
        return Dropout(rate, width, self.generators) if rate else nn.Identity()

    def perceptron(self, widths: Sequence[int], norm: bool = False, bias: bool = True) -> nn.Sequential:
        """Linear layers, with any batch norm and then ReLU after each but the last."""
        layers: list[nn.Module] = []
        for depth, (n_in, n_out) in enumerate(pairwise(widths)):
            if depth:
                layers += [self.norm(n_in), nn.ReLU(inplace=True)] if norm else [nn.ReLU(inplace=True)]
            layers.append(self.linear(n_in, n_out, bias))
        return nn.Sequential(*layers)

    def mse(self, output: Tensor, target: Tensor) -> Tensor:
        """For each seed, the mean over the batch's real rows and the columns."""
        return squared_error(output, target, self.share) / output.shape[2]

    def contrast(self, one: Tensor, other: Tensor, temperature: float, damping: Tensor | None = None) -> Tensor:
        if one.shape[1] != len(self.share):
            raise ValueError('self.contrast compares rows. For columns, call contrastive, and set remainder = "drop"')
        return contrastive(one, other, temperature, self.counted.share, damping)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.rate = torch.zeros((), device=self.device)
        learnt = [weight for weight in self.parameters() if weight.requires_grad]
        self.optimizer = self.adam(learnt, self.rate, betas=self.betas)
        return self.optimizer

    def schedule(self) -> Iterator[Batch]:
        if self.observed is not None and type(self).complete is Learner.complete:
            raise ValueError("with takes_missing, the network needs complete(views, observed)")
        self.train_on_complete_rows()
        size = self.method.batch_size
        epoch = self.batches_an_epoch(size)
        steps = epoch * sum(epochs for _, epochs in self.stages())
        self.planned_steps += steps
        rates = torch.tensor([self.rate_at(done / epoch) for done in range(steps)], device=self.device)
        each_rate = iter(rates)
        for loss, epochs in self.stages():
            for batch in self.batches(self._step_on(loss, self.epoch_of(size).padding > 0), size, epochs * epoch):
                yield *batch, next(each_rate)

    def _step_on(self, loss: Loss, padded: bool) -> Step:
        def step(rows: Tensor, share: Tensor, rate: Tensor) -> Tensor:
            self.share = share
            self.counted.share = share if padded else None
            self.rate.copy_(rate)
            objective = loss(self.gather(rows))
            if objective.shape != (len(rows),):
                raise ValueError(f"a loss has one value for each seed, and this has shape {tuple(objective.shape)}")
            self.descend(self.optimizer, objective)
            return objective

        return step

    @torch.no_grad()
    def represent_all(self) -> Tensor:
        self.eval()
        return torch.cat([self._represent_block(rows) for rows in self.blocks()], 1)

    def _represent_block(self, rows: Tensor) -> Tensor:
        if self.observed is None:
            return self.represent(self.gather(rows))
        return self.complete(self.gather(rows), self.view_shares(rows, torch.ones_like(rows[0]))[..., None])


def each(layers: nn.ModuleList, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Each view's layer on that view's input."""
    return [layer(rows) for layer, rows in zip(layers, inputs, strict=True)]
