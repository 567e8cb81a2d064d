import shlex
import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmark import UsageError, cli
from benchmark.atomic import write_text
from benchmark.datasets import from_arrays, load
from benchmark.methods import recipes
from benchmark.methods.registry import read_spec
from benchmark.records.manifest import latest, sweeps
from benchmark.studies import cells
from benchmark.studies.suites import SUITES
from tests.benchmark.commands.test_run import tagged
from tests.benchmark.workbench import PLUGIN, blobs


def plan(text, dataset, suite):
    return cells.plan(read_spec(text), dataset, suite)


@pytest.mark.parametrize("sampler", ["random", "tpe"])
def test_trials_depend_on_the_seed_alone(bench, sampler):
    options = {"trials": 11, "seeds": 1, "sampler": sampler}
    unbroken = bench.sweep(bench.plugin, **options, out=bench.folder / "unbroken", workers=2)
    bench.stop_after = 5
    with pytest.raises(KeyboardInterrupt):
        bench.sweep(bench.plugin, **options)
    bench.stop_after = None
    pd.testing.assert_frame_equal(bench.sweep(bench.plugin, **options | {"trials": 9}), unbroken.head(9))
    assert len(bench.fitted) == 4
    pd.testing.assert_frame_equal(bench.sweep(bench.plugin, **options), unbroken)
    assert len(bench.fitted) == 2
    assert not bench.sweep(bench.plugin, **options, seed=1).equals(unbroken)


def test_the_winner_is_a_recipe_that_run_accepts_and_the_caption_describes(bench):
    trials = bench.sweep(bench.plugin, trials=6)
    assert trials.noise[0] == 0.3  # the untuned method
    assert len(set(bench.fitted)) == 3 and min(bench.fitted) >= 30
    bench.run(f"{bench.plugin}[recipe={trials.attrs['recipe']}]")
    (row,) = latest(bench.out)["clustering"].rows
    assert row.title == "Noisy [tuned]"
    assert row.parameters == trials.loc[trials.acc.idxmax(), ["noise", "view"]].to_dict()
    assert "the best of 6 trials of random search, by ACC against the labels" in bench.text("tables/clustering.md")


def test_a_failed_or_refused_trial_does_not_end_the_sweep(bench):
    (bench.folder / "mine.py").write_text(PLUGIN.replace("[0, 1]", "[0, 7]"))
    trials = bench.sweep(bench.plugin, trials=8, seeds=1)
    assert trials.acc.isna().tolist() == (trials.view == 7).tolist() != [False] * 8
    assert trials.attrs["problems"] == []
    refused = bench.sweep("dcca[batch_size=11,epochs=1]", trials=4, seeds=1)
    assert refused.acc.isna().tolist() == (refused.n_components >= 11).tolist() != [False] * 4


def test_given_parameters_stay_fixed(bench):
    trials = bench.sweep(f"{bench.plugin}[view=1]", trials=4, seeds=1)
    assert {row.parameters["view"] for row in sweeps(bench.out)[0].rows} == {1}
    assert tomllib.loads(trials.attrs["recipe"].read_text())["parameters"]["view"] == 1


def test_unlabelled_data_is_tuned_by_the_label_free_criterion(bench):
    data = from_arrays(blobs()[0])
    with pytest.raises(UsageError, match="--criterion trustworthiness"):
        bench.sweep(bench.plugin, dataset=data)
    trials = bench.sweep(f"{bench.plugin}[view=0]", dataset=data, trials=8, seeds=1, criterion="trustworthiness")
    assert trials.noise.corr(trials.trustworthiness, "spearman") < -0.8


def test_tune_gives_every_method_the_same_budget_and_leaks_no_trial(bench):
    frame = bench.run(bench.plugin, "cca", tune=4, suite=["clustering", "classification"])
    assert [len(sweep.rows) for sweep in sweeps(bench.out)] == [4, 4]
    assert set(frame.seed) == {0, 1, 2}
    best = {s.rows[0].method: max(s.rows, key=lambda row: row.summary("acc")[0]).parameters for s in sweeps(bench.out)}
    assert {row.method: row.parameters for row in latest(bench.out)["classification"].rows} == best


def test_a_sweep_for_the_ap_table_never_sees_the_test_rows(bench):
    data, options = tagged(), {"trials": 2, "seeds": 1}
    first = bench.sweep("odae[steps=2]", dataset=data, **options)
    assert 500 <= first.private[1][-1] <= 700
    other = replace(
        tagged(True), views=tuple(view * np.where(data.train, 1, 9)[:, None].astype(view.dtype) for view in data.views)
    )
    pd.testing.assert_frame_equal(bench.sweep("odae[steps=2]", dataset=other, **options), first)
    assert bench.fitted == []


