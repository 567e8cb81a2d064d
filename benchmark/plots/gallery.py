"""Which figures a folder of results has, with their captions, and what each is drawn from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from benchmark.plots import drawings, panels, style
from benchmark.plots.tsne import Map, stored_maps
from benchmark.protocols.metrics import SECONDS, Metric
from benchmark.records import figure_index
from benchmark.records.manifest import (
    Data,
    Manifest,
    Row,
    exhibits_in,
    latest,
    latest_figures,
    rows_of,
    sweeps,
)
from benchmark.records.store import Store
from benchmark.specs import slug
from benchmark.studies.suites import SUITES
from benchmark.tables import ranks

# The manifests that `figures` writes, beside the suites'.
EXAMPLES, LAMBDAS, SIGNALS = "figures-examples", "figures-lambda", "figures-toy"
CAPTIONS = {
    "tsne": "t-SNE of the representation (seed 0) and of any views, coloured by class.",
    "lambda": "NMI against λ: mean and standard deviation over the seeds, with the other parameters fixed.",
    "missing": "The mean and standard deviation at each missing rate. A dashed method was given means for the gaps.",
    "grid": "The mean over the seeds, with the other parameters fixed. Bars are standard deviations.",
    "convergence": "The objective during the training (seed 0).",
    "ranks": "Mean ranks. A bar joins methods that Friedman's and Nemenyi's tests cannot tell apart.",
    "signals": "The toy problem (seed 0). Each recovered component is standardised, and takes the sign and the colour "
    "of the true signal that it is most correlated with; it is grey if no correlation exceeds "
    f"{drawings.LEAST_LIKENESS}.",
    "trials": "AP by class in each trial of the search, on the validation rows.",
    "time": "Accuracy against training time, with the tables' standard deviation. Seeds that train together share "
    "their time, and the hardware is listed under Provenance.",
}


@dataclass(frozen=True)
class Picture:
    kind: str
    name: str  # of its files
    rows: list[Row]  # that it shows
    draw: Callable[[], Figure] | None  # None if the store lacks what it shows

    @property
    def subject(self) -> str:
        return ", ".join(dict.fromkeys(row.data.name for row in self.rows))

    def path(self, out: Path) -> Path:
        return out / "figures" / f"{self.name}.png"


def draw_all(out: Path) -> list[Picture]:
    """Draw what can be drawn. Returns those pictures, and the ones that an earlier call left."""
    asked = [run for run in exhibits_in(out) if run.has_figure]
    pictures = [*_from_fits(out), *_from_scores(out), *of_studies(out, asked)]
    return draw(out, list({picture.name: picture for picture in pictures}.values()))


def draw(out: Path, pictures: list[Picture]) -> list[Picture]:
    for picture in pictures:
        if picture.draw:
            style.save(picture.draw, picture.path(out))
    there = [picture for picture in pictures if picture.path(out).is_file()]
    shown = {picture.path(out): [row.fit_key for row in picture.rows] for picture in there}
    drawn = {picture.path(out): shown[picture.path(out)] for picture in there if picture.draw}
    figure_index.write(out, shown | figure_index.read(out) | drawn)  # a picture that was left shows its own rows
    return there


def of_studies(out: Path, manifests: Iterable[Manifest]) -> Iterator[Picture]:
    store = Store(out)
    for manifest in manifests:
        form = manifest.form
        metrics = manifest.table.metrics
        if not form or form.kind == "table":
            drawing = partial(panels.against_rate, manifest.rows, metrics[0])
            yield Picture("missing", manifest.name, manifest.rows, drawing)
        elif form.kind == "tsne":
            yield _tsne(form.name, manifest.rows, form.views, store)
        elif form.kind == "convergence":
            yield _convergence(form.name, manifest.rows, store)
        elif form.kind == "grid":
            drawing = partial(panels.sensitivity, manifest.by_dataset(), form.grid, metrics)
            yield Picture("grid", form.name, manifest.rows, drawing)
        elif table := latest(out).get(form.table):
            yield _ranks(form.name, table, metrics[0])


def with_views(manifest: Manifest) -> list[tuple[Row, bool]]:
    """The rows of a t-SNE, and whether the views are mapped with each."""
    return _with_views(manifest.rows, bool(manifest.form and manifest.form.views))


def _with_views(rows: list[Row], views: bool) -> list[tuple[Row, bool]]:
    firsts = {row.data: row for row in reversed(rows)}
    return [(row, views and row is firsts[row.data]) for row in rows]


def _tsne(name: str, rows: list[Row], views: bool, store: Store) -> Picture:
    maps: dict[Data, list[Map]] = {}
    shown = []
    for row, its_views in _with_views(rows, views):
        if found := stored_maps(store, row, its_views):
            maps.setdefault(row.data, []).extend(found)
            shown.append(row)
    return Picture("tsne", name, shown or rows, partial(panels.tsne, maps) if maps else None)


def _convergence(name: str, rows: list[Row], store: Store) -> Picture:
    fits = [(row, row.stored_fits(store).get(0)) for row in rows]
    histories = [(row, history) for row, fit in fits if fit and len(history := fit.array("history"))]
    shown = [row for row, _ in histories]
    return Picture("convergence", name, shown or rows, partial(panels.convergence, histories) if shown else None)


def _ranks(name: str, table: Manifest, metric: Metric) -> Picture:
    def drawing() -> Figure:
        return panels.critical_differences(ranks.ranking(table, metric), metric)

    return Picture("ranks", name, table.rows, drawing if ranks.can_be_ranked(table, metric) else None)


def examples(out: Path) -> list[Row]:
    """The row of AE²-Nets that stands for each dataset: the tables', unless only `figures` has a stored fit."""
    found: dict[str, list[Row]] = {}
    for name in ("clustering", "classification", EXAMPLES):
        for row in sorted(rows_of(out, name), key=lambda row: row.method != "ae2nets"):
            if row.built_in and row.name == "ae2nets" and not row.data.missing and 0 in row.scores:
                found.setdefault(row.data.name, []).append(row)
    return [next((row for row in rows if 0 in row.stored_fits(Store(out))), rows[0]) for rows in found.values()]


