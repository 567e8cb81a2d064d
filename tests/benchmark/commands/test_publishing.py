"""No table is lost, and no name means two things."""

import shlex

import pandas as pd
import pytest

import benchmark
from benchmark import cli
from benchmark.records.manifest import latest
from tests.benchmark.workbench import PLUGIN, blobs

BOTH = ["clustering", "classification"]
FILES = ["tables/clustering.tex", "manifests/clustering.json", "scores.csv"]


def test_a_replaced_table_is_kept_where_the_run_says_and_can_be_reported(bench, capsys):
    bench.run("cca", bench.plugin)
    before = list(map(bench.text, FILES))
    bench.run("cca", bench.plugin)
    assert not (bench.out / "replaced").exists()
    benchmark.report(bench.out, mlflow=False)
    bench.run(f"{bench.plugin}[noise=1]")
    assert not (bench.out / "report.html").exists()
    (kept,) = (bench.out / "replaced").iterdir()
    assert str(kept) in capsys.readouterr().err
    assert [(kept / name).read_text("utf-8") for name in FILES] == before
    assert "CCA" in benchmark.report(kept, mlflow=False).read_text("utf-8")


def test_a_run_with_no_score_replaces_nothing(bench):
    bench.run("cca")
    before = list(map(bench.text, FILES))
    assert bench.run(f"{bench.plugin}[view=7]").attrs["problems"]
    assert list(map(bench.text, FILES)) == before


CHANGES = {
    "code": lambda bench: (bench.folder / "offsets.py").write_text("OFFSET = 1\n") and {},
    "data": lambda bench: bench.save(*blobs(seed=1)) or {},
    "parameters": lambda bench: {"tune": 6},
}


@pytest.mark.parametrize("change", CHANGES)
def test_tables_from_before_and_after_a_change_never_stand_together(bench, change, capsys):
    bench.run(bench.plugin, suite=BOTH)
    bench.run(bench.plugin, **CHANGES[change](bench))
    assert set(pd.read_csv(bench.out / "scores.csv").table) == {"clustering"} == set(latest(bench.out))
    assert not (bench.out / "tables/classification.tex").exists()
    assert next(bench.out.glob("replaced/*/tables/classification.tex"))
    (hint,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("python -m")]
    assert not cli.app([*shlex.split(hint)[3:], "--no-mlflow"], standalone_mode=False)
    assert "classification" in latest(bench.out)


def test_other_seeds_or_other_methods_leave_the_other_table(bench):
    bench.run(bench.plugin, suite=BOTH)
    bench.run(bench.plugin, "cca", seeds=2)
    assert list(latest(bench.out)) == BOTH


def test_a_class_that_fixes_its_own_seed_is_not_captioned_as_many_trainings(bench, capsys):
    bench.run(bench.plugin)
    assert "same output" not in bench.text("tables/clustering.md") + capsys.readouterr().err
    (bench.folder / "mine.py").write_text(PLUGIN.replace("default_rng(self.random_state)", "default_rng(42)"))
    bench.run(bench.plugin, "cca")
    assert "gave the same output, and only the scoring is re-seeded: Noisy." in bench.text("tables/clustering.md")
    assert "fixes its own seed" in capsys.readouterr().err


def test_every_file_with_a_score_says_how_the_parameters_were_chosen(bench):
    bench.run("cca", datasets="handwritten", seeds=1)
    benchmark.report(bench.out, mlflow=False)
    for path in [bench.out / "scores.csv", *bench.out.glob("tables/*")]:
        assert "the best of 20 trials" in path.read_text("utf-8"), path.name


def test_studies_in_other_folders_keep_their_tables_in_one_folder_of_results(bench):
    for name, file in [("one", "paper"), ("two", "ablation"), ("three", "paper")]:
        (study := bench.folder / name / f"{file}.toml").parent.mkdir()
        study.write_text(f'seeds = 1\n[datasets]\nBlobs = "../blobs.npz"\n[methods]\nCCA = "cca"\n[tables.{name}]\n')
        benchmark.run(study, out=bench.out, mlflow=False)
    assert set(latest(bench.out)) == {"one", "two", "three"}
