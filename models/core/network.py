"""The LightningModule that every neural method extends: a stack of seeds, its batches, and its optimisers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from benchmark.models.core.graph_capture import Captured

Step = Callable[..., Tensor | None]  # trains on one batch; may return the objective, (seeds,)
Batch = tuple[Step, *tuple[Tensor, ...]]  # a step and its arguments


class Network(LightningModule):
    """A subclass builds its layers from `generators`, and writes `configure_optimizers`, `schedule` and its steps.

    The losses of the seeds are summed, and no weight is shared, so each seed gets the gradient of its own loss.
    """

    capturable = True  # whether the steps keep their shapes and never wait for the GPU, as a CUDA graph requires

    def __init__(self, seeds: Sequence[int]) -> None:
        super().__init__()
        self.automatic_optimization = False
        # They stay on the CPU, so that a seed draws the same numbers on every device.
        self.generators = [torch.Generator().manual_seed(seed) for seed in seeds]
        self.views: list[Tensor] = []  # each (rows, features), or (seeds, rows, features) if the seeds differ
        self.observed: Tensor | None = None  # (seeds, rows, views), if any row lacks a view
        self.history: list[Tensor] = []
        self.captured: dict[Step, Step] = {}

    def hold(self, views: Sequence[np.ndarray], device: str = "cpu", precision: str = "float32") -> None:
        """Put the data and the weights on a device. The data's type sets the precision of the products."""
        self.views = [torch.from_numpy(view).to(device, getattr(torch, precision)) for view in views]
        self.to(device)

    def observe(self, observed: np.ndarray) -> None:
        self.observed = None if observed.all() else torch.from_numpy(observed).to(self.device, torch.float32)

    @property
    def n_rows(self) -> int:
        return self.views[0].shape[-2]

    def schedule(self) -> Iterator[Batch]:
        """Every batch of the training, in order."""
        raise NotImplementedError

    def training_step(self, batch: Batch, batch_idx: int) -> None:
        step, *arguments = batch
        if self.capturable and self.device.type == "cuda":
            step = self.captured.setdefault(step, Captured(step))
        objective = step(*arguments)
        if objective is not None:
            self.history.append(objective.detach().clone())

    def on_train_end(self) -> None:
        """Free what only training needs, which the Trainer would otherwise copy from the GPU."""
        self.captured.clear()
        for optimizer in self.trainer.optimizers:
            optimizer.zero_grad()
            optimizer.state.clear()

    def batches(self, step: Step, size: int, total: int) -> Iterator[Batch]:
        """`total` batches of (step, rows, share), shuffled anew for each seed and epoch.

        `rows` is (seeds, size). `share`, (size,), sums to 1, and is 0 on the rows that pad an epoch's last batch.
        """
        n = self.n_rows
        size = min(size, n)
        padding = -n % size
        real = (torch.arange(n + padding, device=self.device) < n).view(-1, size)
        shares = real / real.sum(1, keepdim=True)

        def epoch() -> Iterator[Batch]:
            order = torch.stack([torch.randperm(n, generator=generator) for generator in self.generators])
            order = torch.cat([order, order[:, :padding]], 1).to(self.device)
            return ((step, rows, share) for rows, share in zip(order.split(size, 1), shares, strict=True))

        return islice((batch for _ in count() for batch in epoch()), total)

    def gather(self, rows: Tensor) -> list[Tensor]:
        """Each view's rows, (seeds, rows, features)."""
        if self.views[0].ndim == 3:
            rows = rows + self.n_rows * torch.arange(len(rows), device=rows.device)[:, None]
        return [view.flatten(0, -2).index_select(0, rows.flatten()).view(*rows.shape, -1) for view in self.views]

    def view_shares(self, rows: Tensor, share: Tensor) -> Tensor:
        """(seeds, views, rows): each row's share of the batch, and 0 in a view that it lacks."""
        if self.observed is None:
            return share.expand(len(rows), len(self.views), -1)
        return self.observed.take_along_dim(rows[..., None], 1).mT * share

    def blocks(self, size: int = 1024) -> Iterator[Tensor]:
        """All rows in order, a few at a time, for `gather`."""
        for rows in torch.arange(self.n_rows, device=self.device).split(size):
            yield rows.expand(len(self.generators), -1)

    def adam(self, parameters: Iterable[Tensor], rate: Any, decay: float = 0) -> torch.optim.Adam:
        return torch.optim.Adam(parameters, rate, weight_decay=decay, fused=True, capturable=self.device.type == "cuda")

    @staticmethod
    def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
        optimizer.zero_grad()
        loss.sum().backward()
        optimizer.step()

    def weights(self, index: int) -> dict[str, np.ndarray]:
        """One seed's state, which a stack of one can `restore`."""
        seeds = len(self.generators)
        return {name: value.chunk(seeds)[index].numpy(force=True).copy() for name, value in self.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
