"""Writes the tables and scores.csv from the manifests."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from benchmark.atomic import write_text
from benchmark.records.manifest import Data, Manifest
from benchmark.studies.suites import Suite
from benchmark.tables import comparison, layouts, typesetting
from benchmark.tables.latex import latex

USERS_TEXT = {"dataset", "method", "title", "recipe", "Datasets", "Methods", "source"}


def scores_frame(manifests: Iterable[Manifest]) -> pd.DataFrame:
    records = [
        (*record, row.title, manifest.name, row.data.missing, row.choice, row.data.rebuilt)
        for manifest in manifests
        for row in manifest.rows
        for record in row.records()
    ]
    columns = ["dataset", "method", "seed", "C", "metric", "value", "title", "table", "missing", "recipe", "rebuilt"]
    return pd.DataFrame(records, columns=columns).astype({"C": float, "missing": float})


def write_scores(out: Path, manifests: Iterable[Manifest]) -> None:
    write_csv(out / "scores.csv", scores_frame(manifests))


def write_tables(out: Path, manifest: Manifest, table: typesetting.Table) -> None:
    path = out / "tables" / manifest.name
    write_typeset(path, [table])
    suite = manifest.table
    any_filled = any(row.filled for row in manifest.rows)
    records = []
    for row in manifest.rows:
        record: dict[str, object] = _place(suite, row.data) | {"Methods": row.title}
        for score in layouts.columns(suite, [row]):
            mean, spread = row.summary(score)
            record[suite.heading(score)] = round(mean, suite.decimals)
            record[f"{suite.heading(score)} std"] = round(spread, suite.decimals)
        record |= {"seeds": len(row.scores), "failed": len(row.failures), "recipe": row.choice}
        records.append(record | {"filled": row.filled} if any_filled else record)
    for data in manifest.by_dataset():
        for (method, source), figures in layouts.reported_rows(manifest, [data]).items():
            record = _place(suite, data) | {"Methods": method}
            for figure in figures:
                record[suite.heading(figure.metric)] = figure.mean
                record[f"{suite.heading(figure.metric)} std"] = figure.std
            records.append(record | {"recipe": "reported", "source": source})
    write_csv(path.with_suffix(".csv"), pd.DataFrame(records).astype({"seeds": "Int64", "failed": "Int64"}))


def _place(suite: Suite, data: Data) -> dict[str, object]:
    return {"Datasets": data.full_title, "missing": data.missing} if suite.missing else {"Datasets": data.full_title}


def write_comparison(out: Path, manifests: Iterable[Manifest]) -> None:
    write_typeset(out / "tables" / "comparison", [table for table in map(comparison.table, manifests) if table])


def write_typeset(path: Path, parts: list[typesetting.Table]) -> None:
    """`path` with .tex and with .md. With no table to hold, they are removed."""
    for suffix, form in ((".tex", latex), (".md", typesetting.markdown)):
        if parts:
            write_text(path.with_suffix(suffix), "\n".join(map(form, parts)))
        else:
            path.with_suffix(suffix).unlink(missing_ok=True)


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    texts = {
        name: frame[name].map(typesetting.spreadsheet_text, "ignore") for name in frame.columns if name in USERS_TEXT
    }
    write_text(path, frame.assign(**texts).to_csv(index=False, lineterminator="\n"))
