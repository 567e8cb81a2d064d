"""Whether the best method's lead over each other one is significant, for one dataset and metric at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from benchmark.records.manifest import Manifest, Row
from benchmark.studies.suites import SUITES, Suite
from benchmark.tables import layouts as tables
from benchmark.tables.typesetting import Entry, Line, Panel, Table

LEVEL = 0.05


@dataclass(frozen=True)
class Lead:
    best: Row
    other: Row
    metric: str
    p: float  # after Holm's correction; NaN if there are too few pairs for any outcome to be significant

    @property
    def significant(self) -> bool:
        return self.p < LEVEL


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down adjustment (1979), in the order given."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def signed_rank(differences: np.ndarray) -> float:
    """Wilcoxon's p for a lead. It is doubled, as in a two-sided test, because the leader was picked from the data."""
    differences = differences.round(9)
    if not len(unequal := differences[differences != 0]):
        return 1.0
    method = "exact" if len(unequal) <= 50 else "asymptotic"
    return min(1.0, 2 * float(stats.wilcoxon(unequal, alternative="greater", method=method).pvalue))


def leads(manifest: Manifest) -> list[Lead]:
    """A row with a failed seed takes no part. The toy's columns are not all to be maximised, so it has none."""
    suite, found = SUITES[manifest.suite], []
    for rows in manifest.by_dataset().values():
        for metric in _metrics(suite):
            whole = [row for row in rows if not row.failures and metric in row.metrics]
            if len(whole) > 1:
                best, *others = sorted(whole, key=lambda row: -row.summary(metric)[0])
                differences = [_pairs(best, metric) - _pairs(other, metric) for other in others]
                possible = len(others) * 2.0 ** (1 - len(differences[0])) < LEVEL
                p_values = holm(list(map(signed_rank, differences))) if possible else [np.nan] * len(others)
                found += [Lead(best, other, metric, float(p)) for other, p in zip(others, p_values, strict=True)]
    return found


def marked_table(manifest: Manifest) -> Table:
    """The main table, with a dagger on each cell that is significantly below the best."""
    found = leads(manifest)
    marked = {(lead.other.data.name, lead.other.method, lead.metric) for lead in found if lead.significant}
    return tables.table(manifest, marked, _meaning(manifest, found) if found else "")


def table(manifest: Manifest) -> Table | None:
    suite, found, lines = SUITES[manifest.suite], leads(manifest), []
    if not found:
        return None
    metrics, ranking = _metrics(suite), suite.task == "ranking"
    for data, rows in manifest.by_dataset().items():
        for index, row in enumerate(sorted(rows, key=lambda row: row.extra)):
            entries = [Entry("") if index else tables.dataset_entry(data), Entry(row.title)]
            entries += [Entry(str(classes_led(row, rows)))] * ranking
            lines.append(
                Line(entries + [_entry(suite, row, metric, found) for metric in metrics], "" if index else "full")
            )
    headings = ["Datasets", "Methods", *["Classes led"] * ranking, *(tables.heading(suite, m) for m in metrics)]
    sentences = ["Each method's distance from the best, and its corrected p-value.", _meaning(manifest, found)]
    sentences += ["A tie for a class counts for both methods."] * ranking + tables.rebuilt_note(manifest.rows)
    return Table(f"leads-{suite.name}", " ".join(sentences), [Panel(list(map(tables.heading_entry, headings)), lines)])


def papers_rows(manifest: Manifest) -> Manifest:
    return replace(manifest, rows=[row for row in manifest.rows if not row.extra])


def class_means(row: Row) -> np.ndarray:
    return np.array([row.summary(metric)[0] for metric in row.metrics if metric != "map"])


def classes_led(row: Row, rows: list[Row]) -> int:
    """On how many classes no other row has a higher AP."""
    means = [class_means(other) for other in rows if not other.failures]
    return 0 if row.failures else int((class_means(row) >= np.max(means, axis=0)).sum())


def _metrics(suite: Suite) -> list[str]:
    return {"clustering": list(suite.columns), "ranking": ["map"]}.get(suite.task, [])


def _pairs(row: Row, metric: str) -> np.ndarray:
    return class_means(row) if metric == "map" else row.values(metric)


def _entry(suite: Suite, row: Row, metric: str, found: list[Lead]) -> Entry:
    for lead in (lead for lead in found if lead.metric == metric):
        if lead.best is row:
            return Entry("best", bold=True)
        if lead.other is row:
            p = "untested" if np.isnan(lead.p) else "p < 0.001" if lead.p < 0.001 else f"p = {lead.p:.3f}"
            distance = tables.signed(suite, row.summary(metric)[0] - lead.best.summary(metric)[0])
            return Entry(f"{distance} ({p})", mark="†" * lead.significant)
    return Entry("failed" if row.failures else "–")


def _meaning(manifest: Manifest, found: list[Lead]) -> str:
    pairs = "classes" if SUITES[manifest.suite].task == "ranking" else "seeds"
    return (
        f"†Significantly below the dataset's best: Wilcoxon's signed-rank test over the {pairs}, two-sided, "
        f"Holm-corrected over the other methods, p < {LEVEL}."
    ) + f" There are too few {pairs} for the test to find a lead." * any(np.isnan(lead.p) for lead in found)
