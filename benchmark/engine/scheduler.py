"""Brings cells up to date: looks in the store, sends what is missing to the executor, and stores what comes back."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from itertools import groupby
from textwrap import shorten
from typing import Any

from benchmark import specs
from benchmark.engine.executors import Executor
from benchmark.engine.jobs import Failure, Unscored, fit_job, score_job
from benchmark.engine.progress import Progress
from benchmark.engine.results import Results
from benchmark.messages import cause, say
from benchmark.records.fingerprints import fitting_code
from benchmark.records.manifest import Row
from benchmark.records.store import Store
from benchmark.studies.cells import Cell

SCORED_TOGETHER = 10  # seeds of a method that is fitted once
ATTEMPTS = 2  # of a job whose worker dies


@dataclass(eq=False)
class Job:
    results: Results
    seeds: list[int]
    scoring: bool
    device: str = "cpu"
    attempts: int = 0


class Scheduler:
    def __init__(self, store: Store, executor: Executor) -> None:
        self.store = store
        self.executor = executor
        self.queues: dict[str, deque[Job]] = {"cpu": deque(), "cuda": deque()}
        self.running: dict[Future, Job] = {}
        self.new_fits = 0
        self.reused_fits = 0
        self.deaths: list[str] = []  # the cells during which a worker died

    def complete(
        self, wanted: Sequence[tuple[Cell, Sequence[int]]], finished: Callable[[Cell, Row], None] = lambda *_: None
    ) -> list[Row]:
        """The row of each cell, for its seeds. `finished` hears of each as soon as it is whole."""
        distinct: dict[Any, Results] = {}  # two rows may mean the same thing
        cells = []
        for cell, seeds in wanted:
            results = Results(cell, seeds)
            cells.append((cell, distinct.setdefault((results.score_key, *seeds), results)))

        def announce(results: Results) -> None:
            for cell, its_results in cells:
                if its_results is results and not results.open_seeds:
                    finished(cell, results.row(cell))

        # A method that is fitted once is one long job, best not left to the end.
        for results in sorted(distinct.values(), key=lambda results: not results.cell.deterministic):
            self._resume(results)
            announce(results)
        with Progress(list(distinct.values())) as progress:
            self._drain(progress, announce)
        return [results.row(cell) for cell, results in cells]

    def _resume(self, results: Results) -> None:
        """Read what the store has, and queue the rest."""
        cell = results.cell
        results.read(self.store)
        self._queue_scoring(results, [seed for seed in results.open_seeds if results.fit(seed)])
        missing = [seed for seed in results.fitted_seeds if seed not in results.fits]
        self.reused_fits += len(results.fitted_seeds) - len(missing)
        if missing:
            device = self.executor.device if "device" in cell.blueprint.traits.defaults else "cpu"
            size = cell.protocol.stack_size(cell.blueprint, cell.dataset, device)
            for seeds in _blocks(missing, size):
                self.queues[device].append(Job(results, seeds, scoring=False, device=device))

    def _queue_scoring(self, results: Results, seeds: list[int]) -> None:
        # Scoring goes first, so that cells finish, and are logged, while others train.
        for block in _blocks(seeds, SCORED_TOGETHER):
            self.queues["cpu"].appendleft(Job(results, block, scoring=True))

    def _drain(self, progress: Progress, announce: Callable[[Results], None]) -> None:
        try:
            self._dispatch()
            while self.running:
                done = wait(self.running, 1, FIRST_COMPLETED).done
                self._dispatch()  # the workers go on while their results are written
                for future in done:
                    job = self.running[future]
                    self._receive(job, future)
                    del self.running[future]
                    progress.advance(job.results)
                    announce(job.results)
                self._dispatch()
        except (KeyboardInterrupt, SystemExit, ConnectionError):
            for future, job in self.running.items():
                if future.done() and not _error(future):
                    self._receive(job, future)
            raise

    def _dispatch(self) -> None:
        for device, queue in self.queues.items():
            while self.executor.has_room(device) and queue:
                job = queue.popleft()
                self.running[self._submit(job)] = job

    def _submit(self, job: Job) -> Future:
        cell = job.results.cell
        data = cell.dataset
        dataset = self.executor.share(specs.digest(data.digest, data.view_names, data.class_names), data)
        if job.scoring:
            groups = groupby(job.seeds, job.results.fit)
            fits = [Unscored(fit.array("output"), fit.entry["details"], list(seeds)) for fit, seeds in groups if fit]
            return self.executor.submit(job.device, score_job, cell.protocol, dataset, fits)
        blueprint = self.executor.share(job.results.fit_key, cell.blueprint)
        code = fitting_code(cell.blueprint, cell.protocol)
        return self.executor.submit(job.device, fit_job, cell.protocol, blueprint, dataset, job.seeds, job.device, code)

    def _receive(self, job: Job, future: Future) -> None:
        error = _error(future)
        if not error:
            self._keep(job, future.result())
            return
        name = job.results.cell.name
        reason = f"its worker died ({shorten(cause(error).removeprefix('ChildProcessError: '), 120)})"
        self.deaths.append(name)
        job.attempts += 1
        if job.attempts < ATTEMPTS:
            say(f"{name}: {reason}. Trying once more.")
            self.queues[job.device].appendleft(job)
        else:
            self._keep(job, [Failure(reason)] * len(job.seeds))

    def _keep(self, job: Job, answers: list[Any]) -> None:
        results = job.results
        serves_all_seeds = results.cell.deterministic and not job.scoring
        sound = {}
        for seed, answer in zip(job.seeds, answers, strict=True):
            if isinstance(answer, Failure):
                results.failures |= dict.fromkeys(results.seeds if serves_all_seeds else [seed], answer.reason)
            else:
                sound[seed] = answer
        if job.scoring:
            results.add_scores(self.store, sound)
        else:
            results.add_fits(self.store, sound)
            self.new_fits += len(sound)
            self._queue_scoring(results, results.open_seeds if serves_all_seeds else list(sound))


def _blocks(seeds: Iterable[int], size: int) -> list[list[int]]:
    """A seed always has the same neighbours, so a resumed run rounds as an unbroken one does."""
    return [list(block) for _, block in groupby(seeds, lambda seed: seed // size)]


def _error(future: Future) -> BaseException | None:
    return CancelledError() if future.cancelled() else future.exception()
