import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.base import BaseEstimator, TransformerMixin

import benchmark
from benchmark.baselines.featconcat import FeatConcat
from benchmark.datasets import from_arrays
from benchmark.methods.adapter import Adapter
from benchmark.models.core.scaling import Scaler
from benchmark.models.neural import Neural
from benchmark.plots.panels import against_rate
from benchmark.protocols.masks import mask
from benchmark.records.manifest import latest
from benchmark.tables import comparison
from tests.benchmark.methods.test_checks import UNSUPERVISED, VIEWS, quick
from tests.benchmark.synthetic import data, row, run
from tests.benchmark.workbench import blobs

MASKS = [mask(60, 2, 0.5, seed) for seed in range(3)]


def overwritten(observed, value):
    return [np.where(kept[:, None], view, value) for view, kept in zip(VIEWS, observed.T, strict=True)]


@given(st.integers(10, 300), st.integers(2, 6), st.integers(0, 100), st.integers(0, 50))
def test_the_rate_is_exactly_the_share_of_incomplete_rows_and_each_keeps_a_view(rows, views, percent, seed):
    drawn = mask(rows, views, percent / 100, seed)
    assert (~drawn.all(1)).sum() == rows * percent // 100
    assert drawn.any(1).all()


def test_the_number_of_kept_views_and_their_set_are_uniform():
    drawn = mask(24_000, 4, 1, 0)
    _, counts = np.unique(drawn @ [1, 2, 4, 8], return_counts=True)
    expected = [24_000 / 3 / {1: 4, 2: 6, 3: 4}[code.bit_count()] for code in range(1, 15)]
    assert stats.chisquare(counts, expected).pvalue > 0.01


@pytest.mark.parametrize("name", UNSUPERVISED)
def test_overwriting_the_hidden_values_changes_no_result(name):
    usual = quick(name).fit(VIEWS, observed=MASKS[0])
    assert np.isfinite(usual.embedding_).all()
    (changed,) = quick(name).fit_masked(overwritten(MASKS[0], 1e6), [0], MASKS[:1])
    np.testing.assert_array_equal(changed.embedding_, usual.embedding_)
    assert usual.filled_ != usual.takes_missing
    if hasattr(usual, "transform"):
        np.testing.assert_array_equal(usual.transform(overwritten(MASKS[1], np.nan)), usual.transform(VIEWS, MASKS[1]))


@pytest.mark.parametrize("name", [name for name in UNSUPERVISED if quick(name).stacks_masks])
def test_seeds_with_their_own_masks_train_as_one_stack_and_as_they_would_alone(name, monkeypatch):
    alone = quick(name, random_state=2).fit_transform(VIEWS, observed=MASKS[2])
    sizes, fit = [], Neural._fit_stack
    monkeypatch.setattr(Neural, "_fit_stack", lambda self, x, copies: (sizes.append(len(copies)), fit(self, x, copies)))
    stacked = quick(name).fit_masked(VIEWS, [0, 1, 2], MASKS)[2].embedding_
    assert sizes == [3]
    np.testing.assert_allclose(stacked @ stacked.T, alone @ alone.T, atol=0.02 * np.abs(alone @ alone.T).max())


@pytest.mark.parametrize("name", [name for name in UNSUPERVISED if quick(name).takes_missing])
def test_a_native_method_never_reads_what_fills_a_gap(name, monkeypatch):
    usual = quick(name).fit(VIEWS, observed=MASKS[0])
    fit = Scaler.fit
    monkeypatch.setattr(Scaler, "fit", lambda self, view: (fit(self, view), self.fill_.fill(0.9))[0])
    other = quick(name).fit(VIEWS, observed=MASKS[0])
    np.testing.assert_allclose(other.embedding_, usual.embedding_, atol=1e-5)
    np.testing.assert_allclose(other.transform(VIEWS, MASKS[1]), usual.transform(VIEWS, MASKS[1]), atol=1e-5)


def test_ae2nets_places_a_new_incomplete_row_near_its_class():
    views, labels = blobs(300)
    fitted = benchmark.method("ae2nets[encoder=[16],n_components=4]", random_state=0).fit(
        [view[:240] for view in views]
    )
    new = fitted.transform([view[240:] for view in views], mask(60, 2, 1, 0))
    centres = np.array([fitted.embedding_[labels[:240] == each].mean(0) for each in range(3)])
    assert np.mean(np.square(new[:, None] - centres).sum(2).argmin(1) == labels[240:]) > 0.9


