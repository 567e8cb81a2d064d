import os
import re

import numpy as np
import pandas as pd
import pytest

import benchmark
from benchmark.records.manifest import latest, latest_figures
from tests.benchmark.workbench import blobs

HEAD = """
out = "out"
seeds = 2
[datasets]
"My data" = "blobs.npz"
[methods]
CCA = "cca"
Ours = "mine.py:Noisy"
"""
ABLATION = '[tables.main]\n[tables.ablation]\nmethods = { Full = "Ours", "w/o noise" = "Ours[noise=0]" }\n'
RANKS = '[figures.order]\nkind = "ranks"\ntable = "main"\n'


@pytest.fixture
def study(bench):
    def run(text="", head=HEAD, **options):
        bench.fitted.clear()
        (bench.folder / "paper.toml").write_text(head + text, "utf-8")
        return benchmark.run(bench.folder / "paper.toml", mlflow=False, **options)

    return run


def test_an_ablation_stands_beside_the_main_table_and_shares_its_fits(study, bench):
    frame = study(ABLATION)
    assert len(bench.fitted) == 1 + 2 + 2
    assert list(latest(bench.out)) == ["main", "ablation"]
    assert set(frame[frame.table == "ablation"].method) == {"mine.py:Noisy", "mine.py:Noisy[noise=0]"}
    text = bench.text("tables/ablation.tex")
    assert r"\label{tab:ablation}" in text and "w/o noise" in text and "Not in the paper" not in text


def test_only_makes_one_table_and_leaves_the_others(study, bench):
    study(ABLATION, only="Main")
    assert list(latest(bench.out)) == ["main"]
    main = bench.text("tables/main.tex")
    frame = study(ABLATION, only="ablation", seeds=3)
    assert set(frame.table) == {"ablation"}
    assert len(bench.fitted) == 1 + 3
    assert bench.text("tables/main.tex") == main
    assert set(pd.read_csv(bench.out / "scores.csv").table) == {"main", "ablation"}


@pytest.mark.parametrize("name", ["main", "order"])
def test_only_keeps_a_table_with_its_ranks(study, bench, name):
    study(ABLATION + RANKS, only=name)
    assert [*latest(bench.out), *latest_figures(bench.out)] == ["main", "order"]


def test_only_leaves_out_a_figure_that_merely_shares_the_name_of_the_ranked_table(study, bench):
    study(ABLATION + RANKS + '[figures.main]\nkind = "tsne"', only="order")
    assert list(latest_figures(bench.out)) == ["order"]


def test_only_retires_another_table_that_came_from_older_code(study, bench):
    study(ABLATION)
    source = bench.folder / "mine.py"
    source.write_text(source.read_text().replace("rows + OFFSET", "rows - OFFSET"))
    study(ABLATION, only="ablation")
    assert list(latest(bench.out)) == ["ablation"]
    assert list(bench.out.glob("replaced/*/tables/main.tex"))


def test_only_says_when_the_options_leave_its_table_nothing(study):
    with pytest.raises(benchmark.UsageError, match="that --only names has the datasets and methods"):
        study(ABLATION, only="ablation", methods="CCA")


def test_only_needs_a_study_that_has_the_name(study, bench):
    with pytest.raises(benchmark.UsageError, match=r"ablaton.*ablation"):
        study(ABLATION, only="ablaton")
    with pytest.raises(benchmark.UsageError, match="use --suite"):
        bench.run("cca", only="clustering")


def test_it_gives_the_scores_of_the_command_line(study, bench):
    typed = bench.run("cca", bench.plugin, seeds=2, out=bench.folder / "typed")
    assert study().value.tolist() == typed.value.tolist()


