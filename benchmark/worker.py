"""What a local worker process does first. It imports little, so that it starts watching its parent at once."""

import os
import signal
import threading
import time

# One thread a process: the cores are filled with jobs, and the rounding is the same for any number of them.
ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and die with it even if it is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
