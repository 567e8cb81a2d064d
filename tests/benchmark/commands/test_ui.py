import json
import os
import signal
import socket
from urllib.request import urlopen

import psutil
import pytest

from tests.benchmark.lab import RUN, free_port, members, until

pytestmark = pytest.mark.xdist_group("interruption")


def test_without_a_store_it_says_so_and_makes_none(lab):
    command = lab.start("ui")
    assert command.end() == 2
    assert "There is no" in command.output and not lab.out.exists()


def test_a_taken_port_is_named(lab):
    lab.out.mkdir()
    (lab.out / "mlflow.db").touch()
    with socket.create_server(("127.0.0.1", 0)) as other:
        command = lab.start("ui", "--port", port := other.getsockname()[1])
        assert command.end() == 2
    assert f"Port {port} is taken" in command.output


@pytest.mark.nightly
def test_it_serves_the_store_on_loopback_and_leaves_no_process_after_ctrl_c(lab):
    lab.out, port = lab.root / "a b%20?'", free_port()
    lab.run(*RUN, "--seeds", 1)
    command = lab.start("ui", "--port", port, MLFLOW_BACKEND_STORE_URI="sqlite:///elsewhere.db")
    until(lambda: command.output)
    assert f"clustering: http://127.0.0.1:{port}/#/experiments/1/runs" in command.output
    api = f"http://127.0.0.1:{port}/api/2.0/mlflow"
    assert json.load(urlopen(f"{api}/experiments/get-by-name?experiment_name=clustering"))["experiment"]
    run = lab.query("select run_uuid from runs where name not like '%seed%'")[0][0]
    table = urlopen(f"http://127.0.0.1:{port}/get-artifact?path=clustering.md&run_uuid={run}").read()
    assert table == (lab.out / "tables/clustering.md").read_bytes()
    sockets = [each for process in members(command.pid) for each in process.net_connections()]
    assert {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN} == {("127.0.0.1", port)}
    os.killpg(command.pid, signal.SIGINT)
    assert command.end() == 130
