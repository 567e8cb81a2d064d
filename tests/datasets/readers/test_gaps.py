"""Every way to say that samples lack views gives the same dataset."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from benchmark.datasets import DataError, from_arrays, load

GENERATOR = np.random.default_rng(0)
A, B = GENERATOR.normal(size=(30, 4)).round(3), GENERATOR.normal(size=(30, 5)).round(3)
Y = np.arange(30) % 3
HAS = np.ones((30, 2), bool)
HAS[[0, 7, 29], 1] = HAS[[25, 26], 0] = False
IDS = np.array([f"s{number}" for number in range(30)])


def blanked(value):
    return [np.where(kept[:, None], view, value) for view, kept in zip((A, B), HAS.T, strict=True)]


def cell(*items):
    return np.array([*items, None], object)[:-1]


def assert_is_the_truth(dataset, order=slice(None)):
    for view, truth in zip(dataset.views, blanked(np.nan), strict=True):
        np.testing.assert_array_equal(view[order], truth)
    np.testing.assert_array_equal(dataset.labels[order], Y)
    assert "5 of the 30 rows are incomplete" in dataset.notes[-1] and "lacks 3" in dataset.notes[-1]


LISTS = [np.flatnonzero(kept) for kept in HAS.T]
FILES = {
    "rows of NaN": {"X": cell(*blanked(np.nan))},
    "columns of NaN": {"X": cell(*(view.T for view in blanked(np.nan)))},
    "zeros and a mask": {"a": blanked(0)[0], "b": blanked(0)[1], "W": HAS},
    "a mask of what is missing, turned": {"X": cell(*blanked(0)), "gone": ~HAS.T},
    "zeros, NaN and a vector for each view": {"X": cell(blanked(0)[0], blanked(np.nan)[1]), "mask": cell(*HAS.T * 1)},
    "zeros and lists from 1": {"X": cell(*blanked(0)), "index": cell(*(rows + 1 for rows in LISTS))},
    "short views and lists from 0": {
        "X": cell(A[LISTS[0][::-1]].T, B[LISTS[1]]),
        "idx": cell(LISTS[0][::-1], LISTS[1]),
    },
}


@pytest.mark.parametrize("form", FILES)
def test_a_mat_file(tmp_path, form):
    savemat(tmp_path / "d.mat", FILES[form] | {"y": Y})
    assert_is_the_truth(load(tmp_path / "d.mat"))


def test_a_mask_beside_whole_views_is_the_users_choice(tmp_path):
    savemat(tmp_path / "d.mat", {"X": cell(A, B), "mask": HAS, "y": Y})
    with pytest.raises(DataError, match=r"observed=mask\]'\n.*observed=none"):
        load(tmp_path / "d.mat")
    assert_is_the_truth(load(tmp_path / "d.mat", observed="mask"))
    assert load(tmp_path / "d.mat", observed="none").observed.all()


def test_arrays_with_a_mask_and_sparse_views():
    assert_is_the_truth(from_arrays([A, B], Y, observed=HAS))
    words = sparse.random_array((30, 200), density=0.1, rng=0, format="csr")
    dataset = from_arrays([A, words], Y, observed=HAS)
    assert dataset.views[1].nnz == words[HAS[:, 1]].nnz + 3
    np.testing.assert_array_equal(dataset.observed, HAS)


def save(folder, views, **options):
    for name, view in zip("ab", views, strict=True):
        view.add_prefix(name).to_csv(folder / f"{name}.csv", **options)
    pd.Series(Y, IDS, name="label").to_csv(folder / "labels.csv", **options)


@pytest.mark.parametrize("options", [{}, {"na_rep": "NA", "index": False}, {"sep": ";", "decimal": ","}])
def test_empty_rows_of_a_table(tmp_path, options):
    save(tmp_path, [pd.DataFrame(view, IDS) for view in blanked(np.nan)], **options)
    assert_is_the_truth(load(tmp_path))


def test_an_id_that_spells_a_missing_value_is_kept_beside_gaps(tmp_path):
    ids = ["s0", "s1", "NA", "null", *IDS[4:]]
    for name, view in zip("ab", blanked(np.nan), strict=True):
        pd.DataFrame(view, pd.Index(ids, name="id")).add_prefix(name).to_csv(tmp_path / f"{name}.csv")
    assert sorted(load(tmp_path, need_labels=False).ids) == sorted(ids)


def test_a_mask_in_a_folder(tmp_path):
    save(tmp_path, [pd.DataFrame(view, IDS) for view in blanked(0)])
    pd.DataFrame(HAS.astype(int), IDS, ["a", "b"]).to_csv(tmp_path / "mask.csv")
    assert_is_the_truth(load(tmp_path))


@pytest.mark.parametrize("labels_in_the_views", [False, True])
def test_ids_that_overlap_in_part_are_gaps_only_on_request(tmp_path, labels_in_the_views):
    frames = [pd.DataFrame(view, IDS).dropna() for view in blanked(np.nan)]
    save(tmp_path, [frames[0], frames[1][::-1]])
    if labels_in_the_views:
        (tmp_path / "labels.csv").unlink()
        for path in tmp_path.iterdir():
            pd.read_csv(path, index_col=0).assign(label=pd.Series(Y, IDS)).to_csv(path)
    with pytest.raises(DataError, match=r"unmatched=drop\]'\n.*unmatched=missing"):
        load(tmp_path)
    dataset = load(tmp_path, unmatched="missing")
    assert_is_the_truth(dataset, [dataset.ids.index(name) for name in IDS])
    assert load(tmp_path, unmatched="drop").n_samples == 25


def test_a_scattered_nan_is_refused_and_the_advice_works():
    a, b = blanked(np.nan)
    b[9, 2] = np.nan
    with pytest.raises(DataError, match=r"view X2 has NaN.* row 10 .*whole row of the view NaN"):
        from_arrays([a, b], Y)
    b[9] = np.nan
    assert not from_arrays([a, b], Y).observed[9, 1]


def test_a_row_with_no_view_is_refused_and_the_advice_works():
    a, b = blanked(np.nan)
    a[7] = np.nan
    with pytest.raises(DataError, match=r"rows 8 have no view.*unmatched='missing'"):
        from_arrays([a, b], Y)
    assert from_arrays([a, b], Y, unmatched="missing").n_samples == 29


def test_a_column_that_restates_the_labels_is_found_among_gaps():
    assert from_arrays([A, np.c_[B, Y]], Y, observed=HAS).views[1].shape == B.shape


def test_researchers_files_lack_what_their_own_variables_say(data_dir):
    """The sums of `ind`, and the lengths of `index`."""
    for name, counts in [
        ("3sources_V1V2V3_incomplete", [352, 302, 294]),
        ("bdgp_incomplete_nan_index", [1853, 1877, 1871]),
    ]:
        assert load(data_dir / "own" / f"{name}.mat").observed.sum(0).tolist() == counts


@pytest.mark.parametrize(
    ("name", "widths"),
    [
        ("scene15", [20, 59]),
        ("landuse21", [59, 40]),
        ("landuse21[views=X1+X2+X3]", [20, 59, 40]),
        ("mnist-usps", [784, 784]),
        ("hdigit", [784, 256]),
        ("prokaryotic", [393, 3, 438]),
    ],
)
def test_a_card_gives_the_papers_views_and_the_others_on_request(data_dir, name, widths):
    dataset = load(name, data_dir=data_dir)
    assert [width for _, width in dataset.shapes] == widths
    assert (dataset.has_card, dataset.notes) == ("[" not in name, ())


@pytest.mark.parametrize("name", ["observed", "Sn", "missing"])
def test_a_mask_is_never_a_view(tmp_path, name):
    variables = {"a": A, "b": B, "y": Y, name: ~HAS if name == "missing" else HAS}
    np.savez(tmp_path / "d.npz", **variables)
    with pytest.raises(DataError, match="may say which samples"):
        load(tmp_path / "d.npz")
    assert_is_the_truth(load(tmp_path / "d.npz", observed=name))
    np.savez(tmp_path / "d.npz", **variables | dict(zip("ab", blanked(np.nan), strict=True)))
    assert_is_the_truth(load(tmp_path / "d.npz"))


def test_a_mask_is_paired_by_its_ids_and_its_headings(tmp_path):
    frames = [pd.DataFrame(view, IDS) for view in (A, B)]
    mask = pd.DataFrame(HAS.astype(int), IDS, ["a", "b"]).iloc[::-1, ::-1]
    save(tmp_path, frames)
    mask.to_csv(tmp_path / "present.csv")
    assert_is_the_truth(load(tmp_path, observed="present"))
    assert_is_the_truth(from_arrays(dict(zip("ab", frames, strict=True)), Y, observed=mask))


@pytest.mark.parametrize(
    "other",
    [
        {"onehot": np.eye(3)[Y]},
        {"outlier": np.c_[np.arange(30) == 0, np.arange(30) == 1]},
        {"idx": np.eye(2)[np.arange(30) % 2]},
        {"idx1": np.arange(1, 21), "idx2": np.arange(21, 31)},
    ],
)
def test_other_tables_of_0_and_1_and_splits_mark_nothing(tmp_path, other):
    np.savez(tmp_path / "d.npz", X1=A, X2=B * (Y > 0)[:, None], y=Y, **other)
    assert load(tmp_path / "d.npz").observed.all()


def test_rows_of_nan_without_ids_keep_their_places(tmp_path):
    views = [np.where(np.arange(30)[:, None] == row, np.nan, view) for row, view in ((4, A), (9, B))]
    for name, view in zip("ab", views, strict=True):
        np.savetxt(tmp_path / f"{name}.csv", view, delimiter=",")
    assert np.argwhere(~load(tmp_path, need_labels=False).observed).tolist() == [[4, 0], [9, 1]]
    for name, view in zip("ab", views, strict=True):
        pd.DataFrame(view).add_prefix(name).to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(DataError, match="empty rows in different places"):
        load(tmp_path, need_labels=False)


def test_masks_of_parts_and_masked_arrays(tmp_path):
    parts = {"train": slice(15), "test": slice(15, 30)}
    whole = {"X1": blanked(0)[0], "X2": blanked(0)[1], "y": Y, "mask": HAS}
    np.savez(tmp_path / "d.npz", **{f"{name}_{part}": whole[name][parts[part]] for name in whole for part in parts})
    assert_is_the_truth(load(tmp_path / "d.npz"))
    hidden = [np.ma.array(view, mask=np.isnan(gaps)) for view, gaps in zip((A, B), blanked(np.nan), strict=True)]
    assert_is_the_truth(from_arrays(hidden, Y))
