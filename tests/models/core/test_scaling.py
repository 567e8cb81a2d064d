import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmark.models.core.scaling import Scaler

GENERATOR = np.random.default_rng(0)
DENSE = np.column_stack([GENERATOR.normal(size=(40, 5)), np.full(40, 0.1)])
COUNTS = GENERATOR.poisson(0.05, (40, 200))


@pytest.mark.parametrize(("name", "oracle"), [("auto", MinMaxScaler()), ("zscore", StandardScaler())])
def test_dense_scalings_agree_with_scikit_learn_on_new_rows(name, oracle):
    found = Scaler(name).fit(DENSE[:30]).transform(DENSE[30:])
    np.testing.assert_allclose(found, oracle.fit(DENSE[:30]).transform(DENSE[30:]), atol=1e-12)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_word_counts_get_tfidf(container):
    expected = TfidfTransformer().fit_transform(np.log1p(COUNTS)).toarray()
    np.testing.assert_allclose(Scaler("auto").fit(container(COUNTS)).transform(container(COUNTS)), expected)


def test_spread_centres_a_view_and_sets_its_overall_deviation():
    scaled = Scaler("auto", spread=0.5).fit(DENSE).transform(DENSE)
    np.testing.assert_allclose(scaled.mean(0), 0, atol=1e-12)
    assert scaled.std() == pytest.approx(0.5)


@given(st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_auto_ignores_the_units_of_a_dense_view(factor, offset):
    changed = (DENSE + offset) * factor
    np.testing.assert_allclose(
        Scaler("auto").fit(changed).transform(changed), Scaler("auto").fit(DENSE).transform(DENSE), atol=1e-9
    )
