import itertools
import json
import logging
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pandas as pd
import pytest
import yaml

from benchmark.tracking.addresses import sqlite_uri, without_secrets
from benchmark.tracking.tracker import DEFAULTS
from tests.benchmark.lab import METHOD, ROOT, RUN, Lab, free_port, listening, until

pytestmark = pytest.mark.xdist_group("interruption")

ODD = """a b%20?'"<b>"""
LOGIN, SECRETS = "alice:s3cr%40t", ("alice", "s3cr")


@pytest.fixture(scope="module")
def client_of():
    with mock.patch.dict(os.environ, DEFAULTS):
        from mlflow import MlflowClient

        yield MlflowClient


def runs_of(client, experiment="clustering"):
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert len({run.info.run_name for run in runs}) == len(runs)
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len(children) == len(runs) - 1
    return parent, children


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """10 seeds and then 30, with odd names for the dataset and the folder."""
    with Lab(tmp_path_factory.mktemp("grown")) as lab:
        lab.out, data = lab.root / ODD, (lab.home / "tiny.npz").rename(lab.home / f"{ODD}.npz")
        lab.command = ("run", "--dataset", data.name, "--method", "method.py:Sketch", "--workers", 1, "--seeds")
        lab.run(*lab.command, 10)
        lab.run(*lab.command, 30)
        yield lab


def test_a_parent_has_the_parameters_means_and_deviations_of_its_seeds(grown, client_of):
    parent, children = runs_of(client_of(sqlite_uri(grown.out / "mlflow.db")))
    accuracy = pd.read_csv(grown.out / "scores.csv").query("metric == 'acc'").set_index("seed").value
    assert parent.info.run_name == f"Sketch · {ODD}"
    assert [each.dataset.name for each in parent.inputs.dataset_inputs] == [ODD]
    assert parent.data.params == {"size": "2"}
    assert (parent.data.tags["dataset"], parent.data.tags["method"]) == (ODD, "method.py:Sketch")
    assert [parent.data.metrics[f"acc_{x}"] for x in ("mean", "std")] == pytest.approx(
        [accuracy.mean(), accuracy.std()]
    )
    assert {int(run.data.params["seed"]): run.data.metrics["acc"] for run in children} == pytest.approx(dict(accuracy))
    assert len(children) == 30


def test_runs_have_their_loss_curve_once_and_the_parent_has_the_latest_tables(grown, client_of, tmp_path):
    client = client_of(sqlite_uri(grown.out / "mlflow.db"))
    parent, children = runs_of(client)
    for run in (parent, children[0], children[-1]):
        assert [point.value for point in client.get_metric_history(run.info.run_id, "objective")] == [4, 2, 1]
    table = client.download_artifacts(parent.info.run_id, "clustering.tex", str(tmp_path))
    assert Path(table).read_bytes() == (grown.out / "tables/clustering.tex").read_bytes()


def test_nothing_is_written_outside_the_folder(grown):
    assert {path.name for path in grown.home.iterdir()} <= {f"{ODD}.npz", "method.py", "projecting.py", "__pycache__"}
    assert {path.name for path in grown.root.iterdir() if path.is_dir()} <= {ODD, "home", "signs", "cache"}


def test_a_second_run_adds_nothing(grown):
    tables = ("runs", "metrics", "params", "tags", "experiments")
    before = [grown.query(f"select * from {table}") for table in tables]
    assert "0 new fits" in grown.run(*grown.command, 30)
    assert [grown.query(f"select * from {table}") for table in tables] == before


def test_a_sweep_is_a_parent_with_a_run_for_each_trial(grown, client_of):
    for trials in (2, 3):
        grown.run("sweep", *grown.command[1:], 1, "--trials", trials)
    client = client_of(sqlite_uri(grown.out / "mlflow.db"))
    parent, children = runs_of(client, "sweeps")
    assert sorted(run.data.params["trial"] for run in children) == ["0", "1", "2"]
    assert parent.data.metrics["best_acc"] == max(run.data.metrics["acc_mean"] for run in children)
    assert len(client.get_metric_history(parent.info.run_id, "best_acc")) == 3
    (winner,) = [run for run in children if run.data.tags["winner"] == "true"]
    assert winner.data.metrics["acc_mean"] == parent.data.metrics["best_acc"]
    assert [each.path for each in client.list_artifacts(parent.info.run_id)] == [
        next(grown.out.glob("recipes/*/*")).name
    ]


@pytest.mark.parametrize(
    "address",
    ["https://alice:s3cr%40t@host/x", "https://alice:s3cr@t@host", "http://alice:s3cr/t?@host", "db://h?password=s3cr"],
)
def test_credentials_are_struck_from_a_message(address):
    assert not any(secret in without_secrets(f"{address} refused s3cr", address) for secret in SECRETS)


