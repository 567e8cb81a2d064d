"""Rows are paired by their ids, and by position only where no ids say otherwise."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.datasets import DataError, from_arrays, load

IDS = {
    "text": lambda n: [f"P-{number:03}" for number in range(n)],
    "two words": lambda n: [f"mouse {number}" for number in range(n)],
    "from 0": lambda n: list(range(n)),
    "from 1": lambda n: list(range(1, n + 1)),
    "scattered": lambda n: [1000 + 7 * number**2 for number in range(n)],
    "19 digits": lambda n: [10**18 + number for number in range(n)],
}
FORM = st.fixed_dictionaries(
    {
        "dialect": st.sampled_from([{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"quoting": 2}, {"sep": " "}]),
        "layout": st.sampled_from(["first", "last", "after row numbers", "turned", "no header", "as R"]),
        "heading": st.sampled_from(["", "id", "Sample ID", "animal"]),
        "suffix": st.sampled_from([".csv", ".csv.gz", ".txt"]),
        "title": st.booleans(),
        "seed": st.integers(0, 99),
    }
)


def write(frame, path, dialect, layout, heading, suffix, title, seed):
    frame = frame.sample(frac=1, random_state=seed).rename_axis(heading or None)
    options = {}
    if layout == "last":
        frame = frame.assign(**{heading or "who": frame.index})
        options = {"index": False}
    elif layout == "after row numbers":
        frame = frame.reset_index(names=heading or "who")
    elif layout == "turned":
        frame = frame.T
    elif layout == "no header":
        options = {"header": False}
    elif layout == "as R":
        options = {"index_label": False}
    text = "Measured in May\n\n" * title + frame.to_csv(**dialect | options)
    with pd.io.common.get_handle(path.with_suffix(suffix), "w", compression="infer") as handles:
        handles.handle.write(text)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(IDS)), st.booleans(), st.booleans(), st.tuples(FORM, FORM, FORM))
def test_any_mix_of_forms_with_shuffled_rows_loads_equal_or_is_refused(kind, counts, words, forms):
    rng = np.random.default_rng(0)
    ids = IDS[kind](24)
    a = rng.poisson(3, (24, 5)) if counts else rng.normal(size=(24, 5)).round(4)
    b = rng.normal(size=(24, 3)).round(4)
    y = np.array(["ant", "bee", "wasp"] if words else [1, 2, 3])[np.arange(24) % 3]
    frames = {"a": pd.DataFrame(a, ids).add_prefix("f"), "b": pd.DataFrame(b, ids).add_prefix("g")}
    frames["labels"] = pd.DataFrame({"label": y}, ids)
    with tempfile.TemporaryDirectory() as folder:
        for (name, frame), form in zip(frames.items(), forms, strict=True):
            write(frame, Path(folder, name), **form)
        try:
            dataset = load(folder)
        except DataError:
            assert kind != "text", "plain ids leave no doubt"
            return
    order = pd.Series(range(24)).sample(frac=1, random_state=forms[0]["seed"]).to_numpy()
    assert dataset.digest == from_arrays([a[order], b[order]], y[order]).digest
    assert dataset.ids == tuple(str(ids[row]) for row in order)


def test_a_longer_sheet_gives_the_labels_and_is_no_view(study):
    sheet = study.labels.rename(columns={"label": "subtype"}).assign(age=np.arange(30) % 7 + 40.5, site="north")
    folder = study.save(a=study.a[:24], b=study.b[:24][::-1].T, labels=None, cohort=sheet[::-1])
    dataset = load(folder, labels="subtype")
    assert (dataset.digest, dataset.ids) == (study.digest(slice(24)), tuple(study.ids[:24]))
    assert "cohort: 6 of its 30 rows are left out, as a view lacks their ids" in dataset.notes


def test_ids_match_as_r_respells_them(study):
    dataset = load(study.save(b=study.b.rename(index=lambda name: name.replace("-", ".").lower())[::-1]))
    assert dataset.digest == study.digest()
    assert any("without regard to letter case" in note for note in dataset.notes)


def test_views_that_overlap_in_part_are_joined_on_request(study, hints):
    joined, with_gaps = hints(study.save(a=study.a[3:], b=study.b[:27][::-1]), "a has TCGA-27.*b has TCGA-02")
    assert joined.digest == study.digest(slice(3, 27))
    assert with_gaps.observed.sum(0).tolist() == [27, 27]


def test_samples_that_the_labels_lack_are_left_out_on_request(study, hints):
    (labelled,) = hints(study.save(labels=study.labels[:27]), "labels lacks 3 of the views' ids")
    assert (labelled.digest, labelled.ids) == (study.digest(slice(27)), tuple(study.ids[:27]))


def test_files_that_share_no_id_are_paired_by_position_only_on_request(study, hints):
    (paired,) = hints(study.save(b=study.b.rename(index=lambda name: f"{name}_rna")), "TCGA-00, and .* TCGA-00_rna")
    assert paired.digest == study.digest()


def test_repeated_ids_are_refused_unless_the_files_have_one_order(study):
    twice = {name: getattr(study, name).rename(index={"TCGA-01": "TCGA-00"}) for name in ("a", "b", "labels")}
    assert load(study.save(**twice)).digest == study.digest()
    with pytest.raises(DataError, match=r"repeats ids \(TCGA-00\)"):
        load(study.save(**twice | {"b": twice["b"][::-1]}))


def test_two_columns_of_ids_that_pair_the_rows_differently_need_a_choice(study, hints):
    scans = {
        name: getattr(study, name).rename_axis("donor").reset_index().set_axis(pd.Index(range(500, 530), name="id"))
        for name in ("a", "b", "labels")
    }
    scans["b"] = scans["b"][::-1].set_axis(scans["b"].index)
    by_id, by_donor = hints(study.save(**scans), "pair the rows of a and b differently")
    assert by_donor.digest == study.digest() != by_id.digest
    with pytest.raises(DataError, match="ids=donr names no column"):
        load(study.folder, ids="donr")


def test_without_labels_the_side_of_the_samples_may_need_saying(study, hints):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12)), study.ids.rename(None)).add_prefix("g")
    folder = study.save(a=genes.T, b=(genes**2).T, labels=None)
    in_columns, in_rows = hints(folder, "could be the rows or the columns", need_labels=False)
    np.testing.assert_array_equal(in_columns.views[0], genes)
    np.testing.assert_array_equal(in_rows.views[0], genes.T)


def test_a_lone_column_of_decimal_commas_needs_saying(study, hints):
    folder = study.save({"index": False}, a=study.a.round().astype(int), b=None)
    (folder / "b.csv").write_text("".join(f"{row % 4},{10 + row}\n" for row in range(30)))
    two, one = hints(folder, "0,10 could be one number or two")
    assert (two.views[1][1].tolist(), one.views[1][1].tolist()) == ([1, 11], [1.11])


def test_a_first_line_of_numbers_may_be_called_the_header(study):
    folder = study.save({"index": False}, b=study.b.set_axis([0.5, 0.1, 2.5], axis=1))
    with pytest.raises(DataError, match=r"b has 31.*\[header=yes\]"):
        load(folder)
    assert load(f"{folder}[header=yes]").digest == study.digest()


@pytest.mark.parametrize("seed", range(10))
def test_counts_that_differ_by_chance_are_no_ids(seed):
    a, b = np.random.default_rng(seed).integers(30, size=(2, 10, 30))
    frames = [pd.DataFrame(a).add_prefix("f"), pd.DataFrame(b).add_prefix("g")]
    assert from_arrays(frames).digest == from_arrays([a, b]).digest


def test_ranks_under_two_headings_may_be_ids_or_features(study, hints):
    a, b = study.a.set_axis(pd.Index(range(30, 0, -1), name="maths")), study.b[::-1]
    folder = study.save(a=a, b=b.set_axis(pd.Index(range(1, 31), name="sport")), labels=None)
    joined, kept = hints(folder, "hold the same integers", need_labels=False)
    np.testing.assert_array_equal(joined.views[1], study.b)
    assert kept.shapes == [(30, 6), (30, 4)]


@pytest.mark.parametrize(
    "ids", [pd.Index(np.arange(30) / 4, name="sample_id"), pd.Index(np.arange(30) ** 2 + 9, name="SEQN")], ids=repr
)
def test_numbers_are_ids_under_a_heading_that_says_so_or_that_the_files_share(ids, study):
    a, b, labels = (frame.set_axis(ids) for frame in (study.a, study.b, study.labels))
    assert load(study.save(a=a, b=b[::-1], labels=labels[::-1])).digest == study.digest()


def test_rs_numbered_header_meets_the_numbers_of_the_labels(study):
    a, b = (frame.set_axis([f"X{number}" for number in range(1, 31)]).T for frame in (study.a, study.b))
    labels = study.labels.set_axis(pd.Index(range(1, 31), name="sample")).sample(frac=1, random_state=0)
    assert load(study.save(a=a, b=b, labels=labels)).digest == study.digest()


def test_ids_as_numpy_writes_them_are_whole_numbers(study):
    ids = pd.Index(np.arange(30) ** 2 + 5000, name="id")
    folder = study.save(a=study.a.set_axis(ids), b=None, labels=study.labels.set_axis(ids))
    np.savetxt(folder / "b.txt", np.column_stack([ids, study.b])[::-1])
    assert load(folder).digest == study.digest()


def test_each_array_may_have_a_file_of_ids(study):
    for name, frame in {"a": study.a, "b": study.b[::-1]}.items():
        np.save(study.folder / f"{name}.npy", frame)
        np.save(study.folder / f"{name}_ids.npy", np.array(frame.index, str))
    dataset = load(study.save(a=None, b=None))
    assert (dataset.digest, dataset.ids) == (study.digest(), tuple(study.ids))


def test_a_feature_called_protein_does_not_turn_its_table(study):
    a = study.a.rename(columns={"f0": "protein"})
    assert load(study.save({"index": False}, a=a, b=a**2, labels=None), need_labels=False).shapes == [(30, 5)] * 2


def test_points_beside_a_file_of_decimal_commas_may_mark_thousands(study, hints):
    folder = study.save({"sep": ";", "decimal": ","}, b=None)
    (folder / "b.csv").write_text("id;n\n" + "".join(f"{name};4.{700 + row}\n" for row, name in enumerate(study.ids)))
    point, comma = hints(folder, "4.700 could be for decimals or thousands")
    assert (point.views[1][0, 0], comma.views[1][0, 0]) == (4.7, 4700)


def test_the_number_of_a_subject_with_replicates_is_no_feature(study):
    mice = pd.Index(100 + np.arange(30) // 3, name="mouse")
    frames = {name: getattr(study, name).set_axis(mice) for name in ("a", "b", "labels")}
    assert load(study.save(**frames)).digest == study.digest()


def test_numbers_above_counts_may_be_the_samples_or_a_feature(study, hints):
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(5, (30, 4)), 5000 + np.arange(30) ** 2 % 97 * 100 + range(30)
    )
    folder = study.save({"index": False}, b=counts.add_prefix("otu").T.reset_index(names="Taxon"))
    header, feature = hints(folder, "could be the samples' ids or a feature")
    assert (header.shapes[1], feature.shapes[1]) == ((30, 4), (30, 5))
