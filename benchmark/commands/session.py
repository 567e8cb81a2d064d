"""What `run` and `sweep` hold open while they work, and release however they end."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from benchmark.engine.executors import open_executor
from benchmark.engine.scheduler import Runner
from benchmark.messages import UsageError, say
from benchmark.records.store import Store
from benchmark.tracking.tracker import Tracker


@dataclass(frozen=True)
class Session:
    out: Path
    runner: Runner
    tracker: Tracker

    def incidents(self) -> list[str]:
        """What went wrong beside the seeds. A tracking server that is down is not among it."""
        lost = [f"A worker died during {name}." for name in dict.fromkeys(self.runner.deaths)]
        return lost + ["The MLflow store is incomplete."] * (self.tracker.failed and not self.tracker.address)


@contextmanager
def open_session(out: Path, device: str, workers: int | None, scheduler: str | None, mlflow: bool) -> Iterator[Session]:
    executor, tracker = open_executor(device, workers, scheduler), Tracker(out, mlflow)
    try:
        with closing(executor):
            try:
                out.mkdir(parents=True, exist_ok=True)
                TemporaryFile(dir=out).close()
            except (FileExistsError, NotADirectoryError, PermissionError) as error:
                raise UsageError(f"--out {out} is not a folder that can be written: {error.strerror}.") from None
            runner = Runner(Store(out), executor)
            yield Session(out, runner, tracker)
        say(f"{runner.fitted['new']} new fits, {runner.fitted['reused']} reused. Results are in {out}.")
        tracker.close()
    except BaseException:
        tracker.close(wait=False)
        raise
