"""`export`: each seed's representation and clusters, as files that need only NumPy."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmark.atomic import atomically
from benchmark.commands import OUT
from benchmark.commands.recovery import Recovery
from benchmark.messages import UsageError, unknown
from benchmark.protocols.masks import mask
from benchmark.records.manifest import Manifest, Row, exhibits_in, require_a_run
from benchmark.records.store import Store, Stored, in_parts
from benchmark.specs import as_list, slug, stem
from benchmark.tables.files import write_csv

COLUMNS = ["dataset", "method", "title", "missing", "seed", "path"]


@dataclass(frozen=True)
class Item:
    run: Manifest
    row: Row
    seed: int
    fit: Stored
    suffix: str = ""  # where one spec has two recipes

    @property
    def path(self) -> Path:
        data = self.row.data
        rate = f"-missing-{data.missing:g}" if data.missing else ""
        return Path(slug(data.name) + rate, slug(self.row.method) + self.suffix, f"seed-{self.seed}.npz")


def export(
    out: str | Path = OUT,
    *,
    to: str | Path,
    datasets: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    overwrite: bool = False,
) -> pd.DataFrame:
    """Write TO/<dataset>/<method>/seed-<n>.npz for the rows of the folder's tables and figures, and return the index.

    `attrs["problems"]` of the result says what could not be written.
    """
    store = Store(Path(out).expanduser(), read_only=True)
    folder = Path(to).expanduser()
    require_a_run(store.out)
    rows = [(run, row) for run in exhibits_in(store.out) for row in run.rows]
    rows = _chosen(rows, "dataset", as_list(datasets), lambda row: [row.data.name, row.data.title], stem)
    rows = _chosen(rows, "method", as_list(methods), lambda row: [row.method, row.title, row.name], str)
    items: dict[Path, Item] = {}
    problems: list[str] = []
    for run, row in rows:
        fits = row.stored_fits(store)
        for seed in row.scores:
            if fit := fits.get(0 if row.deterministic else seed):
                item = Item(run, row, seed, fit)
                is_taken = items.get(item.path, item).row.fit_key != row.fit_key
                item = replace(item, suffix=f"-{row.fit_key[:6]}") if is_taken else item
                items.setdefault(item.path, item)
            else:
                problems.append(f"The store lacks fits of {row.method} on {row.data.name}: repeat its `run`.")
    reader = _Reader(store, Recovery(as_list(datasets), problems))
    for path, item in items.items():
        if (folder / path).exists() and not overwrite and not _holds(folder / path, reader.arrays(item)):
            raise UsageError(f"{folder / path} holds something else: choose another --to, or add --overwrite.")
    for path, item in items.items():
        with atomically(folder / path) as partial:
            np.savez(partial, **reader.arrays(item))
    records = [
        (each.row.data.name, each.row.method, each.row.title, each.row.data.missing, each.seed, path.as_posix())
        for path, each in items.items()
    ]
    index = pd.DataFrame(records, columns=COLUMNS)
    _add_to_index(folder / "index.csv", index)
    index.attrs["problems"] = list(dict.fromkeys(problems))
    return index


def _chosen(
    rows: list[tuple[Manifest, Row]], kind: str, asked: list[Any], names: Callable[[Row], list[str]], bare: Callable
) -> list[tuple[Manifest, Row]]:
    def is_called(row: Row, name: str) -> bool:
        return not {name.casefold(), bare(name).casefold()}.isdisjoint(map(str.casefold, names(row)))

    for name in map(str, asked):
        if not any(is_called(row, name) for _, row in rows):
            raise unknown(kind, name, dict.fromkeys(names(row)[0] for _, row in rows), "these results")
    return [(run, row) for run, row in rows if not asked or any(is_called(row, str(name)) for name in asked)]


class _Reader:
    def __init__(self, store: Store, recovery: Recovery) -> None:
        self.store = store
        self.recovery = recovery
        self.scores: dict[str, list[Stored]] = {}

    def arrays(self, item: Item) -> dict[str, Any]:
        output = item.fit.array("output")
        if output.ndim == 3:  # the AP table's: (Cs, test rows, classes)
            return {"decisions": output}
        arrays = in_parts("embedding", output, "_") if output.shape[1] else {}
        if item.row.gives == "affinity":
            arrays |= in_parts("affinity", item.fit.array("affinity"), "_")
        if rate := item.row.data.missing:
            arrays["observed"] = mask(output.shape[0], item.fit.entry["details"]["views"], rate, item.seed)
        ids: Sequence[str] | None = self.store.ids(item.row.data.ids)
        if item.run.table.protocol.scores_clusters:
            arrays |= self._scored_clusters(item)
            if "clusters" not in arrays and (facts := self.recovery.facts(item.row.data, item.run.command)):
                arrays["clusters"] = facts.clusters(output, item.seed)
                ids = facts.ids
        return arrays | {"ids": np.array(ids) if ids else np.arange(output.shape[0])}

    def _scored_clusters(self, item: Item) -> dict[str, Any]:
        key = item.row.score_key
        if key not in self.scores:
            self.scores[key] = list(self.store.read("scores", key))
        for stored in self.scores[key]:
            if (stored.seed, stored.entry["fit"]) == (item.seed, item.fit.entry["digest"]) and stored.arrays():
                return {"clusters": stored.array("clusters")}
        return {}


def _holds(path: Path, arrays: dict[str, Any]) -> bool:
    """Whether nothing in the file would be lost."""
    with suppress(Exception), np.load(path) as archive:
        return all(np.array_equal(archive[name], arrays[name]) for name in archive.files)
    return False


def _add_to_index(path: Path, index: pd.DataFrame) -> None:
    if path.exists():
        earlier = pd.read_csv(path, dtype=str, keep_default_na=False)
        if list(earlier.columns) != COLUMNS:
            raise UsageError(f"{path} is no index of ours, and stays as it is. The other files are written.")
        index = pd.concat([earlier, index]).drop_duplicates("path", keep="last")
    write_csv(path, index)
