import shutil
import struct

import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat

from benchmark.datasets import DataError, load
from benchmark.datasets.card import cards
from benchmark.datasets.readers.voc import read_vectors

VOC = cards()["voc07"]
IDS = {"train": [5, 7, 9], "test": [2, 1]}


@pytest.fixture
def inria(tmp_path):
    """Five images in INRIA's format. The first value of each row is the image's id."""
    folder = tmp_path / "data" / "voc07" / "pascal07.20100609"
    folder.mkdir(parents=True)
    for split, ids in IDS.items():
        for view, width in zip(VOC.views[:-1], VOC.widths, strict=False):
            colour = view[:3] in ("Rgb", "Hsv", "Lab")
            suffix, (n, x) = ("fvec", "If") if view == "Gist" else ("hvecs32", "II") if colour else ("hvecs", "HH")
            rows = [struct.pack(f"<{n}{width}{x}", width, image, *[0] * (width - 1)) for image in ids]
            (folder / f"pascal07_{split}_{view}.{suffix}").write_bytes(b"".join(rows))
        np.savetxt(folder / f"pascal07_{split}_tags.txt", np.eye(804)[ids], "%d")
        np.savetxt(folder / f"pascal07_{split}_classes.txt", np.eye(20)[ids], "%d")
        np.savetxt(folder / f"pascal07_{split}_list.txt", ids, "%06d")
    return folder


def test_an_archive_and_its_folder_read_the_same(inria, tmp_path):
    voc = load("voc07", data_dir=tmp_path / "data")
    assert sum(view.shape[1] for view in voc.views) == 37152 + 804
    assert all(view[:, [0]].toarray().ravel().tolist() == [5, 7, 9, 2, 1] for view in voc.views[:-1])
    assert voc.train.tolist() == [True, True, True, False, False]
    np.testing.assert_array_equal(voc.labels, 2 * np.eye(20)[[5, 7, 9, 2, 1]] - 1)
    for kind in ("zip", "gztar"):
        assert load("voc07", source=shutil.make_archive(tmp_path / "packed", kind, inria.parent)).digest == voc.digest


def test_a_stand_in_is_not_titled_voc(inria):
    voc = load("voc07", source=inria)
    assert voc.title != "VOC07" and not voc.has_card


def test_vocs_own_labels_win_and_are_matched_by_image(inria, tmp_path):
    main = inria.parent / "ImageSets" / "Main"
    main.mkdir(parents=True)
    for name in VOC.class_names:
        (main / f"{name}_trainval.txt").write_text("000005 -1\n000007  0\n000009  1\n")
        (main / f"{name}_test.txt").write_text("000001  1\n000002 -1\n")
    labels = load("voc07", data_dir=tmp_path / "data").labels
    assert labels.dtype == np.int8 and labels[:, 3].tolist() == [-1, 0, 1, -1, 1]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda path: path.unlink(), "lacks"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8]), "truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[: 4 * 4097]), "1 rows for 2"),
        (lambda path: path.write_bytes(struct.pack("<3I", 2, 0, 0)), "2 values, not 4096"),
    ],
)
def test_a_missing_or_missized_member_is_named(edit, cause, inria):
    edit(inria / "pascal07_test_Hsv.hvecs32")
    with pytest.raises(DataError, match=cause) as error:
        load("voc07", source=inria)
    assert "pascal07_test_Hsv.hvecs32" in str(error.value)


@pytest.mark.parametrize(("view", "suffix", "width"), [("DenseSift", ".hvecs", 1000), ("Gist", ".fvec", 512)])
def test_inrias_real_files_equal_their_matlab_copies(view, suffix, width, data_dir):
    path = data_dir / "corel5k" / f"corel5k_test_{view}{suffix}"
    expected = loadmat(path.with_suffix(".mat"))[f"{path.stem}_data"]
    np.testing.assert_array_equal(read_vectors(path.read_bytes(), suffix, width), expected)


def test_corel5ks_classes_are_the_commonest_training_keywords_and_not_among_the_tags(data_dir):
    corel = load("corel5k", data_dir=data_dir)
    counts = np.sort(loadmat(data_dir / "corel5k" / "corel5k_train_Label.mat")["corel5k_train_Label"].sum(0))[::-1]
    assert corel.train.tolist() == [True] * 4500 + [False] * 499
    assert (corel.labels[:4500] == 1).sum(0).tolist() == counts[:20].tolist()
    assert sorted(corel.views[-1][:4500].sum(0), reverse=True) == counts[20:].tolist()
    assert corel.view_names[-1] == "tags" and sparse.issparse(corel.views[-1])
    assert all(view.dtype == np.float32 for view in corel.views)


def test_the_tags_may_be_called_annot(inria):
    expected = load("voc07", source=inria).digest
    for split in IDS:
        (inria / f"pascal07_{split}_tags.txt").rename(inria / f"pascal07_{split}_annot.txt")
    assert load("voc07", source=inria).digest == expected


def test_wikipedia_keeps_its_authors_split_and_classes(data_dir):
    wikipedia = load("wikipedia", data_dir=data_dir)
    folder = data_dir / "wikipedia"
    lines = (folder / "testset_txt_img_cat.list").read_text().splitlines()
    assert wikipedia.has_card and wikipedia.train.tolist() == [True] * 2173 + [False] * 693
    assert (wikipedia.labels[2173:].argmax(1) + 1).tolist() == [int(line.split()[2]) for line in lines]
    np.testing.assert_allclose(wikipedia.views[1][2173:], loadmat(folder / "raw_features.mat")["T_te"], rtol=1e-6)
