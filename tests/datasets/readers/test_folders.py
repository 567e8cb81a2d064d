import numpy as np
import pandas as pd
import pytest

from benchmark.datasets import DataError, from_arrays, load

IDS = [f"s{i}" for i in range(30)]


@pytest.fixture
def frames(abc):
    a, b, y = abc
    return {
        "a": pd.DataFrame(a).add_prefix("f"),
        "b": pd.DataFrame(b).add_prefix("g"),
        "labels": pd.DataFrame({"y": y}),
    }


@pytest.fixture
def expected(abc):
    return from_arrays(abc[:2], abc[2]).digest


@pytest.fixture
def save(tmp_path):
    def write(frames, edit=lambda text: text, **options):
        for name, frame in frames.items():
            text = frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)
            (tmp_path / f"{name}.csv").write_bytes(edit(text).encode())
        return tmp_path

    return write


EDITS = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: "Results of 2024, second run\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n", 3) + "\n\n",
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize(
    "dialect",
    [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"sep": " "}, {"sep": "|"}, {"decimal": ",", "quoting": 1}],
    ids=str,
)
@pytest.mark.parametrize("words", [True, False])
def test_the_way_of_saving_changes_nothing(edit, header, index, dialect, words, frames, save, expected):
    if words:
        frames["labels"] = pd.DataFrame({"animal": np.array(["ant", "red fox", "wasp"])[frames["labels"].y]})
    assert load(save(frames, EDITS[edit], header=header, index=index, **dialect)).digest == expected


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("whole", [True, False])
def test_pandas_numeric_headers_are_not_samples(index, whole, abc, save):
    a, b, y = abc
    a, b = ((3 * a).astype(int), (3 * b).astype(int)) if whole else (a, b)
    folder = save({"a": pd.DataFrame(a), "b": pd.DataFrame(b), "labels": pd.DataFrame(y)}, index=index)
    assert load(folder).digest == from_arrays([a, b], y).digest


def test_a_first_sample_that_counts_up_is_kept(abc, save):
    a, b, y = abc
    b = (3 * b).astype(int)
    b[0] = 0, 1, 2
    folder = save({"a": pd.DataFrame(a), "b": pd.DataFrame(b), "labels": pd.DataFrame(y)}, header=False)
    assert load(folder).digest == from_arrays([a, b], y).digest


def test_trailing_separators_and_stray_files_change_nothing(frames, save, expected):
    folder = save(frames, lambda text: text.replace("\n", ",\n") + ",,,\n")
    for name in (".DS_Store", "._a.csv", "README.txt", "train_idx.txt", "classes.txt", "plot.png"):
        (folder / name).write_bytes(b"\0\1")
    dataset = load(folder)
    assert dataset.digest == expected
    assert dataset.notes == ("ignored: classes.txt, plot.png, README.txt, train_idx.txt",)


def test_npy_and_text_files_mix_in_natural_order(tmp_path, abc, expected):
    a, b, y = abc
    np.save(tmp_path / "View2.npy", a.T)
    np.savetxt(tmp_path / "view10.txt", b, header="p q r")
    np.savetxt(tmp_path / "Labels.txt", y[None])
    assert load(tmp_path).digest == expected


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("ids", [IDS, range(30), range(1000, 1210, 7)])
def test_rows_are_matched_by_their_ids(ids, header, frames, save, expected):
    frames = {name: frame.set_axis(pd.Index(ids, name="Sample ID")) for name, frame in frames.items()}
    frames |= {name: frames[name].sample(frac=1, random_state=len(name)) for name in ("b", "labels")}
    dataset = load(save(frames, index=True, header=header))
    assert dataset.digest == expected
    assert sum("holds ids" in note for note in dataset.notes) == 2


def test_rows_that_cannot_be_matched_are_refused(frames, save):
    a, b = frames["a"].assign(id=IDS), frames["b"].assign(id=IDS)
    with pytest.raises(DataError, match=r"different orders, and labels cannot be matched"):
        load(save(frames | {"a": a, "b": b[::-1]}))
    with pytest.raises(DataError, match="a has s7; b has x7"):
        load(save(frames | {"a": a, "b": b.replace("s7", "x7")}))


def test_a_column_that_may_be_ids_is_not_kept_in_silence(frames, save):
    frames["a"].insert(0, "code", np.arange(30) ** 2)
    assert "kept column 1 as a feature" in load(save(frames)).notes[0]


@pytest.mark.parametrize("header", [True, False])
def test_a_label_column_does_not_leak_into_a_view(header, frames, save, expected):
    frames["a"]["class"] = frames["labels"].y + 1
    dataset = load(save(frames, header=header))
    assert dataset.digest == expected
    assert "labels" in " ".join(dataset.notes)


def test_labels_may_be_a_column_of_a_view(frames, save, expected):
    frames["b"]["kind"] = frames.pop("labels").y
    assert load(save(frames), labels="kind").digest == expected


