"""AE²-Nets: Zhang, Liu and Fu, CVPR 2019.

    minimise ½ Σ_v ( ‖X_v − X̂_v‖² + λ ‖Z_v − g_v(H)‖² )                    (Eq. 5)

Each view has an autoencoder with code Z_v, and a degradation network g_v from the representation H, which is free.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import StrictBool

from benchmark.models.core.scaling import Scaler
from benchmark.models.estimator import Count, Inductive, Natural, Positive, Shapes, Weight, Widths
from benchmark.models.neural import Neural

if TYPE_CHECKING:
    from torch import Tensor

    from benchmark.models.ae2nets.network import AE2NetsNetwork

WIDTHS = (32, 64, 128, 200)  # the paper fixes the depths, and gives no widths
FEWEST_COMPLETE = 100  # rows for a guess from all views


@dataclass(kw_only=True, eq=False, repr=False)
class AE2NetsModel(Neural):
    """The parameters and the training, which `AE2Nets` and its extension share. The defaults are the extension's."""

    stacks_masks = True

    n_components: Count = 50  # the paper's k
    lam: Positive = 0.1
    encoder: Widths = (200,)  # the decoder mirrors it
    degradation: Sequence[Count] = ()  # the widths between H and the code
    activation: Literal["tanh", "sigmoid"] = "tanh"
    spread: Weight = 0.5  # each scaled view is centred and given this overall deviation; 0 leaves it alone
    view_weights: Sequence[Weight] = ()  # the paper's α; all 1 if empty
    batch_size: Count = 100
    # Each phase takes the longer of its two budgets: batches serve small data, and epochs reach every row of large.
    pretrain_steps: Natural = 200
    pretrain_epochs: Natural = 1
    steps: Natural = 300
    epochs: Count = 15
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 1e-4
    latent_start: Literal["normal", "uniform"] = "normal"
    latent_steps: Count = 3
    latent_rate: Positive = 0.03
    joint_latent_step: StrictBool = False  # step 3 also moves the degradation weights, as the authors' code does

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.view_weights and (len(self.view_weights) != len(shapes) or not any(self.view_weights)):
            raise ValueError(f"view_weights needs a weight for each of the {len(shapes)} views, not all 0")

    def _scaler(self) -> Scaler:
        return Scaler(self.scaling, self.dtype, self.spread)

    def _network(self, widths: list[int], seeds: list[int]) -> AE2NetsNetwork:
        from benchmark.models.ae2nets.network import AE2NetsNetwork

        return AE2NetsNetwork(self, widths, seeds)

    def _n_weights(self, shapes: Shapes) -> int:
        # Only a batch of H has moments, so it weighs a quarter of a network's weight.
        return sum(2 * width * self.encoder[0] for _, width in shapes) + shapes[0][0] * self.n_components // 4


@dataclass(kw_only=True, eq=False, repr=False)
class AE2Nets(AE2NetsModel, Inductive):
    title = "AE²-Nets"
    citation = "Zhang, Liu and Fu, AE²-Nets: Autoencoder in Autoencoder Networks, CVPR 2019"
    takes_missing = True
    format_1_defaults: ClassVar[dict[str, Any]] = {"n_components": 50, "encoder": [200]}
    recipe_file = Path(__file__).with_name("recipes.toml")
    origins: ClassVar[dict[str, str]] = {
        "paper": "the fixed recipe “paper”, picked with the labels of the paper's datasets"
    }
    search_space: ClassVar[dict[str, Any]] = {
        "n_components": [50, 100, 150, 200, 250, 300],
        "lam": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0],
        "encoder": [[first, code] for first in WIDTHS for code in WIDTHS],
        "degradation": [[width] for width in WIDTHS],
    }

    # An H that is wider than the codes together can hold all of each.
    n_components: Count = 200
    encoder: Widths = (64,)
    fill: StrictBool = False  # take a missing view's mean for real, as other papers run AE²-Nets

    def _heeds_gaps(self) -> bool:
        return self.takes_missing and not self.fill

    def _finish(self, network: AE2NetsNetwork, views: list[np.ndarray], copies: list[Self]) -> None:
        import torch

        network.hold(views, self.device_)  # in float32, as `transform` has them
        # `transform` starts from a linear guess of H from the codes, so that new rows land among the old.
        rows = torch.linspace(0, network.n_rows - 1, min(network.n_rows, 2000), device=network.device).long()
        stacked = rows.expand(len(copies), -1)
        codes = torch.stack(network.encode(network.gather(stacked)), 1)  # (seeds, views, rows, code)
        observed = network.view_shares(stacked, torch.ones_like(rows)) > 0
        for fitted, latent, own, seen in zip(copies, network.latent, codes, observed, strict=True):
            fitted.embedding_ = latent.numpy(force=True)
            target = latent[rows]
            fitted.guesses_ = [_regression(code[kept], target[kept]) for code, kept in zip(own, seen, strict=True)]
            if (complete := seen.all(0)).sum() >= min(FEWEST_COMPLETE, len(rows)):
                fitted.guesses_.append(_regression(torch.cat([*own], 1)[complete], target[complete]))

    def _transform(self, views: list[np.ndarray]) -> np.ndarray:
        import torch

        network = self._restored(views)
        guesses = [tuple(map(torch.tensor, guess)) for guess in self.guesses_]
        latents = []
        with torch.no_grad():
            for rows in network.blocks():
                codes = network.encode(network.gather(rows))
                inputs = [*codes, torch.cat(codes, 2)]
                found = [each @ slope + intercept for each, (slope, intercept) in zip(inputs, guesses, strict=False)]
                seen = network.view_shares(rows, torch.ones(rows.shape[1]))[..., None]  # (1, views, rows, 1)
                start = (torch.stack(found[: len(views)], 1) * seen).sum(1) / seen.sum(1)
                if len(found) > len(views):
                    start = found[-1].where(seen.all(1), start)
                latents.append(network.infer(start, network.stacked(codes), rows)[0])
        return torch.cat(latents).numpy()

    if TYPE_CHECKING:
        guesses_ = list[tuple[np.ndarray, np.ndarray]]()  # from each view's code, and then from all of them


def _regression(code: Tensor, target: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """The slope and the intercept, with a small ridge."""
    import torch

    mean = code.double().mean(0)
    centred = code - mean
    gram = centred.T @ centred
    gram.diagonal().add_(1e-3 * gram.diagonal().mean() + 1e-12)
    slope = torch.linalg.solve_ex(gram, centred.T @ target.double()).result
    intercept = target.mean(0) - mean @ slope
    return slope.float().numpy(force=True), intercept.float().numpy(force=True)
