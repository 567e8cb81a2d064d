"""DMF-MVC: Zhao, Ding and Fu, AAAI 2017, as their code runs it.

    minimise Σ_v α_v^γ ( ‖X_v − Z_1 … Z_m H‖² + β tr(H L_v Hᵀ) )    subject to    H ≥ 0, Σ α = 1

The product Z_1 … Z_m always equals the least-squares Φ = X Hᵀ(H Hᵀ)⁻¹, so the inner layers shape only the start.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from benchmark.models.core.neighbours import heat_graph
from benchmark.models.core.principal import principal_axes
from benchmark.models.estimator import Count, Method, Positive, Shapes, Views, Weight, Widths

FLOOR = 1e-10  # under every denominator, as in the authors' code
LEAST_CLIPPED = 10  # a narrow view cuts no layer down to fewer dimensions than this


class _View:
    """What the updates need of one view, whatever the seed."""

    def __init__(self, view: np.ndarray, neighbours: int, rank: int) -> None:
        self.rows = normalize(view)
        self.graph = heat_graph(self.rows, neighbours)
        self.degree = self.graph.sum(1)
        self.energy = np.vdot(self.rows, self.rows)
        self.singular = principal_axes(self.rows.T, rank).T  # (rank, samples)
        self.gram = self.rows @ self.rows.T if len(view) < 2 * view.shape[1] else None  # only where it is the cheaper

    def products(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A = ΦᵀX and B = ΦᵀΦ."""
        inverse = np.linalg.pinv(codes @ codes.T, hermitian=True)
        if self.gram is None:
            basis = inverse @ (codes @ self.rows)  # Φᵀ
            return basis @ self.rows.T, basis @ basis.T
        solve = inverse @ codes
        a = solve @ self.gram
        return a, a @ solve.T


