import json
import re
from importlib.util import find_spec

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from benchmark.datasets import DataError, from_arrays, load, memory


def cell(*items):
    array = np.empty(len(items), object)
    for i, item in enumerate(items):
        array[i] = item
    return array


@pytest.fixture
def mat(tmp_path):
    def save(**variables):
        savemat(tmp_path / "my data.mat", variables, do_compression=True)
        return tmp_path / "my data.mat"

    return save


def pasted(error):
    """The options that a message offers, as `load` takes them."""
    options = dict(pair.split("=") for pair in re.search(r"\[(.*?)\]'", str(error.value))[1].split(","))
    return {key: value.split("+") if key == "views" else value for key, value in options.items()}


LAYOUTS = {
    "cell": lambda a, b, y: {"X": cell(a, b), "Y": y + 1},
    "columns": lambda a, b, y: {"data": cell(a.T, b.T), "truelabel": cell(y, y)},
    "natural order": lambda a, b, y: {"x10": b, "X2": a.T, "GT": y[:, None], "sigma": 1.0},
    "sparse": lambda a, b, y: {"fea": cell(sparse.csc_array(a), b), "gnd": sparse.csc_array(np.eye(3)[y])},
    "struct": lambda a, b, y: {"set": {"audio": a, "video": b, "labels": y}},
    "cell of text": lambda a, b, y: {"X": cell(a, b), "y": cell(*np.array(["ant", "bee", "wasp"])[y])},
    "char matrix": lambda a, b, y: {"X": cell(a, b), "y": np.array(["ant", "bee", "wasp"])[y]},
    "one-hot in columns": lambda a, b, y: {"audio": a, "video": b, "label": np.eye(3)[y].T},
    "Y is a view": lambda a, b, y: {"X": a, "Y": b, "labels": y},
    "unusual label name": lambda a, b, y: {"a": a, "b": b, "species": y, "train_idx": np.arange(20), "is_train": y > 0},
    "class names": lambda a, b, y: {"a": a, "b": b, "y": y, "classes": cell("p", "q", "r"), "ids": np.arange(30)},
    "folds": lambda a, b, y: {"X": cell(a, b), "y": y, "folds": cell(np.ones((30, 2)), np.ones((30, 2)))},
    "labels inside a view": lambda a, b, y: {"X": cell(np.column_stack([a, y + 1]), b), "y": y},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_dataset(layout, mat, abc):
    a, b, y = abc
    dataset = load(mat(**LAYOUTS[layout](a, b, y)))
    np.testing.assert_array_equal(dataset.views[0], a)
    np.testing.assert_array_equal(dataset.labels, y)
    assert dataset.digest == from_arrays([a, b], y).digest
    assert (dataset.name, dataset.has_card) == ("my data", False)


def test_researchers_files_read_as_recorded(data_dir):
    refusals = {"orl": "only one view", "acm": "your choice"}
    for name, truth in json.loads((data_dir / "own" / "truth.json").read_text()).items():
        path, options = data_dir / "own" / name, {}
        if name == "nutrimouse":
            options = {"labels": "diet"}
        if cause := refusals.get(name, refusals.get(name.split("_")[0])):
            with pytest.raises(DataError, match=cause) as error:
                load(path)
            if cause != "your choice":
                continue
            options = pasted(error)
        if path.suffix == ".h5mu" and not find_spec("mudata"):
            continue
        dataset = load(path, need_labels=bool(truth["n_classes"]), **options)
        assert [view.shape for view in dataset.views] == [(truth["n_samples"], dim) for dim in truth["view_dims"]]
        assert len(dataset.class_names) == (truth["n_classes"] or 0)


@pytest.mark.parametrize("density", [0.05, 0.9])
def test_the_digest_depends_on_the_values_alone(density):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 9, (20, 30)) * (rng.random((20, 30)) < density)
    forms = [counts.astype("u1"), np.asfortranarray(counts, ">f8"), counts.astype("f2"), sparse.coo_matrix(counts)]
    datasets = [from_arrays([form, counts]) for form in [*forms, np.where(counts, counts, -0.0)]]
    assert len({dataset.digest for dataset in datasets}) == 1
    assert sparse.issparse(datasets[0].views[0]) == (density < 0.25)
    assert from_arrays([counts * (1 + 1e-12), counts]).digest != datasets[0].digest


def test_a_square_view_lies_as_the_others_do(mat, abc):
    a, _, y = abc
    square = np.random.default_rng(1).normal(size=(30, 30))
    np.testing.assert_array_equal(load(mat(X=cell(square.T, a.T), y=y)).views[0], square)
    np.testing.assert_array_equal(load(mat(X=cell(square, a), y=y)).views[0], square)


def test_a_stack_of_images_becomes_one_row_a_sample(mat, abc):
    a, _, y = abc
    images = np.random.default_rng(1).normal(size=(30, 4, 2))
    np.testing.assert_array_equal(load(mat(X1=images, X2=a, Y=y)).views[0], images.reshape(30, 8))


