"""scikit-learn's k-means, as the scoring and the methods call it."""

import warnings
from typing import Any

from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning


def fitted_kmeans(rows: Any, clusters: int, seed: int | None, **options: Any) -> KMeans:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # too few distinct rows simply cluster badly
        return KMeans(clusters, random_state=seed, **{"n_init": 10} | options).fit(rows)
