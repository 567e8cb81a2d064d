import numpy as np
import pytest
from scipy.io import savemat

from benchmark.datasets import DataError, card, catalog, load
from tests.benchmark.lab import ROOT
from tests.test_docs import blocks

(CARD,) = [block for block in blocks(ROOT / "docs" / "architecture.md", "toml") if "[[sources]]" in block]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(card, "CARDS", tmp_path)
    card.cards.cache_clear()
    yield (tmp_path / "leaves.toml").write_text
    card.cards.cache_clear()


def test_the_manuals_card_is_found_by_its_file_and_read(write, tmp_path):
    write(CARD)
    assert [(entry.name, entry.available) for entry in catalog(tmp_path)] == [("leaves", False)]
    shape, texture = np.random.default_rng(0).random((2, 1600, 4))
    savemat(tmp_path / "leaves.mat", {"X2": texture, "X1": shape, "Y": np.arange(1600) % 100})
    data = load("leaves", data_dir=tmp_path)
    assert (data.title, data.view_names, data.has_card) == ("Leaves", ("shape", "texture"), True)
    np.testing.assert_array_equal(data.views[0], shape)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("samples =", "sample =", "samples: Field required.*sample: Unexpected"),
        ("1600", '"many"', "samples: Input should be a valid integer"),
        ('"published"', '"publishd"', "kind: Input should be"),
        ('"X1", "X2"', '"X1"', "1 variables for 2 views"),
        ('"published"', '"images"\nside = 64', "shape, texture cannot be rebuilt"),
        ("title =", "title", "not TOML"),
    ],
)
def test_a_wrong_card_is_refused_with_its_file_and_key(write, right, wrong, cause):
    write(CARD.replace(right, wrong))
    with pytest.raises(DataError, match=f"leaves.toml.*{cause}"):
        catalog()
