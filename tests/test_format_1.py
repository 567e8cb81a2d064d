"""tests/format_1 is a results folder that commit 1936b1e wrote. Every later version must open it whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import benchmark
from benchmark.datasets import load
from benchmark.methods.traits import plain
from benchmark.records.manifest import latest, sweeps
from benchmark.records.store import Store

FIXTURE = Path(__file__).with_name("format_1")
RECIPE = "results/recipes/tiny/cca-n_components-2-448797.toml"


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURE, tmp_path / "old"))
    return Path("results")


def test_report_gives_its_scores_tables_and_figures_again(out):
    shutil.rmtree(out / "tables")
    (out / "scores.csv").unlink()
    benchmark.report(out, mlflow=False)
    for name in ["scores.csv", *(f"tables/{suite}.csv" for suite in ("clustering", "classification", "voc", "toy"))]:
        written = pd.read_csv(FIXTURE / "results" / name)
        pd.testing.assert_frame_equal(pd.read_csv(out / name)[written.columns], written)
    drawn = {path.stem for path in out.glob("figures/*.pdf")}
    assert drawn == {"tsne-tiny", "convergence-tiny", "signals-toy", "time-tiny", "time-tagged"}


def test_report_fills_mlflow_with_its_rows_and_its_sweep(out, lab):
    lab.out = out.resolve()
    lab.run("report")
    with closing(sqlite3.connect(out / "mlflow.db")) as connection:
        levels = dict(connection.execute("select value, count(*) from tags where key = 'level' group by value"))
    assert levels == {"summary": 3 + 3 + 2 + 1 + 1, "seed": 9 + 9 + 2 + 2, "trial": 3}


def test_every_stored_fit_and_score_opens(out):
    store = Store(out)
    for manifest in [*latest(out).values(), *sweeps(out)]:
        for row in manifest.rows:
            assert all(fit.array("output").size for fit in store.fits(row.fit_key).values())
            assert set(store.fits(row.fit_key)) == ({0} if row.deterministic else set(row.scores))
            assert {stored.seed for stored in store.read("scores", row.score_key)} >= set(row.scores)


def test_it_passes_check_and_serves_as_the_reference_of_a_new_run(out):
    assert benchmark.check(out, out, strict=True).attrs["problems"] == []
    methods = [row.method for row in latest(out)["clustering"].rows]
    benchmark.run(datasets="tiny.npz", methods=methods, seeds=3, out="new", mlflow=False, workers=1)
    found = benchmark.check("new", out)
    assert found.attrs["problems"] == []
    assert (found.status == "ok").sum() == 3 * 4


def test_its_recipe_gives_the_parameters_that_it_gave(out):
    (row,) = [row for row in latest(out)["clustering"].rows if row.name == "cca"]
    assert row.parameters.items() <= benchmark.method(f"cca[recipe={RECIPE}]").get_params().items()


@pytest.mark.parametrize("header", ["format = 1", ""])
def test_a_recipe_that_leaves_a_parameter_out_means_the_default_of_its_day(out, header):
    """If this fails, a default has changed: give the class the old one in `format_1_defaults`."""
    Path("empty.toml").write_text(header)
    for name, defaults in json.loads(Path("defaults.json").read_text()).items():
        found = plain(benchmark.method(f"{name}[recipe=empty.toml]").get_params())
        assert defaults.items() <= found.items(), name


def test_so_does_one_for_a_users_subclass(out):
    Path("empty.toml").write_text("format = 1")
    Path("sub.py").write_text("from benchmark.baselines.cca import CCA\nclass Mine(CCA):\n    pass\n")
    assert benchmark.method("sub.py:Mine[recipe=empty.toml]").ridge == 1e-4


def test_export_gives_the_clusters_that_it_scored(out):
    index = benchmark.export(out, to="codes")
    assert index.attrs["problems"] == []
    scores = pd.read_csv(out / "scores.csv").query("metric == 'nmi'").merge(index, on=["dataset", "method", "seed"])
    assert len(scores) == 9
    for line in scores.itertuples():
        clusters = np.load(Path("codes", line.path))["clusters"]
        assert 100 * normalized_mutual_info_score(load("tiny.npz").labels, clusters) == pytest.approx(line.value)


def test_export_without_its_data_gives_the_rest_and_asks_for_it(out):
    Path("tiny.npz").rename("moved.npz")
    index = benchmark.export(out, to="codes", datasets="tiny")
    assert "--dataset PATH" in index.attrs["problems"][0]
    assert np.load(Path("codes", index.path[0])).files == ["embedding", "ids"]


def test_its_store_merges_whole(out):
    benchmark.merge(out, "merged")
    for row in (row for manifest in latest(out).values() for row in manifest.rows):
        assert row.stored_fits(Store(Path("merged"))).keys() == row.stored_fits(Store(out)).keys()
