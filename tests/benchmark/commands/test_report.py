import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import benchmark
from benchmark.datasets import from_arrays
from benchmark.plots import drawings as plots
from benchmark.plots import gallery, tsne
from benchmark.plots import style as plot_style
from benchmark.records.manifest import manifest_path, save
from benchmark.records.store import Store
from benchmark.specs import slug
from benchmark.studies.suites import SUITES
from tests.benchmark.synthetic import AWKWARD, ap_row, awkward_run, data, folder, full_run, row, run


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def pictures(out):
    return {path.name: path.read_bytes() for path in out.glob("figures/*")}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    """A folder with something of each kind, after a report."""
    out, rng = tmp_path_factory.mktemp("out"), np.random.default_rng(0)
    dataset = from_arrays([rng.normal(size=(24, 3)), rng.normal(size=(24, 60))], np.arange(24) % 3)
    on = data("orl", digest=dataset.digest, rebuilt=True)
    ours, odae = row(on=on, values={"acc": np.arange(70, 80)}), row("odae", data("toy"), {"x": [1.0]})
    mdcr = row("mdcr", on, {"acc": np.arange(60, 70)}, caveat="MDcR is a reconstruction.")
    trials = [ap_row("odae", rng.uniform(size=20), data("corel5k")) for _ in range(3)]
    folder(out, run([mdcr, ours]), run(trials[:1], "voc"), run([odae], "toy"))
    save(replace(run(trials, "voc"), criterion="map"), out / "sweeps" / "corel5k" / "odae.json")
    lambdas = [row(f"ae2nets[lam={lam}]", values={"nmi": [70, 72]}) for lam in (0.1, 0.2)]
    save(run(lambdas), manifest_path(out, gallery.LAMBDAS))
    for each, size in ((ours, 24), (odae, 101)):
        arrays = {"output-0": rng.normal(size=(size, 3)), "history-0": 1 / np.arange(1, 9)}
        Store(out).write("fits", each.fit_key, {0: {"digest": ""}}, **arrays)
    tsne.add_maps(Store(out), [tsne.Wanted(ours, dataset, views=True)])
    benchmark.report(out, marks=True, mlflow=False)
    return out


def test_each_figure_is_a_pdf_and_a_png_named_after_its_dataset(reported):
    names = ["tsne-orl", "convergence-orl", "time-orl", "lambda-handwritten", "signals-toy"]
    names += ["trials-odae-corel5k", "time-corel5k"]
    assert set(pictures(reported)) == {f"{name}.{kind}" for name in names for kind in ("pdf", "png")}
    assert Page(reported / "report.html").tags.count("img") == len(names)


def test_the_page_asks_for_nothing_outside_itself_and_names_no_folder(reported):
    page, text = Page(reported / "report.html"), (reported / "report.html").read_text("utf-8")
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert not any(part in text for part in ("<script", "url(", "@import", str(reported)))


def test_the_page_has_the_verdicts_their_rule_the_caveats_and_the_provenance(reported):
    text = " ".join(Page(reported / "report.html").texts)
    for part in ("68.85 ± 2.11", "features were rebuilt", "the data differ", "at most 2 standard deviations"):
        assert part in text
    for part in ("Holm", "reconstruction", "0123abcd", "run --suite voc"):
        assert part in text


def test_without_a_store_the_figures_are_kept_and_the_marks_follow_the_option(reported, tmp_path):
    copy = shutil.copytree(reported, tmp_path / "copy", ignore=shutil.ignore_patterns("store", "tables", "scores.csv"))
    page = Page(benchmark.report(copy, mlflow=False))
    assert pictures(copy) == pictures(reported)
    assert page.tags.count("img") == 7
    for name in ("scores.csv", "tables/comparison.tex", "tables/comparison.md"):
        assert (copy / name).read_bytes() == (reported / name).read_bytes()
    assert [r"\dag" in (out / "tables/clustering.tex").read_text("utf-8") for out in (reported, copy)] == [True, False]


def test_users_names_stay_text_in_the_page_the_figures_and_the_file_names(tmp_path):
    page = Page(benchmark.report(folder(tmp_path, awkward_run()), mlflow=False))
    assert {*AWKWARD, *(each.title for each in awkward_run().rows)} <= set(page.texts)
    assert {f"time-{slug(name)}.png" for name in AWKWARD} <= set(pictures(tmp_path))
    assert not (tmp_path / "tables/comparison.tex").exists()


def test_a_run_whose_every_seed_failed_is_reported_with_the_reason(tmp_path):
    failed = {"scores": {}, "seconds": {}, "failures": {0: "it returned NaN"}, "provenance": []}
    voc = run([ap_row("odae", [0.5] * 20, **failed), ap_row("mkl", [0.5] * 20, **failed)], "voc")
    page = Page(benchmark.report(folder(tmp_path, run([row(**failed)]), voc), marks=True, mlflow=False))
    assert any("it returned NaN" in text for text in page.texts)


def test_a_folder_with_no_run_is_refused_and_not_created(tmp_path):
    with pytest.raises(benchmark.UsageError, match="holds no run"):
        benchmark.report(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_a_report_loads_neither_torch_nor_mlflow_when_told_to_skip_it(tmp_path):
    code = "import sys, benchmark; benchmark.report(sys.argv[1], mlflow=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, folder(tmp_path, run([row()]))], text=True)
    assert not {"torch", "mlflow"} & set(loaded.split())


@pytest.mark.parametrize("suite", SUITES)
def test_methods_that_share_a_table_never_look_alike(suite):
    rows = full_run(suite).rows
    assert len(set(map(plot_style.method_style, rows))) == len({each.name for each in rows})


def test_a_figure_says_when_its_features_were_rebuilt():
    titles = [
        plots.cost([row(on=data(rebuilt=rebuilt))], SUITES["clustering"].metrics[0]).get_suptitle()
        for rebuilt in (False, True)
    ]
    assert ["rebuilt" in title for title in titles] == [False, True]
