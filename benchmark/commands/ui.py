"""`ui`: MLflow's pages on a run's store, for this machine alone."""

import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmark.messages import UsageError, say
from benchmark.tracking.addresses import VIEW_TAG, sqlite_uri
from benchmark.tracking.tracker import DEFAULTS, Tracker

HOST = "127.0.0.1"
# By default MLflow starts four servers and a job runner, which take six times the memory.
LIGHT = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
LEVELS = {"summary": "", "seed": ", each seed", "trial": ", each trial"}


def serve(out: Path, port: int) -> None:
    """Returns only by an exception: Ctrl-C, or the server's end."""
    database = out.expanduser() / "mlflow.db"
    if not database.is_file():
        raise UsageError(
            f"There is no {database}. Name the --out of a run that logged to it, as `run` does by default."
        )
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise UsageError(f"Port {port} is taken or not allowed: choose another with --port.") from error
    with closing(Tracker(database.parent, address="")) as tracker:  # the folder may have moved, or be behind
        tracker.everything()
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", sqlite_uri(database)]
    # The user's own MLflow settings name other stores, and their folder may hold modules that shadow a library.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(command, cwd=empty, env=environment | DEFAULTS | LIGHT, stdout=log, stderr=log)
        family = [psutil.Process(server.pid)]
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.poll() is None:
                family += family[0].children(recursive=True)  # they outlive a server that is killed
                say("\n".join(["MLflow is ready, and Ctrl-C stops it.", *_links(database, f"http://{HOST}:{port}")]))
            server.wait()
        finally:
            with suppress(psutil.NoSuchProcess):
                family += family[0].children(recursive=True)
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            server.wait()
        log.seek(0)
        raise UsageError(f"MLflow stopped: {''.join(log.readlines()[-3:]).strip()}")


def _links(database: Path, home: str) -> list[str]:
    """Each table's saved views. MLflow's own front page leads to traces, of which there are none."""
    query = """SELECT experiment_id, key FROM experiment_tags JOIN experiments USING (experiment_id)
        WHERE lifecycle_stage = 'active' AND key LIKE ? ORDER BY experiment_tags.rowid"""
    with closing(sqlite3.connect(database)) as connection:
        found = connection.execute(query, [f"{VIEW_TAG}%"]).fetchall()
    links = []
    for experiment, key in found:
        view = key.removeprefix(VIEW_TAG)
        table, _, level = view.rpartition("-")
        if level in LEVELS:
            page = f"{home}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={view}"
            links.append(f"{table}{LEVELS[level]}: {page}")
    return links


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
