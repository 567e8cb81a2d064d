"""A local worker process, and the parent's end of its pipes. It imports little, so that it watches its parent at once.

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
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

# One thread a process: the cores are filled with jobs, and the rounding is the same for any number of them.
ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
# glibc would hand each batch's tensors back to the system, and fault them in again for the next.
ENVIRONMENT |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
# The package is found by its place, since a user's folder may hold a benchmark.py.
START = "import sys; sys.path.insert(0, sys.argv[1]); from benchmark.engine.worker import serve; serve(*sys.argv[2:])"
FIRST_PATH = list(sys.path)  # before a plugin puts its folders in front of the libraries
PR_SET_PDEATHSIG = 1


class Worker:
    """Runs one job at a time. A death costs only that job, and the next job starts a new process."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.process: subprocess.Popen[bytes] | None = None
        self.job: Future | None = None

    @property
    def idle(self) -> bool:
        return self.job is None or self.job.done()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        if self.process is None or self.process.poll() is not None:
            self._end()
            self.thread.submit(self._start).result()
        self.job = self.thread.submit(self._call, self.process, function, arguments)
        return self.job

    def close(self) -> None:
        if self.process:
            self.process.kill()
        self.thread.shutdown()
        self._end()

    def _start(self) -> None:
        if sys.platform != "win32":  # the child inherits this thread's mask, and is deaf to Ctrl-C from its birth
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        path = dict.fromkeys(map(str, [*FIRST_PATH, *sys.path]))
        command = [sys.executable, "-P", "-c", START, str(Path(__file__).parents[2]), str(os.getpid()), *path]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | ENVIRONMENT)

    @staticmethod
    def _call(process: Any, *job: Any) -> Any:
        try:
            pickle.dump(job, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
            code = process.wait()
        reason = "killed, perhaps for lack of memory" if code == -9 else f"exit code {code}"
        raise ChildProcessError(reason)

    def _end(self) -> None:
        if self.process:
            with suppress(OSError), self.process:  # leaving closes the pipes, and waits
                self.process.kill()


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
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):  # the parent has gone
        while True:
            function, arguments = pickle.load(jobs)
            pickle.dump(function(*arguments), results, pickle.HIGHEST_PROTOCOL)
            results.flush()
            del arguments
    os._exit(1)


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
