"""The LightningModule that every neural method extends: a stack of seeds, its batches, and its optimisers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from time import monotonic
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from benchmark import pulse
from benchmark.models.core.epoch import Epoch, Remainder
from benchmark.models.core.graph_capture import Captured
from benchmark.models.core.layers import Dense

Step = Callable[..., Tensor | None]  # trains on one batch; may return the objective, (seeds,)
Batch = tuple[Step, *tuple[Tensor, ...]]  # a step and its arguments
SPELL = 0.1  # seconds


class Network(LightningModule):
    """A subclass builds its layers from `generators`, and writes `configure_optimizers`, `schedule` and its steps.

    The losses of the seeds are summed, and no weight is shared, so each seed gets the gradient of its own loss.
    """

    capturable = True  # whether the steps keep their shapes and never wait for the GPU, as a CUDA graph requires
    remainder: Remainder = "pad"  # see Epoch

    def __init__(self, seeds: Sequence[int]) -> None:
        super().__init__()
        self.automatic_optimization = False
        # They stay on the CPU, so that a seed draws the same numbers on every device.
        self.generators = [torch.Generator().manual_seed(seed) for seed in seeds]
        self.views: list[Tensor] = []  # each (rows, features), or (seeds, rows, features) if the seeds differ
        self.observed: Tensor | None = None  # (seeds, rows, views), if any row lacks a view
        self.history: list[Tensor] = []
        self.captured: dict[Step, Step] = {}
        self.uncaptured: set[Step] = set()  # steps that wait for the device
        self.trained_rows: Tensor | None = None  # (seeds, rows), if not all
        self.exact: dict[Tensor, Tensor] = {}  # during training, the float32 copy of each bfloat16 weight
        self.planned_steps = 0  # if the schedule knows
        self.taken_steps = 0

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

    def training_step(self, schedule: Iterator[Batch], batch_idx: int) -> None:
        """The schedule's next batches, for a short spell: a turn of the Trainer can cost as much as a batch."""
        end = monotonic() + SPELL
        for step, *arguments in schedule:
            self._take(step, arguments)
            if monotonic() > end:
                break
        else:
            self.trainer.should_stop = True
        if self.planned_steps:
            for listener in pulse.listeners:
                listener(self.taken_steps / self.planned_steps)

    def _take(self, step: Step, arguments: Sequence[Tensor]) -> None:
        if self.capturable and self.device.type == "cuda" and step not in self.uncaptured:
            step = self.captured.setdefault(step, Captured(step))
        objective = step(*arguments)
        if objective is not None:
            self.history.append(objective.detach().clone())
        self.taken_steps += 1

    def on_train_end(self) -> None:
        """Free what only training needs, which the Trainer would otherwise copy from the GPU."""
        self.captured.clear()
        for optimizer in self.trainer.optimizers:
            optimizer.zero_grad()
            optimizer.state.clear()
        while self.exact:
            weight, exact = self.exact.popitem()
            weight.data = exact

    def train_on_complete_rows(self) -> None:
        if self.observed is None:
            return
        rows = [own.all(1).nonzero().flatten() for own in self.observed.cpu()]
        if len(rows[0]) < 2:
            raise ValueError(f"it trains on the rows that have every view, and there are {len(rows[0])}")
        if len(set(map(len, rows))) > 1:
            raise ValueError("the masks of a stack must have equally many complete rows: fit one seed at a time")
        self.trained_rows = torch.stack(rows)

    def epoch_of(self, size: int) -> Epoch:
        rows = self.n_rows if self.trained_rows is None else self.trained_rows.shape[1]
        return Epoch(rows, size, self.remainder, self.device)

    def batches_an_epoch(self, size: int) -> int:
        return self.epoch_of(size).batches

    def batches(self, step: Step, size: int, total: int) -> Iterator[Batch]:
        """`total` batches of (step, rows, share), shuffled anew for each seed and epoch. `rows` is (seeds, size)."""
        shares = self.epoch_of(size).shares()
        epochs = (order.to(self.device).split(size, 1) for order in self.orders(size))
        return islice(((step, *batch) for epoch in epochs for batch in zip(epoch, shares, strict=True)), total)

    def orders(self, size: int) -> Iterator[Tensor]:
        """Without end, each epoch's rows on the CPU, (seeds, rows), to be cut into batches."""
        epoch = self.epoch_of(size)
        while True:
            order = torch.stack([torch.randperm(epoch.rows, generator=generator) for generator in self.generators])
            yield epoch.cut(order if self.trained_rows is None else self.trained_rows.gather(1, order))

    def gather(self, rows: Tensor) -> list[Tensor]:
        """Each view's rows, (seeds, rows, features)."""
        places = self.places(rows) if self.views[0].ndim == 3 else rows.flatten()
        return [view.flatten(0, -2).index_select(0, places).view(*rows.shape, -1) for view in self.views]

    def places(self, rows: Tensor) -> Tensor:  # (seeds × rows,)
        """Where each seed's rows are, if all seeds' rows stand one after another."""
        return (rows + self.n_rows * torch.arange(len(rows), device=rows.device)[:, None]).flatten()

    def view_shares(self, rows: Tensor, share: Tensor) -> Tensor:
        """(seeds, views, rows): each row's share of the batch, and 0 in a view that it lacks."""
        if self.observed is None:
            return share.expand(len(rows), len(self.views), -1)
        return self.observed.take_along_dim(rows[..., None], 1).mT * share

    def blocks(self, size: int = 1024) -> Iterator[Tensor]:
        """All rows in order, a few at a time, for `gather`."""
        for rows in torch.arange(self.n_rows, device=self.device).split(size):
            yield rows.expand(len(self.generators), -1)

    def adam(
        self, parameters: Iterable[Tensor], rate: Any, decay: float = 0, betas: Any = (0.9, 0.999)
    ) -> torch.optim.Optimizer:
        parameters = list(parameters)
        if self.device.type != "cpu":
            on_gpu = self.device.type == "cuda"
            return torch.optim.Adam(parameters, rate, betas, weight_decay=decay, fused=True, capturable=on_gpu)
        from benchmark.models.core.cpu_adam import CPUAdam

        if self.views[0].dtype == torch.bfloat16:
            self._round(parameters)
        return CPUAdam(parameters, self.exact, rate, decay, betas)

    def _round(self, parameters: list[Tensor]) -> None:
        """Those that enter products are held in bfloat16 until the training ends."""
        multiplied = {weight for layer in self.modules() if isinstance(layer, Dense) for weight in layer.parameters()}
        for weight in multiplied.intersection(parameters).difference(self.exact):
            self.exact[weight] = weight.data
            weight.data = weight.data.bfloat16()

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
        self.eval()
