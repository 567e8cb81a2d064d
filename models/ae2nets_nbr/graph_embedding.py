"""Two embeddings of a sparse graph, each in time and memory linear in the rows."""

from collections.abc import Callable

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

NEGATIVES = 256  # rows drawn at each step to stand for all in the softmax
MODES, PIVOT = 64, 20  # of the diffusion map: how many are kept, and which one its time damps by 1/e


def contrast(
    graph: sparse.csr_array, start: Tensor, generator: torch.Generator, temperature: float, anchor: float, steps: int
) -> Tensor:
    """Unit rows that are near their neighbours in the graph and far from the rest, by Adam from `start`.

    The gradient is that of  −Σ_ij P_ij log softmax_{j≠i}(e_i·e_j / τ) + anchor Σ_i ‖e_i − start_i‖²,  where P is the
    graph with rows that sum to 1. Drawn rows stand for all in the softmax.
    """
    walk = sparse.diags_array(1 / graph.sum(1)) @ graph
    pull = _product(walk + walk.T, start.device)
    free = start.clone()
    adam = torch.optim.Adam([free], 0.02, fused=True)
    for step in range(steps):
        drawn = torch.randperm(len(start), generator=generator)[:NEGATIVES].to(start.device)
        length = free.norm(dim=1, keepdim=True).clamp(min=1e-6)
        unit = free / length
        kernel = (unit @ unit[drawn].T).sub_(1).div_(temperature).exp_()
        kernel[drawn, torch.arange(len(drawn), device=start.device)] = 0
        total = kernel.sum(1, keepdim=True).clamp(min=1e-20)
        # A row is pushed as the softmax's subject, and as a candidate in the drawn rows' softmax.
        push = kernel @ unit[drawn] / total + kernel @ (unit[drawn] / total[drawn])
        gradient = (push - pull(unit)) / temperature + 2 * anchor * (unit - start)
        free.grad = (gradient - unit * (gradient * unit).sum(1, keepdim=True)) / length
        adam.param_groups[0]["lr"] = 0.02 * min(1, 3 * (1 - step / steps))
        adam.step()
    return normalize(free)


def diffusion_map(graph: sparse.csr_array, generator: torch.Generator, device: torch.device) -> Tensor:
    """Coifman and Lafon's map, centred, with a mean squared length of about 1.

    Unlike unit rows, it keeps a large group compact and sets a small one far out, so k-means need not split the large.
    """
    degree = graph.sum(1)
    root = sparse.diags_array(degree**-0.5)
    walk = _product(root @ graph @ root, device)
    # Subspace iteration, which unlike Lanczos finds every piece of a graph that is in several.
    basis = torch.randn(len(degree), min(MODES, len(degree)), generator=generator).to(device)
    for _ in range(8):
        for _ in range(12):
            basis = (basis + walk(basis)) / 2
        basis = torch.linalg.qr(basis).Q
    gaps, rotation = torch.linalg.eigh(basis.T @ (basis - walk(basis)))
    time = 1 / gaps[min(PIVOT, len(gaps) - 1)].clamp(min=0.01)
    mapped = basis @ rotation * (-time * gaps).exp() / torch.tensor(degree[:, None] ** 0.5).to(basis)
    mapped -= mapped.mean(0)
    # A few stray rows would otherwise lie so far out that they take clusters of their own.
    return (mapped / mapped.square().sum(1).mean().sqrt().clamp(min=1e-12)).renorm(2, 0, 5)


def _product(matrix: sparse.csr_array, device: torch.device) -> Callable[[Tensor], Tensor]:
    """Multiplication by a sparse matrix, as a weighted sum of rows, which is fast on every device."""
    matrix = sparse.csr_array(matrix)
    columns, starts = (torch.tensor(part, device=device).long() for part in (matrix.indices, matrix.indptr[:-1]))
    weights = torch.tensor(matrix.data, dtype=torch.float32, device=device)
    return lambda rows: embedding_bag(columns, rows.contiguous(), starts, mode="sum", per_sample_weights=weights)
