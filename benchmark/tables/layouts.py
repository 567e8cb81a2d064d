"""The papers' tables from a manifest: their layout, their figures, and a caption that says what they mean."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from benchmark.messages import counted, listed
from benchmark.records.manifest import Data, Manifest, Row
from benchmark.studies.suites import SUITES, Suite
from benchmark.tables.typesetting import Entry, Line, Panel, Table

REBUILT = "*"
CLASSES_A_PANEL = 7
Marked = Collection[tuple[str, str, str]]  # (dataset, method, metric)


def table(manifest: Manifest, marked: Marked = (), meaning: str = "") -> Table:
    """`marked` cells get a dagger, whose `meaning` joins the caption."""
    suite = SUITES[manifest.suite]
    text = f"{caption(manifest)} {meaning}".strip()
    if suite.layout == "classes":
        return Table(suite.name, text, _class_panels(manifest, suite, marked), labels=1)
    return Table(suite.name, text, [_long_panel(manifest, suite, marked)])


def _long_panel(manifest: Manifest, suite: Suite, marked: Marked) -> Panel:
    """A block of rows for each dataset, and a column for each metric."""
    lines = []
    for data, rows in manifest.by_dataset().items():
        first, *others = _lines(rows, columns(suite, rows), suite, marked)
        lines.append(Line([dataset_entry(data), *first.entries], "full"))
        lines += [replace(line, entries=[Entry(""), *line.entries]) for line in others]
    headings = [heading_entry(metric.heading) for metric in suite.metrics]
    return Panel([Entry("Datasets"), Entry("Methods"), *headings], lines)


def _class_panels(manifest: Manifest, suite: Suite, marked: Marked) -> list[Panel]:
    """For each dataset, a column for each class, in panels that fit a page."""
    panels = []
    for data, rows in manifest.by_dataset().items():
        scores = columns(suite, rows)
        for start in range(0, len(scores), CLASSES_A_PANEL):
            shown = scores[start : start + CLASSES_A_PANEL]
            header = [dataset_entry(data), *(Entry(suite.heading(score)) for score in shown)]
            panels.append(Panel(header, _lines(rows, shown, suite, marked)))
    return panels


def columns(suite: Suite, rows: list[Row]) -> list[str]:
    """The names of the scores that a table shows: any classes' first, and then the metrics."""
    metrics = [metric.name for metric in suite.metrics]
    classes = [score for row in rows for score in row.metrics if score not in metrics and suite.shows(score)]
    return [*dict.fromkeys(classes), *metrics]


def heading_entry(text: str) -> Entry:
    split = re.fullmatch(r"G(\d+)%/P(\d+)%", text)
    return Entry(text, latex=rf"$G_{{{split[1]}\%}}/P_{{{split[2]}\%}}$" if split else "")


def dataset_entry(data: Data) -> Entry:
    return Entry(data.title, mark=REBUILT if data.rebuilt else "")


def figure(suite: Suite, *summary: float) -> str:
    """A mean, or a mean ± its spread."""
    return " ± ".join(f"{number:.{suite.decimals}f}" for number in summary if np.isfinite(number))


def signed(suite: Suite, difference: float) -> str:
    return f"{difference:+z.{suite.decimals}f}".replace("-", "−") if np.isfinite(difference) else "–"


def caption(manifest: Manifest) -> str:
    suite = SUITES[manifest.suite]
    rows = manifest.rows
    sentences = [suite.caption.format(seeds=seeds(manifest))]
    rescored = ", and only the scoring is re-seeded" if suite.protocol.scoring_is_seeded else ""
    if once := [row.title for row in rows if row.deterministic]:
        sentences.append(f"Fitted once, having no randomness{rescored}: {listed(once)}.")
    if same := [row for row in rows if row.repeats_one_fit]:
        sentences.append(f"Not a new training, as every seed gave the same output{rescored}: {_named(same, rows)}.")
    sentences.append(parameters_note(rows))
    if told := [row.title for row in rows if row.parameters.get("n_classes")]:
        sentences.append(f"Told the number of classes: {listed(told)}.")
    sentences += dict.fromkeys(row.caveat for row in rows if row.caveat)
    if len({row.extra for row in rows}) == 2:
        sentences.append(f"Not in the paper: {listed(row.title for row in rows if row.extra)}.")
    return " ".join(sentences + rebuilt_note(rows))


def seeds(manifest: Manifest) -> str:
    return counted(len(manifest.seeds), "seed")


def parameters_note(rows: list[Row]) -> str:
    choices = {row.choice: [other for other in rows if other.choice == row.choice] for row in rows}
    usual, *unusual = sorted(choices, key=lambda choice: -len(choices[choice]))
    exceptions = "".join(f"; for {_named(choices[choice], rows)}, {choice}" for choice in unusual)
    return f"Parameters: {usual}{exceptions}."


def rebuilt_note(rows: list[Row]) -> list[str]:
    if any(row.data.rebuilt for row in rows):
        return [f"{REBUILT}Features rebuilt from the images, not the published ones."]
    return []


def _lines(rows: list[Row], metrics: list[str], suite: Suite, marked: Marked) -> list[Line]:
    rows = sorted(rows, key=lambda row: row.extra)
    columns = [_column(rows, metric, suite, marked) for metric in metrics]
    first_extra = next((index for index, row in enumerate(rows) if row.extra), 0)
    return [
        Line([Entry(row.title), *entries], "partial" if 0 < index == first_extra else "")
        for index, (row, *entries) in enumerate(zip(rows, *columns, strict=True))
    ]


def _column(rows: list[Row], metric: str, suite: Suite, marked: Marked) -> list[Entry]:
    summaries = [np.round(row.summary(metric), suite.decimals) for row in rows]
    # A mean over the seeds that happened to survive is no winner.
    contenders = [mean for row, (mean, _) in zip(rows, summaries, strict=True) if not row.failures]
    sign = suite.metric_of(metric).sign
    best = max(filter(np.isfinite, contenders), key=lambda mean: sign * mean, default=None)
    entries = []
    for row, summary in zip(rows, summaries, strict=True):
        text = figure(suite, *summary)
        if row.failures:
            text = f"{text} ({len(row.failures)} failed)" if text else f"{len(row.failures)} failed"
        mark = "†" if (row.data.name, row.method, metric) in marked else ""
        entries.append(Entry(text or "–", bool(summary[0] == best and not row.failures), mark))
    return entries


def _named(some: list[Row], rows: list[Row]) -> str:
    """Some of the rows, by method where that is exact, and otherwise by method and dataset."""
    titles, places = {row.title for row in some}, {row.data.title for row in some}
    if len(some) == sum(row.title in titles for row in rows):
        return listed(row.title for row in some)
    if len(some) == sum(row.title in titles and row.data.title in places for row in rows):
        return f"{listed(row.title for row in some)} on {listed(row.data.title for row in some)}"
    return listed(f"{row.title} on {row.data.title}" for row in some)
