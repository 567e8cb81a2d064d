"""The estimator side of a neural method: many seeds in one call. Importing it loads neither torch nor Lightning."""

import copy
import gc
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from benchmark.gaps import hidden
from benchmark.models.core.hardware import Device, Precision, pick_device, pick_precision
from benchmark.models.estimator import Method, Shapes, Views, masked

if TYPE_CHECKING:
    from benchmark.models.core.network import Network

# A CPU gains nothing past 5 seeds, and loses once the stack's weights and their moments leave the cache.
STACKS = {"cpu": (5, 2_500_000), "cuda": (30, 400_000_000)}  # the most seeds, and the most weights
TORCH_BYTES = 500_000_000  # of the libraries, once loaded
WEIGHT_BYTES = 40  # a weight, its gradient, the optimisers' moments, and their copies in another precision


@dataclass(kw_only=True, eq=False, repr=False)
class Neural(Method):
    """A subclass writes `_network`, `_n_weights` and `_finish`. Once fitted it holds only NumPy arrays."""

    dtype = np.float32
    copies = 1.7

    device: Device = "auto"
    precision: Precision = "auto"

    def fit(self, views: Views, y: object = None, observed: Any = None) -> Self:
        seed = secrets.randbits(31) if self.random_state is None else self.random_state
        (fitted,) = self.fit_seeds(masked(views, observed), [seed])
        if not np.isfinite(fitted.embedding_).all():
            raise FloatingPointError(f"{self.title} diverged with seed {seed}")
        for name in (name for name in vars(fitted) if name.endswith("_")):
            setattr(self, name, getattr(fitted, name))
        return self

    def fit_seeds(self, views: Views, seeds: Sequence[int]) -> list[Self]:
        """A fitted copy for each seed. One that diverged has NaN in its `embedding_`, and harms no other."""
        template = self._on_its_device()
        scaled = template._fit_scalers(views)
        size = self.stack_size([view.shape for view in scaled], template.device_)
        copies = [template._for_seed(int(seed)) for seed in seeds]
        for start in range(0, len(seeds), size):
            template._fit_or_split(scaled, copies[start : start + size])
        return copies

    def fit_masked(self, views: Views, seeds: Sequence[int], masks: Sequence[np.ndarray]) -> list[Self]:
        """Each seed scales the views by the rows that it sees, so the stack holds a copy of the data for each."""
        if not self.stacks_masks:
            return super().fit_masked(views, seeds, masks)
        template = self._on_its_device()
        size = self.stack_size([view.shape for view in views], template.device_)
        copies = [template._for_seed(int(seed)) for seed in seeds]
        for start in range(0, len(seeds), size):
            stack = copies[start : start + size]
            each = [
                fitted._fit_scalers(hidden(views, mask)) for fitted, mask in zip(stack, masks[start:], strict=False)
            ]
            scaled = [np.stack([own.pop(0) for own in each]) for _ in views]
            template._fit_or_split(scaled, stack)
        return copies

    def stack_size(self, shapes: Shapes, device: str) -> int:
        seeds, weights = STACKS[device]
        return max(1, min(seeds, weights // self._n_weights(shapes)))

    def fitted_bytes(self, views: Views) -> int:
        return super().fitted_bytes(views) + 4 * self._n_weights([view.shape for view in views])

    def _other_bytes(self, views: Views) -> int:
        shapes = [view.shape for view in views]
        return TORCH_BYTES + WEIGHT_BYTES * self._n_weights(shapes) * self.stack_size(shapes, "cpu")

    def _on_its_device(self) -> Self:
        template = copy.copy(self)
        template.device_ = pick_device(self.device)
        template.precision_ = pick_precision(self.precision, template.device_)
        return template

    def _fit_or_split(self, views: list[np.ndarray], copies: list[Self]) -> None:
        """A view is (rows, features), or (seeds, rows, features)."""
        import torch

        try:
            return self._fit_stack(views, copies)
        except torch.OutOfMemoryError:
            if len(copies) == 1:
                raise
        gc.collect()  # outside the handler, whose traceback holds the failed stack's memory
        for half in (slice(len(copies) // 2), slice(len(copies) // 2, None)):
            self._fit_or_split([view[half] if view.ndim == 3 else view for view in views], copies[half])

    def _fit_stack(self, views: list[np.ndarray], copies: list[Self]) -> None:
        import torch

        from benchmark.models.core.training import train

        seeds: Any = [fitted.random_state for fitted in copies]
        network = self._network([view.shape[-1] for view in views], seeds)
        try:
            network.hold(views, self.device_, self.precision_)
            if self._heeds_gaps():
                network.observe(np.stack([fitted.observed_ for fitted in copies]))
            train(network)
            history = torch.stack(network.history, 1) if network.history else torch.empty(len(seeds), 0)
            for index, fitted in enumerate(copies):
                fitted.history_ = history[index].numpy(force=True)
                fitted.weights_ = network.weights(index)
            with torch.no_grad():
                self._finish(network, views, copies)
            for fitted in copies:
                fitted.embedding_ = self._in_given_order(fitted.embedding_)
        finally:
            # The Trainer's reference cycles would keep the data and the weights until a full collection.
            vars(network).clear()

    def _restored(self, views: list[np.ndarray]) -> Any:
        """The fitted network as a stack of one, holding these rows, on the CPU in float32."""
        network = self._network([view.shape[1] for view in views], [0])
        network.restore(self.weights_)
        network.hold(views)
        if self._heeds_gaps():
            network.observe(self.observed_[None])
        return network

    def _network(self, widths: list[int], seeds: list[int]) -> Network:
        """An untrained stack for views of these widths."""
        raise NotImplementedError

    def _n_weights(self, shapes: Shapes) -> int:
        """Roughly how many numbers one seed learns."""
        raise NotImplementedError

    def _finish(self, network: Any, views: list[np.ndarray], copies: list[Self]) -> None:
        """Give each seed's copy its `embedding_`, and whatever else `transform` needs."""
        raise NotImplementedError

    if TYPE_CHECKING:
        device_ = precision_ = ""
        history_ = np.empty(0)  # the objective on each batch
        weights_ = dict[str, np.ndarray]()
