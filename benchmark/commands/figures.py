"""`figures`: fits what the papers' figures need beyond the tables, and draws them all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmark.commands import OUT
from benchmark.commands.session import Session, open_session
from benchmark.datasets import Dataset
from benchmark.methods.registry import read_spec
from benchmark.plots import gallery
from benchmark.plots.tsne import Wanted, add_maps
from benchmark.records.manifest import Manifest, Row, latest, lock, manifest_path, rows_of, save
from benchmark.specs import as_list
from benchmark.studies.cells import Cell, plan
from benchmark.studies.choices import Recipe
from benchmark.studies.selection import Given, Loader
from benchmark.studies.study import Exhibit, Named
from benchmark.studies.suites import SUITES, check_seeds

CLUSTERING = SUITES["clustering"]
TOY = SUITES["toy"]
LAMBDAS = [step / 10 for step in range(1, 11)]  # Figure 3a of the AE²-Nets paper


def figures(
    out: str | Path = OUT,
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
    out = Path(out).expanduser()
    loader = Loader(data_dir, download)
    runs = [run for run in latest(out).values() if SUITES[run.suite].protocol is CLUSTERING.protocol]
    tabled = [row for run in runs for row in run.rows]
    known = [row for row in gallery.examples(out) if any(row.parameters == other.parameters for other in tabled)]
    with open_session(out, device, workers, scheduler, mlflow=False) as session:
        named = as_list(datasets)
        toy = any(TOY.protocol.takes(loader.get(given)) for given in named)
        found = _datasets(named, tabled, loader)
        examples = [_as_tabled(dataset, known) for dataset in found]
        session.scheduler.vetting.require(examples)
        problems = _fit(gallery.EXAMPLES, examples, 1, session)
        if not named or toy:
            signals = [plan(read_spec(spec), loader.get("toy"), TOY) for spec in TOY.methods]
            problems += _fit(gallery.SIGNALS, signals, 1, session)
        if not named or any(dataset.has_card and dataset.name == "handwritten" for dataset in found):
            digits = _as_tabled(loader.get("handwritten"), known)
            problems += _fit(gallery.LAMBDAS, [_with_lambda(digits, value) for value in LAMBDAS], seeds, session)
        wanted = [Wanted(row, dataset, views=True) for row in gallery.examples(out) for dataset in found]
        add_maps(session.scheduler.store, wanted, session.scheduler.map)
        with lock(out):
            records = [(each.kind, each.subject, each.path(out)) for each in gallery.draw_all(out)]
        print(*(path for *_, path in records), sep="\n", flush=True)
    frame = pd.DataFrame(records, columns=["kind", "dataset", "path"])
    frame.attrs["problems"] = problems + session.incidents()
    return frame


def _datasets(named: list[Given], tabled: list[Row], loader: Loader) -> list[Dataset]:
    """The named ones, or else handwritten and the cards that were run."""
    cards = dict.fromkeys(["handwritten", *(row.data.name for row in tabled if row.data.has_card)])
    suite = replace(CLUSTERING, datasets=list(cards)) if tabled else CLUSTERING
    asked = list(map(Named, named))
    exhibits = [Exhibit(each, asked, []) for each in ([suite, TOY] if named else [suite])]
    return loader.for_exhibits(exhibits, strict=False)[0]


def _fit(name: str, cells: list[Cell], seeds: int, session: Session) -> list[str]:
    """Save the cells' rows under that name, beside any of other datasets, and return their failures."""
    if not cells:
        return []
    rows = session.scheduler.complete([(cell, range(seeds)) for cell in cells])
    path = manifest_path(session.out, name)
    fitted = {row.data.name for row in rows if row.scores}
    with lock(session.out):
        others = [row for row in rows_of(session.out, name) if row.data.name not in fitted]
        command = f"python -m benchmark figures --seeds {seeds}"
        save(
            Manifest(cells[0].suite.name, list(range(seeds)), command, others + [row for row in rows if row.scores]),
            path,
        )
    return [line for row in rows for line in row.failure_lines()]


def _as_tabled(dataset: Dataset, rows: list[Row]) -> Cell:
    """AE²-Nets with the parameters that it has in the tables, which may have been tuned."""
    recipes = (Recipe(row.parameters, row.choice) for row in rows if row.data.digest == dataset.digest)
    return plan(read_spec("ae2nets"), dataset, CLUSTERING, next(recipes, None))


def _with_lambda(cell: Cell, value: float) -> Cell:
    return plan(read_spec(f"ae2nets[lam={value}]"), cell.dataset, CLUSTERING, Recipe(cell.parameters, cell.choice))
