"""The networks of AE²-Nets and the three steps of its Algorithm 1."""

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from benchmark.models.core.mlp import MLP, Trace, outputs_of, traces, weighted_error
from benchmark.models.core.network import Batch, Network

if TYPE_CHECKING:
    from benchmark.models.ae2nets.method import AE2NetsModel


class AE2NetsNetwork(Network):
    def __init__(self, method: AE2NetsModel, widths: list[int], seeds: list[int]) -> None:
        super().__init__(seeds)
        self.method = method
        inner = [[width, *method.encoder] for width in widths]
        self.encoders: Any = nn.ModuleList(MLP(sizes, method.activation, self.generators) for sizes in inner)
        self.decoders: Any = nn.ModuleList(MLP(sizes[::-1], method.activation, self.generators) for sizes in inner)
        # The degradation networks have one shape, so the views join the seeds on the stack's axis.
        outer = [method.n_components, *method.degradation, method.encoder[-1]]
        self.degraders = MLP(outer, method.activation, [generator for generator in self.generators for _ in widths])

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        method = self.method
        n = self.n_rows
        self.latent = torch.stack([self.draw_latent(n, generator) for generator in self.generators]).to(self.device)
        # (seeds, batch, k): the batch's rows of H. Adam's moments follow the position, as in the authors' code.
        self.batch_latent = self.latent[:, : method.batch_size].clone()
        self.alpha = self.view_weights()
        inner = [*self.encoders.parameters(), *self.decoders.parameters()]
        outer = [*self.degraders.parameters()]
        self.pretrain_adam = self.adam(inner, method.learning_rate, method.weight_decay)
        self.inner_adam = self.adam(inner, method.learning_rate, method.weight_decay)
        self.outer_adam = self.adam(outer, method.learning_rate, method.weight_decay)
        moved_in_step_3 = [self.batch_latent, *outer] if method.joint_latent_step else [self.batch_latent]
        self.latent_adam = self.adam(moved_in_step_3, method.latent_rate)
        return [self.pretrain_adam, self.inner_adam, self.outer_adam, self.latent_adam]

    def draw_latent(self, n: int, generator: torch.Generator) -> Tensor:
        if self.method.latent_start == "uniform":
            return torch.rand(n, self.method.n_components, generator=generator)
        return 0.01 * torch.randn(n, self.method.n_components, generator=generator)

    def view_weights(self) -> Tensor:  # (seeds × views, 1, 1)
        alpha = torch.tensor(self.method.view_weights or [1.0] * len(self.views), device=self.device)
        return alpha.repeat(len(self.generators))[:, None, None]

    def schedule(self) -> Iterator[Batch]:
        method = self.method
        size = method.batch_size
        epoch = self.batches_an_epoch(size)
        yield from self.batches(self.pretrain, size, max(method.pretrain_steps, method.pretrain_epochs * epoch))
        yield from self.batches(self.alternate, size, max(method.steps, method.epochs * epoch))

    def pretrain(self, rows: Tensor, share: Tensor) -> None:
        encoded = traces(self.encoders, self.gather(rows))
        _, gradients = self.reconstruct(encoded, self.view_shares(rows, share))
        for encoder, trace, gradient in zip(self.encoders, encoded, gradients, strict=True):
            encoder.back(trace, gradient)
        self.pretrain_adam.step()

    def alternate(self, rows: Tensor, share: Tensor) -> Tensor:
        views = self.gather(rows)
        shares = self.view_shares(rows, share)  # so a view that a row lacks drops out of that row's losses
        places = self.places(rows)
        every_row = self.latent.flatten(0, 1)
        before = every_row.index_select(0, places).view_as(self.batch_latent)
        self.batch_latent.copy_(before)
        degraded = self.degraders.trace(self.for_each_view(self.batch_latent))
        scale = self.error_scale(shares)
        objective = self.update_autoencoders(views, shares, degraded[-1], scale / 2)
        codes = self.stacked(self.encode(views))
        self.update_degraders(degraded, codes, scale)
        self.update_latent(codes, self.alpha * scale)
        after = torch.lerp(before, self.batch_latent, (share[:, None] > 0).float())
        every_row.index_copy_(0, places, after.flatten(0, 1))
        return objective

    def update_autoencoders(self, views: list[Tensor], shares: Tensor, degraded: Tensor, scale: Tensor) -> Tensor:
        """Step 1, Eq. 6. Returns the objective, Eq. 5."""
        encoded = traces(self.encoders, views)
        objective, gradients = self.reconstruct(encoded, shares)
        codes = self.stacked([trace[-1] for trace in encoded])
        pulls = self.unstacked((codes - degraded).mul_(scale.to(codes.dtype)))
        for encoder, trace, gradient, pull in zip(self.encoders, encoded, gradients, pulls, strict=True):
            encoder.back(trace, gradient.add_(pull))
        self.inner_adam.step()
        return objective + weighted_error(codes, degraded, scale).view(-1, len(views)).sum(1)

    def update_degraders(self, degraded: Trace, codes: Tensor, scale: Tensor) -> None:
        """Step 2, Eq. 4."""
        self.degraders.back_from_error(degraded, codes, scale)
        self.outer_adam.step()

    def update_latent(self, codes: Tensor, scale: Tensor) -> None:
        """Step 3, Eq. 14."""
        for _ in range(self.method.latent_steps):
            self.pull_latent(self.batch_latent, codes, scale, self.method.joint_latent_step)
            self.latent_adam.step()

    def pull_latent(self, latent: Tensor, codes: Tensor, scale: Tensor, learn: bool) -> None:
        degraded = self.degraders.trace(self.for_each_view(latent))
        gradient = self.degraders.back_from_error(degraded, codes, scale, learn, pass_on=True)
        latent.grad = reduce(torch.add, self.unstacked(gradient)).float()

    def infer(self, latent: Tensor, codes: Tensor, rows: Tensor, steps: int = 30) -> Tensor:
        """Step 3 alone from a start near the answer, with the networks frozen and a rate that falls to zero."""
        share = torch.full(rows.shape[1:], 1 / self.method.batch_size)
        scale = self.view_weights() * self.error_scale(self.view_shares(rows, share))
        adam = self.adam([latent], 0.0)
        for step in range(steps):
            adam.param_groups[0]["lr"] = self.method.latent_rate / 10 * (1 - step / steps)
            self.pull_latent(latent, codes, scale, learn=False)
            adam.step()
        return latent

    def error_scale(self, shares: Tensor) -> Tensor:  # (seeds × views, rows, 1)
        """What makes the degraders' `back_from_error` the gradient of λ Σ_v MSE."""
        return 2 * self.method.lam / self.method.encoder[-1] * shares.flatten(0, 1)[..., None]

    def encode(self, views: list[Tensor]) -> list[Tensor]:
        return outputs_of(self.encoders, views)

    def reconstruct(self, encoded: list[Trace], shares: Tensor) -> tuple[Tensor, list[Tensor]]:
        """½ Σ_v MSE(X_v, X̂_v), and its gradient in each view's code. The decoders keep theirs."""
        errors = []
        gradients = []
        for decoder, (view, *_, code), share in zip(self.decoders, encoded, shares.unbind(1), strict=True):
            decoded = decoder.trace(code)
            scale = share[..., None] / view.shape[2]
            errors.append(weighted_error(decoded[-1], view, scale))
            gradients.append(decoder.back_from_error(decoded, view, scale, pass_on=True))
        return reduce(torch.add, errors), gradients

    def stacked(self, codes: list[Tensor]) -> Tensor:  # (seeds × views, rows, code)
        return torch.stack(codes, 1).flatten(0, 1)

    def unstacked(self, codes: Tensor) -> tuple[Tensor, ...]:  # each (seeds, rows, code)
        return codes.unflatten(0, (-1, len(self.views))).unbind(1)

    def for_each_view(self, latent: Tensor) -> Tensor:  # (seeds × views, rows, k)
        return self.stacked([latent.to(self.views[0].dtype)] * len(self.views))
