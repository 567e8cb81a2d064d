"""Whether a run's scores have dropped from a reference run's, by more than seeds and rounding explain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmark.protocols.metrics import SECONDS, Metric
from benchmark.records.manifest import Data, Manifest, Row
from benchmark.studies.suites import Suite
from benchmark.tables.significance import holm

LEVEL = 0.01  # the chance of any false alarm, over all cells
USUAL_SPREAD = 3  # a prior, in points: percent, or hundredths of an AP or a correlation
USUAL_WEIGHT = 4  # the degrees of freedom that the prior is worth
SET_ASIDE = 2


@dataclass
class Finding:
    suite: str
    dataset: str
    method: str
    status: str  # ok, dropped, missing, failed, no reference, or not run
    metric: str = ""
    reference: float = np.nan
    measured: float = np.nan
    drop: float = np.nan  # as tested, in points
    p: float = np.nan


def compare(runs: dict[str, Manifest], references: dict[str, Manifest]) -> list[Finding]:
    found: list[Finding] = []
    for name, run in (references | runs).items():
        rows = runs[name].rows if name in runs else []
        known = references[name].rows if name in references else []
        found += _findings(run.table, rows, [row for row in known if row.scores])
    tested = [each for each in found if each.metric]
    for each, p in zip(tested, holm([each.p for each in tested]), strict=True):
        each.p = float(p)
        if p < LEVEL and each.drop > (references | runs)[each.suite].table.least_drop:
            each.status = "dropped"
    return found


def over_seeds(measured: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """The size of the drop, and its p-value.

    Scores are multimodal, and the reference may have missed a rare, bad optimum. So the run's worst seeds are set
    aside, and the size is how far the rest fall below as many of the reference's worst.
    """
    kept = np.sort(measured)[min(SET_ASIDE, len(measured) - 1) :]
    size = np.sort(reference)[: len(kept)].mean() - kept.mean()
    return float(size), _t_test(reference.mean() - kept.mean(), measured, reference)


def over_classes(measured: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """The AP table has one seed, so its classes are the repeats."""
    drops = reference - measured
    return float(drops.mean()), _t_test(drops.mean(), drops)


def _t_test(drop: float, *samples: np.ndarray) -> float:
    """One-sided. The variance is pooled with a prior, so that a constant or tiny sample is not taken as exact."""
    freedom = USUAL_WEIGHT + sum(len(each) - 1 for each in samples)
    variance = (USUAL_WEIGHT * USUAL_SPREAD**2 + sum(len(each) * each.var() for each in samples)) / freedom
    return float(stats.t.sf(drop / np.sqrt(variance * sum(1 / len(each) for each in samples)), freedom))


def _findings(suite: Suite, rows: list[Row], references: list[Row]) -> Iterator[Finding]:
    for row in rows:
        place = suite.table_name, row.data.name + row.data.at_rate, row.method
        reference = _counterpart(row, references)
        if not reference:
            yield Finding(*place, "no reference")
        elif row.failures:
            yield Finding(*place, "failed")
        elif set(reference.metrics) - set(row.metrics):
            yield Finding(*place, "missing")
        else:
            for metric in suite.metrics:
                if metric.name in reference.metrics and metric is not SECONDS:
                    means = reference.summary(metric.name)[0], row.summary(metric.name)[0]
                    yield Finding(*place, "ok", metric.name, *means, *_tested(metric, row, reference))
    for reference in references:
        if not _counterpart(reference, rows):
            ran = any(_same_data(row.data, reference.data) for row in rows)
            yield Finding(
                suite.table_name,
                reference.data.name + reference.data.at_rate,
                reference.method,
                "missing" if ran else "not run",
            )


def _counterpart(row: Row, others: list[Row]) -> Row | None:
    return next((other for other in others if other.method == row.method and _same_data(other.data, row.data)), None)


def _same_data(one: Data, other: Data) -> bool:
    """Features that are rebuilt on another machine differ by rounding, so their images are compared."""
    if one.missing != other.missing:
        return False
    if not (one.rebuilt and other.rebuilt):
        return one.digest == other.digest
    if one.images and other.images:
        return one.images == other.images
    return one.name == other.name  # version 0.1.0 kept no hash of the images, and had one set for each dataset


def _tested(metric: Metric, row: Row, reference: Row) -> tuple[float, float]:
    test = over_classes if metric.parts else over_seeds
    return test(metric.points * row.repeats(metric), metric.points * reference.repeats(metric))
