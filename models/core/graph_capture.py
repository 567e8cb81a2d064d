"""Replays a training step as a CUDA graph: one launch in place of several hundred."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

WARM_UP = 3  # real steps, run first so that the optimisers' state and the libraries' workspaces exist


@cache
def _side_stream(device: int) -> torch.cuda.Stream:
    """One for all steps, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(device)


class Captured:
    """Calls like the step that it wraps. The tensor that it returns is overwritten by the next call."""

    def __init__(self, step: Callable[..., Tensor | None]) -> None:
        self.step = step
        self.calls = 0

    def __call__(self, *arguments: Tensor) -> Tensor | None:
        self.calls += 1
        if self.calls == 1:
            self.stream = _side_stream(torch.cuda.current_device())
        if self.calls <= WARM_UP:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                result = self._run(*arguments)
            torch.cuda.current_stream().wait_stream(self.stream)
            return result
        if self.calls == WARM_UP + 1:
            self.arguments = [argument.clone() for argument in arguments]
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                self.result = self._run(*self.arguments)  # recorded, not run
        for held, argument in zip(self.arguments, arguments, strict=True):
            held.copy_(argument)
        self.graph.replay()
        return self.result

    def _run(self, *arguments: Tensor) -> Tensor | None:
        # A result that kept its autograd graph would tie the weights' gradients to another stream.
        result = self.step(*arguments)
        return None if result is None else result.detach()
