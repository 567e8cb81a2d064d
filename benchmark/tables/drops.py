"""`check`: whether a run's scores have dropped from a reference run's, by more than seeds and rounding explain."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmark.records.manifest import Manifest, Row
from benchmark.studies.suites import SUITES, Suite
from benchmark.tables.files import runs_in
from benchmark.tables.layouts import figure, listed
from benchmark.tables.significance import class_means, holm

LEVEL = 0.01  # the chance of any false alarm, over all cells
# In points: percent, or hundredths of an AP or a correlation.
LEAST_DROP = {"clustering": 2, "signals": 2, "ranking": 3}
USUAL_SPREAD, USUAL_WEIGHT = 3, 4  # a prior, worth this many degrees of freedom
SET_ASIDE = 2
LOWER_IS_BETTER = {"c", "private-private", "shared-private"}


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


def check(
    out: str | Path = "results/local", against: str | Path = "results/reference", *, strict: bool = False
) -> pd.DataFrame:
    """Compare each suite's latest run with the reference's, print the outcome, and return a line for each cell.

    `attrs["problems"]` of the result is empty if the check passed.
    """
    found = compare(runs_in(Path(out).expanduser()), runs_in(Path(against).expanduser()))
    compared = [each for each in found if each.metric]
    problems = [_told(each) for each in found if each.status in ("dropped", "missing", "failed")]
    for status, heading in (("no reference", "No reference for the same data and method"), ("not run", "Not run")):
        places: dict[str, list[str]] = {}
        for each in (each for each in found if each.status == status):
            places.setdefault(f"{each.suite}, {each.dataset}", []).append(each.method)
        for place, methods in places.items():
            tell = problems.append if strict and status == "not run" else print
            tell(f"{heading}: {place}: {listed(methods)}.")
    if not compared:
        problems.append("Nothing was compared: the two folders share no method on the same data.")
    dropped = sum(each.status == "dropped" for each in compared)
    print(f"{'Failed' if problems else 'Passed'}: {len(compared)} cells compared, {dropped} dropped.", flush=True)
    frame = pd.DataFrame(map(asdict, found))
    frame.attrs["problems"] = problems
    return frame


def compare(runs: dict[str, Manifest], references: dict[str, Manifest]) -> list[Finding]:
    found: list[Finding] = []
    for name, suite in SUITES.items():
        rows, known = (manifests[name].rows if name in manifests else [] for manifests in (runs, references))
        found += _findings(suite, rows, [row for row in known if row.scores])
    tested = [each for each in found if each.metric]
    for each, p in zip(tested, holm([each.p for each in tested]), strict=True):
        each.p = float(p)
        if p < LEVEL and each.drop > LEAST_DROP[SUITES[each.suite].task]:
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
    ours, theirs = ({(row.data.digest, row.method): row for row in each} for each in (rows, references))
    for key, row in ours.items():
        place = suite.name, row.data.name, row.method
        if key not in theirs:
            yield Finding(*place, "no reference")
        elif row.failures:
            yield Finding(*place, "failed")
        elif set(theirs[key].metrics) - set(row.metrics):
            yield Finding(*place, "missing")
        else:
            for metric in ["map"] if suite.task == "ranking" else theirs[key].metrics:
                means = theirs[key].summary(metric)[0], row.summary(metric)[0]
                yield Finding(*place, "ok", metric, *means, *_tested(suite, metric, row, theirs[key]))
    for row in (row for key, row in theirs.items() if key not in ours):
        if any(other.data.digest == row.data.digest for other in rows):
            yield Finding(suite.name, row.data.name, row.method, "missing")
        elif all(other.data.name != row.data.name for other in rows):
            yield Finding(suite.name, row.data.name, row.method, "not run")


def _tested(suite: Suite, metric: str, row: Row, reference: Row) -> tuple[float, float]:
    if suite.task == "ranking":
        return over_classes(100 * class_means(row), 100 * class_means(reference))
    scale = 1 if suite.task == "clustering" else -100 if metric in LOWER_IS_BETTER else 100
    return over_seeds(scale * row.values(metric), scale * reference.values(metric))


def _told(finding: Finding) -> str:
    place, suite = f"{finding.suite}, {finding.method} on {finding.dataset}", SUITES[finding.suite]
    if finding.status != "dropped":
        return f"Missing: {place}: {'seeds failed' if finding.status == 'failed' else 'the run lacks its scores'}."
    scores = f"{figure(suite, finding.measured)}, against {figure(suite, finding.reference)}"
    return f"Dropped: {place}: {finding.metric} is {scores} (p = {finding.p:.1g})."
