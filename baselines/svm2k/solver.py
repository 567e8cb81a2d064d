"""SVM-2K's dual, by coordinate ascent. With g_A = α_A y − β, g_B = α_B y + β and f_V = K_V g_V:

    maximise Σ(α_A + α_B) − ε‖β‖₁ − ½ g_A·f_A − ½ g_B·f_B    with  0 ≤ α_V ≤ C_V,  |β| ≤ D

All the classes advance together, a block of rows at a time, so that keeping f current is one matrix product.
"""

from collections.abc import Sequence

import numpy as np

from benchmark.models.core.compiled import compiled

BLOCK = 128
CHECK_EVERY = 10  # epochs; the gap costs as much as one


class Dual:
    """The variables of every class. They carry over from one D to the next, as a warm start."""

    def __init__(self, kernels: Sequence[np.ndarray], y: np.ndarray, Cs: tuple[float, float], epsilon: float) -> None:
        self.kernels = kernels
        self.epsilon = epsilon
        self.Cs = np.array(Cs, np.float32)
        self.y = np.ascontiguousarray(y, np.float32)  # (rows, classes); a row at 0 keeps all its variables at 0
        self.state = np.zeros((3, *y.shape), np.float32)  # α_A, α_B, β

    @property
    def g(self) -> np.ndarray:
        """(2, rows, classes)"""
        alpha_a, alpha_b, beta = self.state
        return np.stack([alpha_a * self.y - beta, alpha_b * self.y + beta])

    def solve(self, D: float, epochs: int, tolerance: float) -> np.ndarray:
        """Ascend until each class's relative duality gap is under the tolerance, and return the gaps."""
        order = np.random.RandomState(0)
        self.state[2] = self.state[2].clip(-D, D)
        done = 0
        while (gaps := self.gaps(D)).max() > tolerance and done < epochs:
            for _ in range(min(CHECK_EVERY, epochs - done)):
                self.epoch(D, order)
                done += 1
        return gaps

    def epoch(self, D: float, order: np.random.RandomState) -> None:
        g = self.g
        for start in order.permutation(range(0, len(self.y), BLOCK)):
            block = slice(start, start + BLOCK)
            f = np.array([(kernel[block] @ part).T for kernel, part in zip(self.kernels, g, strict=True)], order="C")
            local = np.stack([kernel[block, block] for kernel in self.kernels])
            rows = order.permutation(local.shape[1])
            _ascend(local, f, g, self.state, self.y, start, rows, self.Cs, np.float32(D), np.float32(self.epsilon))

    def objectives(self, D: float) -> tuple[np.ndarray, np.ndarray]:
        """Each class's primal and dual value, between which the optimum lies."""
        g = self.g
        f = np.stack([kernel @ part for kernel, part in zip(self.kernels, g, strict=True)]).astype(float)
        norms = (g * f).sum((0, 1)) / 2
        slack = np.tensordot(self.Cs, (1 - self.y * f).clip(0), 1) + D * (abs(f[0] - f[1]) - self.epsilon).clip(0)
        gain = self.state[:2].sum((0, 1), dtype=float) - self.epsilon * abs(self.state[2]).sum(0, dtype=float)
        return norms + (slack * abs(self.y)).sum(0), gain - norms

    def gaps(self, D: float) -> np.ndarray:
        primal, dual = self.objectives(D)
        return (primal - dual) / primal.clip(1e-12)


@compiled
def _ascend(
    kernels: np.ndarray,
    f: np.ndarray,
    g: np.ndarray,
    state: np.ndarray,
    y: np.ndarray,
    start: int,
    rows: np.ndarray,
    Cs: np.ndarray,
    D: float,
    epsilon: float,
) -> None:
    """Maximise over each variable in turn. `kernels` is (2, block, block) and `f` (2, classes, block)."""
    for i in rows:
        row = start + i
        k_a, k_b = kernels[0, i, i], kernels[1, i, i]
        for c in range(y.shape[1]):
            label = y[row, c]
            if label == 0:
                continue
            f_a, f_b = f[0, c, i], f[1, c, i]
            alpha_a = min(max(state[0, row, c] + (1 - label * f_a) / k_a, 0), Cs[0])
            alpha_b = min(max(state[1, row, c] + (1 - label * f_b) / k_b, 0), Cs[1])
            step_a, step_b = (alpha_a - state[0, row, c]) * label, (alpha_b - state[1, row, c]) * label
            beta = state[2, row, c] + (f_a + k_a * step_a - f_b - k_b * step_b) / (k_a + k_b)
            beta = np.sign(beta) * min(max(abs(beta) - epsilon / (k_a + k_b), 0), D)
            step = beta - state[2, row, c]
            state[0, row, c], state[1, row, c], state[2, row, c] = alpha_a, alpha_b, beta
            for view, change in enumerate((np.float32(step_a - step), np.float32(step_b + step))):
                if change != 0:
                    g[view, row, c] += change
                    for j in range(len(rows)):
                        f[view, c, j] += change * kernels[view, i, j]
