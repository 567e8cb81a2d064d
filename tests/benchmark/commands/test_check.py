from dataclasses import replace

import numpy as np
import pytest

import benchmark
from benchmark import cli
from benchmark.tables.drops import compare
from tests.benchmark.synthetic import ap_row, data, folder, row, run


def scores(rng, seeds):
    """Like k-means: a few optima, one of them rare. Beside it, a smooth metric and a constant one."""
    acc = rng.choice([92, 82, 70], seeds, p=[0.55, 0.4, 0.05]) + rng.normal(0, 0.5, seeds)
    rare = rng.choice([85, 70], seeds, p=[0.95, 0.05])
    return {"acc": acc, "nmi": rng.normal(80, 3, seeds), "f": rare, "ri": [95.0] * seeds}


def many(rng, seeds, rows=10):
    return run([row(f"m{index}", values=scores(rng, seeds)) for index in range(rows)])


def statuses(measured, reference):
    return [each.status for each in compare({measured.suite: measured}, {reference.suite: reference})]


def problems(tmp_path, measured, reference, **options):
    out, against = folder(tmp_path / "out", *measured), folder(tmp_path / "reference", *reference)
    return benchmark.check(out, against, **options).attrs["problems"]


@pytest.mark.parametrize(("seeds", "known"), [(2, 30), (3, 30), (3, 3), (30, 30)])
def test_fresh_seeds_seldom_raise_a_false_alarm(seeds, known):
    rng = np.random.default_rng(0)
    assert sum("dropped" in statuses(many(rng, seeds), many(rng, known)) for _ in range(60)) <= 2


@pytest.mark.parametrize(("seeds", "known"), [(1, 30), (2, 30), (3, 3), (30, 30)])
def test_a_method_at_chance_is_caught_and_no_other(seeds, known):
    rng = np.random.default_rng(1)
    measured = many(rng, seeds)
    measured.rows[0] = row("m0", values={metric: rng.normal(12, 1, seeds) for metric in scores(rng, 1)})
    assert statuses(measured, many(rng, known)) == ["dropped"] * 4 + ["ok"] * 36


@pytest.mark.parametrize(("shift", "status"), [(-1.5, "ok"), (-3, "dropped"), (30, "ok")])
def test_a_constant_cell_may_move_by_rounding_or_rise(shift, status):
    assert statuses(run([row(values={"acc": [60 + shift] * 30})]), run([row(values={"acc": [60] * 30})])) == [status]


def test_in_the_toy_table_a_rise_of_the_noise_is_the_drop():
    reference, measured = (run([row(values={"x": [x] * 10, "c": [x] * 10})], "toy") for x in (0.5, 0.9))
    assert statuses(measured, reference) == ["ok", "dropped"]
    assert statuses(reference, measured) == ["dropped", "ok"]


@pytest.mark.parametrize(("shift", "status"), [(-0.01, "ok"), (-0.1, "dropped")])
def test_the_ap_table_is_tested_over_its_classes(shift, status):
    aps, noise = np.linspace(0.3, 0.8, 20), np.random.default_rng(0).normal(shift, 0.04, 20)
    assert statuses(run([ap_row("odae", aps + noise)], "voc"), run([ap_row("odae", aps)], "voc")) == [status]


@pytest.mark.parametrize(
    "cca", [[], [row("cca", failures={3: "NaN"})], [row("cca", values={"nmi": [80]})]], ids=["row", "seed", "metric"]
)
def test_a_missing_cell_fails(tmp_path, cca):
    (problem,) = problems(tmp_path, [run([row(), *cca])], [run([row(), row("cca")])])
    assert problem.startswith("Missing: clustering, cca on handwritten")


def test_other_data_is_listed_and_not_compared(tmp_path, capsys):
    other = row(on=data("orl", digest="other"), values={"acc": [1, 2, 3]})
    assert not problems(tmp_path, [run([row(), other])], [run([row(), row(on=data("orl")), row("cca", data("orl"))])])
    assert "No reference for the same data and method: clustering, orl: ae2nets." in capsys.readouterr().out


def test_what_was_never_run_is_listed_and_fails_only_if_strict(tmp_path, capsys):
    reference = [run([row(), row(on=data("cub"))]), run([row()], "classification")]
    assert not problems(tmp_path, [run([row()])], reference)
    assert capsys.readouterr().out.count("Not run") == 2
    assert len(problems(tmp_path, [run([row()])], reference, strict=True)) == 2


def test_comparing_nothing_is_no_pass(tmp_path):
    assert "Nothing was compared" in problems(tmp_path, [run([row(on=data("cub"))])], [run([row()])])[0]


def test_the_command_exits_0_1_or_2(tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    good = run([row()])
    folder(tmp_path / "good", good), folder(tmp_path / "bad", replace(good, rows=[row(values={"acc": [9, 10, 11]})]))
    for out, code in (("good", 0), ("bad", 1), ("absent", 2)):
        options = ["--out", str(tmp_path / out), "--against", str(tmp_path / "good")]
        monkeypatch.setattr("sys.argv", ["mvbench", "check", *options])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert stop.value.code == code


@pytest.mark.parametrize(("images", "status"), [("same", "dropped"), ("", "dropped"), ("other", "no reference")])
def test_features_rebuilt_from_the_same_images_are_compared_whatever_their_rounding(images, status):
    reference = row(on=data("orl", rebuilt=True, images=images))
    measured = row(on=data("orl", rebuilt=True, images="same", digest="other"), values={"acc": [1, 2, 3]})
    assert statuses(run([measured]), run([reference]))[0] == status


def test_under_strict_a_reference_that_nothing_was_compared_with_fails(tmp_path):
    measured = [run([row(), row(on=data("orl", digest="other"))])]
    (problem,) = problems(tmp_path, measured, [run([row(), row(on=data("orl"))])], strict=True)
    assert "orl" in problem
