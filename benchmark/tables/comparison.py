"""Measured beside published: the difference in each cell, and whether the paper's figure is reproduced."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from benchmark.records.manifest import Manifest, Row
from benchmark.studies.suites import SUITES
from benchmark.tables import layouts as tables
from benchmark.tables import typesetting
from benchmark.tables.published import AP_DATASET, DOUBTS, Published, published
from benchmark.tables.typesetting import Entry, Line, Panel, Table

VERDICTS = REPRODUCED, HIGHER, LOWER, NOT_COMPARABLE = "reproduced", "higher", "lower", "not comparable"
DEVIATIONS, LEAST_POINTS, AP_TOLERANCE = 2, 1, 0.02
RULES = {
    "clustering": f"A figure is reproduced if the means differ by at most {DEVIATIONS} standard deviations (the root "
    f"of the sum of the two variances), or by at most {LEAST_POINTS} point; otherwise ours is higher or lower. The "
    "published mean counts as one training, since the authors' script trains once and repeats only the scoring.",
    "ranking": f"A figure is reproduced if the means differ by at most {AP_TOLERANCE}; otherwise ours is higher or "
    "lower. The spreads are over C, not noise, so they play no part. The published Mean is over the paper's classes.",
}


@dataclass(frozen=True)
class Gap:
    row: Row
    metric: str
    published: Published
    ranking: bool

    @property
    def difference(self) -> float:
        return self.row.summary(self.metric)[0] - self.published.mean

    @property
    def obstacle(self) -> str:
        """Why the two figures cannot be compared."""
        if self.ranking and self.row.data.name != AP_DATASET:
            return "the data differ, and the published figures are on VOC07"
        if self.row.data.rebuilt:
            return "the features were rebuilt"
        return "seeds failed" if self.row.failures or np.isnan(self.difference) else ""

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return NOT_COMPARABLE
        spread = np.hypot(*np.nan_to_num([self.row.summary(self.metric)[1], self.published.spread]))
        tolerance = AP_TOLERANCE if self.ranking else max(DEVIATIONS * spread, LEAST_POINTS)
        return REPRODUCED if abs(self.difference) <= tolerance else HIGHER if self.difference > 0 else LOWER


def gaps(manifest: Manifest) -> list[Gap]:
    ranking = SUITES[manifest.suite].task == "ranking"
    return [
        Gap(row, metric, figure, ranking)
        for rows in manifest.by_dataset().values()
        for row in rows
        for metric, figure in published(manifest.suite, row).items()
    ]


def table(manifest: Manifest) -> Table | None:
    """Every cell that has a published figure, in a panel for each dataset."""
    suite, found, panels = SUITES[manifest.suite], gaps(manifest), []
    for data, group in groupby(found, lambda gap: gap.row.data):
        lines: list[Line] = []
        for _, cells in groupby(group, lambda gap: gap.row.method):
            for index, gap in enumerate(cells):
                entries = [
                    Entry("" if index else gap.row.title),
                    tables.heading_entry(tables.heading(suite, gap.metric)),
                    Entry(tables.figure(suite, *gap.row.summary(gap.metric))),
                    Entry(
                        tables.figure(suite, gap.published.mean, gap.published.spread),
                        mark="‡" * bool(gap.published.doubt),
                    ),
                    Entry(tables.signed(suite, gap.difference)),
                    Entry(gap.verdict),
                ]
                lines.append(Line(entries, "" if index else "full"))
        paper = "Published (VOC07)" if suite.task == "ranking" else "Published"
        header = map(Entry, ["Metric", "Measured", paper, "Difference", "Verdict"])
        panels.append(Panel([tables.dataset_entry(data), *header], lines))
    if not found:
        return None
    sentences = [
        f"The {suite.name} suite, measured with {tables.seeds(manifest)}, beside the published figures.",
        RULES[suite.task],
        *_obstacles(found),
        *dict.fromkeys(gap.row.caveat for gap in found if gap.row.caveat),
        *(f"‡{doubt}" for doubt in DOUBTS.values() if any(gap.published.doubt == doubt for gap in found)),
    ]
    return Table(f"comparison-{suite.name}", " ".join(sentences), panels)


def tally(manifests: list[Manifest]) -> Table | None:
    """How many cells have each verdict."""
    lines = []
    for manifest in manifests:
        for index, (data, group) in enumerate(groupby(gaps(manifest), lambda gap: gap.row.data)):
            counts = Counter(gap.verdict for gap in group)
            labels = [Entry("" if index else manifest.suite), tables.dataset_entry(data)]
            lines.append(
                Line([*labels, *(Entry(str(counts[each] or "–")) for each in VERDICTS)], "" if index else "full")
            )
    notes = _obstacles([gap for manifest in manifests for gap in gaps(manifest)])
    caption = " ".join(["The number of cells with each verdict against the published figures.", *notes])
    header = list(map(Entry, ["Suite", "Datasets", *VERDICTS]))
    return Table("verdicts", caption, [Panel(header, lines)]) if lines else None


def brief(manifest: Manifest) -> str:
    """For the terminal: the gap in the table's leading metric. Empty if no row has a published figure."""
    suite = SUITES[manifest.suite]
    metric = next(iter(suite.columns), "map")
    found = [gap for gap in gaps(manifest) if gap.metric == metric]
    cells = {
        (
            gap.row.title,
            gap.row.data,
        ): f"{tables.signed(suite, gap.difference)} ({tables.figure(suite, gap.published.mean)})"
        for gap in found
    }
    places = list(dict.fromkeys(gap.row.data for gap in found))
    lines = [
        Line([Entry(title), *(Entry(cells.get((title, data), "")) for data in places)])
        for title in dict.fromkeys(gap.row.title for gap in found)
    ]
    heading = tables.heading(suite, metric)
    panel = Panel([Entry(f"Gap in {heading}"), *map(tables.dataset_entry, places)], lines)
    caption = ["Measured minus published, with the published figure in brackets.", *_obstacles(found)]
    return f"{typesetting.plain(Table('gap', ' '.join(caption), [panel], labels=1))}\n\n" if found else ""


def _obstacles(found: list[Gap]) -> list[str]:
    places: dict[str, list[str]] = {}
    for gap in (gap for gap in found if gap.obstacle):
        method = f"{gap.row.title} on " * (gap.obstacle == "seeds failed")
        places.setdefault(gap.obstacle, []).append(method + gap.row.data.title + tables.REBUILT * gap.row.data.rebuilt)
    return [f"Not comparable, as {reason}: {tables.listed(names)}." for reason, names in places.items()]
