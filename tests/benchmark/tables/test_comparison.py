import numpy as np
import pytest

from benchmark.tables import comparison, typesetting
from benchmark.tables.published import published
from tests.benchmark.synthetic import ap_row, data, full_run, row, run


def acc_gap(values, **changes):
    return comparison.gaps(run([row(values={"acc": values}, **changes)]))[0]


def test_each_cell_of_the_papers_tables_is_found():
    assert len(comparison.gaps(full_run("clustering"))) == len(comparison.gaps(full_run("classification"))) == 5 * 7 * 4
    assert len(comparison.gaps(full_run("voc"))) == 6 * 21 + 2 * 6  # by class on VOC, and the mean on the others
    assert comparison.table(full_run("toy")) is None


def test_published_figures_are_those_of_the_papers():
    assert published("clustering", row())["acc"].mean == 81.52
    assert published("classification", row("mdcr", data("cub")))["knn20"].spread == 1.65
    methods = ["images", "tags", "mkl", "svm2k[variant=0]", "svm2k[variant=1]", "odae"]
    means = [published("voc", ap_row(method, np.zeros(20)))["map"].mean for method in methods]
    assert means == pytest.approx([0.367, 0.511, 0.563, 0.320, 0.336, 0.571], abs=6e-4)


@pytest.mark.parametrize(
    ("values", "verdict"),
    [  # the paper has 81.52 ± 1.62
        ([84.7] * 3, "reproduced"),
        ([84.8] * 3, "higher"),
        ([78.2], "lower"),
        ([64, 70, 76], "reproduced"),  # 2 √(6² + 1.62²) = 12.43
        ([63, 69, 75], "lower"),
    ],
)
def test_the_verdict_allows_two_standard_deviations(values, verdict):
    assert acc_gap(values).verdict == verdict
    assert acc_gap(values).difference == pytest.approx(np.mean(values) - 81.52)


def test_a_gap_of_under_a_point_is_reproduced_however_small_the_spreads():
    assert comparison.gaps(run([row("dcca", values={"acc": [67.2, 67.2]})]))[0].verdict == "reproduced"  # 66.26 ± 0.16


def test_a_wide_spread_over_c_excuses_no_gap():
    gaps = comparison.gaps(run([ap_row("svm2k[variant=0]", [0.5] * 20)], "voc"))
    verdicts = {gap.metric: gap.verdict for gap in gaps}
    assert (verdicts["ap/bird"], verdicts["ap/sofa"]) == ("lower", "reproduced")  # 0.576 ± 0.356 and 0.510


def test_rebuilt_features_other_data_and_failed_seeds_are_not_comparable():
    corel = comparison.gaps(run([ap_row("odae", [0.571] * 20, data("corel5k"))], "voc"))
    assert [gap.metric for gap in corel] == ["map"]
    gaps = [*corel, acc_gap([81.52], on=data(rebuilt=True)), acc_gap([81.52], failures={1: "NaN"})]
    assert {gap.verdict for gap in gaps} == {"not comparable"}


@pytest.mark.parametrize("changes", [{"on": data(has_card=False)}, {"built_in": False}, {"on": data("handwritten-6")}])
def test_a_file_or_class_named_like_the_papers_gets_no_published_figure(changes):
    assert comparison.brief(run([row(**changes)])) == ""


def test_the_gap_is_printed_with_the_published_figure_labelled():
    text = comparison.brief(run([row(), row(on=data("orl", rebuilt=True))]))
    for part in ("−0.52 (81.52)", "published figure in brackets", "Not comparable, as the features were rebuilt: ORL*"):
        assert part in text


def test_a_row_that_alone_is_not_comparable_is_named():
    changed = row("cca[ridge=1]")
    assert f"changed: {changed.title} on handwritten." in comparison.table(run([row(), changed])).caption
    assert "changed: handwritten." in comparison.table(run([changed])).caption


def test_the_impossible_published_value_is_footnoted():
    text = typesetting.plain(comparison.table(full_run("voc")))
    assert "0.113 ± 0.356‡" in text
    assert "‡The published SVM2K(1) on bird" in text
