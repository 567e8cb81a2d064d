"""examples/paper, as the README has a newcomer run it."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.benchmark.tables.test_layouts import needs_latex


@needs_latex
@pytest.mark.xdist_group("cluster")  # Groups start first. Last in line, this long test would leave a core idle.
def test_the_example_runs_and_its_paper_compiles(tmp_path):
    source = Path(__file__).parents[1] / "examples" / "paper"
    folder = shutil.copytree(source, tmp_path / "paper", ignore=shutil.ignore_patterns("results", "*.pdf"))
    command = [sys.executable, "-m", "benchmark", "run", "paper/paper.toml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for _ in range(2):
        assert not subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, input=b"").returncode
    assert not re.findall(r"Overfull|undefined", (folder / "paper.log").read_text("latin-1"))
    with closing(sqlite3.connect(folder / "results" / "mlflow.db")) as connection:
        assert {"main", "ablation", "time"} <= {name for (name,) in connection.execute("select name from experiments")}
