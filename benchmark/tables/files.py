"""Writes the tables and scores.csv from the manifests."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from filelock import FileLock

from benchmark.datasets.storage import atomically
from benchmark.messages import UsageError
from benchmark.records.manifest import Manifest, latest
from benchmark.studies.suites import SUITES
from benchmark.tables import layouts as tables
from benchmark.tables import typesetting


def runs_in(out: Path) -> dict[str, Manifest]:
    """Each suite's latest run, in a folder that must have one."""
    if not (found := latest(out)):
        raise UsageError(f"{out} holds no run. Name the folder that `run --out` wrote, or do that run first.")
    return found


def lock(out: Path) -> FileLock:
    """Held while the manifests, or the files that are made from them, are written."""
    return FileLock(out / ".tables.lock")


def scores_frame(manifests: Iterable[Manifest]) -> pd.DataFrame:
    records = [record for manifest in manifests for record in manifest.records()]
    return pd.DataFrame(records, columns=["dataset", "method", "seed", "C", "metric", "value"]).astype({"C": float})


def write_scores(out: Path, manifests: Iterable[Manifest]) -> None:
    write_csv(out / "scores.csv", scores_frame(manifests))


def write_tables(out: Path, manifest: Manifest, table: typesetting.Table) -> None:
    path = out / "tables" / manifest.suite
    write_typeset(path, [table])
    suite, records = SUITES[manifest.suite], []
    for row in manifest.rows:
        record: dict[str, object] = {"Datasets": row.data.title + " (rebuilt)" * row.data.rebuilt, "Methods": row.title}
        for metric in suite.columns or row.metrics:
            heading = tables.heading(suite, metric)
            record[heading], record[f"{heading} std"] = (round(x, suite.decimals) for x in row.summary(metric))
        records.append(record | {"seeds": len(row.scores), "failed": len(row.failures)})
    write_csv(path.with_suffix(".csv"), pd.DataFrame(records))


def write_typeset(path: Path, parts: list[typesetting.Table]) -> None:
    """`path` with .tex and with .md. With no table to hold, they are removed."""
    for suffix, form in ((".tex", typesetting.latex), (".md", typesetting.markdown)):
        if parts:
            write_text(path.with_suffix(suffix), "\n".join(map(form, parts)))
        else:
            path.with_suffix(suffix).unlink(missing_ok=True)


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    texts = {name: frame[name].map(typesetting.spreadsheet_text) for name in frame.columns[:2]}
    write_text(path, frame.assign(**texts).to_csv(index=False, lineterminator="\n"))


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, "utf-8")
