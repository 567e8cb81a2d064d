"""The real command, stopped in every way."""

import os
import random
import resource
import shutil
import signal
import sys
import time
from functools import partial

import pytest

from tests.benchmark.lab import (
    RUN,
    Lab,
    members,
    until,
)

pytestmark = pytest.mark.xdist_group("interruption")

ENDLESS_NETWORK = """
import os
from pathlib import Path
from benchmark.models.ae2nets import AE2Nets

class Endless(AE2Nets):
    def _network(self, widths, seeds):
        network = super()._network(widths, seeds)
        network.on_train_start = Path(os.environ["SIGNS"], f"held-{os.getpid()}").touch
        return network
"""
FATAL = """
import multiprocessing, os

class Fatal:
    def fit_transform(self, views):
        pool = multiprocessing.get_context("fork").Pool(1)
        pool.apply(os.getpid)
        os._exit(7)
"""


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("unbroken")) as lab:
        lab.run(*RUN)
        assert [status for _, status in lab.logged()[0]] == ["FINISHED"] * 5
        yield lab


@pytest.mark.parametrize(
    ("send", "number", "code"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGTERM, 143), (os.kill, signal.SIGKILL, -9)],
    ids=["ctrl-c", "sigterm", "kill-9"],
)
def test_a_stopped_run_keeps_its_fits_and_the_same_command_finishes_it(lab, unbroken, send, number, code):
    with lab.holding(3):
        command = lab.start(*RUN, "--no-mlflow")
        lab.held()
        until(lambda: len(list(lab.out.glob("store/fits/*/[0-9]*"))) == 3)
        send(command.pid, number)
        assert command.end() == code
    assert "1 new fits, 3 reused" in lab.run(*RUN, "--no-mlflow")
    assert lab.fitted() == [0, 1, 2, 3]
    assert lab.scores() == unbroken.scores()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_to_the_group_while_a_worker_starts_is_quiet(lab, number, code):
    with lab.holding(0):
        command = lab.start(*RUN)
        until(lambda: any("-P" in (p.info["cmdline"] or []) for p in members(command.pid)))
        os.killpg(command.pid, number)
        assert command.end() == code


@pytest.mark.nightly
def test_ctrl_c_ends_a_lightning_fit(lab):
    (lab.home / "network.py").write_text(ENDLESS_NETWORK)
    command = lab.start("run", "--dataset", "tiny.npz", "--method", "network.py:Endless[steps=100000]", "--seeds", 1)
    lab.held()
    os.killpg(command.pid, signal.SIGINT)
    assert command.end() == 130


@pytest.mark.nightly
def test_a_killed_workers_job_is_retried_and_the_run_completes_with_exit_code_1(lab, unbroken):
    with lab.holding(1):
        command = lab.start(*RUN, "--no-mlflow")
        os.kill(lab.held(), signal.SIGKILL)
    assert command.end() == 1
    assert "A worker died" in command.output
    assert lab.scores() == unbroken.scores()


@pytest.mark.nightly
def test_a_method_that_kills_every_worker_fails_alone_and_its_forks_end(lab):
    (lab.home / "fatal.py").write_text(FATAL)
    command = lab.start(*RUN, "--method", "fatal.py:Fatal", "--seeds", 1, "--no-mlflow")
    assert command.end() == 1
    assert "seed 0: its worker died (exit code 7)" in command.output
    assert "Sketch" in lab.scores() and "Fatal" not in lab.scores()


@pytest.mark.parametrize("room", [1_000, 100_000], ids=["for a fit", "for mlflow"])
@pytest.mark.nightly
def test_a_disk_without_room_gives_a_message_and_loses_nothing(lab, unbroken, room):
    shutil.copytree(unbroken.out / "store", lab.out / "store")
    if room == 1_000:
        next(lab.out.glob("store/fits/*/3-3.npz")).unlink()
    command = lab.start(*RUN, prepare=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room)))
    assert command.end() == 1
    assert ("Finished results are kept" if room == 1_000 else "The results are safe") in command.output
    lab.run(*RUN)
    assert (lab.scores(), lab.logged()) == (unbroken.scores(), unbroken.logged())


@pytest.mark.nightly
def test_damaged_files_are_reported_and_made_again(lab, unbroken):
    shutil.copytree(unbroken.out, lab.out)
    for path in (fit := next(lab.out.glob("store/fits/*/2-2.npz")), database := lab.out / "mlflow.db"):
        os.truncate(path, path.stat().st_size // 2)
    output = lab.run(*RUN)
    assert f"{fit} is damaged" in output and f"{database} is damaged" in output
    assert lab.fitted() == [2]
    assert (lab.scores(), lab.logged()) == (unbroken.scores(), unbroken.logged())


@pytest.mark.nightly
def test_two_runs_at_once_into_one_folder_leave_the_results_of_one(lab, unbroken):
    with lab.holding(0):
        commands = [lab.start(*RUN), lab.start(*RUN)]
        until(lambda: len(list(lab.signs.glob("held-*"))) == 2)
    assert [command.end() for command in commands] == [0, 0]
    assert (lab.scores(), lab.logged()) == (unbroken.scores(), unbroken.logged())


def _signal_at(number, kind, count):
    """Signal this process at its count-th event of a kind. Unlike a clock, that means the same on a loaded machine."""
    from sqlalchemy import Engine, event

    left = [count]

    def see(text):
        if kind in text and (left.append(left.pop() - 1) or left == [0]):
            os.kill(os.getpid(), number)
            time.sleep(0.5)  # lets the main thread hear of it

    def on_audit(name, arguments):
        if name in ("open", "os.rename", "os.mkdir") and "/out/" in (path := str(arguments[0])):
            place = "result" if "/store/" in path else "artifact" if "mlflow" in path else "table"
            see(f"{place} {'read' if name == 'open' and arguments[1] == 'r' else 'write'}")

    sys.addaudithook(on_audit)
    event.listen(Engine, "before_cursor_execute", lambda _, __, statement, *___: see(statement))


@pytest.mark.nightly
def test_a_run_killed_at_20_random_moments_ends_as_an_unbroken_one(lab, unbroken):
    draw = random.Random(0).randint
    # A result takes three events, so five kills leave some to fit; and the store's creation starts anew each time.
    moments = [("result write", draw(3, 6)) for _ in range(5)] + [("CREATE TABLE", draw(1, 30)) for _ in range(4)]
    moments += [("INSERT INTO runs", 1), ("UPDATE runs", 1)]  # of the parent. Its children are one transaction:
    moments += [(f"INSERT INTO {table}", 1) for table in ("runs", "inputs", "params", "latest_metrics")]
    moments += [("table", draw(1, 15)) for _ in range(3)] + [("artifact write", draw(2, 6)) for _ in range(2)]
    kept = set()
    for moment in moments:
        assert lab.start(*RUN, prepare=partial(_signal_at, signal.SIGKILL, *moment)).end() == -9, moment
        assert kept <= (kept := set(lab.out.glob("store/*/*/[0-9]*")))
    lab.run(*RUN)
    assert (lab.scores(), lab.logged()) == (unbroken.scores(), unbroken.logged())


@pytest.mark.nightly
def test_ctrl_c_while_logging_leaves_no_run_running(lab, unbroken):
    shutil.copytree(unbroken.out / "store", lab.out / "store")
    assert lab.start(*RUN, prepare=partial(_signal_at, signal.SIGINT, "INSERT INTO tags", 1)).end() == 130
    assert {status for _, status in lab.logged()[0]} == {"FINISHED"}
    lab.run(*RUN)
    assert lab.logged() == unbroken.logged()