def test_options_choose_among_the_files(frames, save, expected):
    folder = save(frames | {"c": frames["a"], "old_labels": frames["labels"][::-1]})
    with pytest.raises(DataError, match=r"\[labels=labels\.csv\]"):
        load(folder)
    assert load(folder, views=["a", "B"], labels="labels.csv").digest == expected


def test_a_table_with_samples_in_columns_is_matched_by_its_header(frames, save, expected):
    frames = {name: frame.set_axis(IDS) for name, frame in frames.items()}
    assert load(save(frames | {"b": frames["b"][::-1].T}, index=True)).digest == expected


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "", r"b\.csv: the file is empty"),
        (lambda text: text[:9], "b holds only a header"),
        (lambda text: text[:-12], "b: its last row lacks a value.*truncated"),
        (lambda text: text + "1,2,3\n", "unequal lengths.*b has 31"),
        (lambda text: text[: text.rindex(",")] + ",oops\n", "b: row 30 of column g2 holds 'oops'"),
        (
            lambda text: text.replace("\n", "\n,", 1).replace(text.split()[1].split(",")[0] + ",", "", 1),
            "view b has NaN.* row 1 ",
        ),
        (lambda text: text.replace("\n", "%\n"), "b: .*%', which is not a number"),
        (lambda text: "p;q\n" + "1,234;5\n" * 30, "the mark in 1,234 could be for decimals or thousands"),
        (lambda text: text.encode("utf-16-le").decode(), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(edit, message, frames, save):
    save(frames)
    with pytest.raises(DataError, match=message):
        load(save({"b": frames["b"]}, edit))


def test_a_labels_file_with_several_columns_needs_a_choice_that_exists(frames, save, expected):
    y = frames["labels"].y
    folder = save(frames | {"labels": pd.DataFrame({"kind": y, "site": y // 2})})
    with pytest.raises(DataError, match=r"\[labels=kind\]"):
        load(folder)
    assert load(folder, labels="kind").digest == expected
    with pytest.raises(DataError, match="no file or column called knid"):
        load(save(frames), labels="knid")


@pytest.mark.parametrize("prefix", ["label", "is"])
@pytest.mark.parametrize("dtype", [bool, int])
def test_one_hot_labels_read_as_classes(prefix, dtype, frames, save, expected):
    assert load(save(frames | {"labels": pd.get_dummies(frames["labels"].y, prefix, dtype=dtype)})).digest == expected


def test_an_unnamed_feature_is_kept_and_remarks_are_not(frames, save, expected):
    frames["a"] = frames["a"].rename(columns={"f1": ""}).assign(remarks="checked")
    dataset = load(save(frames))
    assert (dataset.digest, dataset.notes) == (expected, ("a: column remarks holds text, and is not a feature",))


@pytest.mark.parametrize("marks", [",.", ".,", " ,"])
def test_thousands_separators_are_read(marks, abc, frames, save):
    values = (abc[0] * 5000).round(1)
    frames["a"] = pd.DataFrame(values).map(lambda value: f"{value:,.1f}".translate(str.maketrans(",.", marks)))
    np.testing.assert_array_equal(load(save(frames, sep=";")).views[0], values)


def test_labels_that_differ_only_in_spacing_are_one_class(frames, save):
    frames["labels"] = pd.DataFrame({"label": ["red fox", "red\u00a0fox ", "ant"] * 10})
    assert load(save(frames)).class_names == ("ant", "red fox")


@pytest.mark.parametrize("header", [True, False])
def test_one_column_with_decimal_commas_is_not_two_of_integers(header, abc, frames, save):
    folder = save(frames | {"b": frames["b"][["g0"]]}, sep=";", decimal=",", header=header)
    np.testing.assert_array_equal(load(folder).views[1], abc[1][:, :1])


def test_rows_saved_as_bare_separators_are_named_as_missing(frames, save):
    frames["b"].iloc[[4, 9]] = np.nan
    with pytest.raises(DataError, match="b has 28, labels has 30 rows, without the empty ones"):
        load(save(frames))


def test_a_header_of_wavelengths_is_not_a_sample(frames, save, expected):
    frames["b"].columns = [400, 410, 420]
    assert load(save(frames)).digest == expected


@pytest.mark.parametrize("header", [True, False])
def test_row_numbers_beside_sorted_labels_are_not_decimals(header, save):
    a, b = np.random.default_rng(0).normal(size=(2, 200, 4))
    y = np.arange(200) // 100
    folder = save({"a": pd.DataFrame(a), "b": pd.DataFrame(b), "labels": pd.DataFrame(y)}, index=True, header=header)
    assert load(folder).digest == from_arrays([a, b], y).digest


def test_a_view_behind_a_broken_link_is_not_left_out(tmp_path):
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", np.random.default_rng(ord(name)).random((20, 3)))
    (tmp_path / "c.csv").symlink_to("elsewhere.csv")
    with pytest.raises(DataError, match=r"c\.csv is gone, or is a link"):
        load(tmp_path, need_labels=False)
    assert load(tmp_path, need_labels=False, views=["a", "b"]).view_names == ("a", "b")
