import os
import subprocess
import sys

import pytest

from tests.benchmark.lab import RUN

pytestmark = pytest.mark.xdist_group("cluster")

# As sitecustomize, it is in the parent and in each worker before any other code.
GUARD = """
import os, sys

def note(text):
    with open(os.environ["SIGNS"] + "/network", "a") as log:
        log.write(text + "\\n")

def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname"):
        note(f"{event} {arguments}")
        raise OSError("no network")

sys.addaudithook(guard)
note("guarded")
"""


@pytest.fixture
def guarded(lab):
    (lab.root / "sitecustomize.py").write_text(GUARD)
    # MLflow holds its telemetry back when it sees a test or a CI service, so only these variables are passed on.
    environment = {name: lab.environment[name] for name in ("PATH", "SIGNS", "BENCHMARK_CACHE")}
    environment |= {"HOME": str(lab.root), "PYTHONPATH": f"{lab.root}{os.pathsep}{lab.environment['PYTHONPATH']}"}

    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=lab.home, env=environment, capture_output=True)
        return done, (lab.signs / "network").read_text().splitlines()

    return python


def test_the_guard_records_and_refuses(guarded):
    done, notes = guarded("-c", "import socket; s = socket.create_server(('127.0.0.1', 0)); s.connect(s.getsockname())")
    assert b"no network" in done.stderr and "socket.connect" in notes[-1]


def test_a_default_run_connects_to_nothing(lab, guarded):
    network = "ae2nets[encoder=[8],pretrain_steps=2,steps=2,epochs=1]"
    done, notes = guarded("-m", "benchmark", *RUN, "--method", network, "--seeds", "1", "--out", lab.out)
    assert done.returncode == 0, done.stderr
    assert len(lab.logged()[0]) == 4
    assert set(notes) == {"guarded"} and len(notes) >= 2