@dataclass(kw_only=True, eq=False, repr=False)
class DMFMVC(Method):
    title = "DMF-MVC"
    citation = "Zhao, Ding and Fu, Multi-View Clustering via Deep Matrix Factorization, AAAI 2017"
    decomposes = searches_neighbours = True
    copies = 2
    search_space: ClassVar[dict[str, Any]] = {
        "layers": [[50], [100, 50], [100, 20], [150, 100], [150, 100, 50]],
        "beta": (1e-3, 1.0, "log"),
        "gamma": [0.005, 0.05, 0.1, 0.5, 5.0, 50.0],
    }

    layers: Widths = (100, 50)  # each at most the smallest view's rank, or LEAST_CLIPPED
    beta: Weight = 0.01
    gamma: Positive = 0.1
    neighbours: Count = 5
    iterations: Count = 100

    def check(self, shapes: Shapes) -> None:
        super().check(shapes)
        if self.gamma == 1:
            raise ValueError("gamma=1 leaves the view weights undefined")
        if any(inner > outer for outer, inner in pairwise(self.layers)):
            raise ValueError(f"layers={list(self.layers)} must not grow")

    def stack_size(self, shapes: Shapes, device: str) -> int:
        return 3  # they share only the preparation, and short jobs fill many cores

    def fit_seeds(self, views: Views, seeds: Sequence[int]) -> list[Self]:
        """A fitted copy for each seed. They share the graphs and the first layer, which no seed changes."""
        template = copy.copy(self)
        prepared = template._prepare(template._fit_scalers(views))
        copies = [template._for_seed(seed) for seed in seeds]
        for fitted in copies:
            fitted.embedding_ = fitted._in_given_order(fitted._factorise(prepared))
        return copies

    def _fit(self, views: list[np.ndarray]) -> np.ndarray:
        return self._factorise(self._prepare(views))

    def _other_bytes(self, views: Views) -> int:
        rows = views[0].shape[0]
        grams = sum(rows**2 for view in views if rows < 2 * view.shape[1])
        codes = 12 * len(views) * rows * self.layers[-1] + 10 * rows * self.layers[0]
        return 8 * (grams + 2 * max(min(view.shape) for view in views) ** 2 + codes)

    def _prepare(self, views: list[np.ndarray]) -> list[_View]:
        return [_View(view, self.neighbours, self.layers[0]) for view in views]

    def _factorise(self, views: list[_View]) -> np.ndarray:
        generator = np.random.default_rng(self.random_state)
        widest = max((view.singular for view in views), key=len)
        narrowest = min(len(view.singular) for view in views)
        most = min(max(narrowest, LEAST_CLIPPED), len(widest))
        sizes = sorted({min(size, most) for size in self.layers}, reverse=True)
        starts = [_completed(view.singular, widest, sizes[0]) for view in views]
        codes = [_start(start, sizes, generator) for start in starts]  # each (size, samples)
        alpha = np.full(len(views), 1 / len(views))
        objectives = []
        for _ in range(self.iterations):
            products = [view.products(code) for view, code in zip(views, codes, strict=True)]
            steps = [self._own_step(*parts) for parts in zip(views, codes, products, strict=True)]
            own, gains, losses = zip(*steps, strict=True)
            weights = alpha**self.gamma
            shared = np.sqrt(np.tensordot(weights, gains, 1) / np.tensordot(weights, losses, 1))
            codes = [code * shared for code in own]
            errors = np.array([self._error(*parts) for parts in zip(views, codes, products, strict=True)])
            objectives.append(weights @ errors)
            alpha = softmax(np.log(self.gamma * errors.clip(FLOOR)) / (1 - self.gamma))
        self.history_ = np.array(objectives)
        self.view_weights_ = alpha
        if any(len(view.singular) < sizes[0] for view in views):
            return np.vstack(codes).T  # the last view's H alone might hold next to nothing
        return codes[-1].T  # the authors' code never ties the views' H, and returns the last

    def _own_step(self, view: _View, code: np.ndarray, products: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        """One view's semi-NMF update, and its part of the numerator and the denominator of the shared one."""
        (a_plus, a_minus), (b_plus, b_minus) = map(_parts, products)
        new = code * np.sqrt((a_plus + b_minus @ code) / (a_minus + b_plus @ code).clip(FLOOR))
        gain = a_plus + b_minus @ new + self.beta * (code @ view.graph)
        loss = a_minus + b_plus @ new + code * (self.beta * view.degree)
        return new, gain, loss.clip(FLOOR)

    def _error(self, view: _View, code: np.ndarray, products: tuple[np.ndarray, ...]) -> float:
        """‖X − ΦH‖, unsquared as in the authors' code, plus the graph term."""
        a, b = products
        residual = view.energy - 2 * np.vdot(a, code) + np.vdot(b, code @ code.T)
        return float(np.sqrt(max(residual, 0)) + self.beta * np.vdot(code, code * view.degree - code @ view.graph))


def _parts(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positive part and the negative, whose difference it is."""
    positive = np.maximum(matrix, 0)
    return positive, positive - matrix


def _completed(singular: np.ndarray, widest: np.ndarray, size: int) -> np.ndarray:
    """A view's own directions and, if they are too few, the widest view's after them."""
    if len(singular) >= size:
        return singular
    return np.linalg.qr(np.vstack([singular, widest[1:size]]).T)[0].T


def _start(singular: np.ndarray, sizes: list[int], generator: np.random.Generator) -> np.ndarray:
    code = _non_negative(singular[: sizes[0]])
    for size in sizes[1:]:
        # All but the first and the last singular values are 1, so rounding would pick the vectors: the seed does.
        vectors = np.linalg.svd(code, full_matrices=False)[2]
        tied = vectors[1:-1]
        drawn = np.linalg.qr(tied.T @ (tied @ generator.normal(size=(code.shape[1], size - 1))))[0].T
        code = _non_negative(np.vstack([vectors[:1], drawn]))
    return code


def _non_negative(vectors: np.ndarray) -> np.ndarray:
    """Add to each row just enough of the first, which is positive, to lift it to zero."""
    vectors = np.where((-vectors.min(1) > vectors.max(1))[:, None], -vectors, vectors)
    first = vectors[0]
    usable = first > 1e-3 * first.max()  # an empty sample would ask for an endless lift
    lift = (-vectors[:, usable] / first[usable]).max(1).clip(0)
    return (vectors + lift[:, None] * first).clip(0)
