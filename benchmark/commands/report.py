"""`report`: the tables, the figures and one page, from what finished runs left in a folder."""

from base64 import b64encode
from contextlib import closing
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from benchmark.datasets import DataMissing
from benchmark.messages import say
from benchmark.plots import gallery
from benchmark.plots.tsne import add_maps, stored_maps
from benchmark.records.manifest import Manifest, sweeps
from benchmark.records.store import Store
from benchmark.studies.selection import Shelf
from benchmark.tables import comparison, significance
from benchmark.tables import files as outputs
from benchmark.tables import layouts as tables
from benchmark.tables.published import DOUBTS
from benchmark.tracking.tracker import Tracker

TEMPLATE = Path(__file__).with_name("report.html.jinja")


def report(
    out: str | Path = "results/local", *, marks: bool = False, data_dir: str | Path | None = None, mlflow: bool = True
) -> Path:
    """Rewrite the tables, scores.csv and the figures, send MLflow what it lacks, and return report.html's path.

    Nothing is trained. With `data_dir`, the datasets are read and the missing t-SNE maps are computed.
    """
    out = Path(out).expanduser()
    outputs.runs_in(out)  # before the lock, which would create the folder
    if data_dir:
        _add_maps(out, Shelf(data_dir))
    with outputs.lock(out):
        runs, sections = list(outputs.runs_in(out).values()), []
        for run in runs:
            main, papers = significance.marked_table(run) if marks else tables.table(run), significance.papers_rows(run)
            outputs.write_tables(out, run, main)
            sections.append(
                {
                    "run": run,
                    "table": main,
                    "leads": significance.table(run),
                    "papers_leads": significance.table(papers) if papers != run else None,
                    "comparison": comparison.table(run),
                }
            )
        outputs.write_scores(out, runs)
        outputs.write_typeset(out / "tables" / "comparison", list(filter(None, map(comparison.table, runs))))
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        page = environment.from_string(TEMPLATE.read_text("utf-8")).render(
            sections=sections,
            tally=comparison.tally(runs),
            doubts=DOUBTS.values(),
            captions=gallery.CAPTIONS,
            pictures=gallery.draw_all(out),
            encoded=lambda picture: b64encode(picture.path(out).read_bytes()).decode(),
            environments=_environments,
        )
        outputs.write_text(out / "report.html", page)
    with closing(Tracker(out, mlflow)) as tracker:
        for run in runs:
            tracker.suite(run)
        for sweep in sweeps(out):
            tracker.sweep(sweep)
    return out / "report.html"


def _add_maps(out: Path, shelf: Shelf) -> None:
    store = Store(out)
    for row in gallery.examples(out):
        if row.data.has_card and store.fits(row.fit_key) and not stored_maps(store, row):
            try:
                add_maps(store, row, shelf.get(row.data.name))
            except DataMissing as missing:
                say(f"No t-SNE: {missing}")


def _environments(run: Manifest) -> dict[str, list[str]]:
    """Each value that a fact, such as the device, took in the run's fits."""
    every = [environment for row in run.rows for environment in row.provenance]
    return {name: sorted({each[name] for each in every if name in each}) for facts in every for name in facts}
