"""`report`: the tables, the figures and one page, from what finished runs left in a folder."""

from base64 import b64encode
from contextlib import closing
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from benchmark.atomic import write_text
from benchmark.commands import OUT
from benchmark.datasets import DataMissing
from benchmark.messages import say
from benchmark.plots import gallery
from benchmark.plots.tsne import Wanted, add_maps, stored_maps
from benchmark.records.manifest import Manifest, latest, lock, require_a_run
from benchmark.records.store import Store
from benchmark.studies.selection import Loader
from benchmark.tables import comparison, files, layouts, significance
from benchmark.tracking.tracker import Tracker

TEMPLATE = Path(__file__).with_name("report.html.jinja")


def report(
    out: str | Path = OUT, *, marks: bool = False, data_dir: str | Path | None = None, mlflow: bool = True
) -> Path:
    """Rewrite the tables, scores.csv and the figures, send MLflow what it lacks, and return report.html's path.

    Nothing is trained. With `data_dir`, the datasets are read and the missing t-SNE maps are computed.
    """
    out = Path(out).expanduser()
    require_a_run(out)  # before the lock, which would create the folder
    if data_dir:
        _add_maps(out, Loader(data_dir))
    with lock(out):
        runs = list(latest(out).values())
        sections = [_section(run, marks) for run in runs]
        for section in sections:
            files.write_tables(out, section["run"], section["table"])
        files.write_scores(out, runs)
        files.write_comparison(out, runs)
        write_text(out / "report.html", _page(out, sections, gallery.draw_all(out)))
    with closing(Tracker(out, mlflow)) as tracker:
        tracker.everything()
    return out / "report.html"


def _section(run: Manifest, marks: bool) -> dict[str, Any]:
    papers = significance.papers_rows(run)
    return {
        "run": run,
        "title": run.name if run.form and run.form.study else run.table.title,
        "table": significance.marked_table(run) if marks else layouts.table(run),
        "leads": significance.table(run),
        "papers_leads": significance.table(papers) if papers != run and not run.table.brief else None,
        "comparison": comparison.table(run),
    }


def _page(out: Path, sections: list[dict[str, Any]], pictures: list[gallery.Picture]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        sections=sections,
        tally=comparison.tally([section["run"] for section in sections]),
        captions=gallery.CAPTIONS,
        pictures=pictures,
        encoded=lambda picture: b64encode(picture.path(out).read_bytes()).decode(),
        environments=_environments,
    )


def _add_maps(out: Path, loader: Loader) -> None:
    store = Store(out)
    for row in gallery.examples(out):
        if row.data.has_card and row.stored_fits(store) and not stored_maps(store, row, views=True):
            try:
                add_maps(store, [Wanted(row, loader.get(row.data.name), views=True)])
            except DataMissing as missing:
                say(f"No t-SNE: {missing}")


def _environments(run: Manifest) -> dict[str, list[str]]:
    """Each value that a fact, such as the device, took in the run's fits."""
    every = [environment for row in run.rows for environment in row.provenance]
    return {name: sorted({each[name] for each in every if name in each}) for facts in every for name in facts}
