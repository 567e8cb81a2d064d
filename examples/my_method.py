"""python -m benchmark run --method default --method 'examples/my_method.py:ViewwisePCA[size=20]'"""

import numpy as np
from sklearn.decomposition import PCA


class ViewwisePCA:
    """Each view's leading components, side by side, with every view given the same weight."""

    title = "Viewwise PCA"  # optional: the row's name
    search_space = {"size": (2, 60, "log")}  # optional: what `sweep` searches

    def __init__(self, size: int = 10, random_state: int | None = None) -> None:
        self.size = size
        self.random_state = random_state

    def fit_transform(self, views: list[np.ndarray]) -> np.ndarray:
        """`views` are dense and scaled, each with a row for each sample."""
        reducers = [PCA(min(self.size, *view.shape), random_state=self.random_state) for view in views]
        codes = [reducer.fit_transform(view) for reducer, view in zip(reducers, views, strict=True)]
        return np.hstack([code / np.linalg.norm(code) for code in codes])
