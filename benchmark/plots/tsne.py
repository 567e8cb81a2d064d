"""The t-SNE maps of a representation, and of its dataset's views. They are slow, so the store keeps them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmark.datasets import Dataset
from benchmark.messages import say
from benchmark.models.core.laplacian import affinity_map
from benchmark.models.core.order import shuffled
from benchmark.models.core.scaling import Scaler
from benchmark.records.manifest import Row
from benchmark.records.store import Store, Stored
from benchmark.specs import digest

MOST_ROWS, MOST_FEATURES, PERPLEXITY = 2000, 50, 30
# In the key of stored maps. Change it when the way to compute them changes.
VERSION = "fa8a582f943c92221f420a2d6d60b3f9"


@dataclass(frozen=True)
class Map:
    title: str
    points: np.ndarray  # (rows, 2)
    labels: np.ndarray
    classes: list[str]


@dataclass(frozen=True)
class Wanted:
    row: Row
    dataset: Dataset
    views: bool  # they are mapped too


def stored_maps(store: Store, row: Row, views: bool) -> list[Map]:
    """The views' first, if they are asked for. Empty if they are of a fit that has been done again since."""
    for stored in store.read("tsne", _key(row, views)):
        if stored.entry.get("fit") == row.outputs.get(0):
            titles = [*stored.entry["titles"][:-1], row.title]
            pairs = zip(titles, stored.array("points"), strict=True)
            return [Map(title, points, stored.array("labels"), stored.entry["classes"]) for title, points in pairs]
    return []


def add_maps(store: Store, wanted: Sequence[Wanted], each: Callable[..., Iterable[Any]] = map) -> None:
    """Those that the store lacks, as far as it has the fits. `each` may spread the work."""
    jobs = {}
    for job in wanted:
        fit = job.row.stored_fits(store).get(0)
        if fit and job.dataset.digest == job.row.data.digest and not stored_maps(store, job.row, job.views):
            jobs[_key(job.row, job.views)] = job, _matrices(fit, job)
    jobs = {key: (job, matrices) for key, (job, matrices) in jobs.items() if matrices[-1].shape[1]}
    if jobs:
        say(f"t-SNE of {', '.join(dict.fromkeys(job.dataset.name for job, _ in jobs.values()))}")
    points = iter(each(embedded, [matrix for _, matrices in jobs.values() for matrix in matrices]))
    for key, (job, matrices) in jobs.items():
        dataset = job.dataset
        titles = [*(dataset.view_names if job.views else ()), job.row.title]
        entry = {"titles": titles, "classes": dataset.class_names, "fit": job.row.outputs.get(0)}
        arrays = {"points-0": [next(points) for _ in matrices], "labels-0": np.asarray(dataset.labels)[_shown(dataset)]}
        store.write("tsne", key, {0: entry}, **arrays)


def embedded(matrix: Any) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    with threadpool_limits(1):  # on a busy machine, its threads spend most of their time waiting for each other
        if min(matrix.shape) > MOST_FEATURES:
            matrix = PCA(MOST_FEATURES, random_state=0).fit_transform(matrix)
        matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
        start = "pca" if matrix.shape[1] > 1 and matrix.std(0).any() else "random"
        perplexity = min(PERPLEXITY, (len(matrix) - 1) / 3)
        return TSNE(perplexity=perplexity, init=start, random_state=0).fit_transform(matrix)


def _matrices(fit: Stored, job: Wanted) -> list[Any]:
    shown = _shown(job.dataset)
    output = fit.array("output")
    if job.row.gives == "affinity" and not output.shape[1]:
        output = affinity_map(fit.array("affinity"), len(job.dataset.class_names))
    views = [view[shown] for view in job.dataset.views] if job.views else []
    return [*(Scaler("auto").fit(view).transform(view) for view in views), output[shown]]


def _shown(dataset: Dataset) -> np.ndarray:
    return shuffled(dataset.n_samples)[:MOST_ROWS]


def _key(row: Row, views: bool) -> str:
    return digest(row.fit_key, row.data.digest, row.title if views else "", VERSION)
