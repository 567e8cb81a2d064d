"""A user's class runs in a process of its own. These use real workers."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from benchmark.engine import progress, slot
from benchmark.engine.slot import Call, Slot
from benchmark.records.manifest import latest
from tests.benchmark.lab import RUN, until
from tests.benchmark.workbench import PLUGIN

UNRULY = """
import argparse, os
import numpy as np, sklearn.cluster, torch

argparse.ArgumentParser().parse_args()
os.chdir("elsewhere")
torch.set_default_dtype(torch.float64)
sklearn.cluster.KMeans.fit_predict = lambda self, rows: np.zeros(len(rows), int)

class Unruly:
    def fit_transform(self, views):
        return views[0] * float(open("gain.txt").read())
"""
DROPOUT = """
import torch
from benchmark.baselines.dcca import DCCA

class Dropping(DCCA):
    def _network(self, widths, seeds):
        network = super()._network(widths, seeds)
        gather = network.gather
        network.gather = lambda rows: [torch.nn.functional.dropout(view, 0.5) for view in gather(rows)]
        return network
"""
SLOW_TO_START = """
import numpy as np

class Slow:
    def fit_transform(self, views):
        import numba, slow_import, torch
        self.network = torch.nn.Linear(6, 2)
        codes = self.network(torch.tensor(views[0]).float()).double().numpy(force=True)
        return numba.njit(lambda x: np.sin(x) + x)(codes)
"""
DCCA = "dcca[epochs=3,n_components=2,hidden=[8]]"


@pytest.mark.nightly
def test_a_users_code_changes_neither_another_method_nor_the_parent(bench, monkeypatch):
    monkeypatch.chdir(bench.folder)
    Path("elsewhere").mkdir()
    Path("elsewhere/gain.txt").write_text("2")
    Path("unruly.py").write_text(UNRULY)
    alone = bench.run(DCCA, out="alone", workers=1)
    beside = bench.run("unruly.py:Unruly", DCCA, out="beside", workers=1)
    assert beside.attrs["problems"] == []
    assert beside.query("method == @DCCA").value.tolist() == alone.value.tolist()
    assert beside.query("method != @DCCA and metric == 'acc'").value.min() > 70
    assert Path.cwd() == bench.folder and Path("beside/scores.csv").is_file() and "unruly" not in sys.modules


def test_a_subclass_with_dropout_gives_a_seed_one_result_whatever_runs_beside_it(bench):
    (bench.folder / "dropping.py").write_text(DROPOUT)
    spec = f"{bench.folder}/dropping.py:Dropping[epochs=3,n_components=2,hidden=[8]]"
    bench.run(spec, seeds=3, out=bench.folder / "a")
    bench.run(spec, seeds=2, out=bench.folder / "b")
    three, two = (latest(bench.folder / out)["clustering"].rows[0].outputs for out in "ab")
    assert two.items() < three.items() and len(set(three.values())) == 3


@pytest.mark.nightly
def test_seconds_hold_no_import_and_no_compilation_and_provenance_names_the_networks_precision(bench):
    (bench.folder / "slow.py").write_text(SLOW_TO_START)
    (bench.folder / "slow_import.py").write_text("import time\ntime.sleep(2)\n")
    bench.run(f"{bench.folder}/slow.py:Slow", seeds=1, workers=1)
    (row,) = latest(bench.out)["clustering"].rows
    assert row.seconds[0] < 1
    assert row.provenance[0]["precision"] == "float32" and row.provenance[0]["processor"]


def test_a_cached_run_of_a_plugin_starts_no_process_unless_the_environment_has_changed(bench, monkeypatch):
    (bench.folder / "mine.py").write_text("import os\n" + PLUGIN.replace("0.3", "float(os.environ.get('NOISE', 0.3))"))
    first = bench.run(bench.plugin, workers=1)
    with monkeypatch.context() as patch:
        patch.delattr(slot, "Worker")
        pd.testing.assert_frame_equal(bench.run(bench.plugin, workers=1), first)
    monkeypatch.setenv("NOISE", "5")
    assert bench.run(bench.plugin, workers=1).value.mean() < first.value.mean()


@pytest.mark.nightly
def test_a_hung_seed_is_named_and_fails_alone(lab):
    with lab.holding(1):
        command = lab.start(*RUN, "--timeout", 3, "--no-mlflow", prepare=_notice_soon)
        assert command.end() == 1
    assert "Still running: method.py:Sketch on tiny, seed 1" in command.output
    assert "seed 1: it ran past --timeout 3" in command.output
    assert lab.fitted() == [0, 2, 3]


def _notice_soon():
    progress.NOTICE_EVERY = 0.5


def test_ctrl_c_names_what_was_running(lab):
    with lab.holding(0):
        command = lab.start(*RUN, "--no-mlflow")
        lab.held()
        os.killpg(command.pid, signal.SIGINT)
        assert command.end() == 130
    assert "Stopped during method.py:Sketch on tiny, seed 0" in command.output


def test_ctrl_c_names_a_file_that_hangs_at_import(lab):
    (lab.home / "method.py").write_text("import time\nopen('importing', 'w').close()\ntime.sleep(1000)\n")
    command = lab.start(*RUN, "--no-mlflow")
    until((lab.home / "importing").exists)
    os.killpg(command.pid, signal.SIGINT)
    assert command.end() == 130 and "waiting for method.py:Sketch" in command.output


@pytest.mark.parametrize(("device", "visible"), [("cpu", ""), ("cuda", "3")])
def test_only_a_worker_for_the_gpu_sees_it(device, visible, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    with ThreadPoolExecutor(1) as thread, closing(Slot()) as place:
        assert thread.submit(place.run, Call(os.getenv, ("CUDA_VISIBLE_DEVICES",), device)).result() == visible


CHECKPOINTING = """
import time
import numpy as np, torch

class Best:
    def __init__(self, gain=1):
        self.gain = gain

    def fit_transform(self, views):
        self.history_ = [torch.ones((), requires_grad=True) * 2]
        torch.save(torch.tensor(self.gain * views[0]), "best.pt")
        time.sleep(1.5)
        return torch.load("best.pt")
"""
LEFTOVERS = """
import numpy as np

AT_IMPORT = np.random.normal()
calls = []

class Counting:
    def __init__(self):
        self.random_state = np.random.RandomState(0)

    def fit_transform(self, views):
        calls.append(None)
        return views[0] + len(calls) + AT_IMPORT + self.random_state.normal()
"""


@pytest.mark.nightly
def test_fits_that_reload_a_checkpoint_each_get_their_own_and_are_reused(bench, monkeypatch, capsys):
    monkeypatch.chdir(bench.folder)
    Path("best.py").write_text(CHECKPOINTING)
    for counts in ("2 new fits", "0 new fits"):
        frame = bench.run("best.py:Best[gain=0]", "best.py:Best[gain=1]", seeds=1, workers=2)
        nothing, something = frame.query("metric == 'nmi'").value
        assert (nothing, frame.attrs["problems"]) == (0, []) and something > 50
        assert counts in capsys.readouterr().err


def test_no_fit_starts_from_what_another_left_in_the_module(bench):
    (bench.folder / "counting.py").write_text(LEFTOVERS)
    bench.run(f"{bench.folder}/counting.py:Counting", seeds=2, workers=1)
    assert latest(bench.out)["clustering"].rows[0].repeats_one_fit
