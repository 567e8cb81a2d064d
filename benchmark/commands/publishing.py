"""The last step of `run`: its tables and figures take the place of the earlier ones, and none is lost."""

from pathlib import Path

from benchmark.commands.session import Session
from benchmark.messages import UsageError, listed, say
from benchmark.records.manifest import Manifest, exhibits_in, latest, load, lock, manifest_path, save
from benchmark.records.replaced import Replaced, clash
from benchmark.studies.cells import Cell
from benchmark.studies.forms import Form
from benchmark.studies.study import Study
from benchmark.tables import comparison, files, layouts, ranks, typesetting

LACKS = {
    "tsne": "gives no representation. Keep one as `embedding_`",
    "convergence": "keeps no losses. Keep them as `history_`, a list with one for each iteration",
}


def publish(manifests: list[Manifest], study: Study, cells: list[Cell], session: Session, places: str) -> list[str]:
    """`places` are the options that name this run's folders. Returns what its figures could not show."""
    out = session.out
    replaced = session.replaced
    tables = {manifest.name: layouts.table(manifest) for manifest in manifests if manifest.is_table}
    for manifest in (manifest for manifest in manifests if manifest.is_table):
        print(typesetting.plain(tables[manifest.name]), end="\n\n", flush=True)
        if not manifest.table.brief:
            print(comparison.brief(manifest), end="", flush=True)
    with lock(out):
        published = [manifest for manifest in manifests if _make_way(manifest, replaced)]
        if not published:
            return []
        for manifest in published:
            save(manifest, manifest.path(out))
            if manifest.is_table:
                files.write_tables(out, manifest, tables[manifest.name])
        for earlier in exhibits_in(out):
            if earlier.path(out) not in [manifest.path(out) for manifest in published]:
                _retire_if_outdated(earlier, published, study, replaced, places)
        if (replaced.folder / "report.html").exists():
            (out / "report.html").unlink(missing_ok=True)
            say("The report is moved there too, and its own figures show the earlier table until `report` is run.")
        current = latest(out).values()
        files.write_scores(out, current)
        if (out / "tables" / "comparison.tex").exists():
            files.write_comparison(out, current)
        figures = [manifest for manifest in published if manifest.has_figure]
        return _draw(figures, cells, session) if figures else []


def _draw(figures: list[Manifest], cells: list[Cell], session: Session) -> list[str]:
    from benchmark.plots import gallery, tsne  # Matplotlib is slow to import

    out = session.out
    datasets = {cell.dataset.digest: cell.dataset for cell in cells}
    rows = [
        pair for figure in figures if figure.form and figure.form.kind == "tsne" for pair in gallery.with_views(figure)
    ]
    wanted = [tsne.Wanted(row, datasets[row.data.digest], views) for row, views in rows]
    tsne.add_maps(session.scheduler.store, wanted, session.scheduler.map)
    pictures = list(gallery.of_studies(out, figures))
    problems = []
    for figure, picture in zip(figures, pictures, strict=True):
        shown = picture.rows if picture.draw else []
        if absent := [row.title for row in figure.rows if row.scores and row not in shown]:
            problems.append(f"The figure {figure.name} lacks {listed(absent)}, which {LACKS[picture.kind]}.")
        if not picture.draw:
            session.replaced.move(_shown_files(out, figure))
        if picture.kind == "ranks" and not picture.draw:
            say(f"{figure.name} is not drawn: it takes {ranks.FEWEST} methods with scores on {ranks.FEWEST} datasets.")
    for picture in gallery.draw(out, pictures):
        print(picture.path(out).with_suffix(".pdf"), flush=True)
    return problems


def _make_way(manifest: Manifest, replaced: Replaced) -> bool:
    """Keep the earlier table or figure if it differs. Returns whether the new one may take its place."""
    path = manifest.path(replaced.out)
    if not path.exists():
        return True
    if manifest.rows and not any(row.scores for row in manifest.rows):
        say(f"No seed was scored, so the earlier {_called(manifest)} stays as it is.")
        return False
    earlier = _readable(path)
    if not earlier or (earlier.rows, earlier.form) != (manifest.rows, manifest.form):
        replaced.keep(_shared_files(replaced.out))
        replaced.keep([path])
        replaced.move(_shown_files(replaced.out, earlier or manifest))
        say(f"This replaces the {_called(manifest)}. The earlier one is kept in {replaced.folder}.")
    return True


def _readable(path: Path) -> Manifest | None:
    try:
        return load(path)
    except UsageError:  # damaged, or newer
        return None


def _retire_if_outdated(
    earlier: Manifest, published: list[Manifest], study: Study, replaced: Replaced, places: str
) -> None:
    """A paper must not go on showing a file that no command would write now."""
    form = earlier.form
    if form and study.path and _is_from(form, study.path) and (earlier.is_table, earlier.name) not in study.declared:
        told = f"The {_called(earlier)} is no longer in the study, so it is moved to {replaced.folder}."
    elif form and form.table and not manifest_path(replaced.out, form.table).exists():
        told = f"The {_called(earlier)} was drawn from the {form.table} table, so it is moved to {replaced.folder}."
    elif reason := clash(earlier, published):
        told = f"The {_called(earlier)} came from {reason}, so it is moved to {replaced.folder}. To make it again:"
        told += f"\n{earlier.command} {places}"
    else:
        return
    replaced.keep(_shared_files(replaced.out))
    replaced.move([*_shown_files(replaced.out, earlier), earlier.path(replaced.out)])
    say(told)


def _is_from(form: Form, study: Path) -> bool:
    """Whether this study file asked for it, perhaps under an earlier name."""
    if not form.study:
        return False
    if Path(form.typed).is_file():
        return study.samefile(form.typed)
    return form.study == study.name or not study.with_name(form.study).exists()


def _called(manifest: Manifest) -> str:
    return f"{manifest.name} {'table' if manifest.is_table else 'figure'}"


def _shown_files(out: Path, manifest: Manifest) -> list[Path]:
    names = [f"tables/{manifest.name}.{kind}" for kind in ("tex", "md", "csv") if manifest.is_table]
    names += [f"figures/{manifest.name}.{kind}" for kind in ("pdf", "png") if manifest.has_figure]
    return [out / name for name in names]


def _shared_files(out: Path) -> list[Path]:
    return [out / name for name in ("scores.csv", "report.html", "tables/comparison.tex", "tables/comparison.md")]
