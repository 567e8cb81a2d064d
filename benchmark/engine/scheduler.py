"""Brings cells up to date: looks in the store, sends what is missing to the executor, and stores what comes back."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import shorten
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from benchmark import specs
from benchmark.datasets.dataset import digest
from benchmark.engine.executors import Executor
from benchmark.engine.jobs import fit_job, score_job
from benchmark.messages import cause, console, say
from benchmark.provenance import commit
from benchmark.records.store import Store, Stored
from benchmark.studies.cells import Cell

SCORED_TOGETHER = 10  # seeds of a method that is fitted once
ATTEMPTS = 2  # of a job whose worker dies


@dataclass(eq=False)
class Work:
    """A cell's seeds, and what is known of each."""

    cell: Cell
    seeds: Sequence[int]
    fits: dict[int, Stored] = field(default_factory=dict)
    scores: dict[int, Any] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    def fit(self, seed: int) -> Stored | None:
        return self.fits.get(0 if self.cell.deterministic else seed)

    @property
    def open_seeds(self) -> list[int]:
        return [seed for seed in self.seeds if seed not in self.scores and seed not in self.failures]


@dataclass(eq=False)
class Job:
    work: Work
    seeds: list[int]
    scoring: bool
    lane: str = "cpu"
    attempts: int = 0