def test_a_new_dataset_fits_only_that_and_a_new_name_fits_nothing(study, bench):
    study()
    views, labels = blobs(seed=1)
    np.savez(bench.folder / "more.npz", a=views[0], b=views[1], y=labels)
    head = HEAD.replace("[methods]", 'More = "more.npz"\n[methods]')
    study(head=head)
    assert sorted(bench.fitted) == [0, 0, 1]
    study(head=head.replace("Ours =", '"R&D_1" =').replace("My data", "Theirs"))
    assert bench.fitted == []
    assert r"R\&D\_1" in bench.text("tables/main.tex") and "Theirs" in bench.text("tables/main.tex")


def test_paths_are_relative_to_the_file_in_the_workers_too(study, bench, monkeypatch):
    source = (bench.folder / "mine.py").read_text().replace("rows + OFFSET", "rows + np.loadtxt('offset.txt')")
    (bench.folder / "mine.py").write_text(source)
    (bench.folder / "offset.txt").write_text("1")
    (bench.folder / "calm.toml").write_text("noise = 0.01")
    (bench.folder / "elsewhere").mkdir()
    monkeypatch.chdir(bench.folder / "elsewhere")
    assert study(head=HEAD.replace("Noisy", "Noisy[recipe=calm.toml]"), workers=1).attrs["problems"] == []
    assert latest(bench.out)["main"].rows[1].parameters["noise"] == 0.01
    assert os.listdir() == []  # noqa: PTH208


def test_options_override_the_file(study, bench):
    frame = study(ABLATION, seeds=1, metrics=["ARI"], methods=["CCA", "pca"], layout="wide", out=bench.folder / "other")
    assert set(zip(frame.table, frame.title, frame.seed, frame.metric, strict=True)) == {
        ("main", "CCA", 0, "ari"),
        ("main", "PCA", 0, "ari"),
    }
    assert not bench.out.exists()


def test_variants_and_grids_keep_the_tuned_parameters_of_their_method(study, bench):
    grid = '[figures.curve]\nkind = "grid"\nmethod = "Ours"\ngrid = { view = [0, 1] }\n'
    study(ABLATION + grid, head=HEAD.replace("Noisy", "Noisy[view=0]").replace("seeds", "tune = 3\nseeds"))
    full, calm = latest(bench.out)["ablation"].rows
    assert (full.trials, calm.parameters) == (3, full.parameters | {"noise": 0})
    points = [row.parameters for row in latest_figures(bench.out)["curve"].rows]
    assert points == [full.parameters | {"view": view} for view in (0, 1)]


def test_a_table_that_leaves_the_file_leaves_the_folder_and_is_kept(study, bench):
    study(ABLATION)
    study("[tables.main]")
    assert not (bench.out / "tables/ablation.tex").exists()
    assert len(list(bench.out.glob("replaced/*/tables/ablation.tex"))) == 1
    assert set(pd.read_csv(bench.out / "scores.csv").table) == {"main"}


def test_report_writes_the_same_tables_and_figures_without_the_file(study, bench):
    study(ABLATION + '[figures.map]\nkind = "tsne"\nviews = true\n')
    (bench.folder / "paper.toml").unlink()
    before = {path: path.read_bytes() for path in [*bench.out.glob("tables/*"), *bench.out.glob("figures/*")]}
    for path in before:
        path.unlink()
    assert "figures/map.pdf" in benchmark.report(bench.out, mlflow=False).read_text("utf-8")
    assert {path: path.read_bytes() for path in before} == before
    assert benchmark.check(bench.out, bench.out).attrs["problems"] == []


def test_a_figure_with_fewer_seeds_shares_the_tables_fits(study, bench):
    study('[tables.main]\n[figures.map]\nkind = "tsne"')
    assert sorted(bench.fitted) == [0, 0, 1]


def test_a_renamed_file_leaves_no_stale_table(study, bench):
    study(ABLATION)
    (bench.folder / "paper.toml").rename(bench.folder / "final.toml").write_text(HEAD)
    benchmark.run(bench.folder / "final.toml", mlflow=False)
    assert list(latest(bench.out)) == ["main"]


