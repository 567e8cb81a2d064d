"""A table from a manifest: where each figure stands, and which are bold, underlined or marked."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from benchmark.protocols.metrics import SECONDS
from benchmark.records.manifest import Data, Manifest, Row
from benchmark.studies.forms import Reported
from benchmark.studies.suites import Suite
from benchmark.tables import captions
from benchmark.tables.latex import FULL_WIDTH, escape_latex, small_width
from benchmark.tables.typesetting import Entry, Line, Panel, Table

CLASSES_A_PANEL = 7
BLANK = Entry("–")
Marked = Collection[tuple[Data, str, str]]  # with the method and the metric


def table(manifest: Manifest, marked: Marked = (), meaning: str = "") -> Table:
    """`marked` cells get a dagger, which has that `meaning`."""
    suite = manifest.table
    setter = _Setter(manifest, suite, marked)
    panels = {"long": setter.long, "wide": setter.wide, "classes": setter.by_class}[suite.layout]()
    labels = 2 if (suite.layout == "long" and not setter.is_one_block) or setter.has_rate_column else 1
    if not suite.brief:
        return Table(manifest.name, f"{captions.long_caption(manifest)} {meaning}".strip(), panels, labels)
    caption, note = captions.short_caption(manifest)
    legend = [*captions.rebuilt_note(manifest.rows), *captions.filled_note(manifest.rows), meaning]
    if setter.sources:
        origins = "; ".join(f"[{number}] {source}" for number, source in enumerate(setter.sources, 1))
        legend.append(f"Reported rows are copied, not rerun, and take no part in the ranking or any test: {origins}.")
    if setter.is_one_block:
        caption = caption if manifest.form and manifest.form.caption else _on(caption, manifest.rows[0].data)
    return Table(manifest.name, caption, panels, labels, True, " ".join(filter(None, legend)), note)


@dataclass(frozen=True)
class _Setter:
    manifest: Manifest
    suite: Suite
    marked: Marked

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for _, source in reported_rows(self.manifest, self.manifest.by_dataset())))

    @property
    def is_one_block(self) -> bool:
        """Then the caption names the dataset, in place of a column."""
        has_a_caption = self.manifest.form and self.manifest.form.caption
        return (
            self.suite.brief
            and self.suite.layout == "long"
            and len(self.manifest.by_dataset()) == 1
            and not has_a_caption
        )

    @property
    def has_rate_column(self) -> bool:
        return self.suite.layout == "wide" and len(self.suite.missing) > 1

    def long(self) -> list[Panel]:
        """A block of rows for each dataset, and a column for each metric."""
        scores = [metric.name for metric in self.suite.metrics]
        header = [self._methods_heading, *(heading_entry(metric.heading) for metric in self.suite.metrics)]
        if self.is_one_block:
            return [Panel(header, self._lines(list(self.manifest.by_dataset()), scores))]
        lines = []
        for data in self.manifest.by_dataset():
            lines += _labelled(dataset_entry(data), self._lines([data], scores))
        return [Panel([Entry("Dataset" if self.suite.brief else "Datasets"), *header], lines)]

    def wide(self) -> list[Panel]:
        """The datasets across the top, in as few equal panels as fit the text's width."""
        every = list(dict.fromkeys(replace(data, missing=0) for data in self.manifest.by_dataset()))
        for count in range(1, len(every) + 1):
            size = -(-len(every) // count)
            panels = [self._wide_panel(every[start : start + size]) for start in range(0, len(every), size)]
            if _joint_width(panels) <= FULL_WIDTH:
                break
        return panels

    def by_class(self) -> list[Panel]:
        """For each dataset, a column for each class, in panels that fit a page."""
        panels = []
        for data, rows in self.manifest.by_dataset().items():
            scores = columns(self.suite, rows)
            for start in range(0, len(scores), CLASSES_A_PANEL):
                shown = scores[start : start + CLASSES_A_PANEL]
                header = [dataset_entry(data), *(Entry(self.suite.heading(score)) for score in shown)]
                panels.append(Panel(header, self._lines([data], shown)))
        return panels

    @property
    def _methods_heading(self) -> Entry:
        return Entry("Method" if self.suite.brief else "Methods")

    def _wide_panel(self, places: list[Data]) -> Panel:
        metrics = self.suite.metrics
        header = [Entry("Missing"), self._methods_heading] if self.has_rate_column else [self._methods_heading]
        lines = []
        for rate in self.suite.missing or [0]:
            block = self._lines([replace(data, missing=rate) for data in places], [metric.name for metric in metrics])
            lines += _labelled(Entry(f"{rate:g}"), block) if self.has_rate_column else block
        if len(metrics) == 1 and not (self.manifest.form and self.manifest.form.caption):  # our caption names it
            return Panel([*header, *map(dataset_entry, places)], lines)
        headings = [heading_entry(metric.heading) for _ in places for metric in metrics]
        return Panel([*header, *headings], lines, [(dataset_entry(data), len(metrics)) for data in places])

    def _lines(self, places: list[Data], scores: list[str]) -> list[Line]:
        """A line for each method, with these scores on each of these datasets."""
        blocks = self.manifest.by_dataset()
        by_title = [self._column(blocks[data], score) for data in places for score in scores]
        rows = {row.title: row for data in places for row in blocks[data]}.values()
        filled = {row.title for data in places for row in blocks[data] if row.filled}
        ordered = sorted(rows, key=self._is_set_apart)
        lines: list[Line] = []
        for _, group in groupby(ordered, self._is_set_apart):
            entries = [
                [method_entry(row, row.title in filled), *(column.get(row.title, BLANK) for column in by_title)]
                for row in group
            ]
            lines += _under_a_rule(entries, bool(lines))
        return lines + _under_a_rule(list(self._reported(places, scores)), True)

    def _is_set_apart(self, row: Row) -> bool:
        return row.extra and not self.suite.brief

    def _column(self, rows: list[Row], score: str) -> dict[str, Entry]:
        suite = self.suite
        metric = suite.metric_of(score)
        summaries = [np.round(row.summary(score), suite.decimals) for row in rows]
        # A mean over the seeds that happened to survive is no winner.
        means = {mean for row, (mean, _) in zip(rows, summaries, strict=True) if not row.failures and np.isfinite(mean)}
        ranked = sorted(means, key=lambda mean: -metric.sign * mean)
        entries = {}
        for row, (mean, spread) in zip(rows, summaries, strict=True):
            entry = self._entry(mean, np.nan if metric is SECONDS and row.deterministic else spread)
            if metric is SECONDS and mean == 0:
                entry = Entry(f"< {figure(suite, 10**-suite.decimals)}")
            if row.failures:
                failed = f"{len(row.failures)} failed"
                entry = Entry(f"{entry.whole} ({failed})" if np.isfinite(mean) else failed)
            elif mean in ranked:
                entry = replace(entry, bold=ranked.index(mean) == 0, underlined=suite.brief and ranked.index(mean) == 1)
            entries[row.title] = replace(entry, mark="†" if (row.data, row.method, score) in self.marked else "")
        return entries

    def _entry(self, mean: float, spread: float) -> Entry:
        if not np.isfinite(mean):
            return BLANK
        if not self.suite.brief:
            return Entry(figure(self.suite, mean, spread))
        shown = not self.manifest.form or self.manifest.form.std
        return Entry(figure(self.suite, mean), spread=figure(self.suite, spread) if shown else "")

    def _reported(self, places: list[Data], scores: list[str]) -> Iterator[list[Entry]]:
        for (method, source), figures in reported_rows(self.manifest, places).items():
            entries = {
                (data, each.metric): self._entry(each.mean, np.nan if each.std is None else each.std)
                for each in figures
                for data in places
                if _is_on(each, data)
            }
            title = Entry(f"{method} (reported)", mark=f"[{self.sources.index(source) + 1}]")
            if cite := next((each.cite for each in figures if each.cite), ""):
                title = replace(title, latex=rf"{escape_latex(method)}~\cite{{{cite}}} (reported)")
            yield [title, *(entries.get((data, score), BLANK) for data in places for score in scores)]


def reported_rows(manifest: Manifest, places: Collection[Data]) -> dict[tuple[str, str], list[Reported]]:
    """By method and source, the copied figures that the table shows on these datasets."""
    rows: dict[tuple[str, str], list[Reported]] = {}
    for each in manifest.form.reported if manifest.form else ():
        if manifest.table.shows(each.metric) and any(_is_on(each, data) for data in places):
            rows.setdefault((each.method, each.source), []).append(each)
    return rows


def _is_on(figure: Reported, data: Data) -> bool:
    return figure.dataset in (data.title, data.name) and figure.missing == data.missing


def _labelled(label: Entry, lines: list[Line]) -> list[Line]:
    first, *others = lines
    return [
        Line([label, *first.entries], "full"),
        *(replace(line, entries=[Entry(""), *line.entries]) for line in others),
    ]


def _under_a_rule(lines: list[list[Entry]], ruled: bool) -> list[Line]:
    return [Line(entries, "partial" if ruled and not index else "") for index, entries in enumerate(lines)]


def _joint_width(panels: list[Panel]) -> float:
    """Panels share their columns."""
    full = [panel for panel in panels if len(panel.header) == len(panels[0].header)]
    return small_width(
        replace(panels[0], lines=[line for panel in full for line in [Line(panel.header), *panel.lines]])
    )


def _on(caption: str, data: Data) -> str:
    return caption.replace(":", f", on {data.title}{captions.REBUILT if data.rebuilt else ''}:", 1)


def columns(suite: Suite, rows: list[Row]) -> list[str]:
    """The names of the scores that a table holds: any classes' first, and then the metrics."""
    metrics = [metric.name for metric in suite.metrics]
    classes = [score for row in rows for score in row.metrics if score not in metrics and suite.shows(score)]
    return [*dict.fromkeys(classes), *metrics]


def heading_entry(text: str) -> Entry:
    split = re.fullmatch(r"G(\d+)%/P(\d+)%", text)
    return Entry(text, latex=rf"$G_{{{split[1]}\%}}/P_{{{split[2]}\%}}$" if split else "")


def dataset_entry(data: Data) -> Entry:
    return Entry(data.with_rate(data.title), mark=captions.REBUILT if data.rebuilt else "")


def method_entry(row: Row, filled: bool) -> Entry:
    return Entry(row.title, mark=captions.FILLED if filled else "")


def figure(suite: Suite, *summary: float) -> str:
    """A mean, or a mean ± its spread."""
    return " ± ".join(f"{number:z.{suite.decimals}f}" for number in summary if np.isfinite(number))


def signed(suite: Suite, difference: float) -> str:
    return f"{difference:+z.{suite.decimals}f}".replace("-", "−") if np.isfinite(difference) else "–"
