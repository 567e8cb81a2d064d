"""The forms that the field's data comes in, beyond a folder of plain tables."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from benchmark.datasets import DataError, load


@pytest.mark.parametrize("suffix", [".csv.gz", ".tsv.bz2", ".CSV.xz"])
def test_a_compressed_file_is_a_view(suffix, study):
    assert load(study.save(b=None, **{f"b{suffix}": study.b})).digest == study.digest()


def test_features_in_rows_may_repeat_their_names_and_have_several(study):
    turned = study.a[::-1].T.set_axis(pd.Index(["TP53", "TP53", "7SK", "MYC", "KRAS"], name="Hugo_Symbol"))
    turned.insert(0, "Entrez_Gene_Id", [7157, 7157, None, 4609, 3845])
    assert load(study.save(a=turned)).digest == study.digest(slice(None, None, -1))


def test_a_long_table_is_read_wide(study):
    long = study.b.reset_index().melt("sample", var_name="feature").set_index("sample")
    assert load(study.save(b=long)).digest == study.digest()


def test_a_file_that_cannot_be_read_is_not_left_out_in_silence(study, hints):
    (study.save() / "proteins.xlsx").write_bytes(b"PK")
    (dataset,) = hints(study.folder, r"proteins\.xlsx may be a view")
    assert (dataset.digest, dataset.notes[-1]) == (study.digest(), "ignored: proteins.xlsx")


@pytest.mark.parametrize("names", ["{}_train {}_test", "train_{} test_{}", "{}_tr {}_te", "{}_train {}_val"])
@pytest.mark.parametrize("form", ["mat", "folder"])
def test_training_and_test_parts_are_stacked(names, form, study):
    whole = {"strain": study.a, "stress": study.b, "labels": study.labels.assign(label=study.y)}
    halves = zip(names.split(), [slice(20), slice(20, None)], strict=True)
    parts = {pattern.format(name): frame[rows] for pattern, rows in halves for name, frame in whole.items()}
    if form == "mat":
        savemat(path := study.folder / "data.mat", {name: frame.to_numpy() for name, frame in parts.items()})
    else:
        path = study.save(a=None, b=None, labels=None, **parts)
    dataset = load(path)
    assert dataset.digest == study.digest()
    assert any("the parts were stacked: training (20 rows)" in note for note in dataset.notes)


def test_a_stack_of_kernels_is_a_view_each(study):
    kernels = [view.to_numpy() @ view.to_numpy().T for view in (study.a, study.b)]
    savemat(study.folder / "data.mat", {"KH": np.dstack(kernels), "Y": study.y})
    np.testing.assert_array_equal(load(study.folder / "data.mat").views, kernels)


def test_plain_hdf5_gives_its_groups_text_labels_and_ids(study):
    with h5py.File(study.folder / "data.h5", "w") as file:
        file["views/a"], file["views/b"] = study.a.to_numpy(), study.b.to_numpy().T
        file["labels"], file["meta/sample_ids"] = list(study.labels.label), list(study.ids)
    dataset = load(study.folder / "data.h5")
    assert (dataset.digest, dataset.ids) == (study.digest(), tuple(study.ids))


def test_id_vectors_in_different_orders_are_refused(study, hints):
    variables = {"X1": study.a, "X2": study.b, "y": study.y, "ids1": np.arange(30), "ids2": np.arange(30)[::-1]}
    np.savez(study.folder / "data.npz", **variables)
    (paired,) = hints(study.folder / "data.npz", "ids1 and ids2 list the samples in different orders")
    assert paired.digest == study.digest()


def test_the_side_of_a_square_view_may_be_given(study):
    square = np.random.default_rng(0).normal(size=(30, 30))
    np.savez(study.folder / "data.npz", X1=square, X2=study.b, y=study.y)
    np.testing.assert_array_equal(load(study.folder / "data.npz", samples="columns+rows").views[0], square.T)


def annotated(frame, **parts):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame(parts.pop("obs", None), frame.index.astype(object).rename(None))
    var = pd.DataFrame(index=frame.columns.astype(object))
    return anndata.AnnData(sparse.csr_matrix(frame.to_numpy()), obs, var, **parts)


@pytest.mark.filterwarnings("ignore")
def test_mudata_is_joined_on_its_cells(study, hints):
    mudata = pytest.importorskip("mudata")
    cells = annotated(study.a, obs=study.labels.rename(columns={"label": "cell_type"}).astype(object))
    mudata.MuData({"a": cells, "b": annotated(study.b[::-1])}).write(study.folder / "data.h5mu")
    (dataset,) = hints(study.folder / "data.h5mu", "found no labels")
    assert (dataset.digest, dataset.ids) == (study.digest(), tuple(study.ids))


def test_anndata_gives_what_was_measured_and_not_what_was_derived(study):
    obsm = {"protein": study.b.to_numpy(), "X_umap": study.a.to_numpy()[:, :2]}
    annotated(study.a, obs=study.labels.astype(object), obsm=obsm).write(study.folder / "data.h5ad")
    dataset = load(study.folder / "data.h5ad")
    assert dataset.digest == study.digest()
    assert "ignored: X_umap" in dataset.notes


def test_a_folder_may_hold_an_anndata_file_for_each_view(study):
    annotated(study.a, obs=study.labels.astype(object)).write(study.folder / "a.h5ad")
    annotated(study.b[::-1]).write(study.folder / "b.h5ad")
    assert load(study.folder).digest == study.digest()


@pytest.mark.parametrize("name", ["data.h5", "data.h5ad", "data.h5mu"])
def test_a_damaged_file_is_refused(name, tmp_path):
    (tmp_path / name).write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(50))
    with pytest.raises(DataError, match=r"truncated, damaged|reading it needs"):
        load(tmp_path / name)


def test_parts_may_share_a_file_of_labels_or_lack_a_class(study):
    order = np.argsort(study.y, kind="stable")
    a, b, labels = (frame.iloc[order] for frame in (study.a, study.b, study.labels))
    views = {"a": None, "b": None, "a_train": a[:25], "a_test": a[25:], "b_train": b[:25], "b_test": b[25:]}
    assert load(study.save(**views)).digest == study.digest(order)
    (study.folder / "labels.csv").unlink()
    onehot = {"labels_train": pd.get_dummies(labels.label[:25]), "labels_test": pd.get_dummies(labels.label)[25:]}
    onehot["labels_test"] = onehot["labels_test"][["wasp", "bee"]]
    assert load(study.save(**views, labels=None, **onehot)).digest == study.digest(order)


def test_parts_whose_classes_are_numbered_differently_are_refused(study, hints):
    train = {"X1_train": study.a[:21], "X2_train": study.b[:21], "y_train": study.y[:21]}
    np.savez(study.folder / "d.npz", **train, X1_test=study.a[21:], X2_test=study.b[21:], y_test=study.y[21:] + 1)
    (literal,) = hints(study.folder / "d.npz", "only the training part has the class 0")
    assert literal.class_names == ("0", "1", "2", "3")


@pytest.mark.parametrize("name", ["vegetation_index.csv", "description.txt", "citation.csv"])
def test_a_table_of_measurements_is_a_view_whatever_its_name(name, study):
    assert load(study.save(b=None, **{name: study.b})).digest == study.digest()


def test_a_square_part_lies_as_the_training_part_does(study):
    a, b = study.a.to_numpy(), study.a.to_numpy() ** 2
    parts = {"train": slice(25), "test": slice(25, None)}
    whole = {"X1": a, "X2": b, "y": study.y}
    np.savez(study.folder / "d.npz", **{f"{n}_{p}": x[rows].T for n, x in whole.items() for p, rows in parts.items()})
    np.testing.assert_array_equal(load(study.folder / "d.npz").views, [a, b])


@pytest.mark.filterwarnings("ignore")
def test_modalities_whose_labels_disagree_need_a_choice(study, hints):
    mudata = pytest.importorskip("mudata")
    a, b = annotated(study.a, obs={"label": study.y}), annotated(study.b, obs={"label": np.arange(30) % 2})
    mudata.MuData({"a": a, "b": b}).write(study.folder / "data.h5mu")
    found = hints(study.folder / "data.h5mu", "could each be the labels")
    assert study.digest() in [dataset.digest for dataset in found]
    assert {len(dataset.class_names) for dataset in found} == {2, 3}
