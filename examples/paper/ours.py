"""A small multi-view method in plain PyTorch. Put your own in its place: it needs nothing of the benchmark's."""

import numpy as np
import torch
from network import Autoencoders, agreement


class Ours:
    """An autoencoder for each view, whose codes are made to agree: minimise alpha × agreement + beta × error."""

    search_space = {"alpha": (0.01, 10.0, "log"), "tau": (0.1, 1.0)}  # optional: what `tune` searches

    def __init__(self, alpha: float = 1.0, beta: float = 1.0, tau: float = 0.5, epochs: int = 10) -> None:
        self.alpha = alpha
        self.beta = beta
        self.tau = tau
        self.epochs = epochs

    def fit_transform(self, views: list[np.ndarray]) -> list[torch.Tensor]:
        """`views` are scaled, and torch is seeded. Returns a code for each view, and the benchmark joins them."""
        data = [torch.tensor(view - view.mean(0), dtype=torch.float32) for view in views]
        network = Autoencoders([view.shape[1] for view in views])
        adam = torch.optim.Adam(network.parameters(), 3e-3)
        self.history_ = []  # optional: what a convergence figure draws
        for _ in range(self.epochs):
            for rows in torch.randperm(len(data[0])).split(200):
                codes, error = network([view[rows] for view in data])
                loss = self.alpha * agreement(codes, self.tau) + self.beta * error
                adam.zero_grad()
                loss.backward()
                adam.step()
                self.history_.append(loss.item())
        return network(data)[0]
