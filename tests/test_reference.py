"""The committed reference run, its study and the shipped recipes agree with each other."""

import tomllib
from itertools import product
from pathlib import Path

import benchmark
from benchmark.methods.recipes import SHIPPED, recipe_path
from benchmark.records.manifest import latest, sweeps
from benchmark.studies.study import Options
from benchmark.studies.study_file import read_study
from benchmark.studies.suites import SUITES

REFERENCE = Path(__file__).parents[1] / "results" / "reference"


def test_the_reference_holds_every_table_of_its_study_whole():
    runs = latest(REFERENCE)
    exhibits = read_study(REFERENCE.with_suffix(".toml"), Options([], [], [], [], None, [], None, None, None)).exhibits
    assert list(runs) == [exhibit.suite.table_name for exhibit in exhibits]
    assert set(SUITES) <= set(runs)
    for exhibit, run in zip(exhibits, runs.values(), strict=True):
        suite = exhibit.suite
        methods = [each.given for each in exhibit.methods] or suite.methods + suite.extras
        datasets = {each.given for each in exhibit.datasets} or set(suite.datasets)
        datasets.discard("voc07")
        blocks = {(data.name, data.missing) for data in run.by_dataset()}
        assert blocks == set(product(datasets, suite.missing or [0]))
        assert all([row.method for row in rows] == methods for rows in run.by_dataset().values())
        assert {len(row.scores) for row in run.rows} == {suite.seeds}
    assert benchmark.check(REFERENCE, REFERENCE, strict=True).attrs["problems"] == []


def test_each_shipped_recipe_is_the_winner_of_a_sweep_with_the_one_budget():
    found = sweeps(REFERENCE)
    assert len(found) == len(list(SHIPPED.glob("*/*.toml")))
    assert {len(sweep.rows) for sweep in found} == {20}
    assert len({len(sweep.seeds) for sweep in found}) == 1
    for sweep in found:
        best = max((row for row in sweep.rows if not row.failures), key=lambda row: row.summary(sweep.criterion)[0])
        path = recipe_path(SHIPPED, best.data.name, best.method)
        assert tomllib.loads(path.read_text("utf-8"))["parameters"].items() <= best.parameters.items()
        method = benchmark.method(f"{best.name}[recipe={path}]")
        assert all(
            getattr(method, name) == value
            for name, value in tomllib.loads(path.read_text("utf-8"))["parameters"].items()
        )
