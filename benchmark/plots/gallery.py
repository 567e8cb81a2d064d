"""Which figures a folder of results has, with their captions, and what each is drawn from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from benchmark.plots import drawings, style
from benchmark.plots.tsne import stored_maps
from benchmark.records import figure_index
from benchmark.records.manifest import Data, Row, latest, load, manifest_path, sweeps
from benchmark.records.store import Store
from benchmark.specs import slug
from benchmark.studies.suites import SUITES

# The manifests that `figures` writes, beside the suites'.
EXAMPLES, LAMBDAS, SIGNALS = "figures-examples", "figures-lambda", "figures-toy"
CAPTIONS = {
    "tsne": "t-SNE of each view and of the representation H (seed 0), coloured by class.",
    "lambda": "NMI against λ: mean and standard deviation over n seeds, with the other parameters fixed.",
    "convergence": "The objective during the alternating steps (seed 0).",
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
    rows: list[Row]  # that it shows
    draw: Callable[[], Figure] | None  # None if the store lacks what it shows
    variant: str = ""

    @property
    def data(self) -> Data:
        return self.rows[0].data

    def path(self, out: Path) -> Path:
        return out / "figures" / f"{'-'.join(filter(None, [self.kind, self.variant, slug(self.data.name)]))}.png"


def draw_all(out: Path) -> list[Picture]:
    """Draw what can be drawn. Returns those pictures, and the ones that an earlier call left."""
    pictures = [*_from_fits(out), *_from_scores(out)]
    for picture in pictures:
        if picture.draw:
            style.save(picture.draw, picture.path(out))
    there = [picture for picture in pictures if picture.path(out).is_file()]
    figure_index.write(out, {picture.path(out): [row.fit_key for row in picture.rows] for picture in there})
    return there


def examples(out: Path) -> list[Row]:
    """The row of AE²-Nets that stands for each dataset: the tables', unless only `figures` has a stored fit."""
    found: dict[str, list[Row]] = {}
    for name in ("clustering", "classification", EXAMPLES):
        for row in sorted(_rows(out, name), key=lambda row: row.method != "ae2nets"):
            if row.built_in and row.name == "ae2nets" and 0 in row.scores:
                found.setdefault(row.data.name, []).append(row)
    return [next((row for row in rows if 0 in row.stored_fits(Store(out))), rows[0]) for rows in found.values()]


def _from_fits(out: Path) -> Iterator[Picture]:
    store = Store(out)
    for row in examples(out):
        maps = stored_maps(store, row)
        fit = row.stored_fits(store).get(0)
        yield Picture("tsne", [row], partial(drawings.tsne, row.data, maps) if maps else None)
        yield Picture("convergence", [row], partial(drawings.convergence, row, fit.array("history")) if fit else None)
    if rows := [row for row in _rows(out, SIGNALS) or _rows(out, "toy") if 0 in row.scores and not row.extra]:
        outputs = [(row, fit.array("output")) for row in rows if (fit := row.stored_fits(store).get(0))]
        yield Picture("signals", rows, partial(drawings.signals, outputs) if len(outputs) == len(rows) else None)


def _from_scores(out: Path) -> Iterator[Picture]:
    if rows := _whole(_rows(out, LAMBDAS)):
        yield Picture("lambda", rows, partial(drawings.sensitivity, rows))
    for sweep in sweeps(out):
        metric = sweep.criterion_metric
        if metric.parts and (rows := _whole(sweep.rows)):
            yield Picture("trials", rows, partial(drawings.trials, rows, metric), slug(rows[0].method))
    drawn = set()
    for name, run in latest(out).items():
        suite = SUITES[name]
        for data, every in run.by_dataset().items():
            # A suite without a criterion has no one score to set against the time.
            if suite.criterion and data.name not in drawn and (rows := _whole(every)):
                drawn.add(data.name)
                yield Picture("time", rows, partial(drawings.cost, rows, suite.metrics[0]))


def _rows(out: Path, name: str) -> list[Row]:
    return load(path).rows if (path := manifest_path(out, name)).is_file() else []


def _whole(rows: list[Row]) -> list[Row]:
    """A mean over the seeds that happened to survive is not drawn."""
    return [row for row in rows if not row.failures]
