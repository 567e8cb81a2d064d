"""What a run stands for: its rows, with their scores and provenance. Everything that is reported is read from here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from benchmark.atomic import atomically
from benchmark.datasets.dataset import Dataset
from benchmark.messages import UsageError, at_missing_rate
from benchmark.protocols.metrics import Metric
from benchmark.records.store import Store, Stored
from benchmark.studies.forms import Form
from benchmark.studies.suites import SUITES, Suite


@dataclass(frozen=True)
class Data:
    name: str
    title: str
    source: str
    digest: str  # of the views and the labels
    has_card: bool
    rebuilt: bool
    images: str = ""  # of rebuilt features: a hash of the images and of the recipe, which is the same on every machine
    notes: tuple[str, ...] = field(default=(), compare=False)  # what the reader dropped, turned or reordered
    ids: str = field(default="", compare=False)  # their key in the store, if it has any
    missing: float = 0  # the share of rows from which each seed hid views

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        facts = {each.name: getattr(dataset, each.name) for each in fields(cls)}
        return replace(cls(**facts), ids=dataset.ids_digest)

    @property
    def full_title(self) -> str:
        return f"{self.title} (rebuilt)" if self.rebuilt else self.title

    @property
    def at_rate(self) -> str:
        """To follow its name."""
        return at_missing_rate(self.missing)

    def with_rate(self, title: str) -> str:
        return f"{title}, missing {self.missing:g}" if self.missing else title


@dataclass(frozen=True)
class Row:
    data: Data
    method: str  # as typed
    name: str  # the built-in method's name, or the user's class's
    built_in: bool
    title: str
    extra: bool  # not one of the paper's rows
    deterministic: bool
    parameters: dict[str, Any]
    choice: str  # how the parameters were chosen
    caveat: str
    fit_key: str
    score_key: str
    scores: dict[int, dict[str, float | list[float]]]  # by seed and metric; in the AP table, a value for each C
    seconds: dict[int, float]  # of training, by seed
    failures: dict[int, str]
    provenance: list[dict[str, str]]  # each environment that fitted some of the seeds
    details: dict[str, Any]  # what the first seed's fit chose or reached
    Cs: list[float | None] = field(default_factory=list)
    # Format 1 has none of these.
    outputs: dict[int, str] = field(default_factory=dict)  # by seed, a hash of what the fit gave
    trials: int = 0  # of the sweep that chose its parameters, if one did
    code: str = ""  # the method's fingerprint
    inputs: dict[str, str] = field(default_factory=dict)  # by a hash of its path, the state of each file that it read
    gives: str = ""  # "clusters" or "affinity", if it is not scored by k-means
    told: bool = False  # the number of classes

    @property
    def repeats_one_fit(self) -> bool:
        """Whether a method that claims randomness gave every seed the same output."""
        return not self.deterministic and len(self.outputs) > 1 and len(set(self.outputs.values())) == 1

    @property
    def filled(self) -> bool:
        """Whether it was given means in place of missing views."""
        return bool(self.details.get("filled"))

    @property
    def settled_parameters(self) -> dict[str, Any]:
        """With what the fit chose for each that was left open."""
        left_open = [name for name, value in self.parameters.items() if value in (None, "auto")]
        return self.parameters | {name: self.details[name] for name in left_open if name in self.details}

    def stored_fits(self, store: Store) -> dict[int, Stored]:
        """The very fits that were scored, as far as the store still has them."""
        return store.fits(self.fit_key, lambda fit: fit.entry["digest"].startswith(self.outputs.get(fit.seed, "")))

    @property
    def metrics(self) -> list[str]:
        return list(next(iter(self.scores.values()), {}))

    def values(self, metric: str) -> np.ndarray:
        """What a table's cell summarises: a value for each seed, or in the AP table for each C."""
        values = np.array([scores[metric] for scores in self.scores.values() if metric in scores], float)
        return values.mean(0) if values.ndim == 2 else values

    def summary(self, metric: str) -> tuple[float, float]:
        """The mean and the sample standard deviation; NaN where there are too few values."""
        values = self.values(metric)
        mean = float(values.mean()) if len(values) else np.nan
        spread = float(values.std(ddof=1)) if len(values) > 1 else np.nan
        return mean, spread

    def parts(self, metric: Metric) -> dict[str, float]:
        """By class, the mean of a metric that is a mean over the classes."""
        names = [name for name in self.metrics if name.startswith(metric.parts)]
        return {name.removeprefix(metric.parts): self.summary(name)[0] for name in names}

    def repeats(self, metric: Metric) -> np.ndarray:
        """What a test pairs: the classes where the metric has them, and otherwise the seeds."""
        return np.array(list(self.parts(metric).values())) if metric.parts else self.values(metric.name)

    def records(self) -> Iterator[tuple[str, str, int, float | None, str, float]]:
        """(dataset, method, seed, C, metric, value)"""
        for seed, scores in self.scores.items():
            for metric, value in scores.items():
                pairs = zip(self.Cs, value, strict=True) if isinstance(value, list) else [(None, value)]
                yield from ((self.data.name, self.method, seed, C, metric, number) for C, number in pairs)

    def failure_lines(self) -> list[str]:
        lines = []
        for reason in dict.fromkeys(self.failures.values()):
            seeds = ", ".join(str(seed) for seed, other in self.failures.items() if other == reason)
            lines.append(f"{self.method} failed on {self.data.name}{self.data.at_rate}, seed {seeds}: {reason}")
        return lines


