"""The last step of `run`: its tables take the place of the earlier ones, and no table is lost."""

from pathlib import Path

from benchmark.commands.session import Session
from benchmark.messages import UsageError, say
from benchmark.records.manifest import Manifest, latest, load, lock, manifest_path, save
from benchmark.records.replaced import Replaced, clash
from benchmark.tables import comparison, files, layouts, typesetting


def publish(manifests: list[Manifest], session: Session, places: str) -> None:
    """`places` are the options that name this run's folders."""
    out = session.out
    for manifest in manifests:
        print(typesetting.plain(layouts.table(manifest)), end="\n\n", flush=True)
        print(comparison.brief(manifest), end="", flush=True)
    with lock(out):
        published = [manifest for manifest in manifests if _make_way(manifest, session.replaced)]
        if not published:
            return
        for manifest in published:
            save(manifest, manifest_path(out, manifest.suite))
            files.write_tables(out, manifest, layouts.table(manifest))
        for earlier in latest(out).values():
            if earlier.suite not in [manifest.suite for manifest in published]:
                _retire_if_outdated(earlier, published, session.replaced, places)
        if (session.replaced.folder / "report.html").exists():
            (out / "report.html").unlink(missing_ok=True)
            say("The report is moved there too, and figures/ shows the earlier table until `report` is run.")
        current = latest(out).values()
        files.write_scores(out, current)
        if (out / "tables" / "comparison.tex").exists():
            files.write_comparison(out, current)


def _make_way(manifest: Manifest, replaced: Replaced) -> bool:
    """Keep the suite's earlier table if it differs. Returns whether the new one may take its place."""
    path = manifest_path(replaced.out, manifest.suite)
    if not path.exists():
        return True
    if not any(row.scores for row in manifest.rows):
        say(f"No seed was scored, so the earlier {manifest.suite} table stays as it is.")
        return False
    if not _holds(path, manifest):
        replaced.keep(_own_files(replaced.out, manifest.suite) + _shared_files(replaced.out))
        say(f"This replaces the {manifest.suite} table. The earlier one is kept in {replaced.folder}.")
    return True


def _holds(path: Path, manifest: Manifest) -> bool:
    try:
        return load(path).rows == manifest.rows
    except UsageError:  # damaged, or newer
        return False


def _retire_if_outdated(earlier: Manifest, published: list[Manifest], replaced: Replaced, places: str) -> None:
    if reason := clash(earlier, published):
        own = _own_files(replaced.out, earlier.suite)
        replaced.keep(own + _shared_files(replaced.out))
        for path in own:
            path.unlink(missing_ok=True)
        say(f"The {earlier.suite} table came from {reason}, so it is moved to {replaced.folder}. To make it again:")
        say(f"{earlier.command} {places}")


def _own_files(out: Path, suite: str) -> list[Path]:
    return [*(out / "tables" / f"{suite}.{kind}" for kind in ("tex", "md", "csv")), manifest_path(out, suite)]


def _shared_files(out: Path) -> list[Path]:
    return [out / name for name in ("scores.csv", "report.html", "tables/comparison.tex", "tables/comparison.md")]
