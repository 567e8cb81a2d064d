"""Times a fit, without what only the first one in a process pays for: imports and compilation."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from benchmark.methods.watching import around_imports


class Stopwatch:
    seconds: float

    def __enter__(self) -> Self:
        self.thread = threading.get_ident()
        self.pauses = 0  # an import may compile, and a compilation import
        self.paused_for = 0.0
        self.listening = False
        self.hooks = ExitStack()
        self.hooks.enter_context(around_imports(self._importing))
        self._listen_to_numba()
        self.compiled_before = _torch_compile_seconds()
        self.start = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        elapsed = time.perf_counter() - self.start
        self.hooks.close()
        compiling = _torch_compile_seconds() - self.compiled_before
        self.seconds = max(0.0, elapsed - self.paused_for - compiling)

    def pause(self, _: Any = None) -> None:
        if threading.get_ident() == self.thread:
            if not self.pauses:
                self.paused_at = time.perf_counter()
            self.pauses += 1

    def resume(self, _: Any = None) -> None:
        if threading.get_ident() == self.thread and self.pauses:
            self.pauses -= 1
            if not self.pauses:
                self.paused_for += time.perf_counter() - self.paused_at

    @contextmanager
    def _importing(self, module: str) -> Iterator[None]:
        self.pause()
        try:
            yield
            if module == "numba":
                self._listen_to_numba()
        finally:
            self.resume()

    def _listen_to_numba(self) -> None:
        """It holds this lock while it compiles, or loads what it compiled earlier."""
        events = sys.modules.get("numba.core.event")
        if not self.listening and events and hasattr(events, "install_listener"):
            self.listening = True
            listener = type("Pausing", (events.Listener,), {"on_start": self.pause, "on_end": self.resume})
            self.hooks.enter_context(events.install_listener("numba:compiler_lock", listener()))


def _torch_compile_seconds() -> float:
    tally = getattr(sys.modules.get("torch._dynamo.utils"), "calculate_time_spent", None)
    return float(tally().get("total_wall_time", 0)) if tally else 0.0