def test_a_reported_row_follows_its_rate_and_its_renamed_dataset_and_can_be_cited(study, bench):
    lines = "dataset,method,metric,mean,source,missing,cite\nMy data,X,acc,80,S,0,x_20\nMy data,X,acc,60,S,0.5,x_20"
    (bench.folder / "copied.csv").write_text(lines)
    study('[tables.main]\ndatasets = { Other = "My data" }\nmissing = 0.5\nreported = "copied.csv"')
    assert r"X~\cite{x_20} (reported)\textsuperscript{{[}1]} & 60.00" in bench.text("tables/main.tex")


def test_a_figure_says_what_it_cannot_show(study, bench, capsys):
    figures = '[figures.loss]\nkind = "convergence"\nmethod = "Ours"\n[figures.ranks]\nkind = "ranks"\ntable = "main"'
    (problem,) = study(f"[tables.main]\n{figures}").attrs["problems"]
    assert "lacks Ours" in problem and "history_" in problem
    assert "ranks is not drawn" in capsys.readouterr().err
    assert not list(bench.out.glob("figures/*"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tables.main]\nlayuot = 'wide'", "tables.main: Unknown key 'layuot'. Did you mean layout?"),
        ("[table.main]", "Did you mean tables?"),
        ("[tables.main]\nmetrics = ['purty']", "Did you mean purity?"),
        ("[tables.main]\nlayout = 'tall'", "'long' or 'wide'"),
        ("[tables.main]\nmethods = ['Our']", "Did you mean Ours?"),
        ("[tables.main]\ndatasets = ['My date']", "Did you mean My data?"),
        ("[tables.main]\nmethods = ['Ours[nois=1]']", "Did you mean noise?"),
        ("[tables.main]\nseeds = 0", "tables.main.seeds"),
        ("[tables.'../up']", "cannot name a file"),
        ("[tables.a]\n[tables.A]", "share its files"),
        ("[figures.f]\nkind = 'grid'\nmethod = 'Ours'", "one or two parameters"),
        ("[figures.f]\nkind = 'grid'\nmethod = 'Ours'\ngrid = { nois = [1] }", "Did you mean noise?"),
        ("[figures.f]\nkind = 'tsne'\ngrid = { a = [1] }", "takes no grid"),
        ("[tables.main]\n[figures.f]\nkind = 'ranks'\ntable = 'mian'", "Did you mean main?"),
        ("[tables.main]\nreported = 'none.csv'", "none.csv cannot be read"),
        ("v1.0 = 'cca'", "needs quotes"),
        ("[tables.main", "is not TOML"),
        ("seeds = 3", "belongs at the top"),
        ("[tables.main]\n[tables.toy]\nsuite = 'toy'", "toy has no datasets that fit"),
        ("[figures.f]\nkind = 'tsne'\nsuite = 'toy'", "coloured by class"),
    ],
)
def test_a_mistake_is_refused_before_any_training(study, bench, text, message):
    with pytest.raises(benchmark.UsageError, match=re.escape(message)):
        study(text)
    assert bench.fitted == []


COPIED = (
    "dataset,method,metric,mean,std,source\nMy data,Theirs,acc,99.9,0.5,A & B 2020\nMy data,Theirs,ari,98,,A & B 2020\n"
)


def copied(study, bench, text):
    (bench.folder / "copied.csv").write_text(text, "utf-8")
    return study('[tables.main]\nmetrics = ["acc", "ari"]\nreported = "copied.csv"', head=HEAD.replace("= 2", "= 7"))


