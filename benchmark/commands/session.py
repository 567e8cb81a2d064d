"""What a command that trains holds open while it works, and releases however it ends."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from benchmark.engine.executors import open_executor
from benchmark.engine.inspector import Inspector
from benchmark.engine.scheduler import Scheduler
from benchmark.engine.sweeps import Sweep
from benchmark.messages import UsageError, say
from benchmark.methods.recipes import recipe_path, write_recipe
from benchmark.records.manifest import lock, save
from benchmark.records.replaced import Replaced
from benchmark.records.store import Store
from benchmark.tracking.tracker import Tracker


@dataclass(frozen=True)
class Session:
    out: Path
    scheduler: Scheduler
    tracker: Tracker
    replaced: Replaced

    def save_sweep(self, sweep: Sweep) -> Path | None:
        """Save the trials. If there is a winner, write its recipe and return the path."""
        place = sweep.dataset.name, sweep.spec.text
        trials = recipe_path(self.out / "sweeps", *place).with_suffix(".json")
        recipe = recipe_path(self.out / "recipes", *place)
        best = sweep.manifest().best_trial
        with lock(self.out):
            if best is None:  # it replaces nothing
                if not trials.exists():
                    save(sweep.manifest(), trials)
                return None
            with self.replaced.keeping(f"The earlier sweep of {sweep.untuned.name}", [trials, recipe]):
                save(sweep.manifest(), trials)
                write_recipe(recipe, sweep.spec.blueprint.name, *sweep.recipe(best))
        self.tracker.sweep(sweep.manifest())
        return recipe

    def incidents(self) -> list[str]:
        """What went wrong beside the seeds. A tracking server that is down is not among it."""
        found = list(dict.fromkeys(self.scheduler.incidents))
        if self.tracker.failed and not self.tracker.address:
            found.append("The MLflow store is incomplete.")
        return found


@contextmanager
def open_session(
    out: Path, device: str, workers: int | None, address: str | None, mlflow: bool, timeout: float | None = None
) -> Iterator[Session]:
    if timeout is not None and not timeout > 0:
        raise UsageError("--timeout is a number of seconds, above 0.")
    executor = open_executor(device, workers, address)
    tracker = Tracker(out, mlflow)
    try:
        with closing(executor):
            _check_writable(out)
            store = Store(out)
            scheduler = Scheduler(store, executor, Inspector(executor, device, store, timeout), timeout)
            yield Session(out, scheduler, tracker, Replaced(out))
            tracker.everything()
        say(f"{scheduler.new_fits} new fits, {scheduler.reused_fits} reused. Results are in {out}.")
        tracker.close()
    except BaseException:
        tracker.close(wait=False)
        raise


def _check_writable(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise UsageError(f"--out {out} is not a folder that can be written: {error.strerror}.") from None
