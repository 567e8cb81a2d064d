"""The manual's commands, run at a small size, and its links."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from scipy.io import savemat

from benchmark import cli, datasets
from benchmark.models.core.network import Network
from tests.benchmark.workbench import blobs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NEEDS_ANOTHER_MACHINE = {"fetch", "--download", "--scheduler", "ui"}  # or never ends: these are only parsed
RUN_ELSEWHERE = "examples/paper/paper.toml"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = [line for block in blocks(page, "\\w*") for line in block.replace("\\\n", " ").splitlines()]
    return [shlex.split(line, comments=True)[3:] for line in lines if line.startswith("python -m benchmark ")]


@pytest.fixture
def small(bench, monkeypatch):
    """A user's folder, in which the digits have 100 rows and a network trains on two batches."""
    load, batches = datasets.load, Network.batches

    def few_rows(name, **options):
        data = load(name, **options)
        return (
            replace(data, views=tuple(v[::20, :40] for v in data.views), labels=data.labels[::20])
            if name == "handwritten"
            else data
        )

    monkeypatch.setattr(datasets, "load", few_rows)
    monkeypatch.setattr(Network, "batches", lambda self, step, size, total: batches(self, step, size, min(total, 2)))
    monkeypatch.chdir(bench.folder)
    shutil.copytree(ROOT / "examples", "examples")
    Path("DIR").mkdir()
    views, labels = blobs()
    savemat("acm.mat", {"PAP": views[0], "feature": views[1], "PLP": np.eye(60), "label": labels})
    savemat("my_data.mat", {"X1": views[0], "X2": views[1], "y": labels})
    Path("study").mkdir()
    tables = {
        "rna": pd.DataFrame(views[0]),
        "protein": pd.DataFrame(views[1]),
        "clinical": pd.DataFrame({"subtype": labels}),
    }
    for name, table in tables.items():
        table.to_csv(f"study/{name}.csv")
    bench.run("cca", datasets="handwritten", out="results/local")
    shutil.copytree("results/local", "results/reference")
    shutil.copytree("results/local", "results/cluster")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_the_commands_of_a_page_succeed(page, small):
    app = typer.main.get_command(cli.app)
    for words in commands(page):
        if NEEDS_ANOTHER_MACHINE & set(words) or "voc" in words or RUN_ELSEWHERE in words:
            command, rest = app, words
            while hasattr(command, "commands"):
                command, rest = command.commands[rest[0]], rest[1:]
            assert command.make_context(words[0], rest).params
            continue
        smaller = ["--seeds", "1"] * (words[0] in ("run", "sweep", "figures"))
        smaller += ["--no-mlflow"] * (words[0] in ("run", "sweep", "report"))
        smaller += [word for option in ("--trials", "--tune") if option in words for word in (option, "2")]
        assert not app.main([*words, *smaller], standalone_mode=False), words


def test_the_python_example_runs(small, capsys):
    (code,) = blocks(ROOT / "docs" / "your-method.md", "python")
    exec(code, names := {})
    assert names["new_rows"].shape == (50, 20)
    assert names["scores"].attrs["problems"] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