@pytest.mark.parametrize(
    "extra",
    [
        lambda a, b, y: {"X": cell(a, b), "y": cell(y, y[::-1])},
        lambda a, b, y: {"X": cell(a, b), "colour": y, "size": y[::-1]},
        lambda a, b, y: {"clean": cell(a, b), "noisy": cell(a + 1, b + 1), "y": y},
        lambda a, b, y: {"a": a, "b": b, "centres": a[:3], "y": y},
    ],
)
def test_an_ambiguous_file_offers_an_option_that_settles_it(extra, mat, abc):
    path = mat(**extra(*abc))
    with pytest.raises(DataError) as error:
        load(path)
    assert load(path, **pasted(error)).digest == from_arrays(abc[:2], abc[2]).digest


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (lambda a, b, y: {"a": a, "b": b[1:], "y": y}, "unequal lengths.*b is 29 × 3"),
        (lambda a, b, y: {"X": cell(a, b), "y": y[1:]}, "unequal lengths.*29 labels"),
        (
            lambda a, b, y: {"a": a, "b": np.where(y[:, None] == 2, b * np.nan ** np.arange(b.shape[1]), b), "y": y},
            "view b has NaN.*rows 3, 6, 9",
        ),
        (lambda a, b, y: {"a": a, "b": sparse.csc_array(([np.inf], ([7], [1])), b.shape), "y": y}, "view b.*row 8 "),
        (lambda a, b, y: {"a": a, "b": b, "y": 0 * y}, "single class"),
        (lambda a, b, y: {"a": a, "b": b, "y": np.where(y, y, np.nan)}, "labels are missing or NaN in rows 1, 4"),
        (lambda a, b, y: {"a": a, "b": b, "y": np.column_stack([y, y[::-1]])}, "columns disagree"),
        (lambda a, b, y: {"a": a, "b": b, "y": a[:, 0]}, "as ids or measurements"),
        (lambda a, b, y: {"a": a, "b": b}, "no labels"),
        (lambda a, b, y: {"a": a, "b": b * 1j, "y": y}, "view b is complex"),
        (lambda a, b, y: {"a": a, "y": y}, r"only one view \(a\)"),
    ],
)
def test_unusable_data_is_refused_with_the_file_and_the_cause(variables, message, mat, abc):
    with pytest.raises(DataError, match=f"my data.mat: .*{message}"):
        load(mat(**variables(*abc)))


def test_unlabelled_data_loads_when_labels_are_not_needed(mat, abc):
    a, b, _ = abc
    dataset = load(mat(X=a.T, Y=b.T), need_labels=False)
    assert dataset.labels is None
    assert dataset.digest == from_arrays([a, b]).digest


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.06, 0.5, 0.99])
def test_a_truncated_file_is_called_so(suffix, kept, mat, abc):
    a, b, y = abc
    path = mat(a=a, b=b, y=y).with_suffix(suffix)
    if suffix == ".npz":
        np.savez(path, a=a, b=b, y=y)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(DataError, match=r"truncated|empty"):
        load(path)


def test_junk_after_the_last_variable_is_reported(mat, abc):
    path = mat(**LAYOUTS["cell"](*abc))
    path.write_bytes(path.read_bytes() + b"junk" * 10)
    assert "40 bytes of junk" in load(path).notes[0]


def test_npz_reads_as_mat_does_and_is_never_unpickled(tmp_path, abc):
    a, b, y = abc
    np.savez(tmp_path / "d.npz", a, b, np.array(["p", "q", "r"])[y][:, None])
    assert load(tmp_path / "d.npz").digest == from_arrays([a, b], y).digest
    np.savez(tmp_path / "d.npz", X=cell(a, b), y=y)
    with pytest.raises(DataError, match="array X holds pickled"):
        load(tmp_path / "d.npz")


def test_size_is_judged_from_the_headers(tmp_path, mat, monkeypatch):
    with h5py.File(tmp_path / "big.mat", "w", userblock_size=512) as file:
        file.create_dataset("X1", (10**6, 10**6), float, chunks=True)
    with (tmp_path / "big.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with (tmp_path / "big.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    for path in (tmp_path / "big.mat", tmp_path):
        with pytest.raises(DataError, match=r"big\.(mat|npy): too large for memory"):
            load(path)
    monkeypatch.setattr(memory, "free_memory", lambda: 10**6)
    with pytest.raises(DataError, match="too large for memory: its variables"):
        load(mat(X=cell(np.zeros((1000, 1000)), np.zeros((1000, 2)))))


def test_a_sparse_view_is_not_judged_by_its_dense_size():
    words = sparse.eye_array(20_000, 5_000_000, format="csr")
    assert from_arrays([words, words]).shapes == [(20_000, 5_000_000)] * 2
