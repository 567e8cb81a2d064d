"""Runs the real command in processes of its own, on tiny data."""

import multiprocessing
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import pytest

from benchmark.tracking.tracker import DEFAULTS

ROOT = Path(__file__).parents[2]
METHOD = """
import os, time
from pathlib import Path
import numpy as np
from projecting import project

class Sketch:
    search_space = {"size": (1, 6)}

    def __init__(self, size=2, random_state=None):
        self.size, self.random_state = size, random_state

    def fit_transform(self, views):
        signs = Path(os.environ["SIGNS"])
        while (signs / f"hold-{self.random_state}").exists():
            (signs / f"held-{os.getpid()}").touch()
            time.sleep(0.02)
        print("a method may print")
        with (signs / "fits").open("a") as log:
            log.write(f"{self.random_state} {__file__}\\n")
        self.history_ = [4, 2, 1]
        return project(np.hstack(views), self.size, self.random_state)
"""
LOCAL_IMPORT = """
import numpy as np

def project(x, size, seed):
    return x @ np.random.default_rng(seed).normal(size=(x.shape[1], size))
"""
RUN = ("run", "--dataset", "tiny.npz", "--method", "method.py:Sketch", "--seeds", "4", "--workers", "1")

# Each command is a fork of one process that has done the imports, which would otherwise be most of the time.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["benchmark.cli", "benchmark.commands.run", "benchmark.tracking.mirror", __name__])


def until(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def members(group):
    """The living processes of a process group."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        with suppress(psutil.Error, ProcessLookupError):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _main(folder, arguments, environment, log, prepare):
    from benchmark.cli import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["benchmark", *arguments]
    if prepare:
        prepare()
    main()


class Command:
    def __init__(self, process, log):
        self.process, self.pid, self.log = process, process.pid, log

    @property
    def output(self):
        return self.log.read_text()

    def end(self):
        """The exit code, once the command and all that it started have gone without a traceback."""
        until(lambda: self.process.exitcode is not None)
        until(lambda: not members(self.pid))
        assert "Traceback" not in self.output and "Warning" not in self.output, self.output
        return self.process.exitcode


class Lab:
    """A user's folder with a small dataset and a method, and the commands that run in it."""

    def __init__(self, root):
        self.root, self.home, self.signs, self.groups = root, root / "home", root / "signs", []
        self.out = root / "out"
        self.home.mkdir()
        self.signs.mkdir()
        labels, noise = np.arange(60) % 3, np.random.default_rng(0).normal(size=(2, 60, 5))
        np.savez(self.home / "tiny.npz", a=noise[0] + labels[:, None], b=noise[1] - labels[:, None], labels=labels)
        (self.home / "method.py").write_text(METHOD)
        (self.home / "projecting.py").write_text(LOCAL_IMPORT)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "BENCHMARK_", "DASK_"))}
        own = {"SIGNS": self.signs, "BENCHMARK_CACHE": root / "cache", "PYTHONPATH": ROOT, "CUDA_VISIBLE_DEVICES": ""}
        self.environment = inherited | {name: str(value) for name, value in own.items()}

    def start(self, *arguments, prepare=None, **environment):
        log = self.root / f"log-{len(self.groups)}"
        log.touch()
        arguments = [arguments[0], "--out", str(self.out), *map(str, arguments[1:])]
        process = FORKS.Process(target=_main, args=(self.home, arguments, self.environment | environment, log, prepare))
        with mock.patch.dict(os.environ, DEFAULTS):  # for the first, which imports MLflow
            process.start()
        self.groups.append(process.pid)
        return Command(process, log)

    def run(self, *arguments, **options):
        command = self.start(*arguments, **options)
        assert command.end() == 0, command.output
        return command.output

    def spawn(self, *command, **environment):
        """Another program, such as a server, outside the user's folder."""
        with (self.root / f"log-{len(self.groups)}").open("w") as log:
            options = {"cwd": self.root, "env": self.environment | environment, "stdout": log, "stderr": log}
            process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
        self.groups.append(process.pid)
        return process

    @contextmanager
    def holding(self, seed):
        """Within the block, the fit of this seed waits."""
        (self.signs / f"hold-{seed}").touch()
        yield
        (self.signs / f"hold-{seed}").unlink()

    def held(self):
        """The next worker that waits."""
        sign = until(lambda: next((s for s in self.signs.glob("held-*") if psutil.pid_exists(int(s.name[5:]))), None))
        return int(sign.name[5:])

    def fitted(self):
        return [int(line.split()[0]) for line in (self.signs / "fits").read_text().splitlines()]

    def scores(self):
        return (self.out / "scores.csv").read_text()

    def query(self, sql):
        with closing(sqlite3.connect(self.out / "mlflow.db", timeout=60)) as connection:
            return connection.execute(sql).fetchall()

    def logged(self):
        """Each MLflow run, with all its points but the times."""
        points = "left join metrics m on m.run_uuid = r.run_uuid and key not like 'seconds%'"
        runs = self.query("select name, status from runs order by name")
        return runs, self.query(f"select distinct name, key, step, value from runs r {points} order by 1, 2, 3")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for group in self.groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as lab:
        yield lab
