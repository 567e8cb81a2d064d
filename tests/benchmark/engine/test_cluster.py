import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.benchmark.lab import METHOD, Lab, free_port, listening, until

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")

NETWORK = "ae2nets[encoder=[8],n_components=3,pretrain_steps=2,steps=4,epochs=1]"
RUN = ("run", "--dataset", "tiny.npz", "--method", "method.py:Sketch", "--seeds", 7, "--no-mlflow")
SWEEP = ("sweep", "--dataset", "tiny.npz", "--method", "method.py:Sketch", "--trials", 3, "--seeds", 2, "--no-mlflow")
# Dask's defaults bind every interface, and probe a public address to find their own.
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def start_scheduler(lab):
    port = free_port()
    process = lab.spawn(sys.executable, "-m", "dask", "scheduler", "--port", port, *LOOPBACK)
    until(lambda: listening(port))
    return process, f"tcp://127.0.0.1:{port}"


def start_worker(lab, address):
    options = ("--nthreads", 1, "--no-nanny", "--local-directory", lab.root / "scratch", *LOOPBACK)
    return lab.spawn(sys.executable, "-m", "dask", "worker", address, *options, TMPDIR=str(lab.root))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("cluster")) as lab:
        address = start_scheduler(lab)[1]
        with distributed.Client(address, set_as_default=False) as client:

            def fill():
                for _ in range(2 - len(client.nthreads())):
                    start_worker(lab, address)
                until(lambda: len(client.nthreads()) == 2)

            yield lab, address, client, fill


def scores(lab, name, *arguments):
    lab.out = lab.root / name
    lab.run(*arguments)
    return lab.scores()


@pytest.mark.nightly
def test_one_worker_two_workers_and_dask_give_the_same_scores(cluster):
    lab, address, _, fill = cluster
    fill()
    ways = {"one": ("--workers", 1), "two": ("--workers", 2), "dask": ("--scheduler", address)}
    one, two, dask = (scores(lab, name, *RUN, "--method", NETWORK, "--device", "cpu", *ways[name]) for name in ways)
    assert one.count(",acc,") == 14
    assert one == two == dask


@pytest.mark.nightly
def test_a_sweep_on_dask_has_the_trials_and_the_winner_of_a_local_one(cluster):
    lab, address, _, fill = cluster
    fill()
    results = []
    for name, way in {"sweep": ("--workers", 1), "dask-sweep": ("--scheduler", address)}.items():
        lab.out = lab.root / name
        output = lab.run(*SWEEP, *way)
        trials = output[output.index("trial") :].splitlines()[:4]
        results.append((trials, next(lab.out.glob("recipes/*/*.toml")).read_text()))
    assert results[0] == results[1]


@pytest.mark.nightly
def test_workers_without_the_users_files_get_them_once_and_one_may_die(cluster):
    lab, address, client, fill = cluster
    expected = scores(lab, "one", *RUN, "--workers", 1)
    fill()
    lab.out = lab.root / "killed"
    (lab.signs / "fits").write_text("")
    (lab.home / "method.py").write_text(METHOD + "# new to the workers")

    def shared(dask_scheduler):
        return {t[0] for t in dask_scheduler.transition_log if str(t[0]).startswith("shared-")}

    before = client.run_on_scheduler(shared)
    with lab.holding(3):
        command = lab.start(*RUN, "--scheduler", address, prepare=_hide_files_on_submitting)
        os.kill(psutil.Process(lab.held()).ppid(), signal.SIGKILL)  # the Dask worker, and with it its child
    assert command.end() == 0
    (lab.root / "hidden").rename(lab.home)
    assert lab.scores() == expected
    copies = {line.split(" ", 1)[1] for line in (lab.signs / "fits").read_text().splitlines()}
    assert 1 <= len(copies) <= 2 and all("/mvbench-" in path for path in copies)
    assert len(client.run_on_scheduler(shared) - before) == 2  # the dataset and the method, for 14 jobs


@pytest.mark.nightly
def test_on_dask_a_hung_seed_fails_alone_and_no_worker_imports_the_users_code(cluster):
    lab, address, client, fill = cluster
    fill()
    lab.out = lab.root / "hung"
    with lab.holding(1):
        command = lab.start(*RUN, "--seeds", 3, "--timeout", 2, "--scheduler", address)
        assert command.end() == 1
    assert "seed 1: it ran past --timeout 2" in command.output and lab.scores().count(",acc,") == 2
    assert not any(client.run(lambda: "projecting" in __import__("sys").modules).values())


def _hide_files_on_submitting():
    from benchmark.engine.scheduler import Scheduler

    complete, home = Scheduler.complete, Path.cwd()
    Scheduler.complete = lambda *arguments: home.rename(home.with_name("hidden")) and complete(*arguments)


@pytest.mark.parametrize("more", [(), ("--method", NETWORK)], ids=["with jobs sent", "while asking for the device"])
@pytest.mark.nightly
def test_a_scheduler_that_dies_ends_the_run_with_a_message(lab, more):
    scheduler, address = start_scheduler(lab)
    command = lab.start(*RUN, *more, "--scheduler", address)
    until(lambda: "no workers: waiting" in command.output)
    scheduler.kill()
    assert command.end() == 1
    assert f"scheduler at {address} no longer answers" in command.output
