"""What a command that trains holds open while it works, and releases however it ends."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from benchmark.engine.executors import open_executor
from benchmark.engine.scheduler import Scheduler
from benchmark.engine.sweeps import Sweep
from benchmark.messages import UsageError, say
from benchmark.methods.recipes import recipe_path, write_recipe
from benchmark.records.manifest import save
from benchmark.records.store import Store
from benchmark.tracking.tracker import Tracker


@dataclass(frozen=True)
class Session:
    out: Path
    scheduler: Scheduler
    tracker: Tracker

    def save_sweep(self, sweep: Sweep) -> Path | None:
        """Save the trials. If there is a winner, write its recipe and return the path."""
        place = sweep.dataset.name, sweep.spec.text
        manifest = sweep.manifest()
        save(manifest, recipe_path(self.out / "sweeps", *place).with_suffix(".json"))
        self.tracker.sweep(manifest)
        if sweep.best is None:
            return None
        path = recipe_path(self.out / "recipes", *place)
        write_recipe(path, sweep.spec.blueprint.name, *sweep.recipe(sweep.best))
        return path

    def incidents(self) -> list[str]:
        """What went wrong beside the seeds. A tracking server that is down is not among it."""
        found = [f"A worker died during {name}." for name in dict.fromkeys(self.scheduler.deaths)]
        if self.tracker.failed and not self.tracker.address:
            found.append("The MLflow store is incomplete.")
        return found


@contextmanager
def open_session(out: Path, device: str, workers: int | None, address: str | None, mlflow: bool) -> Iterator[Session]:
    executor = open_executor(device, workers, address)
    tracker = Tracker(out, mlflow)
    try:
        with closing(executor):
            _check_writable(out)
            scheduler = Scheduler(Store(out), executor)
            yield Session(out, scheduler, tracker)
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
