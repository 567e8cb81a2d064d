"""Two embeddings of sparse graphs, each in time and memory linear in the rows. A stack has a graph for each seed."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

NEGATIVES = 256  # rows drawn at each step to stand for all in the softmax
RATE = 0.02  # Adam's, which falls to zero over the last third of the steps
ROUNDS = 8  # of the subspace iteration
WALKED = 12  # lazy steps in each round
FARTHEST = 5  # that a row lies in the diffusion map
MODES = 64  # that the diffusion map keeps
PIVOT = 20  # the mode that its time damps by 1/e

Graphs = Sequence[sparse.csr_array]
Generators = Sequence[torch.Generator]


def contrast(
    graphs: Graphs, start: Tensor, generators: Generators, temperature: float, anchor: float, steps: int
) -> Tensor:  # (seeds, rows, width), as `start` is
    """Unit rows that are near their neighbours in the graph and far from the rest, by Adam from `start`.

    The gradient is that of  −Σ_ij P_ij log softmax_{j≠i}(e_i·e_j / τ) + anchor Σ_i ‖e_i − start_i‖²,  where P is the
    graph with rows that sum to 1. Drawn rows stand for all in the softmax.
    """
    walks = [sparse.diags_array(1 / graph.sum(1)) @ graph for graph in graphs]
    pull = _product([walk + walk.T for walk in walks], start.device)
    seeds = torch.arange(len(start), device=start.device)[:, None]
    free = start.clone()
    adam = torch.optim.Adam([free], RATE, fused=True)
    for step, drawn in enumerate(_negatives(start.shape[1], steps, generators).to(start.device)):
        length = free.norm(dim=2, keepdim=True).clamp(min=1e-6)
        unit = free / length
        others = unit[seeds, drawn]
        kernel = (unit @ (others / temperature).mT).sub_(1 / temperature).exp_()
        kernel.scatter_(1, drawn[:, None], 0)  # no row is its own negative
        total = kernel.sum(2, keepdim=True).clamp(min=1e-20)
        # A row is pushed as the softmax's subject, and as a candidate in the drawn rows' softmax.
        as_subject, as_candidate = (kernel @ torch.cat([others, others / total[seeds, drawn]], 2)).chunk(2, 2)
        push = as_candidate.addcdiv(as_subject, total)
        gradient = push.sub_(pull(unit)).div_(temperature).add_(unit - start, alpha=2 * anchor)
        # Through the normalisation, the part along the row is dropped.
        free.grad = gradient.addcmul_(unit, (gradient * unit).sum(2, keepdim=True), value=-1).div_(length)
        adam.param_groups[0]["lr"] = RATE * min(1, 3 * (1 - step / steps))
        adam.step()
    return normalize(free, dim=2)


def _negatives(rows: int, steps: int, generators: Generators) -> Tensor:  # (steps, seeds, negatives)
    drawn = torch.empty(steps, len(generators), min(rows, NEGATIVES), dtype=torch.long)
    for step in drawn:
        for own, generator in zip(step, generators, strict=True):
            own.copy_(torch.randperm(rows, generator=generator)[:NEGATIVES])
    return drawn


def diffusion_map(graphs: Graphs, generators: Generators, device: torch.device) -> Tensor:  # (seeds, rows, modes)
    """Coifman and Lafon's map, centred, with a mean squared length of about 1.

    Unlike unit rows, it keeps a large group compact and sets a small one far out, so k-means need not split the large.
    """
    roots = np.stack([graph.sum(1) ** -0.5 for graph in graphs])  # (seeds, rows)
    scalings = map(sparse.diags_array, roots)
    walk = _product([root @ graph @ root for root, graph in zip(scalings, graphs, strict=True)], device)
    # Subspace iteration, which unlike Lanczos finds every piece of a graph that is in several.
    rows = roots.shape[1]
    modes = min(MODES, rows)
    basis = torch.stack([torch.randn(rows, modes, generator=generator) for generator in generators]).to(device)
    for _ in range(ROUNDS):
        for _ in range(WALKED):
            basis = walk(basis).lerp_(basis, 0.5)
        basis = torch.linalg.qr(basis).Q.contiguous()
    gaps, rotation = torch.linalg.eigh(basis.mT @ (basis - walk(basis)))
    time = 1 / gaps[:, min(PIVOT, modes - 1), None].clamp(min=0.01)
    mapped = basis @ (rotation * (-time * gaps).exp()[:, None]) * torch.tensor(roots[..., None]).to(basis)
    mapped -= mapped.mean(1, keepdim=True)
    mapped /= mapped.square().sum(2, keepdim=True).mean(1, keepdim=True).sqrt().clamp(min=1e-12)
    # A few stray rows would otherwise lie so far out that they take clusters of their own.
    return mapped.flatten(0, 1).renorm(2, 0, FARTHEST).view_as(mapped)


def _product(matrices: Graphs, device: torch.device) -> Callable[[Tensor], Tensor]:
    """Multiplication by each seed's sparse matrix, as a weighted sum of rows, which is fast on every device."""
    matrix = sparse.csr_array(sparse.block_diag(matrices))
    columns, starts = (torch.tensor(part, device=device).long() for part in (matrix.indices, matrix.indptr[:-1]))
    weights = torch.tensor(matrix.data, dtype=torch.float32, device=device)

    def multiplied(rows: Tensor) -> Tensor:
        return embedding_bag(columns, rows.flatten(0, 1), starts, mode="sum", per_sample_weights=weights).view_as(rows)

    return multiplied
