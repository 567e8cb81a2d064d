"""Whether the methods of a table differ across its datasets: Friedman's test and Nemenyi's, as in Demšar, JMLR 2006."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from benchmark.protocols.metrics import Metric
from benchmark.records.manifest import Manifest
from benchmark.tables.significance import LEVEL

FEWEST = 3  # datasets, and methods


@dataclass(frozen=True)
class Ranking:
    ranks: pd.Series  # each method's mean; 1 is the best
    datasets: int
    p: float  # Friedman's
    pairs: pd.DataFrame  # Nemenyi's p for each pair of methods. All are 1 unless Friedman's test rejects
    critical_difference: float


def merits(manifest: Manifest, metric: Metric) -> pd.DataFrame:
    """(datasets, methods). A method that lacks a dataset, or failed on a seed, takes no part."""
    records = [
        (row.data.title, row.title, np.nan if row.failures else metric.sign * row.summary(metric.name)[0])
        for row in manifest.rows
    ]
    frame = pd.DataFrame(records, columns=["dataset", "method", "merit"])
    return (
        frame.groupby(["dataset", "method"], sort=False)
        .merit.agg(lambda x: x.mean(skipna=False))
        .unstack()
        .dropna(axis=1)
    )


def can_be_ranked(manifest: Manifest, metric: Metric) -> bool:
    return min(merits(manifest, metric).shape) >= FEWEST


def ranking(manifest: Manifest, metric: Metric) -> Ranking:
    from scikit_posthocs import posthoc_nemenyi_friedman

    table = merits(manifest, metric).round(9)
    datasets, methods = table.shape
    all_tied = (table.nunique(axis=1) == 1).all()
    p = 1.0 if all_tied else float(stats.friedmanchisquare(*table.to_numpy().T).pvalue)
    pairs = posthoc_nemenyi_friedman(table)
    quantile = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf)
    return Ranking(
        ranks=table.rank(axis=1, ascending=False).mean(),
        datasets=datasets,
        p=p,
        pairs=pairs if p < LEVEL else pairs.clip(lower=1),
        critical_difference=float(quantile * np.sqrt(methods * (methods + 1) / (12 * datasets))),
    )
