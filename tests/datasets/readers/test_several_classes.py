"""A user's own file for the AP table."""

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import benchmark
from benchmark.datasets import DataError, load

GENERATOR = np.random.default_rng(0)
MARKS = (GENERATOR.random((120, 12)) < 0.25).astype(int)
IMAGE = MARKS @ GENERATOR.normal(size=(12, 30)) + 0.3 * GENERATOR.normal(size=(120, 30))
TEXT = MARKS @ GENERATOR.normal(size=(12, 20)) + 0.3 * GENERATOR.normal(size=(120, 20))
ONE_EACH = np.eye(12, dtype=int)[np.arange(120) % 12]


def saved(path, form="{}_{}", parts=("train", "test"), **variables):
    pieces = np.array_split(np.arange(120), [80] if len(parts) == 2 else [50, 80])
    split = {
        form.format(name, part): change(value[rows])
        for name, (value, change) in variables.items()
        for part, rows in zip(parts, pieces, strict=True)
    }
    savemat(path / "mine.mat", split)
    return path / "mine.mat"


def plain(value):
    return value, np.asarray


FORMS = {
    "0 and 1": {"I": plain(IMAGE), "T": plain(TEXT), "labels": plain(MARKS)},
    "L, as in cross-modal retrieval": {"I": plain(IMAGE), "T": plain(TEXT), "L": plain(MARKS), "parts": ("tr", "te")},
    "Y, in −1 and 1": {"X1": plain(IMAGE), "X2": plain(TEXT), "Y": plain(2 * MARKS - 1)},
    "in columns": {"I": (IMAGE, np.transpose), "T": (TEXT, np.transpose), "gt": (MARKS, np.transpose)},
    "sparse": {"I": plain(IMAGE), "T": plain(TEXT), "Label": (1.0 * MARKS, sparse.csc_array), "form": "{1}_{0}"},
    "trainval": {"I": plain(IMAGE), "T": plain(TEXT), "L": plain(MARKS), "parts": ("trainval", "test")},
    "three parts": {"I": plain(IMAGE), "T": plain(TEXT), "L": plain(MARKS), "parts": ("train", "val", "test")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_split_and_classes(form, tmp_path):
    data = load(saved(tmp_path, **FORMS[form]))
    np.testing.assert_array_equal(data.labels, 2 * MARKS - 1)
    np.testing.assert_array_equal(data.train, np.arange(120) < 80)
    np.testing.assert_array_equal(np.hstack(data.views), np.hstack([IMAGE, TEXT]))


def test_a_zero_between_minus_one_and_one_leaves_the_row_out(tmp_path):
    marks = 2 * MARKS - 1
    marks[100, 3] = 0
    data = load(saved(tmp_path, I=plain(IMAGE), T=plain(TEXT), L=plain(marks)))
    np.testing.assert_array_equal(data.labels, marks)
    assert any("difficult" in note for note in data.notes)


def test_a_tag_that_is_one_of_the_classes_is_no_feature(tmp_path):
    data = load(saved(tmp_path, I=plain(IMAGE), T=plain(np.hstack([TEXT, MARKS[:, [4]]])), L=plain(MARKS)))
    np.testing.assert_array_equal(data.views[1], TEXT)


def test_parts_with_other_classes_are_refused(tmp_path):
    path = saved(tmp_path, I=plain(IMAGE), T=plain(TEXT), L=(MARKS, lambda part: part[:, : len(part) // 8]))
    with pytest.raises(DataError, match="other classes in one part"):
        load(path)


def test_several_classes_without_a_split_are_refused_with_the_way_out(tmp_path):
    savemat(tmp_path / "whole.mat", {"I": IMAGE, "T": TEXT, "labels": MARKS})
    with pytest.raises(DataError, match="save a training and a test part"):
        load(tmp_path / "whole.mat")


def test_one_class_a_row_scores_alike_as_a_vector_and_as_a_table_and_also_clusters(tmp_path, capsys):
    views = {"I": plain(IMAGE + 3 * ONE_EACH @ IMAGE[:12]), "T": plain(TEXT)}
    options = {"methods": ["concat", "featconcat"], "seeds": 1, "workers": 1, "mlflow": False, "out": tmp_path / "out"}
    found = []
    for labels in (ONE_EACH.argmax(1), ONE_EACH):
        scores = benchmark.run(["voc", "clustering"], datasets=saved(tmp_path, **views, L=plain(labels)), **options)
        found.append(scores.groupby(["method", "metric"]).value.mean())
    assert found[0].equals(found[1])
    assert found[0]["concat", "map"] > 0.5 and found[0]["featconcat", "acc"] > 50  # chance is 1 in 12
    assert "tests on the last 40 rows, and takes T for the tags" in capsys.readouterr().err


def test_several_classes_run_in_the_ap_table_alone(tmp_path):
    options = {"datasets": saved(tmp_path, **FORMS["0 and 1"]), "out": tmp_path / "out", "mlflow": False, "workers": 1}
    assert benchmark.run("voc", methods="tags", **options).query("metric == 'map'").value.mean() > 0.7
    with pytest.raises(benchmark.UsageError, match="takes data with one class a sample: use --suite voc"):
        benchmark.run("clustering", **options)


@pytest.mark.parametrize("name", ["labels", "digit"])
def test_a_view_of_0_and_1_called_y_does_not_displace_the_labels(name, tmp_path):
    classes = np.arange(120) % 3
    data = load(saved(tmp_path, X=plain(IMAGE), Z=plain(TEXT), Y=plain(MARKS), **{name: plain(classes)}))
    assert data.view_names == ("X", "Y", "Z")
    np.testing.assert_array_equal(data.labels, classes)


def test_a_view_called_lab_stands_beside_the_table_which_may_be_named_with_its_part(tmp_path):
    path = saved(tmp_path, Lab=plain(IMAGE), T=plain(TEXT), labels=plain(MARKS))
    assert load(path).view_names == ("Lab", "T")
    assert load(path, labels="labels_train").digest == load(path).digest


@pytest.mark.parametrize(("rows", "cause"), [(np.s_[80:], "−1 in one part"), (np.s_[::100], "more 0 than −1")])
def test_a_coding_that_can_be_read_in_two_ways_is_refused(rows, cause, tmp_path):
    marks = MARKS.copy()
    marks[rows] = 2 * marks[rows] - 1
    with pytest.raises(DataError, match=cause):
        load(saved(tmp_path, I=plain(IMAGE), T=plain(TEXT), L=plain(marks)))


def test_trainval_takes_the_place_of_train_and_val(tmp_path):
    parts = {"trainval": np.s_[:80], "train": np.s_[:50], "val": np.s_[50:80], "test": np.s_[80:]}
    whole = {"I": IMAGE, "T": TEXT, "L": MARKS}
    np.savez(tmp_path / "four.npz", **{f"{name}_{part}": whole[name][parts[part]] for name in whole for part in parts})
    assert load(tmp_path / "four.npz").digest == load(saved(tmp_path, **FORMS["trainval"])).digest


def test_more_classes_than_rows_are_told_by_the_side_that_the_parts_share(tmp_path):
    marks = (GENERATOR.random((120, 100)) < 0.2).astype(int)
    np.testing.assert_array_equal(
        load(saved(tmp_path, I=plain(IMAGE), T=plain(TEXT), L=plain(marks))).labels > 0, marks
    )


def test_a_blank_row_of_a_one_hot_table_is_unlabelled(tmp_path):
    path = saved(tmp_path, I=plain(IMAGE), T=plain(TEXT), L=plain(ONE_EACH * (np.arange(120) != 7)[:, None]))
    with pytest.raises(DataError, match="rows 8"):
        load(path)
    assert load(path, unlabelled="drop").saved_split.sum() == 79
    assert load(path, classes="literal").labels[7].tolist() == [-1] * 12


def test_leaks_are_judged_on_the_rows_that_count_and_not_by_a_class_of_one_row(tmp_path):
    marks = 2 * MARKS - 1
    marks[:10, 4] = 0
    marks[:, 5] = np.where(np.arange(120) == 9, 1, -1)
    text = np.c_[TEXT, np.arange(120) == 9]
    data = load(saved(tmp_path, I=plain(IMAGE), T=plain(np.c_[text, MARKS[:, 4]]), L=plain(marks)))
    np.testing.assert_array_equal(data.views[1], text)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ids": plain(np.arange(120) % 100)}, "a training row and of a test row"),
        ({"L": plain(MARKS * (np.arange(120) < 80)[:, None])}, "no test row has a class"),
    ],
)
def test_a_test_part_that_cannot_test_is_refused(changes, cause, tmp_path):
    path = saved(tmp_path, **FORMS["L, as in cross-modal retrieval"] | changes)
    with pytest.raises(benchmark.UsageError, match=cause):
        benchmark.run("voc", datasets=path, methods="tags", out=tmp_path / "out", mlflow=False)


def test_a_sweep_for_the_ap_table_sees_the_training_part_alone(tmp_path):
    options = {"trials": 2, "seeds": 1, "criterion": "map", "out": tmp_path / "out", "mlflow": False, "workers": 1}
    found = []
    for test_rows in (IMAGE[80:], IMAGE[:40]):
        path = saved(tmp_path, I=plain(np.vstack([IMAGE[:80], test_rows])), T=plain(TEXT), L=plain(ONE_EACH))
        found.append(benchmark.sweep(path, "mkl", **options)["map"].tolist())
    assert found[0] == found[1]


def test_one_file_keeps_its_table_in_each_suite(tmp_path):
    options = {"datasets": saved(tmp_path, I=plain(IMAGE), T=plain(TEXT), L=plain(ONE_EACH)), "seeds": 1, "workers": 1}
    for suite in ("clustering", "voc"):
        benchmark.run(suite, methods="cca", out=tmp_path / "out", mlflow=False, **options)
    assert {path.stem for path in tmp_path.glob("out/tables/*.tex")} == {"clustering", "voc"}


@pytest.mark.nightly
def test_the_whole_suite_runs_but_for_the_row_that_needs_sift(tmp_path, capsys):
    options = {"datasets": saved(tmp_path, **FORMS["0 and 1"]), "out": tmp_path / "out", "mlflow": False, "workers": 1}
    ran = set(benchmark.run("voc", **options).method)
    assert ran == {"images", "tags", "mkl", "svm2k[variant=0]", "odae", "concat", "odae[steps=0]"}
    assert "svm2k[variant=1] is left out" in capsys.readouterr().err
    with pytest.raises(benchmark.UsageError, match="ends in Sift"):
        benchmark.run("voc", methods="svm2k[variant=1]", **options)
