"""Measured beside published: the difference in each cell, and whether the paper's figure is reproduced."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from benchmark import specs
from benchmark.messages import listed
from benchmark.records.manifest import Manifest, Row
from benchmark.studies.suites import Suite
from benchmark.tables import captions, layouts, typesetting
from benchmark.tables.published import PRINTED, RECENT, AE2NetsTable, ODAETable, Published, published
from benchmark.tables.typesetting import Entry, Line, Panel, Table

VERDICTS = REPRODUCED, HIGHER, LOWER, NOT_COMPARABLE = "reproduced", "higher", "lower", "not comparable"
SEEDS_FAILED = "seeds failed"


@dataclass(frozen=True)
class Gap:
    suite: Suite
    row: Row
    metric: str
    published: Published
    printed: AE2NetsTable | ODAETable

    @property
    def difference(self) -> float:
        return self.row.summary(self.metric)[0] - self.published.mean

    @property
    def obstacle(self) -> str:
        """Why the two figures cannot be compared."""
        if reason := self.printed.obstacle(self.row):
            return reason
        if self.row.data.rebuilt:
            return "the features were rebuilt"
        is_the_suites = self.row.method in (*self.suite.methods, *self.suite.extras)
        if not is_the_suites and specs.parse(self.row.method)[1].keys() - {"recipe", "precision"}:
            return "parameters were changed"
        return SEEDS_FAILED if self.row.failures or np.isnan(self.difference) else ""

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return NOT_COMPARABLE
        spread = self.row.summary(self.metric)[1]
        if abs(self.difference) <= self.printed.tolerance(spread, self.published.spread):
            return REPRODUCED
        return HIGHER if self.difference > 0 else LOWER


def gaps(manifest: Manifest) -> list[Gap]:
    suite = manifest.table
    found = []
    for row in (row for rows in manifest.by_dataset().values() for row in rows):
        for metric, figure in published(manifest.suite, row).items():
            found.append(Gap(suite, row, metric, figure, PRINTED[suite.published]))
        found += [Gap(suite, row, metric, figure, RECENT) for metric, figure in RECENT.every(row)]
    return [gap for gap in found if suite.shows(gap.metric)]


def table(manifest: Manifest) -> Table | None:
    """Every cell that has a published figure, in a panel for each dataset."""
    if not (found := gaps(manifest)):
        return None
    header = list(map(Entry, ["Metric", "Measured", found[0].printed.heading, "Difference", "Verdict"]))
    sources = list(dict.fromkeys(gap.published.source for gap in found if gap.published.source))
    panels = []
    for data, of_dataset in groupby(found, lambda gap: gap.row.data):
        lines = []
        for _, of_method in groupby(of_dataset, lambda gap: gap.row.method):
            first, *others = of_method
            lines.append(Line([layouts.method_entry(first.row, first.row.filled), *_entries(first, sources)], "full"))
            lines += [Line([Entry(""), *_entries(gap, sources)]) for gap in others]
        panels.append(Panel([layouts.dataset_entry(data), *header], lines))
    kind = "table" if manifest.form else "suite"
    sentences = [
        f"The {manifest.name} {kind}, measured with {captions.seeds(manifest)}, beside the published figures.",
        captions.parameters_note(list({id(gap.row): gap.row for gap in found}.values())),
        *dict.fromkeys(gap.printed.rule for gap in found),
        *(f"[{number}] {source}." for number, source in enumerate(sources, 1)),
        *_obstacles(found),
        *captions.filled_note([gap.row for gap in found]),
        *dict.fromkeys(gap.row.caveat for gap in found if gap.row.caveat),
        *dict.fromkeys(f"‡{gap.published.doubt}" for gap in found if gap.published.doubt),
    ]
    return Table(f"comparison-{manifest.name}", " ".join(sentences), panels)


def tally(manifests: list[Manifest]) -> Table | None:
    """How many cells have each verdict."""
    lines = []
    for manifest in manifests:
        for index, (data, group) in enumerate(groupby(gaps(manifest), lambda gap: gap.row.data)):
            counts = Counter(gap.verdict for gap in group)
            entries = [Entry("" if index else manifest.name), layouts.dataset_entry(data)]
            entries += [Entry(str(counts[verdict] or "–")) for verdict in VERDICTS]
            lines.append(Line(entries, "" if index else "full"))
    notes = _obstacles([gap for manifest in manifests for gap in gaps(manifest)])
    caption = " ".join(["The number of cells with each verdict against the published figures.", *notes])
    header = list(map(Entry, ["Suite", "Datasets", *VERDICTS]))
    return Table("verdicts", caption, [Panel(header, lines)]) if lines else None


def brief(manifest: Manifest) -> str:
    """For the terminal: the gap in the table's leading metric. Empty if no row has a published figure."""
    suite = manifest.table
    metric = suite.metrics[0]
    if not (found := [gap for gap in gaps(manifest) if gap.metric == metric.name]):
        return ""
    cells = {}
    for gap in found:
        difference = layouts.signed(suite, gap.difference)
        cells[gap.row.title, gap.row.data] = f"{difference} ({layouts.figure(suite, gap.published.mean)})"
    places = list(dict.fromkeys(gap.row.data for gap in found))
    lines = [
        Line([Entry(title), *(Entry(cells.get((title, data), "")) for data in places)])
        for title in dict.fromkeys(gap.row.title for gap in found)
    ]
    panel = Panel([Entry(f"Gap in {metric.heading}"), *map(layouts.dataset_entry, places)], lines)
    caption = " ".join(["Measured minus published, with the published figure in brackets.", *_obstacles(found)])
    return typesetting.plain(Table("gap", caption, [panel], labels=1)) + "\n\n"


def _entries(gap: Gap, sources: list[str]) -> list[Entry]:
    mark = "‡" if gap.published.doubt else ""
    if gap.published.source:
        mark = f"[{sources.index(gap.published.source) + 1}]"
    suite = gap.suite
    return [
        layouts.heading_entry(suite.heading(gap.metric)),
        Entry(layouts.figure(suite, *gap.row.summary(gap.metric))),
        Entry(layouts.figure(suite, gap.published.mean, gap.published.spread), mark=mark),
        Entry(layouts.signed(suite, gap.difference)),
        Entry(gap.verdict),
    ]


def _obstacles(found: list[Gap]) -> list[str]:
    """Each reason with its datasets. Where other rows of a dataset are compared, the row is named."""
    compared = {gap.row.data for gap in found if not gap.obstacle}
    places: dict[str, list[str]] = {}
    for gap in found:
        data = layouts.dataset_entry(gap.row.data)
        place = data.text + data.mark
        if gap.obstacle == SEEDS_FAILED or gap.row.data in compared:
            place = f"{gap.row.title} on {place}"
        if gap.obstacle:
            places.setdefault(gap.obstacle, []).append(place)
    return [f"Not comparable, as {reason}: {listed(names)}." for reason, names in places.items()]
