import csv
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from benchmark.studies.suites import SUITES
from benchmark.tables import comparison, latex, significance, typesetting
from benchmark.tables import files as outputs
from benchmark.tables import layouts as tables
from tests.benchmark.synthetic import AWKWARD, awkward_run, data, full_run, row, run

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(folder, parts, packages="booktabs"):
    """pdfLaTeX's log."""
    body = "\\clearpage\n".join(map(latex.latex, parts))
    source = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}" + f"\n{body}\\end{{document}}"
    # A table is centred in a box of the text's width, so LaTeX itself never calls it too wide.
    source = source.replace(r"\makebox[\linewidth]", r"\typeout{width \the\wd0}\makebox[\linewidth]")
    (folder / "paper.tex").write_text(source, "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "paper.log").read_text("latin-1")


def widest(log):
    return max(map(float, re.findall(r"width ([\d.]+)pt", log)))


def cells(table):
    return [line.entries for panel in table.panels for line in panel.lines]


@needs_latex
@pytest.mark.parametrize(("packages", "room"), [("booktabs", 345 + 2 * 72), ("booktabs,graphicx", 345.1)])
def test_every_full_table_fits_a_page_of_a_plain_article(tmp_path, packages, room):
    runs = [full_run(name) for name in SUITES]
    log = compiled(
        tmp_path, filter(None, [*map(significance.marked_table, runs), *map(comparison.table, runs)]), packages
    )
    assert "Float too large" not in log
    assert not [excess for excess in re.findall(r"Overfull .*?\(([\d.]+)pt", log) if float(excess) > 5]
    assert widest(log) < room  # the text is 345 pt wide, with margins of over 130 pt


@needs_latex
def test_awkward_names_compile_with_no_glyph_lost(tmp_path):
    assert "Missing character" not in compiled(tmp_path, [tables.table(awkward_run())])


def test_latex_shows_special_characters_as_themselves():
    assert latex.escape_latex(AWKWARD[0]) == r"my\_data 50\% \& \textless{}b\textgreater{}"
    assert latex.escape_latex("é数") == "éU+6570"


def test_awkward_names_stay_text_in_markdown():
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").enable("table").parse(typesetting.markdown(tables.table(awkward_run())))
    texts = [each.children[0].content for each in tokens if each.children and len(each.children) == 1]
    assert {*AWKWARD, *(each.title for each in awkward_run().rows)} <= set(texts)


def test_awkward_names_stay_text_in_csv_and_are_no_formulas(tmp_path):
    outputs.write_tables(tmp_path, awkward_run(), tables.table(awkward_run()))
    outputs.write_scores(tmp_path, [awkward_run()])
    for file in ("tables/clustering.csv", "scores.csv"):
        _, *lines = csv.reader((tmp_path / file).read_text("utf-8").splitlines())
        assert {line[0] for line in lines} == {*AWKWARD[:3], "'=1+1"}
        assert {line[1] for line in lines} == {each.method for each in awkward_run().rows}


def test_a_cell_is_the_mean_and_sample_deviation_and_the_best_is_bold():
    lines = cells(tables.table(run([row("cca", values={"acc": [1, 2, 3]}), row(values={"acc": [2, 4, 6]})])))
    assert [(line[2].text, line[2].bold) for line in lines] == [("2.00 ± 1.00", False), ("4.00 ± 2.00", True)]


def test_a_row_with_a_failed_seed_says_so_and_cannot_win():
    lucky = row(values={"acc": [99, 99]}, failures={2: "NaN"})
    lines = cells(tables.table(run([row("cca"), lucky])))
    assert [line[2].bold for line in lines] == [True, False]
    assert "1 failed" in lines[1][2].text


def test_the_ap_table_has_three_blocks_and_ends_in_the_mean():
    voc = full_run("voc")
    panels = tables.table(replace(voc, rows=voc.by_dataset()[data("voc07")])).panels
    assert [len(panel.header) - 1 for panel in panels] == [7, 7, 7]
    assert panels[-1].header[-1].text == "Mean"


def test_the_caption_gives_the_seeds_the_tuning_and_the_caveats():
    text = typesetting.plain(tables.table(full_run("clustering")))
    for part in ("30 seeds", "only the scoring is re-seeded", "best of 20 trials", "reconstruction", "ORL*"):
        assert part in text
