"""What is committed in format 1 must open in every later version."""

import tomllib
from pathlib import Path

import benchmark
from benchmark.methods.recipes import SHIPPED, recipe_path
from benchmark.records.manifest import latest, sweeps
from benchmark.studies.suites import SUITES, select

REFERENCE = Path(__file__).parents[1] / "results" / "reference"


def test_the_reference_holds_every_suite_whole():
    for name, run in latest(REFERENCE).items():
        suite = SUITES[name]
        assert all([row.method for row in rows] == suite.methods + suite.extras for rows in run.by_dataset().values())
        assert {len(row.scores) for row in run.rows} == {suite.seeds}
    assert list(latest(REFERENCE)) == [suite.name for suite in select(["all"])]
    assert benchmark.check(REFERENCE, REFERENCE, strict=True).attrs["problems"] == []


def test_each_shipped_recipe_is_the_winner_of_a_sweep_with_the_same_budget():
    found = sweeps(REFERENCE)
    assert len(found) == len(list(SHIPPED.glob("*/*.toml")))
    assert len({(len(sweep.rows), len(sweep.seeds)) for sweep in found}) == 1
    for sweep in found:
        best = max((row for row in sweep.rows if not row.failures), key=lambda row: row.summary(sweep.criterion)[0])
        path = recipe_path(SHIPPED, best.data.name, best.method)
        assert tomllib.loads(path.read_text("utf-8"))["parameters"].items() <= best.parameters.items()
        method = benchmark.method(f"{best.name}[recipe={path}]")
        assert all(
            getattr(method, name) == value
            for name, value in tomllib.loads(path.read_text("utf-8"))["parameters"].items()
        )
