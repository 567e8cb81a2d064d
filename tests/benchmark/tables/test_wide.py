import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmark.studies.forms import Form
from benchmark.studies.suites import SUITES
from benchmark.tables import layouts, ranks
from benchmark.tables.latex import latex
from tests.benchmark.synthetic import AWKWARD, data, row, run
from tests.benchmark.tables.test_layouts import cells, compiled, needs_latex

METRICS = ["acc", "nmi", "ari", "purity"]
ACC = SUITES["clustering"].metrics[0]


def shaped(rows, metrics=("acc",), **form):
    return replace(run(rows), form=Form(name="main", metrics=list(metrics), **{"layout": "wide"} | form))


def random_table(datasets, metrics, **form):
    generator = np.random.default_rng(0)
    names = ["handwritten", "Caltech101-20", "LandUse-21", "MNIST-USPS", "Prokaryotic", "CUB", "Hdigit"][:datasets]
    rows = [
        row(method, data(name), {metric: generator.normal(70, 9, 5) for metric in metrics})
        for name in names
        for method in ("FeatConcat", "COMPLETER", "AE²-Nets-nbr", "MFLVC", "Ours")
    ]
    return layouts.table(shaped(rows, metrics, **form))


@needs_latex
def test_a_wide_table_fits_its_column_or_the_page_without_shrinking(tmp_path):
    shapes = [(datasets, METRICS[:count]) for datasets in (1, 2, 3, 5, 7) for count in (1, 2, 3, 4)]
    forms = [{}, {"decimals": 1}, {"std": False}]
    tables = [random_table(*shape, **form) for shape in shapes for form in forms]
    widths = map(float, re.findall(r"width ([\d.]+)pt", compiled(tmp_path, tables)))
    for table, width in zip(tables, widths, strict=True):
        assert width <= (469 if "table*" in latex(table) else 229.5)
    assert len(random_table(7, METRICS).panels) == 4
    assert len(random_table(5, METRICS[:3], std=False).panels) == 1


@needs_latex
def test_awkward_names_compile(tmp_path):
    rows = [row("cca", data(name), title=title) for name in AWKWARD for title in AWKWARD]
    assert "Missing character" not in compiled(tmp_path, [layouts.table(shaped(rows, caption=AWKWARD[2]))])


def test_the_best_is_bold_and_the_second_underlined_in_each_metrics_direction():
    rows = [
        row(name, values={"acc": [value], "seconds": [value]}) for name, value in zip("abcd", [2, 3, 1, 3], strict=True)
    ]
    marks = [
        [(each.bold, each.underlined) for each in line[1:]]
        for line in cells(layouts.table(shaped(rows, ["acc", "seconds"])))
    ]
    bold, underlined, neither = (True, False), (False, True), (False, False)
    assert marks == [[underlined, underlined], [bold, neither], [neither, bold], [bold, neither]]


def test_the_caption_is_short_and_the_note_can_be_dropped():
    rows = [row("cca", deterministic=True), row("mine", gives="clusters", extra=True)]
    table = layouts.table(shaped(rows))
    assert len(table.caption.split(". ")) == 3 and "the method itself for mine" in table.caption
    assert "Fitted once" in latex(table) and "Fitted once" not in latex(layouts.table(shaped(rows, note=False)))


def ranked(scores):
    rows = [row(f"m{j}", data(f"d{i}"), {"acc": [value]}) for (i, j), value in np.ndenumerate(scores)]
    return shaped(rows)


def test_friedmans_test_and_the_critical_difference_are_demsars():
    scores = np.random.default_rng(0).normal(size=(14, 4)) + np.arange(4)
    found = ranks.ranking(ranked(scores), ACC)
    means = stats.rankdata(-scores, axis=1).mean(0)
    statistic = 12 * 14 / (4 * 5) * (np.square(means).sum() - 4 * 25 / 4)
    assert found.ranks.tolist() == pytest.approx(means)
    assert found.p == pytest.approx(stats.chi2.sf(statistic, 3))
    assert found.critical_difference == pytest.approx(1.25, abs=0.005)  # his section 3.2.2: 4 methods on 14 datasets
    assert ((found.pairs < 0.05) == (abs(means[:, None] - means) > found.critical_difference)).all(axis=None)


def test_ranks_need_three_whole_methods_on_three_datasets():
    table = ranked(np.ones((3, 3)))
    assert ranks.ranking(table, ACC).p == 1
    assert not ranks.can_be_ranked(ranked(np.ones((2, 5))), ACC)
    assert not ranks.can_be_ranked(
        replace(table, rows=[replace(table.rows[0], failures={1: "NaN"}), *table.rows[1:]]), ACC
    )
