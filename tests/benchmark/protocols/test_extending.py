"""A new protocol is one file and a suite, and a new metric is one entry."""

import sys
import tomllib
from dataclasses import replace

import pandas as pd
import pytest

import benchmark
from benchmark import protocols
from benchmark.protocols.clustering import PROTOCOL, Clustering
from benchmark.protocols.metrics import Metric
from benchmark.records.manifest import latest
from benchmark.studies.suites import SUITES, read_suite
from tests.benchmark.lab import ROOT
from tests.test_docs import blocks


@pytest.fixture
def errors(monkeypatch):
    """The clustering suite with one more metric, of which less is better."""
    metric = Metric("error", "Error", lambda outcome: 100 - outcome.neighbour_accuracy[50], lower_is_better=True)
    monkeypatch.setattr(Clustering, "metrics", (*Clustering.metrics, metric))
    monkeypatch.setitem(SUITES, "clustering", replace(SUITES["clustering"], metrics=[PROTOCOL.metric("error")]))


def test_the_lowest_is_bold_and_the_others_are_marked(bench, errors):
    bench.run(f"{bench.plugin}[noise=3]", f"{bench.plugin}[noise=0.01]", seeds=8)
    benchmark.report(bench.out, marks=True, mlflow=False)
    noisy, clean = bench.text("tables/clustering.md").splitlines()[2:4]
    assert ("**" in noisy, "†" in noisy, "**" in clean, "†" in clean) == (False, True, True, False)


def test_a_sweep_picks_the_lowest(bench, errors):
    trials = bench.sweep(bench.plugin, trials=6, seeds=1, criterion="error")
    assert trials.error.min() < trials.error.max()
    assert f"best_trial = {trials.error.idxmin()}\n" in trials.attrs["recipe"].read_text()


def test_check_fails_on_a_rise_and_not_on_a_fall(bench, errors):
    bench.run(bench.plugin, seeds=5, out=bench.folder / "good")
    (bench.folder / "offsets.py").write_text("OFFSET = [[9 * row] for row in range(60)]\n")
    bench.run(bench.plugin, seeds=5, out=bench.folder / "bad")
    assert "Dropped" in benchmark.check(bench.folder / "bad", bench.folder / "good").attrs["problems"][0]
    assert benchmark.check(bench.folder / "good", bench.folder / "bad").attrs["problems"] == []


def test_the_manuals_protocol_is_run_tuned_reported_and_checked(bench, monkeypatch, request):
    page = ROOT / "docs" / "architecture.md"
    (code,) = [block for block in blocks(page, "python") if "PROTOCOL" in block]
    (suite,) = [tomllib.loads(block)["probe"] for block in blocks(page, "toml") if "[probe]" in block]
    (bench.folder / "probe.py").write_text(code)
    monkeypatch.setattr(protocols, "__path__", [*protocols.__path__, str(bench.folder)])
    request.addfinalizer(lambda: sys.modules.pop("benchmark.protocols.probe"))
    monkeypatch.setitem(SUITES, "probe", read_suite("probe", suite))

    bench.run("cca")
    frame = bench.run("cca", suite="probe")
    assert bench.fitted == []  # it shares the fit of the clustering protocol
    assert frame.value.between(0, 20).all()
    bench.run("cca", suite="probe", tune=2)
    assert "best of 2 trials" in latest(bench.out)["probe"].rows[0].choice
    assert "Linear probe" in benchmark.report(bench.out, mlflow=False).read_text("utf-8")
    assert list(pd.read_csv(bench.out / "tables/probe.csv").columns[2:4]) == ["Error", "Error std"]
    assert benchmark.check(bench.out, bench.out).attrs["problems"] == []
