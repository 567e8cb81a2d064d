"""Tiny data, a tiny plugin, and an executor that runs jobs in this process and counts the fits."""

from concurrent.futures import Future

import numpy as np
import pytest

import benchmark
from benchmark.commands import session
from benchmark.engine import jobs

PLUGIN = """
import numpy as np
from offsets import OFFSET

class Noisy:
    search_space = {"noise": (0.01, 3.0, "log"), "view": [0, 1]}

    def __init__(self, noise=0.3, view=0, random_state=None):
        self.noise, self.view, self.random_state = noise, view, random_state

    def fit_transform(self, views):
        rows = views[self.view]
        return rows + OFFSET + self.noise * np.random.default_rng(self.random_state).normal(size=rows.shape)
"""


def blobs(rows=60, seed=0):
    generator, labels = np.random.default_rng(seed), np.arange(rows) % 3
    return [generator.normal(size=(3, d))[labels] + 0.5 * generator.normal(size=(rows, d)) for d in (6, 5)], labels


class Bench:
    memory = 1e12
    gpus = Future()
    gpus.set_result(0)

    def __init__(self, folder):
        self.folder, self.out, self.fitted, self.stop_after = folder, folder / "out", [], None
        self.data, self.plugin = folder / "blobs.npz", f"{folder / 'mine.py'}:Noisy"
        self.save(*blobs())
        (folder / "mine.py").write_text(PLUGIN)
        (folder / "offsets.py").write_text("OFFSET = 0\n")

    def save(self, views, labels):
        np.savez(self.data, a=views[0], b=views[1], y=labels)

    def run(self, *methods, **options):
        self.fitted.clear()
        usual = {"datasets": self.data, "seeds": 3, "out": self.out, "mlflow": False}
        return benchmark.run(methods=list(methods), **usual | options)

    def sweep(self, method, **options):
        self.fitted.clear()
        return benchmark.sweep(
            options.pop("dataset", self.data), method, **{"out": self.out, "mlflow": False} | options
        )

    def text(self, name):
        return (self.out / name).read_text("utf-8")

    def has_room(self, device):
        room, self.busy = not getattr(self, "busy", False), False
        return room

    def submit(self, call):
        if call.function is jobs.fit_job:
            if len(self.fitted) == self.stop_after:
                raise KeyboardInterrupt
            self.fitted += call.arguments[3]
        self.busy = True
        return self.here(call)

    def here(self, call):
        future = Future()
        future.set_result(call.function(*call.arguments))
        return future

    def share(self, key, value):
        return value

    def close(self):
        pass


@pytest.fixture
def bench(tmp_path, monkeypatch):
    made, real = Bench(tmp_path), session.open_executor
    monkeypatch.setattr(
        session,
        "open_executor",
        lambda device, workers, scheduler: real(device, workers, scheduler) if workers else made,
    )
    monkeypatch.setenv("BENCHMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("BENCHMARK_DATA", raising=False)
    return made
