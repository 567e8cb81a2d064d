"""The networks of AE²-Nets and the three steps of its Algorithm 1."""

from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from benchmark.models.core.layers import MLP, squared_error
from benchmark.models.core.network import Batch, Network

if TYPE_CHECKING:
    from benchmark.models.ae2nets.method import AE2NetsModel


class AE2NetsNetwork(Network):
    def __init__(self, method: "AE2NetsModel", widths: list[int], seeds: list[int]) -> None:
        super().__init__(seeds)
        self.method = method
        inner = [[width, *method.encoder] for width in widths]
        self.encoders = nn.ModuleList(MLP(sizes, method.activation, self.generators) for sizes in inner)
        self.decoders = nn.ModuleList(MLP(sizes[::-1], method.activation, self.generators) for sizes in inner)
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
        epoch = ceil(self.n_rows / size)
        yield from self.batches(self.pretrain, size, max(method.pretrain_steps, method.pretrain_epochs * epoch))
        yield from self.batches(self.alternate, size, max(method.steps, method.epochs * epoch))

    def pretrain(self, rows: Tensor, share: Tensor) -> None:
        views = self.gather(rows)
        shares = self.view_shares(rows, share)
        self.descend(self.pretrain_adam, self.reconstruction(self.encode(views), views, shares) / 2)

    def alternate(self, rows: Tensor, share: Tensor) -> Tensor:
        views = self.gather(rows)
        shares = self.view_shares(rows, share)  # so a view that a row lacks drops out of that row's losses
        index = rows[..., None].expand_as(self.batch_latent)
        before = self.latent.gather(1, index)
        self.batch_latent.copy_(before)
        objective = self.update_autoencoders(views, shares)
        with torch.no_grad():
            codes = self.stacked(self.encode(views))
        self.update_degraders(codes, shares)
        self.update_latent(codes, shares)
        self.latent.scatter_(1, index, self.batch_latent.where(share[:, None] > 0, before))
        return objective

    def update_autoencoders(self, views: list[Tensor], shares: Tensor) -> Tensor:
        """Step 1, Eq. 6. Returns the objective, Eq. 5."""
        with torch.no_grad():
            degraded = self.degraders(self.for_each_view(self.batch_latent))
        codes = self.encode(views)
        degradation = squared_error(self.stacked(codes), degraded, shares.flatten(0, 1)).view(-1, len(views)).sum(1)
        objective = (self.reconstruction(codes, views, shares) + self.method.lam * degradation / degraded.shape[2]) / 2
        self.descend(self.inner_adam, objective)
        return objective

    def update_degraders(self, codes: Tensor, shares: Tensor) -> None:
        """Step 2, Eq. 4."""
        scale = self.error_scale(shares).to(codes.dtype)
        self.degraders.pull_back(self.for_each_view(self.batch_latent), codes, scale, learn=True)
        self.outer_adam.step()

    def update_latent(self, codes: Tensor, shares: Tensor) -> None:
        """Step 3, Eq. 14."""
        scale = (self.alpha * self.error_scale(shares)).to(codes.dtype)
        for _ in range(self.method.latent_steps):
            self.pull_latent(self.batch_latent, codes, scale, self.method.joint_latent_step)
            self.latent_adam.step()

    def pull_latent(self, latent: Tensor, codes: Tensor, scale: Tensor, learn: bool) -> None:
        gradient = self.degraders.pull_back(self.for_each_view(latent), codes, scale, learn)
        latent.grad = gradient.float().view(len(latent), -1, *latent.shape[1:]).sum(1)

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
        """What turns `pull_back` into the gradient of λ Σ_v MSE."""
        return 2 * self.method.lam / self.method.encoder[-1] * shares.flatten(0, 1)[..., None]

    def encode(self, views: list[Tensor]) -> list[Tensor]:
        return [encoder(view) for encoder, view in zip(self.encoders, views, strict=True)]

    def reconstruction(self, codes: list[Tensor], views: list[Tensor], shares: Tensor) -> Tensor:
        parts = zip(self.decoders, codes, views, shares.unbind(1), strict=True)
        errors = [squared_error(decoder(code), view, share) / view.shape[2] for decoder, code, view, share in parts]
        return torch.stack(errors).sum(0)

    def stacked(self, codes: list[Tensor]) -> Tensor:  # (seeds × views, rows, code)
        return torch.stack(codes, 1).flatten(0, 1)

    def for_each_view(self, latent: Tensor) -> Tensor:  # (seeds × views, rows, k)
        return self.stacked([latent.to(self.views[0].dtype)] * len(self.views))
