"""Nothing that restates the labels is a feature, and a missing label is never a class."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from benchmark.datasets import DataError, from_arrays, load

CODES = {
    "renumbered": lambda y: np.array([[7.5], [2], [4]])[y],
    "one-hot": lambda y: np.eye(3)[y],
    "dummies": lambda y: np.eye(3)[y, 1:],
}


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("place", [0, 2, 5])
@pytest.mark.parametrize("form", ["csv", "sparse mat", "arrays"])
def test_a_code_of_the_labels_is_no_feature(code, place, form, study):
    a = study.a.to_numpy()
    a = np.hstack([a[:, :place], CODES[code](study.y), a[:, place:]])
    if form == "csv":
        dataset = load(study.save(a=pd.DataFrame(a, study.ids).add_prefix("f")))
    elif form == "arrays":
        dataset = from_arrays([a, study.b], study.y)
    else:
        savemat(study.folder / "data.mat", {"X1": sparse.csc_array(a), "X2": study.b.to_numpy(), "y": study.y})
        dataset = load(study.folder / "data.mat")
    assert dataset.digest == study.digest()
    assert any("restates the labels" in note for note in dataset.notes)


def test_a_file_that_restates_the_labels_is_no_view(study, hints):
    onehot = pd.get_dummies(study.labels.label, dtype=int)
    assert load(study.save(c=onehot)).digest == study.digest()
    (study.folder / "b.csv").unlink()
    (kept,) = hints(study.folder, "c only restates the labels")
    np.testing.assert_array_equal(kept.views[1], onehot)


def test_a_rare_word_of_one_small_class_is_still_a_feature(study):
    y = np.where(np.arange(30) < 2, 3, study.y)
    assert from_arrays([study.a.assign(word=(y == 3).astype(int)), study.b], y).views[0].shape[1] == 6


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "null", "#N/A", "?", "-"])
def test_a_missing_label_is_no_class(gap, study, hints):
    study.labels.iloc[27:] = gap
    dropped, *literal = hints(study.save(), "missing or NaN in rows 28, 29, 30")
    assert dropped.digest == study.digest(slice(27))
    assert [gap in dataset.class_names for dataset in literal] == [True] * bool(gap)


def test_labels_that_differ_in_letter_case_need_saying(study, hints):
    study.labels.iloc[0] = "Ant"
    caseless, literal = hints(study.save(), "Ant and ant differ only in letter case")
    assert (caseless.digest, len(literal.class_names)) == (study.digest(), 4)


@pytest.mark.parametrize(("codes", "classes"), [(["1.1", "1.10", "2"], 3), (["1", "1.0", "2"], 2)])
def test_numerals_are_one_class_only_if_they_are_one_whole_number(codes, classes, study):
    assert len(load(study.save(labels=study.labels.assign(label=np.array(codes)[study.y]))).class_names) == classes


def test_of_two_files_of_classes_neither_is_a_view(study, hints):
    diet, strain = study.labels.rename(columns={"label": "diet"}), pd.DataFrame({"strain": list("xy") * 15}, study.ids)
    (chosen,) = hints(study.save(labels=None, diet=diet, strain=strain), "could be diet, strain")
    assert chosen.digest == study.digest()


def test_a_sheet_of_numbers_is_a_view_only_on_request(study, hints):
    without, with_it = hints(study.save(metadata=study.b.rename(columns=str.upper) + 1), "named like a sample sheet")
    assert (without.digest, with_it.view_names) == (study.digest(), ("a", "b", "metadata"))


def test_two_columns_headed_as_labels_need_a_choice(study, hints):
    folder = study.save(labels=None, a=study.a.assign(label=study.y), b=study.b.assign(target=np.arange(30) % 2))
    second, first = hints(folder, "the label columns disagree")
    assert (first.digest, len(second.class_names)) == (study.digest(), 2)


def test_a_views_own_labels_show_that_the_rows_are_out_of_order(study):
    folder = study.save({"index": False}, a=study.a.assign(label=study.y).sample(frac=1, random_state=0))
    with pytest.raises(DataError, match="column label of a disagree"):
        load(folder)


def test_words_such_as_id_and_class_stay_in_a_bag_of_words(study):
    counts = np.random.default_rng(0).poisson(0.4, (30, 5))
    words = pd.DataFrame(counts, study.ids, ["the", "id", "class", "name", "label"])
    assert load(study.save(a=words)).digest == from_arrays([counts, study.b], study.y).digest


def test_a_copy_of_the_labels_is_found_among_small_classes(study):
    y = np.arange(30) // 2
    assert from_arrays([study.a.assign(code=y + 1), study.b], y).digest == from_arrays([study.a, study.b], y).digest


def test_a_feature_with_the_name_of_labels_may_be_kept(study):
    folder = study.save(a=study.a.assign(Y=np.arange(30) % 4))
    assert [load(folder, **options).shapes[0][1] for options in ({}, {"keep": "Y"})] == [5, 6]


def test_a_table_with_labels_and_text_may_be_a_sheet_or_a_view(study, hints):
    a, b = study.a.assign(label=study.y), study.b.assign(label=study.y)
    without, with_it = hints(study.save(labels=None, a=a, b=b, c=(b * 2).assign(sex="f")), "c gives the labels")
    assert (without.digest, with_it.view_names) == (study.digest(), ("a", "b", "c"))


def test_a_sheets_header_may_follow_lines_of_comments(study):
    sheet = study.labels.rename(columns={"label": "SUBTYPE"}).assign(AGE=np.arange(30) % 7 + 40)
    comments = "#Identifier\tSubtype\tAge\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
    (study.save(labels=None) / "data_clinical.txt").write_text(comments + sheet[::-1].to_csv(sep="\t"))
    assert load(study.folder, labels="SUBTYPE").digest == study.digest()


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("names", [["KO 24", "WT 24", "WT 48"], ["1 day", "1 week", "3 day"], ["10", "5", "ctrl"]])
def test_classes_may_mix_words_and_numbers_and_be_sorted(names, index, study):
    order = np.argsort(-study.y, kind="stable")
    frames = {"a": study.a, "b": study.b, "labels": study.labels.assign(label=np.array(names)[study.y])}
    folder = study.save({"index": index}, **{name: frame.iloc[order] for name, frame in frames.items()})
    assert load(folder).digest == study.digest(order)


def test_a_word_in_a_sheets_first_row_does_not_make_it_the_header(study):
    assert load(study.save(labels=study.labels.assign(age=[">89", *range(40, 69)]))).digest == study.digest()


def test_a_gap_in_a_lone_column_of_labels_is_a_missing_label(study, hints):
    study.labels.iloc[4] = None
    (dropped,) = hints(study.save({"index": False}), "missing or NaN in rows 5")
    assert dropped.digest == study.digest(np.arange(30) != 4)
