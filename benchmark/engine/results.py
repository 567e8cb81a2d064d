"""A cell's results for some seeds: what the store has, what is added to it, and the row that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchmark import specs
from benchmark.datasets.dataset import digest
from benchmark.engine.jobs import Trained
from benchmark.protocols.metrics import SECONDS
from benchmark.protocols.protocol import Scored, Scores
from benchmark.provenance import commit
from benchmark.records import fingerprints
from benchmark.records.inputs import Verifier
from benchmark.records.manifest import Data, Row
from benchmark.records.store import Store, Stored
from benchmark.studies.cells import Cell


@dataclass(eq=False)
class Results:
    """Failures are never stored, so the next run tries those seeds again."""

    cell: Cell
    seeds: Sequence[int]
    fits: dict[int, Stored] = field(default_factory=dict)
    scores: dict[int, Scores] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    @cached_property
    def fit_key(self) -> str:
        return fingerprints.fit_key(self.cell)

    @cached_property
    def score_key(self) -> str:
        return fingerprints.score_key(self.cell, self.fit_key)

    @property
    def fitted_seeds(self) -> Sequence[int]:
        """A method with no randomness is fitted once."""
        return [0] if self.cell.deterministic else self.seeds

    @property
    def open_seeds(self) -> list[int]:
        return [seed for seed in self.seeds if seed not in self.scores and seed not in self.failures]

    def fit(self, seed: int) -> Stored | None:
        return self.fits.get(0 if self.cell.deterministic else seed)

    def read(self, store: Store) -> None:
        still_hold = Verifier(self.cell.blueprint.plugin)
        self.fits = store.fits(self.fit_key, lambda fit: still_hold(fit.entry.get("inputs", {})))
        for stored in store.read("scores", self.score_key):
            fit = self.fit(stored.seed)
            if stored.seed in self.seeds and fit and fit.entry["digest"] == stored.entry["fit"]:
                self.scores[stored.seed] = stored.entry["scores"]

    def add_fits(self, store: Store, trained: dict[int, Trained]) -> None:
        cell = self.cell
        entries = {}
        arrays: dict[str, Any] = {}
        for seed, each in trained.items():
            entries[seed] = {
                "digest": digest(each.fit.output, *each.fit.beside.values())[:32],
                "seconds": round(each.seconds, 4),
                "details": each.fit.details,
                "beside": list(each.fit.beside),
                "method": cell.blueprint.name,
                "parameters": cell.parameters,
                "data": {"source": cell.dataset.source, "digest": cell.dataset.views_digest},
                "inputs": each.inputs,
                "provenance": each.provenance | {"commit": commit()},
            }
            arrays[f"output-{seed}"] = each.fit.output
            arrays[f"history-{seed}"] = each.fit.history
            arrays |= {f"{name}-{seed}": array for name, array in each.fit.beside.items()}
        for stored in store.write("fits", self.fit_key, entries, **arrays):
            self.fits[stored.seed] = stored

    def add_scores(self, store: Store, scored: dict[int, Scored]) -> None:
        fits = self._entries(list(scored))
        entries = {seed: {"fit": fits[seed]["digest"], "scores": each.scores} for seed, each in scored.items()}
        arrays = {f"clusters-{seed}": each.clusters for seed, each in scored.items() if each.clusters is not None}
        store.write("scores", self.score_key, entries, **arrays)
        self.scores |= {seed: each.scores for seed, each in scored.items()}

    def row(self, cell: Cell, seeds: Sequence[int]) -> Row:
        """For this cell, or for another that means the same fits under another name or in another table."""
        dataset = cell.dataset
        blueprint = cell.blueprint
        suite = cell.suite
        fits = self._entries([seed for seed in seeds if seed in self.scores])
        details = dict(next((entry["details"] for entry in fits.values()), {}))
        Cs = details.pop("Cs", [])
        environments = {specs.digest(entry["provenance"]): entry["provenance"] for entry in fits.values()}
        shown = {}
        for seed, entry in fits.items():
            scores = self.scores[seed] | {SECONDS.name: entry["seconds"]}
            shown[seed] = {name: value for name, value in scores.items() if suite.shows(name)}
        in_the_paper = not blueprint.plugin and blueprint.name in [specs.parse(row)[0] for row in suite.methods]
        return Row(
            data=Data.of(dataset),
            method=cell.spec.text,
            name=blueprint.name,
            built_in=not blueprint.plugin,
            title=cell.title,
            extra=cell.spec.text in suite.extras or not in_the_paper,
            deterministic=cell.deterministic,
            parameters=cell.parameters,
            choice=cell.choice,
            caveat=blueprint.traits.caveat,
            fit_key=self.fit_key,
            score_key=self.score_key,
            scores=shown,
            seconds={seed: entry["seconds"] for seed, entry in fits.items()},
            failures={seed: self.failures[seed] for seed in seeds if seed in self.failures},
            provenance=list(environments.values()),
            details=details,
            Cs=Cs,
            outputs={seed: entry["digest"][:12] for seed, entry in fits.items()},
            trials=cell.trials,
            gives=next((name for entry in fits.values() for name in entry.get("beside", [])), ""),
            told=any(cell.parameters.get(name) for name in blueprint.traits.class_counts),
            code=fingerprints.method_code(blueprint),
            inputs={specs.digest(path)[:12]: found[0] for path, found in self.inputs().items()},
        )

    def inputs(self) -> dict[str, list[str]]:
        """Each of the user's files that the fits read, with its states: several if it changed during the run."""
        found: dict[str, list[str]] = {}
        for entry in self._entries(list(self.seeds)).values():
            for path, state in entry.get("inputs", {}).get("files", {}).items():
                if state not in found.setdefault(path, []):
                    found[path].append(state)
        return found

    def _entries(self, seeds: list[int]) -> dict[int, dict[str, Any]]:
        return {seed: fit.entry for seed in seeds if (fit := self.fit(seed))}
