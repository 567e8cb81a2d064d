"""Data frames in memory are read as a folder's files are."""

import numpy as np
import pandas as pd
import pytest

import benchmark
from benchmark.datasets import DataError, from_arrays


@pytest.mark.parametrize("ids", ["index", "column"])
def test_frames_and_their_labels_are_joined_on_their_ids(ids, study):
    a, b, labels = study.a, study.b[::-1], study.labels.sample(frac=1, random_state=0)
    if ids == "column":
        dataset = from_arrays([a.reset_index(), b.reset_index()], labels.reset_index())
    else:
        dataset = from_arrays([a, b], labels.label)
    assert (dataset.digest, dataset.ids) == (study.digest(), tuple(study.ids))


def test_the_labels_may_be_a_column(study):
    assert from_arrays([study.a, study.b.assign(kind=study.y)[::-1]], "kind").digest == study.digest()


def test_bare_labels_cannot_be_matched_to_frames_in_two_orders(study):
    with pytest.raises(DataError, match="labels cannot be matched"):
        from_arrays([study.a, study.b[::-1]], study.y)


def test_a_missing_label_in_a_series_is_no_class(study):
    labels = study.labels.label.where(np.arange(30) < 27)
    with pytest.raises(DataError, match="unlabelled='drop'"):
        from_arrays([study.a, study.b], labels)
    assert from_arrays([study.a, study.b], labels, unlabelled="drop").digest == study.digest(slice(27))


def test_fit_and_transform_match_rows_by_id_and_columns_by_name(study):
    plain = benchmark.method("cca").fit([study.a.to_numpy(), study.b.to_numpy()])
    with pytest.warns(UserWarning, match="rows were put in the order|column label holds labels"):
        fitted = benchmark.method("cca").fit([study.a.assign(label=study.y), study.b[::-1]])
    np.testing.assert_allclose(fitted.embedding_, plain.embedding_, atol=1e-9)
    new = fitted.transform([study.a.iloc[:3, ::-1], study.b.iloc[[2, 0, 1]]])
    np.testing.assert_allclose(new, plain.embedding_[:3], atol=1e-9)
    with pytest.raises(ValueError, match="lacks the columns f0"):
        fitted.transform([study.a.drop(columns="f0"), study.b])


def test_frames_without_ids_keep_every_column_and_their_order(study):
    a, b = (pd.DataFrame(view.to_numpy()) for view in (study.a, study.b))
    dataset = from_arrays([a, b], pd.Series(study.y))
    assert (dataset.digest, dataset.ids, dataset.notes) == (study.digest(), None, ())


def test_the_ids_and_the_notes_reach_the_output(study, tmp_path_factory):
    study.ids = pd.Index(["=1+1", "a, b", *study.ids[2:]])
    frames = {name: getattr(study, name).set_axis(study.ids) for name in ("a", "b", "labels")}
    folder, out = study.save(**frames | {"b": frames["b"][::-1].T}), tmp_path_factory.mktemp("out")
    embedding = benchmark.embed(folder, "featconcat", to=out / "h.csv")
    written = pd.read_csv(out / "h.csv", index_col="id")
    assert list(written.index) == ["'=1+1", *study.ids[1:]]
    np.testing.assert_array_equal(written, embedding)

    benchmark.run(datasets=folder, methods="featconcat", seeds=1, out=out, mlflow=False)
    page = benchmark.report(out, mlflow=False).read_text("utf-8")
    assert "b: transposed" in page
    assert "b: rows were put in the order of the ids of a" in page


@pytest.mark.filterwarnings("ignore:view")
def test_transform_keeps_the_fitted_ids_and_repeated_names(study):
    a, b = (view.reset_index(drop=True).assign(mouse=np.arange(30) ** 2) for view in (study.a, study.b))
    a = a.rename(columns={"f1": "f0"})
    fitted = benchmark.method("cca").fit([a, b])
    np.testing.assert_allclose(fitted.transform([a[:5], b[:5][::-1]]), fitted.embedding_[:5], atol=1e-9)


def test_a_method_that_was_fitted_on_arrays_takes_every_column_of_a_frame(study):
    a, b = np.column_stack([np.arange(30), study.a]), study.b.to_numpy()
    fitted = benchmark.method("cca").fit([a, b])
    np.testing.assert_allclose(fitted.transform([pd.DataFrame(a), pd.DataFrame(b)]), fitted.embedding_, atol=1e-9)


def test_fit_says_how_to_keep_the_shared_rows(study):
    views = [study.a, study.b[:27]]
    with pytest.raises(DataError, match=r"from_arrays\(views, unmatched='drop'\)\.views"):
        benchmark.method("cca").fit(views)
    assert len(benchmark.method("cca").fit_transform(from_arrays(views, unmatched="drop").views)) == 27


def test_a_plain_index_beside_a_shuffled_one_needs_saying(study):
    a, b = study.a.reset_index(drop=True), study.b.reset_index(drop=True)
    with pytest.raises(DataError, match=r"(?s)ids='index'.*ids='none'"):
        from_arrays([a, b[::-1]], pd.Series(study.y))
    assert from_arrays([a, b[::-1]], pd.Series(study.y), ids="index").digest == study.digest()
    assert from_arrays([a, b.set_axis(b.index[::-1])], study.y, ids="none").digest == study.digest()


def test_a_column_of_ids_outranks_a_leftover_index(study):
    a, b = study.a.reset_index(), study.b[::-1].reset_index()
    kept = study.ids[3:24]
    dataset = from_arrays([view[view["sample"].isin(kept)] for view in (a, b)], study.labels)
    assert dataset.digest == study.digest(slice(3, 24))


def test_an_empty_frame_is_refused(study):
    with pytest.raises(DataError, match="X1 is empty"):
        from_arrays([study.a[:0], study.b[:0]])
