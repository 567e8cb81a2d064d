import itertools

import numpy as np
import pytest
from scipy import stats

from benchmark.studies.suites import SUITES
from benchmark.tables import significance
from benchmark.tables.published import published
from tests.benchmark.synthetic import VOC_CLASSES, ap_row, data, row, run


def leads(*values):
    return significance.leads(run([row(f"m{index}", values={"acc": each}) for index, each in enumerate(values)]))


def test_holm_multiplies_each_p_by_the_number_left_and_keeps_their_order():
    assert significance.holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_the_p_value_is_that_of_counting_every_change_of_signs():
    differences = np.array([1.0, -2, 3, 4, -5, 6, 7, 8, 9])  # each is its own rank
    sums = [np.dot(signs, abs(differences)) for signs in itertools.product([-1, 1], repeat=9)]
    assert significance.signed_rank(differences)[0] == pytest.approx(np.mean(np.abs(sums) >= differences.sum()))


def test_constant_scores_are_tested_by_their_signs():
    tied, behind = leads([90] * 10, [90] * 10, [80] * 10)
    assert (tied.p, behind.p) == pytest.approx((1, 3 * 2 / 2**10))


def test_too_few_seeds_are_said_to_be_so_and_earn_no_mark():
    manifest = run([row("cca", values={"acc": [10, 11, 12]}), row()])
    assert not any(lead.significant for lead in significance.leads(manifest))
    assert "too few seeds" in significance.marked_table(manifest).caption


@pytest.mark.parametrize("methods", [2, 5, 15])
def test_equal_methods_earn_a_mark_in_at_most_one_table_of_20(methods):
    rng = np.random.default_rng(0)
    marked = sum(any(lead.significant for lead in leads(*rng.normal(80, 5, (methods, 30)))) for _ in range(200))
    assert stats.binomtest(marked, 200, significance.LEVEL, "greater").pvalue > 0.01


def test_only_a_cell_that_is_clearly_behind_is_marked_and_datasets_are_apart():
    best = np.arange(12.0) + 70
    rows = [row(values={"acc": best}), row("cca", values={"acc": best - 5})]
    rows += [row("dcca", values={"acc": best[::-1] - 0.1}), row("cca", data("cub"), {"acc": best - 50})]
    (panel,) = significance.marked_table(run(rows)).panels
    assert [line.entries[2].mark for line in panel.lines] == ["", "†", "", ""]


def test_a_row_with_failed_seeds_takes_no_part():
    rows = [row(), row("cca"), row("dcca", values={"acc": [99, 99]}, failures={2: "NaN"})]
    assert [(lead.best.method, lead.other.method) for lead in significance.leads(run(rows))] == [("ae2nets", "cca")]


def test_in_the_published_ap_table_odae_leads_seven_classes_and_not_significantly():
    rows = []
    for method in ["odae", "mkl", "images", "tags", "svm2k[variant=0]", "svm2k[variant=1]"]:
        figures = published("voc", ap_row(method, np.zeros(20)))
        rows.append(ap_row(method, [figures[f"ap/{name}"].mean for name in VOC_CLASSES]))
    assert significance.classes_led(rows[0], rows, SUITES["voc"].metrics[0]) == 7  # as the paper counts
    (lead,) = significance.leads(run(rows[:2], "voc"))
    assert (lead.best.method, lead.p) == ("odae", pytest.approx(0.39, abs=0.025))