def assert_no_secret(lab):
    files = [path for path in lab.root.rglob("*") if path.is_file() and not path.is_relative_to(lab.home)]
    assert files and not [path for path in files for secret in SECRETS if secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2"])
def test_a_server_that_is_down_is_named_without_its_credentials(lab, grown, scheme):
    shutil.copytree(grown.out / "store", lab.out / "store")
    output = lab.run(*RUN, MLFLOW_TRACKING_URI=f"{scheme}://{LOGIN}@127.0.0.1:{(port := free_port())}/mlflow")
    assert f"***@127.0.0.1:{port}/mlflow failed" in output and "sends what is missing" in output
    assert lab.scores().count(",acc,") == 4 and not (lab.out / "mlflow.db").exists()
    assert_no_secret(lab)


@pytest.fixture
def postgres():
    """The variables that lead to a new database, whose owner has a password."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found[0]).parent, free_port()
    variables = {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "mlflow", "PGPASSWORD": "p@ss/w rd"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(variables["PGPASSWORD"])
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        call = partial(subprocess.run, check=True, cwd=folder, user=user, env=os.environ | variables)
        call([programs / "initdb", "-D", "data", "-U", "mlflow", "-A", "scram-sha-256", "--pwfile=password", "-N"])
        call([programs / "pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-F -h 127.0.0.1 -k {folder}"])
        try:
            call([programs / "createdb", "mlflow"])
            yield variables
        finally:
            call([programs / "pg_ctl", "stop", "-D", "data", "-m", "immediate"])


def _kill_at_request(group, count):
    requests = []

    def on_audit(name, arguments):
        if name == "http.client.send" and bytes(arguments[1][:5]) == b"POST ":
            requests.append(name)
            if len(requests) == count:
                os.killpg(group, signal.SIGKILL)

    sys.addaudithook(on_audit)


@pytest.mark.nightly
def test_a_server_on_postgresql_that_dies_and_is_then_busy_gets_the_rest_from_the_next_run(
    lab, postgres, client_of, tmp_path
):
    service, port = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["mlflow"], free_port()
    here = {"=0.0.0.0": "=127.0.0.1", "=5000": f"={port}", "=/artifacts": f"={tmp_path / 'artifacts'}"}
    command = " ".join(service["command"])
    for there in here:
        command = command.replace(there, here[there])

    def serve():
        server = lab.spawn(sys.executable, "-m", "mlflow", *command.split(), **service["environment"] | postgres)
        until(lambda: listening(port) or server.poll() is not None)
        return server

    address, client = f"http://{LOGIN}@127.0.0.1:{port}", client_of(f"http://127.0.0.1:{port}")
    patient = {"MLFLOW_TRACKING_URI": address, "MLFLOW_HTTP_REQUEST_TIMEOUT": "60"}
    assert "sends what is missing" in lab.run(*RUN, prepare=partial(_kill_at_request, serve().pid, 10), **patient)
    assert lab.scores().count(",acc,") == 4
    until(lambda: not listening(port))
    serve()
    assert 0 < len(client.search_runs([client.get_experiment_by_name("clustering").experiment_id])) < 5
    with rate_limited(port) as proxy:
        assert "failed" not in lab.run(*RUN, **patient | {"MLFLOW_TRACKING_URI": f"http://{LOGIN}@127.0.0.1:{proxy}"})
    parent, children = runs_of(client)
    assert len(children) == 4 and parent.info.artifact_uri.startswith("mlflow-artifacts:")
    assert (
        next(tmp_path.glob("artifacts/**/clustering.md")).read_text() == (lab.out / "tables/clustering.md").read_text()
    )
    assert_no_secret(lab)

    page = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=clustering"
    assert urlopen(Request(page, headers={"Host": "mlflow:5000"})).status == 200
    with pytest.raises(HTTPError, match="403"):
        urlopen(Request(page, headers={"Host": "other.example"}))


def in_the_link(lab, client_of, level="summary"):
    """The runs that the saved view selects, and its columns."""
    client = client_of(sqlite_uri(lab.out / "mlflow.db"))
    experiment = client.get_experiment_by_name("clustering")
    view = json.loads(experiment.tags[f"mlflow.sharedViewState.clustering-{level}"])
    return client.search_runs([experiment.experiment_id], view["searchFilter"]), view["selectedColumns"]


@pytest.mark.nightly
def test_after_a_rerun_the_link_shows_the_tables_runs_alone(lab, client_of):
    lab.run(*RUN, "--method", "cca")
    lab.run(*RUN, "--seeds", 1)
    (parent,), columns = in_the_link(lab, client_of)
    assert math.isnan(parent.data.metrics["acc_std"]) and "metrics.`acc_mean`" in columns
    (seed,), _ = in_the_link(lab, client_of, "seed")
    assert seed.inputs.dataset_inputs[0].dataset.name == "tiny"

    with lab.holding(5):  # a run that never ends changes nothing there
        command = lab.start(
            *RUN, "--method", "cca", "--method", "method.py:Sketch[size=1]", "--seeds", 6, "--workers", 2
        )
        lab.held()
        os.killpg(command.pid, signal.SIGINT)
        assert command.end() == 130
    assert [len(in_the_link(lab, client_of, level)[0]) for level in ("summary", "seed")] == [1, 1]

    (lab.home / "method.py").write_text(METHOD.replace("size=2", "size=5"))
    lab.run(*RUN)
    (parent,), _ = in_the_link(lab, client_of)
    accuracy = pd.read_csv(lab.out / "scores.csv").query("metric == 'acc'").value
    assert (parent.data.params["size"], parent.data.metrics["acc_std"]) == ("5", pytest.approx(accuracy.std()))
    assert len(in_the_link(lab, client_of, "seed")[0]) == 4


@pytest.mark.nightly
def test_a_copy_of_the_folder_has_artifacts_of_its_own(lab, client_of):
    lab.run(*RUN)
    original, lab.out = lab.out, shutil.copytree(lab.out, lab.root / "copy")
    before = {path: path.read_bytes() for path in original.glob("mlflow-artifacts/**/*.*")}
    lab.run(*RUN, "--seeds", 2)
    assert {path: path.read_bytes() for path in original.glob("mlflow-artifacts/**/*.*")} == before
    shutil.rmtree(original)
    (parent,), _ = in_the_link(lab, client_of)
    preview = client_of(sqlite_uri(lab.out / "mlflow.db")).download_artifacts(parent.info.run_id, "clustering.tex.txt")
    assert Path(preview).read_text() == (lab.out / "tables/clustering.tex").read_text()


@pytest.mark.nightly
def test_a_deleted_experiment_stays_deleted_and_the_name_can_be_chosen(lab, client_of):
    lab.run(*RUN)
    client = client_of(sqlite_uri(lab.out / "mlflow.db"))
    client.delete_experiment(client.get_experiment_by_name("clustering").experiment_id)
    lab.run(*RUN)
    assert client.get_experiment_by_name("clustering").lifecycle_stage == "deleted"
    assert len(runs_of(client, "clustering (2)")[1]) == 4
    lab.run(*RUN, MLFLOW_EXPERIMENT_NAME="/Users/me/paper")
    assert len(runs_of(client, "/Users/me/paper")[1]) == 4


@pytest.mark.nightly
def test_a_row_has_what_its_fit_chose_and_its_own_figures_alone(lab, client_of):
    network = "ae2nets[encoder=[8],pretrain_steps=2,steps=2,epochs=1]"
    lab.run("run", "--dataset", "tiny.npz", "--method", "cca", "--method", network, "--seeds", 1, "--workers", 1)
    lab.run("report")
    client = client_of(sqlite_uri(lab.out / "mlflow.db"))
    runs = {run.data.tags["method"]: run for run in in_the_link(lab, client_of)[0]}
    figures = {m: {each.path for each in client.list_artifacts(run.info.run_id, "figures")} for m, run in runs.items()}
    assert figures["cca"] == {"figures/time-tiny.png"} == figures[network] - {"figures/convergence-tiny.png"}
    assert len(figures[network]) == 2
    assert runs["cca"].data.params["ridge"] == "[0.0001, 0.0001]"


def test_the_callers_mlflow_settings_are_left_as_they_were(bench, client_of, monkeypatch):
    for name in DEFAULTS.keys() - {"MLFLOW_DISABLE_TELEMETRY", "MLFLOW_MODEL_CATALOG_URI"}:
        monkeypatch.delenv(name)
    before = dict(os.environ), logging.getLogger("mlflow").level, logging.getLogger("urllib3").level
    bench.run("cca", mlflow=True)
    assert (bench.out / "mlflow.db").exists()
    assert (dict(os.environ), logging.getLogger("mlflow").level, logging.getLogger("urllib3").level) == before


@contextmanager
def rate_limited(port):
    """A proxy for the server at that port, which answers two of the requests with 429."""
    requests = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = 429, b"{}"
            if next(requests) not in (0, 12):
                with closing(HTTPConnection("127.0.0.1", port)) as server:
                    server.request(self.command, self.path, body, {"Content-Type": "application/json"})
                    response = server.getresponse()
                    status, answer = response.status, response.read()
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST = do_PUT = relay

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy.server_port
        proxy.shutdown()


def test_the_folders_own_store_holds_what_mlflows_client_would_write(grown, client_of):
    def shown(address):
        client = client_of(address)
        _, children = runs_of(client)
        assert all(run.info.run_id in run.info.artifact_uri and run.info.end_time for run in children)
        return {
            run.info.run_name: (
                run.data.tags | {"mlflow.parentRunId": ""},
                run.data.params,
                run.data.metrics,
                run.inputs.to_dictionary(),
                [(point.step, point.value) for point in client.get_metric_history(run.info.run_id, "objective")],
            )
            for run in children
        }

    other = sqlite_uri(grown.out / "other.db")
    grown.run("report", MLFLOW_TRACKING_URI=other)
    assert shown(sqlite_uri(grown.out / "mlflow.db")) == shown(other)
