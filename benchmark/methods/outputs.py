"""What a user's class gives, as arrays: a representation, its own clusters, or an affinity."""

from typing import Any

import numpy as np
from scipy import sparse

from benchmark.models.core.limits import MOST_MADE_DENSE, entries
from benchmark.models.core.scaling import as_dense, side_by_side


def as_array(output: Any) -> Any:
    """A float array from an array, a list, a data frame, a tensor, or a sparse matrix. A large one stays sparse."""
    if sparse.issparse(output) and entries([output]) > MOST_MADE_DENSE:
        return sparse.csr_array(output, dtype=float)
    if hasattr(output, "detach"):
        output = output.detach().cpu().float().to_dense()
    array = as_dense(output)
    return array if array.dtype == np.float32 else array.astype(float, casting="same_kind", copy=False)


def representation(output: Any, n_views: int) -> Any:
    """A matrix, or a list with one for each view, which are joined."""
    if not (isinstance(output, list | tuple) and any(len(getattr(part, "shape", ())) == 2 for part in output)):
        return as_array(output)
    codes = list(map(as_array, output))
    shapes = [code.shape for code in codes]
    if len(codes) != n_views or {len(shape) for shape in shapes} != {2} or len({shape[0] for shape in shapes}) > 1:
        raise ValueError(f"it gave arrays of shapes {shapes}: give one matrix, or one for each of the {n_views} views")
    for code in codes:
        refuse_an_affinity(code)
    return side_by_side(codes)


def refuse_an_affinity(matrix: Any) -> None:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        return
    if abs(matrix - matrix.T).max() < 1e-5 * abs(matrix).max():
        raise ValueError(
            "it gave a symmetric n × n matrix, which is no representation. For spectral clustering, write "
            "fit(views) in place of fit_transform, and keep the matrix as `affinity_`"
        )


def clusters(output: Any, rows: int) -> np.ndarray:
    """Numbered from 0. Any mark for noise, such as −1, is one more cluster."""
    labels = np.asarray(output.detach().cpu() if hasattr(output, "detach") else output)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"its clusters have shape {labels.shape}: give one for each of the {rows} rows, as argmax does"
        )
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == labels.round()).all()):
        raise ValueError("its clusters are not whole numbers")
    return np.unique(labels.ravel(), return_inverse=True)[1].astype(np.int32)


def affinity(output: Any, rows: int) -> Any:
    """The mean of the matrix and its transpose."""
    matrix = sparse.csr_array(output, dtype=float) if sparse.issparse(output) else as_array(output)
    if matrix.shape != (rows, rows):
        raise ValueError(f"its affinity_ has shape {matrix.shape}, not {(rows, rows)}")
    values = matrix.data if sparse.issparse(matrix) else matrix
    if not np.isfinite(values).all():
        raise ValueError("its affinity_ holds NaN or infinity")
    if (values < 0).any():
        raise ValueError("its affinity_ has negative entries: take their absolute values, or clip them at 0")
    symmetric = (matrix + matrix.T) / 2
    if sparse.issparse(symmetric):  # one stored form, so that equal matrices have one hash
        symmetric.sort_indices()
        symmetric.indices, symmetric.indptr = sparse.safely_cast_index_arrays(symmetric)
    return symmetric