@pytest.mark.parametrize("scaling", ["minmax", "zscore", "tfidf", "none"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_scalers_and_fill_values_see_the_observed_rows_alone(scaling, form):
    views = [np.abs(view) for view in VIEWS]
    found = FeatConcat(scaling=scaling).fit_transform(list(map(form, views)), observed=MASKS[0])[:, :10]
    kept = MASKS[0][:, 0]
    expected = Scaler(scaling).fit(views[0][kept]).transform(views[0][kept])
    np.testing.assert_allclose(found[kept], expected, atol=1e-12)
    np.testing.assert_allclose(found[~kept] - expected.mean(0), 0, atol=1e-12)


class Native:
    def fit_transform(self, views, observed):
        assert all((np.isnan(view).all(1) != kept).all() for view, kept in zip(views, observed.T, strict=True))
        return np.c_[observed, np.nan_to_num(np.hstack(views))]


class Mixed(TransformerMixin, BaseEstimator):
    def fit(self, views, y=None, observed=None):
        self.seen_ = observed
        return self

    def transform(self, views):
        return np.hstack(views)


class OwnFit(FeatConcat):
    def fit(self, views, y=None):
        self.embedding_ = np.hstack(views)
        return self


class Overriding(FeatConcat):
    def fit_transform(self, views):
        return np.hstack(views)


def test_a_class_that_takes_observed_gets_it_and_any_other_gets_means():
    np.testing.assert_array_equal(Adapter(Native).fit_transform(VIEWS, observed=MASKS[0])[:, :2], MASKS[0])
    np.testing.assert_array_equal(Adapter(Mixed).fit(VIEWS, observed=MASKS[0]).seen_, MASKS[0])
    for cls in (Mixed, OwnFit, Overriding):
        fitted = Adapter(cls).fit(VIEWS, observed=MASKS[0])
        assert fitted.filled_ == (cls is not Mixed) and np.isfinite(fitted.embedding_).all()


def test_frames_keep_their_columns_under_a_mask():
    frames = [pd.DataFrame(view).add_prefix("f") for view in VIEWS]
    fitted = quick("cca").fit(frames, observed=MASKS[0])
    np.testing.assert_array_equal(fitted.transform([frames[0].iloc[:, ::-1], frames[1]]), fitted.transform(frames))


def test_a_table_at_several_rates(bench):
    plain = bench.run("cca", bench.plugin, Native)
    frame = bench.run("cca", bench.plugin, Native, missing=[0, 0.5])
    assert len(bench.fitted) == 3 * 3  # CCA too, for each mask, and nothing at rate 0
    assert frame[frame.missing == 0].value.tolist() == plain.value.tolist()
    assert [each.filled for each in latest(bench.out)["clustering"].rows] == [False] * 3 + [True, True, False]
    text = bench.text("tables/clustering.md")
    assert "share of incomplete rows" in text and "CCA§" in text and "Native§" not in text
    assert (bench.out / "figures" / "clustering.pdf").exists()
    for line in (
        benchmark.export(bench.out, to=bench.folder / "codes", methods="Native").query("missing > 0").itertuples()
    ):
        with np.load(bench.folder / "codes" / line.path) as file:
            np.testing.assert_array_equal(file["embedding"][:, :2], mask(60, 2, 0.5, line.seed))
            np.testing.assert_array_equal(file["observed"], mask(60, 2, 0.5, line.seed))
    benchmark.report(bench.out, marks=True, mlflow=False)
    assert benchmark.check(bench.out, bench.out).attrs["problems"] == []
    bench.run("cca")
    assert not (bench.out / "figures" / "clustering.pdf").exists()


@pytest.mark.parametrize(("rates", "places"), [([0.5], [[0], [1]]), ([0.1, 0.5], [[0.1, 0.5], [0.1, 0.5]])])
def test_the_figure_sets_methods_side_by_side_at_one_rate_and_draws_curves_over_more(bench, rates, places):
    bench.run("cca", "featconcat", missing=rates)
    table = latest(bench.out)["clustering"]
    (axes,) = against_rate(table.rows, table.table.metrics[0]).axes
    assert [list(curve.lines[0].get_xdata()) for curve in axes.containers] == places


def test_really_incomplete_data_is_run_embedded_and_marked(bench, capsys):
    views, labels = blobs()
    dataset = from_arrays(views, labels, observed=MASKS[0])
    assert bench.run("featconcat", datasets=dataset).attrs["problems"] == []
    assert bench.fitted == [0] and pd.read_csv(bench.out / "tables/clustering.csv").filled.all()
    assert np.isfinite(benchmark.embed(dataset, "cca")).all()
    assert "observed mean" in capsys.readouterr().err
    with pytest.raises(benchmark.UsageError, match="incomplete already"):
        bench.run("cca", datasets=dataset, missing=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": 50}, "from 0 to 1"),
        ({"missing": 0.001}, "less than one"),
        ({"missing": 0.5, "suite": "voc"}, "no missing rate"),
    ],
)
def test_a_rate_that_cannot_be_met_is_refused(bench, options, message):
    with pytest.raises(benchmark.UsageError, match=message):
        bench.run("cca", **options)


def test_a_published_figure_is_set_beside_its_own_rate_with_its_source():
    rows = [
        row(name, data("scene15", missing=0.5), {"acc": [31, 32]}, details={"filled": name == "dcca"})
        for name in ("dcca", "ae2nets")
    ]
    dcca, native = comparison.gaps(run(rows, "incomplete"))
    assert (dcca.published.mean, dcca.verdict, native.verdict) == (31.83, "reproduced", "not comparable")
    assert "DCP" in comparison.table(run(rows, "incomplete")).caption
    assert not comparison.gaps(run([row("ae2nets", data("handwritten", missing=0.5))]))