def test_a_shipped_recipe_is_the_default_on_its_card_and_on_the_same_arrays(bench, monkeypatch):
    digits, suite = load("handwritten"), SUITES["clustering"]
    winner = tomllib.loads(bench.sweep("cca", dataset="handwritten", trials=3, seeds=1).attrs["recipe"].read_text())
    monkeypatch.setattr(recipes, "SHIPPED", bench.out / "recipes")
    assert winner["parameters"] and winner["parameters"].items() <= plan("cca", digits, suite).parameters.items()
    assert plan("cca[recipe=default]", digits, suite).parameters["ridge"] == "auto"
    assert plan("cca", from_arrays(digits.views[::-1], digits.labels), suite).choice == "untuned defaults"
    same_arrays = from_arrays([view.astype(float) for view in digits.views], digits.labels)
    assert plan("cca", same_arrays, suite).parameters == plan("cca", digits, suite).parameters
    assert plan("ae2nets", same_arrays, suite).choice == plan("ae2nets", digits, suite).choice
    assert "other features of the same dataset" in plan("cca", replace(digits, views=digits.views[::-1]), suite).choice
    assert plan("ae2nets", digits, suite).choice.startswith("the fixed recipe “paper”, picked with the labels")


def test_a_hand_written_recipe_is_read_and_checked(bench):
    path = bench.folder / "my recipe.toml"
    path.write_text("\ufeffn_components = 2\r\n", "utf-8")
    bench.run(f"cca[recipe={path}]")
    assert latest(bench.out)["clustering"].rows[0].parameters["n_components"] == 2
    for text, message in [
        ("n_componets = 2", "Did you mean n_components"),
        ('method = "pca"', "is for pca"),
        ("=", "cannot be read"),
    ]:
        path.write_text(text)
        with pytest.raises(UsageError, match=message):
            bench.run(f"cca[recipe={path}]")


def test_a_space_may_hold_numpy_numbers_but_no_objects(bench):
    (bench.folder / "mine.py").write_text(PLUGIN.replace("[0, 1]", "np.arange(2)"))
    assert set(bench.sweep(bench.plugin, trials=6, seeds=1).view) == {0, 1}
    (bench.folder / "mine.py").write_text(PLUGIN.replace("[0, 1]", "[min, max]"))
    with pytest.raises(UsageError, match="only numbers, text and lists"):
        bench.sweep(bench.plugin)


def test_tpe_leaves_a_region_in_which_trials_fail(bench):
    failing = "        assert self.noise < 0.5 and self.view == 0\n        rows = views"
    (bench.folder / "mine.py").write_text(PLUGIN.replace("        rows = views", failing))
    assert bench.sweep(bench.plugin, trials=40, seeds=1, sampler="tpe").acc.tail(20).isna().mean() < 0.5


def test_a_recipe_holds_every_parameter_and_a_command_that_can_be_pasted(bench):
    (bench.folder / "mine.py").write_text(PLUGIN.replace("view=0,", "view=0, gain=2, shape=(1, 2), rule=max,"))
    path = bench.sweep(bench.plugin, trials=2, seeds=1).attrs["recipe"]
    recipe = tomllib.loads(path.read_text())
    assert (recipe["format"], recipe["parameters"].keys()) == (2, {"noise", "view", "gain"})
    words = shlex.split(recipe["sweep"]["command"])[3:]
    assert not cli.app([*words, "--out", str(bench.folder / "again"), "--no-mlflow"], standalone_mode=False)
    assert next(bench.folder.glob("again/recipes/*/*")).read_text() == path.read_text()


def test_a_sweep_keeps_the_recipe_that_it_replaces(bench, capsys):
    before = bench.sweep(bench.plugin, trials=4, seeds=1).attrs["recipe"].read_text()
    bench.sweep(bench.plugin, trials=2, seeds=1)
    (kept,) = bench.out.glob("replaced/*/recipes/*/*.toml")
    assert kept.read_text() == before and str(kept.parents[2]) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spec", "row"),
    [
        ("svm2k[variant=1,epsilon=0.1]", "svm2k[variant=1]"),
        ("svm2k[epsilon=0.1]", "svm2k[variant=0]"),
        ("odae[noise=0,steps=0]", "odae[steps=0]"),
        ("odae[steps=5]", "odae"),
    ],
)
def test_a_changed_row_keeps_the_recipe_of_the_row_that_it_changes(spec, row, tmp_path, monkeypatch):
    monkeypatch.setattr(recipes, "SHIPPED", tmp_path)
    suite, data = SUITES["voc"], replace(tagged(), name="corel5k", has_card=True)
    for number, each in enumerate(suite.methods + suite.extras):
        write_text(
            recipes.recipe_path(tmp_path, "corel5k", each), f"{'epochs' if 'svm' in each else 'shared'} = {number}"
        )
    assert plan(spec, data, suite).choice.startswith(
        plan(row, data, suite).choice.removesuffix(", then changed as shown")
    )


def test_untuned_gives_every_method_its_defaults_and_the_run_offers_it_beside_an_untuned_class(bench, capsys):
    bench.run("cca", bench.plugin, datasets="handwritten", seeds=1)
    fair, tuned = [shlex.split(line)[3:] for line in capsys.readouterr().err.splitlines() if line.startswith("python")]
    assert tuned[tuned.index("--tune") + 1] == "20"
    assert not cli.app([*fair, "--no-mlflow"], standalone_mode=False)
    assert "fair" not in capsys.readouterr().err
    assert set(pd.read_csv(bench.out / "scores.csv").recipe) == {"untuned defaults"}
    assert latest(bench.out)["clustering"].rows[0].parameters["n_components"] == 10