def test_a_reported_row_is_marked_with_its_source_and_is_in_no_ranking_or_test(study, bench):
    frame = copied(study, bench, COPIED.replace("99.9", "100"))
    benchmark.report(bench.out, marks=True, mlflow=False)
    (line,) = [line for line in bench.text("tables/main.tex").splitlines() if line.startswith("Theirs (reported)")]
    assert "100.00" in line and not re.search("textbf|underline|dag", line)
    assert r"A \& B 2020" in bench.text("tables/main.tex")
    assert "Theirs" not in set(frame.title)
    assert bench.text("report.html").count("Theirs") == 1
    assert pd.read_csv(bench.out / "tables/main.csv").source.tolist()[-1] == "A & B 2020"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffCopied figures\n\n" + COPIED.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;;;\n",
        COPIED.replace("dataset,method", "Dataset, METHOD").replace("acc", "ACC").replace("My data", "blobs.npz"),
        COPIED.replace("std", "SD").replace("acc", "Accuracy") + "cub,Theirs,acc,50,,A & B 2020\n",
        COPIED.replace("99.9,0.5", "99.9% ± 0.5,") + "My data,Theirs,nmi,–,,A & B 2020\n",
    ],
)
def test_copied_figures_read_alike_however_they_were_saved(study, bench, text):
    copied(study, bench, COPIED)
    clean = bench.text("tables/main.tex")
    copied(study, bench, text)
    assert bench.text("tables/main.tex") == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COPIED.replace("99.9", "0.999").replace("98", "0.98"), "multiply by 100"),
        (COPIED.replace("ari", "acc"), "line 3: an earlier line"),
        (COPIED.replace("A & B 2020", ""), "source must be filled in"),
        (COPIED.replace("A & B 2020", "A, 2020"), "more cells than the header"),
        (COPIED.replace("My data", "My date"), "Did you mean My data?"),
        (COPIED.replace("98", "high"), "not a number"),
        (COPIED.replace("98", "0.98"), "no ari from A & B 2020 is above 1"),
        (COPIED.replace("0.5", "-0.5"), "cannot have that"),
        (COPIED.replace("A & B", '"A & B', 1), "is not closed"),
    ],
)
def test_doubtful_copied_figures_are_refused(study, bench, text, message):
    with pytest.raises(benchmark.UsageError, match=re.escape(message)):
        copied(study, bench, text)


def test_suites_are_set_as_the_command_line_sets_them(study, bench):
    head = 'out = "out"\nseeds = 2\nsuites = "all"\ndatasets = "blobs.npz"\nmethods = "cca"\n'
    study(head=head)
    bench.run("cca", suite=["clustering", "classification"], seeds=2, out=bench.folder / "typed")
    assert list(latest(bench.out)) == ["clustering", "classification"]
    for name in ("tables/clustering.tex", "tables/classification.tex"):
        assert bench.text(name) == (bench.folder / "typed" / name).read_text("utf-8")
    with pytest.raises(benchmark.UsageError, match="clustering also names a table"):
        study("[tables.clustering]", head)


def test_two_sets_of_labels_share_the_fits_of_their_views(study, bench):
    views, labels = blobs()
    np.savez(bench.folder / "halves.npz", a=views[0], b=views[1], y=labels > 0)
    frame = study(head=HEAD.replace("[methods]", 'Halves = "halves.npz"\n[methods]'))
    assert sorted(bench.fitted) == [0, 0, 1]
    alone = bench.run("cca", bench.plugin, datasets=bench.folder / "halves.npz", seeds=2, out=bench.folder / "alone")
    assert frame[frame.dataset == "halves"].value.tolist() == alone.value.tolist()


def test_the_suites_of_a_study_give_way_to_the_option_and_can_be_ranked(study, bench):
    head = 'suites = "all"\n' + HEAD
    study('[figures.order]\nkind = "ranks"\ntable = "classification"', head)
    assert latest_figures(bench.out)["order"].form.table == "classification"
    frame = study(head=head)
    assert set(frame.table) == {"clustering", "classification"}
    frame = benchmark.run(["recent", "clustering"], study=bench.folder / "paper.toml", mlflow=False)
    assert set(frame.table) == {"recent", "clustering"}
    with pytest.raises(benchmark.UsageError, match="suites belongs at the top"):
        study('suites = "all"')
