"""Brings cells up to date: looks in the store, sends what is missing to the executor, and stores what comes back."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from textwrap import shorten
from typing import Any

from benchmark import specs
from benchmark.engine.executors import Executor, device_of
from benchmark.engine.forecast import Forecast, Training
from benchmark.engine.inspector import Inspector
from benchmark.engine.jobs import Failure, Unscored, fit_job, prepare, score_job
from benchmark.engine.progress import Progress, Running
from benchmark.engine.results import Results
from benchmark.engine.slot import Call
from benchmark.engine.vetting import Vetting
from benchmark.messages import UsageError, cause, say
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
    memory: int
    device: str = "cpu"
    attempts: int = 0
    started: float = 0
    had_company: bool = False  # another fit of a user's class ran beside it
    training: Training | None = None  # of a fit

    @property
    def users_class(self) -> str:
        """Empty unless it runs a user's code."""
        return "" if self.scoring else self.results.cell.blueprint.address

    @property
    def name(self) -> str:
        seeds = f"seed {self.seeds[0]}" if len(self.seeds) == 1 else f"seeds {self.seeds[0]} to {self.seeds[-1]}"
        return f"{'the scoring of ' if self.scoring else ''}{self.results.cell.name}, {seeds}"


class Scheduler:
    def __init__(self, store: Store, executor: Executor, inspector: Inspector, timeout: float | None = None) -> None:
        self.store = store
        self.executor = executor
        self.inspector = inspector
        self.vetting = Vetting(store, inspector, executor.memory)
        self.timeout = timeout  # for each seed's fit
        self.queues: dict[str, deque[Job]] = {"cuda": deque(), "cpu": deque()}  # a GPU has the first claim on memory
        self.unplaced: list[tuple[Results, list[int]]] = []  # fits that wait to learn whether there is a GPU
        self.running: dict[Future, Job] = {}
        self.refitted: set[str] = set()  # the keys whose earlier fits --refit has replaced
        self.loners: set[str] = set()  # users' classes whose fits would share a file
        self.forecast = Forecast()
        self.new_fits = 0
        self.reused_fits = 0
        self.incidents: list[str] = []

    def complete(
        self, wanted: Sequence[tuple[Cell, Sequence[int]]], finished: Callable[[Cell, Row], None] = lambda *_: None
    ) -> list[Row]:
        """The row of each cell, for its seeds. `finished` hears of each as soon as it is whole."""
        distinct: dict[str, Results] = {}  # two rows may mean the same thing, for the same seeds or for others
        cells = []
        for cell, seeds in wanted:
            new = Results(cell, seeds)
            results = distinct.setdefault(new.score_key, new)
            results.seeds = sorted({*results.seeds, *seeds})
            cells.append((cell, seeds, results))

        def announce(results: Results) -> None:
            for cell, seeds, its_results in cells:
                if its_results is results and not results.open_seeds:
                    finished(cell, results.row(cell, seeds))

        for wave in _waves(distinct.values()):
            for results in sorted(wave, key=_precedence):
                self._resume(results)
                announce(results)
            with Progress(wave) as progress:
                self._drain(progress, announce)
        for results in distinct.values():
            for path in (path for path, states in results.inputs().items() if len(states) > 1):
                self.incidents.append(f"{path} changed between the fits of {results.cell.name}: repeat the command.")
        return [results.row(cell, seeds) for cell, seeds, results in cells]

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Other work of ours, spread over the workers while no cell runs."""
        jobs: list[Future] = []
        for item in items:
            while not self.executor.has_room("cpu"):
                wait([job for job in jobs if not job.done()], 1, FIRST_COMPLETED)
            jobs.append(self.executor.submit(Call(function, (item,))))
        return [job.result() for job in jobs]

    def _resume(self, results: Results) -> None:
        """Read what the store has, and queue the rest."""
        cell = results.cell
        self.store.keep_ids(cell.dataset.ids_digest, cell.dataset.ids)
        if not self._is_to_be_replaced(results):
            results.read(self.store)
        missing = [seed for seed in results.fitted_seeds if seed not in results.fits]
        self.reused_fits += len(results.fitted_seeds) - len(missing)
        if not results.open_seeds:
            return
        self.vetting.of(cell)  # while no job runs
        self._queue_scoring(results, [seed for seed in results.open_seeds if results.fit(seed)])
        if missing and "device" in cell.blueprint.traits.defaults:
            self.unplaced.append((results, missing))
            self._place()
        elif missing:
            self._queue_fits(results, missing, "cpu")

    def _place(self) -> None:
        if self.unplaced and self.executor.gpus.done() and not self.executor.gpus.cancelled():
            for results, seeds in self.unplaced:
                self._queue_fits(results, seeds, device_of(self.executor.gpus))
            self.unplaced.clear()

    def _queue_fits(self, results: Results, missing: list[int], device: str) -> None:
        verdict = self.vetting.of(results.cell)
        for seeds in _blocks(missing, verdict.stack_sizes[device]):
            training = Training(results, len(seeds), verdict.work)
            memory = verdict.memory_for(len(seeds))
            job = Job(results, seeds, scoring=False, memory=memory, device=device, training=training)
            self.queues[device].append(job)

    def _is_to_be_replaced(self, results: Results) -> bool:
        return results.cell.spec.refit and results.fit_key not in self.refitted

    def _queue_scoring(self, results: Results, seeds: list[int]) -> None:
        # Scoring goes first, so that cells finish, and are logged, while others train.
        memory = self.vetting.of(results.cell).footprint.scoring
        for block in _blocks(seeds, SCORED_TOGETHER):
            self.queues["cpu"].appendleft(Job(results, block, scoring=True, memory=memory))

    def _drain(self, progress: Progress, announce: Callable[[Results], None]) -> None:
        try:
            self._dispatch()
            while self.running or self.unplaced:
                if self.running:
                    self._show(progress)
                awaited = [*self.running, self.executor.gpus] if self.unplaced else self.running
                done = wait(awaited, 1, FIRST_COMPLETED).done & self.running.keys()
                self._dispatch()  # the workers go on while their results are written
                while done:
                    future = done.pop()
                    job = self.running[future]
                    self._receive(job, future)
                    del self.running[future], future  # it holds the fits
                    progress.advance(job.results)
                    announce(job.results)
                self._dispatch()
        except KeyboardInterrupt, SystemExit, ConnectionError, UsageError:
            finished = [future for future in self.running if future.done() and not _error(future)]
            if cut_off := [job.name for future, job in self.running.items() if future not in finished]:
                say(f"Stopped during {'; '.join(cut_off)}.")
            for future in finished:
                self._receive(self.running[future], future)
            raise

    def _show(self, progress: Progress) -> None:
        jobs = self.running.values()
        running = [job.training for job in jobs if job.training]
        waiting = (job.training for queue in self.queues.values() for job in queue if job.training)
        progress.show(
            [Running(job.name, job.started, job.training.done if job.training else 0) for job in jobs],
            self.forecast.seconds_left(running, waiting) if len(running) == len(jobs) else None,
            on_cpu=all(job.device == "cpu" for job in jobs) and not self.unplaced and not self.queues["cuda"],
        )

    def _dispatch(self) -> None:
        self._place()
        for device, queue in self.queues.items():
            while self.executor.has_room(device) and (job := self._next_in(queue)):
                queue.remove(job)
                job.started = time.monotonic()
                if job.training:
                    job.training = replace(job.training, seeds=len(job.seeds), pulses=[])
                company = self._company_for(job)
                job.had_company = bool(company)
                for other in company:
                    other.had_company = True
                self.running[self.executor.submit(self._call(job))] = job

    def _next_in(self, queue: deque[Job]) -> Job | None:
        for job in queue:
            company = self._company_for(job)
            if not company or self.loners.isdisjoint(each.users_class for each in (job, *company)):
                return job if self._has_memory_for(job) else None
        return None

    def _company_for(self, job: Job) -> list[Job]:
        running = [other for future, other in self.running.items() if not future.done()]
        return [other for other in running if other.users_class] if job.users_class else []

    def _has_memory_for(self, job: Job) -> bool:
        """One job always may run: it passed the guard."""
        taken = sum(other.memory for other in self.running.values())
        parent = self.vetting.of(job.results.cell).footprint.parent
        return not self.running or parent + taken + job.memory <= self.executor.memory

    def _call(self, job: Job) -> Call:
        cell = job.results.cell
        data = cell.dataset
        dataset = self.executor.share(specs.digest(data.digest, data.view_names, data.class_names, data.missing), data)
        if job.scoring:
            groups = groupby(job.seeds, job.results.fit)
            fits = [Unscored(fit.array("output"), fit.details(), list(seeds)) for fit, seeds in groups if fit]
            return Call(score_job, (cell.protocol, dataset, fits))
        tenant = self.inspector.tenant(cell.blueprint)
        blueprint = self.executor.share(specs.digest(job.results.fit_key, tenant), cell.blueprint)
        code = fitting_code(cell.blueprint, cell.protocol)
        return Call(
            fit_job,
            (cell.protocol, blueprint, dataset, job.seeds, job.device, code),
            job.device,
            tenant,
            limit=self.timeout * len(job.seeds) if self.timeout else None,
            first=Call(prepare, (blueprint, job.device)),
            hear=job.training.hear if job.training else None,
        )

    def _receive(self, job: Job, future: Future) -> None:
        error = _error(future)
        if isinstance(error, TimeoutError):
            answers = [Failure(f"it ran past --timeout {self.timeout:g}", of_the_job=True)] * len(job.seeds)
        elif error:
            name = job.results.cell.name
            reason = f"its worker died ({shorten(cause(error).removeprefix('ChildProcessError: '), 120)})"
            self.incidents.append(f"A worker died during {name}.")
            job.attempts += 1
            if job.attempts < ATTEMPTS:
                say(f"{name}: {reason}. Trying once more.")
                self.queues[job.device].appendleft(job)
                return
            answers = [Failure(reason)] * len(job.seeds)
        elif job.scoring:
            answers = future.result()
        elif self._may_have_shared_a_file(job, future.result().read_back):
            self.queues[job.device].appendleft(job)
            return
        else:
            answers = future.result().answers
        if len(job.seeds) > 1 and isinstance(answers[0], Failure) and answers[0].of_the_job:
            # Alone, only the seeds that cause it fail.
            self.queues[job.device].extendleft(replace(job, seeds=[seed]) for seed in reversed(job.seeds))
        else:
            self._keep(job, answers)

    def _may_have_shared_a_file(self, job: Job, read_back: list[str]) -> bool:
        """A fit that saves best.pt and loads it again may get another fit's. Such a class runs alone from then on."""
        if read_back and job.users_class not in self.loners:
            self.loners.add(job.users_class)
            if job.had_company:
                advice = "To run them side by side, use a folder from `tempfile`."
                say(f"{job.results.cell.spec.text} writes and reads {read_back[0]}, so its fits take turns. {advice}")
        return bool(read_back) and job.had_company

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
            if sound and self._is_to_be_replaced(results):
                self.store.discard_fits(results.fit_key)
                self.refitted.add(results.fit_key)
            results.add_fits(self.store, sound)
            self.new_fits += len(sound)
            if sound and job.training:
                self.forecast.finished(job.training, sum(each.seconds for each in sound.values()))
            self._queue_scoring(results, results.open_seeds if serves_all_seeds else list(sound))


def _waves(every: Iterable[Results]) -> list[list[Results]]:
    """Cells may share their fits and not their scores, as with two sets of labels. The later ones wait for the fits."""
    sharing: dict[str, list[Results]] = {}
    for results in every:
        sharing.setdefault(results.fit_key, []).append(results)
    return [list(filter(None, wave)) for wave in zip_longest(*sharing.values())]


def _precedence(results: Results) -> tuple[Any, ...]:
    """Users' classes go first, to fail early, and one by one, since each needs a new process.

    A method that is fitted once is one long job, best not left to the end.
    """
    cell = results.cell
    return not cell.blueprint.plugin, cell.blueprint.address, not cell.deterministic


def _blocks(seeds: Iterable[int], size: int) -> list[list[int]]:
    """A seed always has the same neighbours, so a resumed run rounds as an unbroken one does."""
    return [list(block) for _, block in groupby(seeds, lambda seed: seed // size)]


def _error(future: Future) -> BaseException | None:
    return CancelledError() if future.cancelled() else future.exception()
