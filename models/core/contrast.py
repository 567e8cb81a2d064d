"""The contrastive loss of SimCLR (Chen et al., ICML 2020), for a stack."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

LEFT_OUT = -1e4  # a logit whose exponential is 0


def unit(rows: Tensor) -> Tensor:
    return normalize(rows.float(), dim=-1)


def contrastive(
    one: Tensor, other: Tensor, temperature: float, share: Tensor | None = None, damping: Tensor | None = None
) -> Tensor:
    """For each seed, the cross-entropy of finding each row's partner by cosine, among the other rows of both lists.

    `one` and `other` are (seeds, rows, width). A row whose `share`, (rows,) or (seeds, rows), is 0 is no anchor and
    no negative. `damping`, (seeds, rows, rows), multiplies the logits of the negatives.
    """
    count = one.shape[1]
    both = unit(torch.cat([one, other], 1))
    logits = both @ both.mT / temperature
    partners = logits.diagonal(count, 1, 2).repeat(1, 2)
    same = torch.eye(2 * count, dtype=torch.bool, device=logits.device)
    if damping is not None:
        logits = logits * damping.repeat(1, 2, 2).masked_fill(same.roll(count, 1), 1)
    if share is None:
        return (logits.masked_fill(same, LEFT_OUT).logsumexp(2) - partners).mean(1)
    shares = torch.cat([share, share], -1) / 2
    losses = logits.masked_fill(same | (shares == 0)[..., None, :], LEFT_OUT).logsumexp(2) - partners
    return (losses * shares).sum(1)