def _from_fits(out: Path) -> Iterator[Picture]:
    store = Store(out)
    for row in examples(out):
        yield _tsne(_name("tsne", row), [row], True, store)
        yield _convergence(_name("convergence", row), [row], store)
    if rows := [row for row in rows_of(out, SIGNALS) or rows_of(out, "toy") if 0 in row.scores and not row.extra]:
        outputs = [(row, fit.array("output")) for row in rows if (fit := row.stored_fits(store).get(0))]
        drawing = partial(drawings.signals, outputs) if len(outputs) == len(rows) else None
        yield Picture("signals", _name("signals", rows[0]), rows, drawing)


def _from_scores(out: Path) -> Iterator[Picture]:
    if rows := _whole(rows_of(out, LAMBDAS)):
        grid = {"λ": [row.parameters["lam"] for row in rows]}
        drawing = partial(panels.sensitivity, {rows[0].data: rows}, grid, [SUITES["clustering"].protocol.metric("nmi")])
        yield Picture("lambda", _name("lambda", rows[0]), rows, drawing)
    for sweep in sweeps(out):
        metric = sweep.criterion_metric
        if metric.parts and (rows := _whole(sweep.rows)):
            name = _name(f"trials-{slug(rows[0].method)}", rows[0])
            yield Picture("trials", name, rows, partial(drawings.trials, rows, metric))
    drawn = set()
    ranked = [figure.form.table for figure in latest_figures(out).values() if figure.form]
    for name, run in latest(out).items():
        suite = run.table
        metric = suite.metrics[0]
        if metric is SECONDS:
            continue
        if name not in ranked and (picture := _ranks(f"ranks-{name}", run, metric)).draw:
            yield picture
        for data, every in run.by_dataset().items():
            # A suite without a criterion has no one score to set against the time.
            if suite.criterion and not data.missing and data.name not in drawn and (rows := _whole(every)):
                drawn.add(data.name)
                yield Picture("time", _name("time", rows[0]), rows, partial(drawings.cost, rows, metric))


def _name(kind: str, row: Row) -> str:
    return f"{kind}-{slug(row.data.name)}"


def _whole(rows: list[Row]) -> list[Row]:
    """A mean over the seeds that happened to survive is not drawn."""
    return [row for row in rows if not row.failures]
