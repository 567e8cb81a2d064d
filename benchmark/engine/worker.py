"""A worker process, and the parent's end of its pipes. It imports little, so that it watches its parent at once.

Plain pipes need no semaphore and no resource tracker, so a run that is killed outright leaves nothing behind.
"""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from benchmark import pulse

# One thread a process: the cores are filled with jobs, and the rounding is the same for any number of them.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
# glibc would hand each batch's tensors back to the system, and fault them in again for the next.
KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
# The package is found by its place, since a user's folder may hold a benchmark.py.
START = "import sys; sys.path.insert(0, sys.argv[1]); from benchmark.engine.worker import serve; serve(*sys.argv[2:])"
FIRST_PATH = list(sys.path)  # before a plugin puts its folders in front of the libraries
PR_SET_PDEATHSIG = 1
spent_if: list[Callable[[], bool]] = []  # in a worker: after each call, these say whether it must be the last


class Worker:
    """Runs one call at a time. The thread that starts it must outlive it, or Linux takes that for the parent's end."""

    def __init__(self, environment: dict[str, str]) -> None:
        if sys.platform != "win32":  # the child inherits this thread's mask, and is deaf to Ctrl-C from its birth
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        path = dict.fromkeys(map(str, [*FIRST_PATH, *sys.path]))
        command = [sys.executable, "-P", "-c", START, str(Path(__file__).parents[2]), str(os.getpid()), *path]
        pipe = subprocess.PIPE
        self.process: Any = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=os.environ | KEPT_MEMORY | environment
        )
        self.timed_out = False

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def call(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        limit: float | None,
        hear: Callable[[float], None] | None = None,
    ) -> Any:
        """Raises ChildProcessError if the process dies, and TimeoutError if it is killed after `limit` seconds."""
        timer = threading.Timer(min(limit or 0, threading.TIMEOUT_MAX), self._time_out)
        if limit:
            timer.start()
        try:
            pickle.dump((function, arguments), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            while isinstance(message := pickle.load(self.process.stdout), float):
                if hear:
                    hear(message)
            result, spent = message
            if spent:
                self.close()
            return result
        except OSError, EOFError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            self.close()
        finally:
            timer.cancel()
        if self.timed_out:
            raise TimeoutError
        code = self.process.returncode
        raise ChildProcessError("killed, perhaps for lack of memory" if code == -9 else f"exit code {code}")

    def kill(self) -> None:
        """With any programs that a method has started."""
        import psutil

        started = []
        if self.alive:
            with suppress(psutil.Error):
                started = psutil.Process(self.process.pid).children(recursive=True)
        self.process.kill()
        for process in started:
            with suppress(psutil.Error):
                process.kill()

    def close(self) -> None:
        with suppress(OSError), self.process:  # leaving closes the pipes, and waits
            self.kill()

    def _time_out(self) -> None:
        self.timed_out = True
        self.kill()


def serve(parent: str, *path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # works even while compiled code holds the interpreter's lock
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if sys.platform != "win32":  # there, a virtual environment's launcher stands between the two
        _die_with(int(parent))
        # A method's own forks would keep the pipes open, and hide this process's death.
        os.register_at_fork(after_in_child=lambda: _die_with(os.getppid()))
    sys.path[:] = path
    # A method may read and print as it likes: the pipes move out of its way.
    jobs, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    pulse.listeners.append(_sender(results))
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):  # the parent has gone
        while True:
            function, arguments = pickle.load(jobs)
            result = function(*arguments)
            pickle.dump((result, any(test() for test in spent_if)), results, pickle.HIGHEST_PROTOCOL)
            results.flush()
            del arguments, result
    os._exit(1)


def _sender(results: IO[bytes]) -> Callable[[float], None]:
    """Tells the parent how far a fit is, once a second. A method's own forks and threads keep off the pipe."""
    owner = os.getpid(), threading.get_ident()
    sent = 0.0

    def send(share: float) -> None:
        nonlocal sent
        if time.monotonic() - sent > 1 and (os.getpid(), threading.get_ident()) == owner:
            sent = time.monotonic()
            pickle.dump(float(share), results)
            results.flush()

    return send


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
