"""The authors' released AE²-Nets recipe as one would write it in ordinary PyTorch, a seed at a time.

Prints {"seconds_per_seed": …} for training alone.
"""

import argparse
import json
import time

import torch
from sklearn.preprocessing import minmax_scale
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from benchmark.datasets import load


def sigmoid_layers(shapes: list[tuple[int, int]]) -> nn.ModuleList:
    layers = nn.ModuleList(nn.Sequential(nn.Linear(*shape), nn.Sigmoid()) for shape in shapes)
    for weight in layers.parameters():
        nn.init.xavier_uniform_(weight) if weight.ndim == 2 else nn.init.zeros_(weight)
    return layers


def error(layers: nn.ModuleList, inputs: list[Tensor], targets: list[Tensor]) -> Tensor:
    return sum(mse_loss(layer(x), y) for layer, x, y in zip(layers, inputs, targets, strict=True))


def step(adam: torch.optim.Adam, loss: Tensor) -> None:
    adam.zero_grad()
    loss.backward()
    adam.step()


def train(views: list[Tensor]) -> Tensor:
    up = sigmoid_layers([(view.shape[1], 200) for view in views])
    down = sigmoid_layers([(200, view.shape[1]) for view in views])
    degrade = sigmoid_layers([(64, 200)] * len(views))
    latent = torch.rand(len(views[0]), 64)
    batch = torch.zeros(100, 64, requires_grad=True)
    warm, first = (torch.optim.Adam([*up.parameters(), *down.parameters()]) for _ in range(2))
    second = torch.optim.Adam(degrade.parameters())
    third = torch.optim.Adam([batch, *degrade.parameters()], 0.1)
    for epoch in range(10 + 20):
        for rows in torch.randperm(len(latent)).split(100):
            inputs = [view[rows] for view in views]
            codes = [layer(x) for layer, x in zip(up, inputs, strict=True)]
            if epoch < 10:
                step(warm, error(down, codes, inputs) / 2)
                continue
            batch.data.copy_(latent[rows])
            step(first, (error(down, codes, inputs) + error(degrade, [batch] * len(views), codes)) / 2)
            with torch.no_grad():
                codes = [layer(x) for layer, x in zip(up, inputs, strict=True)]
            for adam in [second] + [third] * 50:
                step(adam, error(degrade, [batch] * len(views), codes))
            latent[rows] = batch.detach()
    return latent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = parser.parse_args().seeds
    digits = [torch.tensor(minmax_scale(view), dtype=torch.float32) for view in load("handwritten").views]
    start = time.perf_counter()
    for seed in range(seeds):
        torch.manual_seed(seed)
        train(digits)
    print(json.dumps({"seconds_per_seed": (time.perf_counter() - start) / seeds}))
