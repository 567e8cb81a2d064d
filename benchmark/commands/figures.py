"""`figures`: fits what the papers' figures need beyond the tables, and draws them all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmark.commands.session import open_session
from benchmark.commands.sweep import check_seeds
from benchmark.datasets import Dataset
from benchmark.engine.rows import row_of
from benchmark.methods.recipes import Recipe
from benchmark.plots import gallery
from benchmark.plots.tsne import add_maps
from benchmark.records.manifest import Manifest, Row, latest, manifest_path, save
from benchmark.studies.cells import Cell, plan
from benchmark.studies.selection import Given, Shelf
from benchmark.studies.suites import SUITES
from benchmark.tables import files as outputs

CLUSTERING, TOY = SUITES["clustering"], SUITES["toy"]
LAMBDAS = [step / 10 for step in range(1, 11)]  # Figure 3a of the AE²-Nets paper


def figures(
    out: str | Path = "results/local",
    *,
    datasets: Given | Sequence[Given] = (),
    seeds: int = 5,
    data_dir: str | Path | None = None,
    download: bool = False,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train what the store lacks, draw every figure, and return their kinds, datasets and paths.

    `attrs["problems"]` of the result lists the failed fits and dead workers, and is empty if all went well.
    """
    check_seeds(seeds)
    out, shelf = Path(out).expanduser(), Shelf(data_dir, download)
    named = [datasets] if isinstance(datasets, str | Path | Dataset) else datasets or []
    tabled = [row for run in latest(out).values() if SUITES[run.suite].task == "clustering" for row in run.rows]
    cards = list(dict.fromkeys(row.data.name for row in tabled if row.data.has_card))
    usual = replace(
        CLUSTERING, datasets=list(dict.fromkeys(["handwritten", *cards])) if tabled else CLUSTERING.datasets
    )
    with open_session(out, device, workers, scheduler, mlflow=False) as session:
        found, toy = shelf.for_suites([usual], named, strict=False)[usual.name], shelf.get("toy")
        known = [row for row in gallery.examples(out) if any(row.parameters == other.parameters for other in tabled)]
        digits = _as_tabled(shelf.get("handwritten"), known)
        problems: list[str] = []
        for name, suite, count, cells in (
            (gallery.EXAMPLES, CLUSTERING, 1, [_as_tabled(dataset, known) for dataset in found]),
            (gallery.SIGNALS, TOY, 1, [plan(spec, toy, TOY) for spec in TOY.methods]),
            (gallery.LAMBDAS, CLUSTERING, seeds, [_with_lambda(digits, value) for value in LAMBDAS]),
        ):
            works = session.runner.complete([(cell, range(count)) for cell in cells])
            rows = [row_of(cell, work, suite) for cell, work in zip(cells, works, strict=True)]
            command = f"python -m benchmark figures --seeds {seeds}"
            save(Manifest(suite.name, list(range(count)), command, rows), manifest_path(out, name))
            problems += [f"{r.method} failed on {r.data.name}: {why}" for r in rows for why in set(r.failures.values())]
        for row in gallery.examples(out):
            for dataset in found:
                add_maps(session.runner.store, row, dataset)
        with outputs.lock(out):
            records = [(each.kind, each.data.name, each.path(out)) for each in gallery.draw_all(out)]
        print(*(path for *_, path in records), sep="\n", flush=True)
    frame = pd.DataFrame(records, columns=["kind", "dataset", "path"])
    frame.attrs["problems"] = problems + session.incidents()
    return frame


def _as_tabled(dataset: Dataset, rows: list[Row]) -> Cell:
    """AE²-Nets with the parameters that it has in the tables, which may have been tuned."""
    recipes = (Recipe(row.parameters, row.choice) for row in rows if row.data.digest == dataset.digest)
    return plan("ae2nets", dataset, CLUSTERING, next(recipes, None))


def _with_lambda(cell: Cell, value: float) -> Cell:
    return plan(f"ae2nets[lam={value}]", cell.dataset, CLUSTERING, Recipe(cell.parameters, cell.choice))