@dataclass(frozen=True)
class Manifest:
    suite: str
    seeds: list[int]
    command: str  # remakes it, given the data
    rows: list[Row]  # of a sweep, the trials in order
    criterion: str = ""  # of a sweep
    search: str = ""  # of a sweep: the sampler, its seed, and a hash of the space
    format: Literal[1, 2] = 2
    form: Form | None = None  # of a table or figure that the user has shaped

    @property
    def table(self) -> Suite:
        """Its suite, with its own metrics and layout."""
        return SUITES[self.suite].shaped(self.form)

    @property
    def name(self) -> str:
        return self.table.table_name

    @property
    def is_table(self) -> bool:
        return not self.form or self.form.kind == "table"

    @property
    def has_figure(self) -> bool:
        return not self.is_table or bool(self.table.missing)

    def path(self, out: Path) -> Path:
        return manifest_path(out, self.name if self.is_table else f"figures/{self.name}")

    @property
    def criterion_metric(self) -> Metric:
        return SUITES[self.suite].protocol.criteria()[self.criterion].metric(self.criterion)

    @property
    def trial_values(self) -> np.ndarray:
        """A trial with a failed seed has no value: its mean would be over the lucky ones."""
        return np.array([np.nan if row.failures else row.summary(self.criterion)[0] for row in self.rows])

    @property
    def best_trial(self) -> int | None:
        merits = self.criterion_metric.sign * self.trial_values
        return None if np.isnan(merits).all() else int(np.nanargmax(merits))

    def by_dataset(self) -> dict[Data, list[Row]]:
        blocks: dict[Data, list[Row]] = {}
        for row in self.rows:
            blocks.setdefault(row.data, []).append(row)
        return blocks


def save(manifest: Manifest, path: Path) -> None:
    with atomically(path) as partial:
        partial.write_bytes(TypeAdapter(Manifest).dump_json(manifest))


def load(path: Path) -> Manifest:
    try:
        manifest = TypeAdapter(Manifest).validate_json(path.read_bytes())
    except ValidationError:
        raise UsageError(
            f"{path} is damaged, or from a newer mvbench. Repeat the command that wrote it: stored fits are reused."
        ) from None
    return replace(manifest, rows=list(map(_from_format_1, manifest.rows))) if manifest.format == 1 else manifest


def _from_format_1(row: Row) -> Row:
    """It gave the trials only in words."""
    tuned = re.match(r"the best of (\d+) trials", row.choice)
    return replace(row, trials=int(tuned[1]) if tuned else 0, told=bool(row.parameters.get("n_classes")))


def manifest_path(out: Path, name: str) -> Path:
    return out / "manifests" / f"{name}.json"


def latest(out: Path) -> dict[str, Manifest]:
    """The latest run of each table under `out`: the suites', and then each study's in its order."""
    return _by_name(_table_paths(out))


def latest_figures(out: Path) -> dict[str, Manifest]:
    """Of the studies' figures."""
    return _by_name(_figure_paths(out))


def exhibits_in(out: Path) -> list[Manifest]:
    """The tables, and then the figures."""
    return [*latest(out).values(), *latest_figures(out).values()]


def rows_of(out: Path, name: str) -> list[Row]:
    return load(path).rows if (path := manifest_path(out, name)).is_file() else []


def _table_paths(out: Path) -> list[Path]:
    return [path for path in out.glob("manifests/[!.]*.json") if not path.name.startswith("figures-")]


def _figure_paths(out: Path) -> list[Path]:
    return list(out.glob("manifests/figures/[!.]*.json"))


def _by_name(paths: list[Path]) -> dict[str, Manifest]:
    def order(run: Manifest) -> tuple[str, int]:
        if run.form and run.form.study:
            return run.form.study, run.form.position
        return "", list(SUITES).index(run.suite)

    return {run.name: run for run in sorted(map(load, paths), key=order)}


def sweeps(out: Path) -> list[Manifest]:
    return [load(path) for path in sorted(out.glob("sweeps/*/[!.]*.json"))]


def runs_in(out: Path) -> dict[str, Manifest]:
    """Each table's latest run, in a folder that must hold a run."""
    require_a_run(out)
    return latest(out)


def require_a_run(out: Path) -> None:
    if not _table_paths(out) and not _figure_paths(out):
        raise UsageError(f"{out} holds no run. Name the folder that `run --out` wrote, or do that run first.")


def lock(out: Path) -> FileLock:
    """Held while the manifests, or the files that are made from them, are written."""
    return FileLock(out / ".tables.lock")
