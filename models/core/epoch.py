"""How one pass over the rows is cut into batches."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

import torch
from torch import Tensor

Remainder = Literal["pad", "keep", "drop"]


@dataclass(frozen=True)
class Epoch:
    """`remainder` decides on the last rows.

    "pad" fills their batch, "keep" does so only where a CUDA graph needs it, and "drop" leaves them to later epochs.
    """

    rows: int
    size: int  # of a batch
    remainder: Remainder
    device: torch.device

    @property
    def used(self) -> int:
        """The rows that train."""
        left = self.rows % self.size if self.rows > self.size else 0
        is_lone = self.remainder == "keep" and left == 1  # one row has no statistics and no negatives
        return self.rows - left if self.remainder == "drop" or is_lone else self.rows

    @property
    def batches(self) -> int:
        return ceil(self.used / self.size)

    @property
    def keeps_shapes(self) -> bool:
        return self.remainder == "pad" or self.device.type != "cpu"

    @property
    def padding(self) -> int:
        return -self.used % self.size if self.keeps_shapes and self.used > self.size else 0

    def shares(self) -> list[Tensor]:
        """For each batch, (size,). They sum to 1, and are 0 on the padding."""
        real = torch.arange(self.used + self.padding, device=self.device) < self.used
        return [part / part.sum() for part in real.split(self.size)]

    def cut(self, order: Tensor) -> Tensor:  # (seeds, rows)
        """The rows that train, and then the padding."""
        return torch.cat([order[:, : self.used], order[:, : self.padding]], 1)