class Runner:
    def __init__(self, store: Store, executor: Executor) -> None:
        self.store, self.executor = store, executor
        self.fitted: Counter[str] = Counter()  # "new" and "reused"
        self.deaths: list[str] = []

    def complete(
        self, wanted: Sequence[tuple[Cell, Sequence[int]]], finished: Callable[[int, Work], None] = lambda *_: None
    ) -> list[Work]:
        """The work of each cell and its seeds. `finished` hears of each, by its index, as soon as it is whole."""
        unique: dict[Any, Work] = {}  # two rows may mean the same thing
        works = [unique.setdefault((cell.score_key, *seeds), Work(cell, seeds)) for cell, seeds in wanted]
        self.queues: dict[str, deque[Job]] = {"cpu": deque(), "cuda": deque()}
        # A method that is fitted once is one long job, best not left to the end.
        for work in sorted(unique.values(), key=lambda work: not work.cell.deterministic):
            self._resume(work)

        def announce(work: Work) -> None:
            for index in (index for index, other in enumerate(works) if other is work and not work.open_seeds):
                finished(index, work)

        for work in unique.values():
            announce(work)
        total = sum(len(work.open_seeds) for work in unique.values())
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console, transient=True, disable=not total or not console.is_terminal) as bar:
            line = bar.add_task("seeds", total=total)

            def received(work: Work) -> None:
                done = total - sum(len(other.open_seeds) for other in unique.values())
                bar.update(line, completed=done, description=_name(work))
                if not work.open_seeds:
                    say(f"[{done}/{total}] {_name(work)}")
                    announce(work)

            self._drain(received)
        return works

    def _drain(self, received: Callable[[Work], None]) -> None:
        running: dict[Future, Job] = {}
        try:
            self._dispatch(running)
            while running:
                done = wait(running, 1, FIRST_COMPLETED).done
                self._dispatch(running)  # the workers go on while their results are written
                for future in done:
                    self._receive(running[future], future)
                    received(running.pop(future).work)
                self._dispatch(running)
        except (KeyboardInterrupt, SystemExit, ConnectionError):
            for future, job in running.items():
                if future.done() and not _error(future):
                    self._receive(job, future)
            raise

    def _resume(self, work: Work) -> None:
        cell = work.cell
        work.fits = self.store.fits(cell.fit_key)
        for stored in self.store.read("scores", cell.score_key):
            fit = work.fit(stored.seed)
            if stored.seed in work.seeds and fit and fit.entry["digest"] == stored.entry["fit"]:
                work.scores[stored.seed] = stored.entry["scores"]
        needed = [0] if cell.deterministic else work.seeds
        missing = [seed for seed in needed if seed not in work.fits]
        self.fitted["reused"] += len(needed) - len(missing)
        self._queue_scoring(work, [seed for seed in work.open_seeds if work.fit(seed)])
        if missing:
            lane = self.executor.device if "device" in cell.blueprint.defaults() else "cpu"
            self.queues[lane] += [Job(work, seeds, False, lane) for seeds in _blocks(missing, cell.stack_size(lane))]

    def _queue_scoring(self, work: Work, seeds: list[int]) -> None:
        # Scoring goes first, so that cells finish, and are logged, while others train.
        self.queues["cpu"].extendleft(Job(work, block, True) for block in _blocks(seeds, SCORED_TOGETHER))

    def _dispatch(self, running: dict[Future, Job]) -> None:
        for lane, queue in self.queues.items():
            while self.executor.has_room(lane) and queue:
                job = queue.popleft()
                running[self.executor.submit(lane, *self._call(job))] = job

    def _call(self, job: Job) -> tuple[Any, ...]:
        cell, share = job.work.cell, self.executor.share
        dataset = share(
            specs.digest(cell.dataset.digest, cell.dataset.view_names, cell.dataset.class_names), cell.dataset
        )
        if not job.scoring:
            return (
                fit_job,
                share(cell.fit_key, cell.blueprint),
                cell.blueprint.fingerprint,
                dataset,
                job.seeds,
                job.lane,
            )
        groups = groupby(job.seeds, job.work.fit)
        fits = [(fit.array("output"), fit.entry["details"], list(seeds)) for fit, seeds in groups if fit]
        return score_job, cell.task, dataset, fits

    def _receive(self, job: Job, future: Future) -> None:
        if not (error := _error(future)):
            result = future.result()
        else:
            job.attempts += 1
            self.deaths.append(_name(job.work))
            reason = f"its worker died ({shorten(cause(error).removeprefix('ChildProcessError: '), 120)})"
            if job.attempts < ATTEMPTS:
                say(f"{_name(job.work)}: {reason}. Trying once more.")
                self.queues[job.lane].appendleft(job)
                return
            result = [reason] * len(job.seeds) if job.scoring else ([reason] * len(job.seeds), {})
        if job.scoring:
            self._keep_scores(job.work, self._sound(job, result))
        else:
            self._keep_fits(job.work, self._sound(job, result[0]), result[1])

    def _sound(self, job: Job, results: list[Any]) -> dict[int, Any]:
        """The results that are not failures; those are noted, and never stored, so the next run tries again."""
        work, sound = job.work, {}
        for seed, result in zip(job.seeds, results, strict=True):
            if isinstance(result, str):
                work.failures |= dict.fromkeys(
                    work.seeds if work.cell.deterministic and not job.scoring else [seed], result
                )
            else:
                sound[seed] = result
        return sound

    def _keep_fits(self, work: Work, fits: dict[int, Any], environment: dict[str, str]) -> None:
        cell, entries, arrays = work.cell, {}, dict[str, Any]()
        for seed, fit in fits.items():
            details = dict(fit.details)
            hardware = {
                "device": details.pop("device", "cpu"),
                "precision": details.pop("precision", str(fit.output.dtype)),
            }
            entries[seed] = {
                "digest": digest(fit.output)[:32],
                "seconds": round(fit.seconds, 4),
                "details": details,
                "method": cell.blueprint.name,
                "parameters": cell.parameters,
                "data": {"source": cell.dataset.source, "digest": cell.dataset.views_digest},
                "provenance": hardware | environment | {"commit": commit()},
            }
            arrays |= {f"output-{seed}": fit.output, f"history-{seed}": fit.history}
        work.fits |= {stored.seed: stored for stored in self.store.write("fits", cell.fit_key, entries, **arrays)}
        self.fitted["new"] += len(fits)
        self._queue_scoring(work, work.open_seeds if cell.deterministic else list(fits))

    def _keep_scores(self, work: Work, scores: dict[int, Any]) -> None:
        fits = {seed: fit for seed in scores if (fit := work.fit(seed))}
        entries = {seed: {"fit": fit.entry["digest"], "scores": scores[seed]} for seed, fit in fits.items()}
        self.store.write("scores", work.cell.score_key, entries)
        work.scores |= scores


def _blocks(seeds: Iterable[int], size: int) -> list[list[int]]:
    """A seed always has the same neighbours, so a resumed run rounds as an unbroken one does."""
    return [list(block) for _, block in groupby(seeds, lambda seed: seed // size)]


def _error(future: Future) -> BaseException | None:
    return CancelledError() if future.cancelled() else future.exception()


def _name(work: Work) -> str:
    return f"{work.cell.spec} on {work.cell.dataset.name}"
