import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from skimage.filters import gabor

from benchmark.datasets import DataError, DataMissing, catalog, load
from benchmark.datasets.features import descriptors as features


@pytest.fixture(scope="module")
def face_images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    rng = np.random.default_rng(0)
    for person in range(1, 41):
        (folder / f"s{person}").mkdir()
        for shot in range(1, 11):
            Image.fromarray(rng.integers(0, 255, (64, 64), np.uint8)).save(folder / f"s{person}" / f"{shot}.pgm")
    return folder


@pytest.fixture
def faces(tmp_path, face_images):
    """A data folder with images laid out as ORL's are."""
    shutil.copytree(face_images, tmp_path / "data" / "orl" / "orl_faces")
    return tmp_path / "data"


def test_handwritten_is_bundled_with_all_its_views():
    two, six = load("Handwritten"), load("handwritten-6")
    assert [view.shape for view in six.views] == [(2000, width) for width in (240, 216, 76, 64, 47, 6)]
    assert np.bincount(two.labels).tolist() == [200] * 10
    assert load("handwritten-6", views=["pix", "fac"]).digest == two.digest
    assert two.has_card and not load("handwritten-6", views=["fou", "kar"]).has_card


def test_handwritten_equals_the_authors_file(data_dir):
    assert load(data_dir / "handwritten" / "handwritten_2views.mat").digest == load("handwritten").digest


def test_cub_reads_from_the_folder_in_the_environment(data_dir, monkeypatch):
    monkeypatch.setenv("BENCHMARK_DATA", str(data_dir))
    cub = load("cub")
    assert (cub.title, [view.shape for view in cub.views], cub.notes) == ("CUB", [(600, 1024), (600, 300)], ())


def test_an_unknown_name_gets_a_suggestion_and_an_absent_dataset_its_command():
    with pytest.raises(DataError, match=r"Did you mean coil20\?.*handwritten"):
        load("coil-20")
    with pytest.raises(DataMissing, match="python -m benchmark data fetch cub"):
        load("cub")
    with pytest.raises(DataMissing, match=r"voc07\[source=PATH\]"):
        load("voc07")


def test_the_catalog_says_what_is_here_and_how_to_get_the_rest(faces):
    entries = {entry.name: entry for entry in catalog(faces)}
    assert {name for name, entry in entries.items() if entry.available} == {
        "handwritten",
        "handwritten-6",
        "orl",
        "toy",
    }
    assert entries["orl"].source == "rebuilt from orl_faces"
    assert all(entry.how_to_get for entry in entries.values() if not entry.available)


def test_orl_prefers_the_aligned_crop_to_the_whole_faces(data_dir):
    assert any((data_dir / "orl").glob("orl_faces*"))
    assert {entry.name: entry.source for entry in catalog(data_dir)}["orl"] == "rebuilt from ORL_64x64.mat"


def test_the_catalog_imports_no_heavy_library():
    code = "import sys, benchmark.datasets as d; d.catalog(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True).split()
    assert not {"torch", "mlflow", "pandas", "scipy.io", "skimage", "h5py", "sklearn"} & set(modules)


def test_toy_views_mix_the_shared_signal_with_their_own():
    toy = load("toy")
    for view, private in zip(toy.views, (1, 2), strict=True):
        signals = toy.labels[:, [0, private]]
        residual = view[:, :20] - signals @ np.linalg.lstsq(signals, view[:, :20])[0]
        assert residual.std() == pytest.approx(0.01, rel=0.1)
        np.testing.assert_allclose(view[:, 20], 0.02 * np.sin(3.6 * np.pi * np.linspace(-1, 1, 101)))


@pytest.mark.parametrize("wavelength", [4, 8])
def test_gabor_magnitudes_agree_with_scikit_image(wavelength):
    image = np.random.default_rng(0).random((32, 32), np.float32)
    sigma = 0.56 * wavelength
    responses = [gabor(image, 1 / wavelength, k * np.pi / 4, sigma_x=sigma, sigma_y=sigma, n_stds=5) for k in range(4)]
    expected = np.array([np.hypot(*pair) for pair in responses]).reshape(4, 8, 4, 8, 4).mean((2, 4))
    np.testing.assert_allclose(features.gabor(image[None], wavelength, 4, 8)[0], expected.ravel(), atol=1e-3)


def test_rebuilt_features_are_cached_and_never_stale(faces, cache, monkeypatch):
    first = load("orl", data_dir=faces)
    assert first.rebuilt and [view.shape for view in first.views] == [(400, 4096)] * 2
    with Image.open(faces / "orl/orl_faces/s2/10.pgm") as image:
        np.testing.assert_allclose(first.views[0][19], np.ravel(image) / 255, rtol=1e-6)
    with monkeypatch.context() as patch:
        patch.delattr(features, "describe")
        assert load("orl", data_dir=faces).digest == first.digest
    next(cache.rglob("*.npz")).write_bytes(b"damaged")
    assert load("orl", data_dir=faces).digest == first.digest
    Image.new("L", (64, 64), 9).save(faces / "orl/orl_faces/s1/1.pgm")
    assert load("orl", data_dir=faces).digest != first.digest


def test_images_read_the_same_from_an_archive_inside_an_archive(faces, tmp_path):
    shutil.make_archive(tmp_path / "inner" / "faces", "gztar", faces)
    shutil.make_archive(tmp_path / "packed" / "orl_faces", "zip", tmp_path / "inner")
    assert load("orl", data_dir=tmp_path / "packed").digest == load("orl", data_dir=faces).digest


def test_a_damaged_or_missing_image_is_reported(faces):
    (faces / "orl/orl_faces/s3/4.pgm").write_bytes(b"P5")
    with pytest.raises(DataError, match=r"s3/4\.pgm: truncated"):
        load("orl", data_dir=faces)
    (faces / "orl/orl_faces/s3/4.pgm").unlink()
    with pytest.raises(DataError, match="399 of ORL's 400 images"):
        load("orl", data_dir=faces)


@pytest.mark.parametrize(("classes", "rebuilt", "note"), [(40, False, "unverified"), (39, True, "39 classes")])
def test_a_published_file_is_preferred_if_it_agrees_with_the_card(classes, rebuilt, note, faces):
    x1, x2 = np.random.default_rng(0).random((2, 400, 5))
    savemat(faces / "orl" / "ORL_2views.mat", {"x1": x1, "x2": x2, "gt": np.arange(400) % classes})
    orl = load("orl", data_dir=faces)
    assert orl.rebuilt == rebuilt
    assert note in orl.notes[-1]


def test_coil20_is_rebuilt_from_its_pixels(data_dir):
    coil = load("coil20", data_dir=data_dir)
    assert coil.rebuilt and [view.shape for view in coil.views] == [(1440, 1024), (1440, 4096)]
