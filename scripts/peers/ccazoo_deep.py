"""cca-zoo's DCCA or DCCAE on the digits: 256 and 256 hidden units, 10 outputs, batches of 500, 50 epochs.

Needs the `peers` extra. Prints {"seconds_per_seed": …} for training alone.
"""

import argparse
import json
import time

import torch
from cca_zoo import deep
from lightning.pytorch import Trainer
from sklearn.preprocessing import minmax_scale
from torch import nn

from benchmark.datasets import load


def network(n_in: int, n_out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_in, 256), nn.Sigmoid(), nn.Linear(256, 256), nn.Sigmoid(), nn.Linear(256, n_out))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["dcca", "dccae"])
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()
    views = [minmax_scale(view) for view in load("handwritten").views]
    loader = torch.utils.data.DataLoader(deep.MultiviewDataset(views), 500, shuffle=True)
    start = time.perf_counter()
    for seed in range(options.seeds):
        torch.manual_seed(seed)
        parts = [[network(view.shape[1], 10) for view in views]]
        if options.method == "dccae":
            parts.append([network(10, view.shape[1]) for view in views])
        model = getattr(deep, options.method.upper())(10, *parts, reg_covar=1e-4)
        Trainer(accelerator="cpu", max_epochs=50, barebones=True).fit(model, loader)
    print(json.dumps({"seconds_per_seed": (time.perf_counter() - start) / options.seeds}))
