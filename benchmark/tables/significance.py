"""Whether the best method's lead over each other one is significant, for one dataset and metric at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import stats

from benchmark.protocols.metrics import SECONDS, Metric
from benchmark.records.manifest import Manifest, Row
from benchmark.studies.suites import Suite
from benchmark.tables import captions, layouts
from benchmark.tables.typesetting import Entry, Line, Panel, Table

LEVEL = 0.05


@dataclass(frozen=True)
class Lead:
    best: Row
    other: Row
    metric: Metric
    p: float  # after Holm's correction; NaN if there are too few pairs for any outcome to be significant

    @property
    def significant(self) -> bool:
        return self.p < LEVEL


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment (1979), in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def signed_rank(differences: np.ndarray) -> np.ndarray:
    """Wilcoxon's two-sided p for each row of differences. Zeros are left out."""
    differences = np.atleast_2d(differences).round(9)
    counts = np.count_nonzero(differences, axis=1)
    p_values = np.ones(len(differences))
    for count in np.unique(counts[counts > 0]):  # rows of one length share a call
        rows = differences[counts == count]
        unequal = rows[rows != 0].reshape(-1, count)
        method = "exact" if count <= 50 else "asymptotic"
        p_values[counts == count] = stats.wilcoxon(unequal, method=method, axis=1).pvalue
    return p_values


def behind_the_best(best: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """The corrected p of each of the others; NaN if there are too few repeats for any outcome to be significant."""
    # The best was picked from the data, so any pair could have been the one that is shown.
    differences = np.array([one - other for one, other in combinations([best, *others], 2)])
    smallest_p = 2.0 ** (1 - len(best))
    if len(differences) * smallest_p >= LEVEL:
        return np.full(len(others), np.nan)
    p_values = holm(signed_rank(differences))[: len(others)]
    # A few large wins can give the best mean to a method that loses most pairs.
    signed_ranks = [np.sign(each) @ stats.rankdata(abs(each)) for each in differences[: len(others)]]
    return np.where(np.array(signed_ranks) > 0, p_values, 1.0)


def leads(manifest: Manifest) -> list[Lead]:
    """A row with a failed seed takes no part."""
    found = []
    for rows in manifest.by_dataset().values():
        for metric in manifest.table.metrics:
            whole = [row for row in rows if not row.failures and metric.name in row.metrics]
            if len(whole) > 1 and metric is not SECONDS:
                found += _leads_among(whole, metric)
    return found


def _leads_among(rows: list[Row], metric: Metric) -> list[Lead]:
    best, *others = sorted(rows, key=lambda row: -metric.sign * row.summary(metric.name)[0])
    p_values = behind_the_best(
        metric.sign * best.repeats(metric), [metric.sign * row.repeats(metric) for row in others]
    )
    return [Lead(best, other, metric, float(p)) for other, p in zip(others, p_values, strict=True)]


def marked_table(manifest: Manifest) -> Table:
    """The main table, with a dagger on each cell that is significantly worse than the best."""
    found = leads(manifest)
    marked = {(lead.other.data, lead.other.method, lead.metric.name) for lead in found if lead.significant}
    return layouts.table(manifest, marked, _meaning(found) if found else "")


def table(manifest: Manifest) -> Table | None:
    if not (found := leads(manifest)):
        return None
    suite = manifest.table
    by_class = [metric for metric in suite.metrics if metric.parts]
    lines = []
    for data, rows in manifest.by_dataset().items():
        for index, row in enumerate(sorted(rows, key=lambda row: row.extra)):
            entries = [Entry("") if index else layouts.dataset_entry(data), layouts.method_entry(row, row.filled)]
            entries += [Entry(str(classes_led(row, rows, metric))) for metric in by_class]
            entries += [_entry(suite, row, metric, found) for metric in suite.metrics]
            lines.append(Line(entries, "" if index else "full"))
    headings = ["Datasets", "Methods", *("Classes led" for _ in by_class), *(each.heading for each in suite.metrics)]
    sentences = ["Each method's distance from the best, and its corrected p-value.", _meaning(found)]
    if by_class:
        sentences.append("A tie for a class counts for both methods.")
    caption = " ".join(
        [
            *sentences,
            captions.parameters_note(manifest.rows),
            *captions.rebuilt_note(manifest.rows),
            *captions.filled_note(manifest.rows),
        ]
    )
    return Table(f"leads-{manifest.name}", caption, [Panel(list(map(layouts.heading_entry, headings)), lines)])


def papers_rows(manifest: Manifest) -> Manifest:
    return replace(manifest, rows=[row for row in manifest.rows if not row.extra])


def classes_led(row: Row, rows: list[Row], metric: Metric) -> int:
    """On how many classes no other row is better."""
    if row.failures:
        return 0
    merits = [metric.sign * other.repeats(metric) for other in rows if not other.failures]
    return int((metric.sign * row.repeats(metric) >= np.max(merits, axis=0)).sum())


def _entry(suite: Suite, row: Row, metric: Metric, found: list[Lead]) -> Entry:
    for lead in found:
        if lead.metric is metric and lead.best is row:
            return Entry("best", bold=True)
        if lead.metric is metric and lead.other is row:
            distance = layouts.signed(suite, row.summary(metric.name)[0] - lead.best.summary(metric.name)[0])
            return Entry(f"{distance} ({_p_text(lead.p)})", mark="†" if lead.significant else "")
    return Entry("failed" if row.failures else "–")


def _p_text(p: float) -> str:
    if np.isnan(p):
        return "untested"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _meaning(found: list[Lead]) -> str:
    pairs = "classes" if found[0].metric.parts else "seeds"
    text = (
        f"†Significantly worse than the dataset's best: Wilcoxon's signed-rank test over the {pairs}, two-sided, "
        f"Holm-corrected over all pairs of methods, p < {LEVEL}."
    )
    if any(np.isnan(lead.p) for lead in found):
        text += f" There are too few {pairs} for the test to find a lead."
    return text
