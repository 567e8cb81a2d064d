"""The t-SNE maps of a dataset's views and of its representation. They are slow, so the store keeps them."""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmark.datasets import Dataset
from benchmark.messages import say
from benchmark.models.core.order import shuffled
from benchmark.records.manifest import Row
from benchmark.records.store import Store, Stored
from benchmark.specs import digest

MOST_ROWS, MOST_FEATURES, PERPLEXITY = 2000, 50, 30
# In the key of stored maps. Change it when the way to compute them changes.
VERSION = "fa8a582f943c92221f420a2d6d60b3f9"


def stored_maps(store: Store, row: Row) -> Stored | None:
    """Unless they are of a fit that has been done again since."""
    return next((maps for maps in store.read("tsne", _key(row)) if maps.entry.get("fit") == row.outputs.get(0)), None)


def add_maps(store: Store, row: Row, dataset: Dataset) -> None:
    """Does nothing if the maps are there, the fit is not, or the dataset is not the one that was fitted."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    from benchmark.models.core.scaling import Scaler

    fit = row.stored_fits(store).get(0)
    if not fit or dataset.digest != row.data.digest or stored_maps(store, row):
        return
    say(f"t-SNE of {dataset.name}")
    shown = shuffled(dataset.n_samples)[:MOST_ROWS]
    points = []
    views = [Scaler("auto").fit(view[shown]).transform(view[shown]) for view in dataset.views]
    for matrix in (*views, fit.array("output")[shown]):
        if min(matrix.shape) > MOST_FEATURES:
            matrix = PCA(MOST_FEATURES, random_state=0).fit_transform(matrix)
        start = "pca" if matrix.shape[1] > 1 and matrix.std(0).any() else "random"
        perplexity = min(PERPLEXITY, (len(shown) - 1) / 3)
        with threadpool_limits(1):  # on a busy machine, its threads spend most of their time waiting for each other
            points.append(TSNE(perplexity=perplexity, init=start, random_state=0).fit_transform(matrix))
    entry = {
        "titles": [*dataset.view_names, f"H of {row.title}"],
        "classes": dataset.class_names,
        "fit": row.outputs.get(0),
    }
    store.write("tsne", _key(row), {0: entry}, **{"points-0": points, "labels-0": np.asarray(dataset.labels)[shown]})


def _key(row: Row) -> str:
    return digest(row.fit_key, row.data.digest, row.title, VERSION)
