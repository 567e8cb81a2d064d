"""A table in LaTeX. Every text is escaped here, and only here."""

import re
import unicodedata

from benchmark.tables.typesetting import LINES_A_PAGE, Entry, Panel, Table

MOST_ROOMY_COLUMNS = 6
# In points. They are those of `article`, and the usual templates for conferences have a little more.
COLUMN_WIDTH, FULL_WIDTH = 229, 469
SYMBOLS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "[": "{[}",  # after a line's end, these two would be read as its arguments
    "*": "{*}",
    "±": r"$\pm$",
    "²": r"$^2$",
    "−": "$-$",
    "×": r"$\times$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"$\mathsection$",
    "–": "--",
    "“": "``",
    "”": "''",
    "’": "'",
}
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
SYMBOLS |= {letter: rf"$\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", GREEK.split(), strict=True)}
CAPITALS = "Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega"
SYMBOLS |= {letter: rf"$\{name}$" for letter, name in zip("ΓΔΘΛΠΣΦΨΩ", CAPITALS.split(), strict=True)}
SYMBOLS |= {letter: f"$_{digit}$" for digit, letter in enumerate("₀₁₂₃₄₅₆₇₈₉")} | {
    "ℒ": r"$\mathcal{L}$",
    "ℓ": r"$\ell$",
}
ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"  # those that LaTeX's default font has


def escape_latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", unicodedata.normalize("NFC", " ".join(text.split()))).translate(_Latex())


class _Latex(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in SYMBOLS:
            return SYMBOLS[character]
        if (character.isascii() and character.isprintable()) or character in "ßæÆøØłŁœŒ":
            return character
        # pdfLaTeX stops at any other character, so it is shown by its number.
        return character if code < 0x180 and base.isascii() and marks and marks[0] in ACCENTS else f"U+{code:04X}"


def latex(table: Table) -> str:
    """Needs booktabs. With graphicx, a table that is wider than the text shrinks to fit."""
    width = max(len(panel.header) for panel in table.panels)
    widest = max(map(small_width, table.panels))
    narrow = table.brief and widest <= COLUMN_WIDTH
    environment = "table" if narrow else "table*"
    crowded = width > MOST_ROOMY_COLUMNS
    if table.brief:
        crowded = widest > 0.82 * (COLUMN_WIDTH if narrow else FULL_WIDTH)
    pages = _pages(table, width)
    parts = [r"% Needs \usepackage{booktabs}. With graphicx too, it shrinks if it is wider than the text."]
    for number, page in enumerate(pages):
        tall = len(page) > 40  # then the caption must be small too
        size = r"\scriptsize " if tall and not table.brief else ""
        caption = rf"\caption{{{size}{escape_latex(table.caption)}}}\label{{tab:{table.name}}}"
        foot = " ".join(filter(None, [table.legend, table.note if page is pages[-1] else ""]))
        parts += [
            rf"\begin{{{environment}}}",
            r"\centering",
            r"\addtocounter{table}{-1}\caption{Continued.}" if number else caption,
            r"\smallskip",
            r"\scriptsize\renewcommand{\arraystretch}{0.9}" if tall else r"\footnotesize",
            r"\scriptsize\spaceskip=0.2em\tabcolsep=2.5pt" if crowded else r"\tabcolsep=4pt",
            r"\setlength{\aboverulesep}{1pt}\setlength{\belowrulesep}{1.5pt}",
            rf"\sbox0{{\begin{{tabular}}{{{'l' * table.labels}{'c' * (width - table.labels)}}}",
            *page,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",
        ]
        if foot:
            parts.append(rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\spaceskip=0pt {escape_latex(foot)}}}")
        parts.append(rf"\end{{{environment}}}")
    return "\n".join(parts) + "\n"


def small_width(panel: Panel) -> float:
    """About how many points it takes in the smaller type, in Computer Modern, which is wider than Times."""
    rows = [panel.header, *(line.entries for line in panel.lines)]
    columns = [5 + max(map(_small_width, column)) for column in zip(*rows, strict=True)]
    start = len(columns) - sum(span for _, span in panel.groups)
    total = sum(columns[:start])
    for group, span in panel.groups:
        total += max(5 + _small_width(group), sum(columns[start : start + span]))
        start += span
    return total


def _small_width(entry: Entry) -> float:
    text = sum(2.3 if each in " .,:;il()[]" else 5.7 if each.isupper() else 4 for each in entry.text)
    spread = 6 + sum(2 if each == "." else 3.4 for each in entry.spread) if entry.spread else 0
    return text * (1.13 if entry.bold else 1) + spread + 3.5 * len(entry.mark)


def _pages(table: Table, width: int) -> list[list[str]]:
    pages: list[list[str]] = [[]]

    def make_room(lines: int) -> None:
        if pages[-1] and sum(text.endswith(r"\\") for text in pages[-1]) + lines > LINES_A_PAGE:
            pages.append([])

    for panel in table.panels:
        family = [panel] if table.brief else [other for other in table.panels if other.header[0] == panel.header[0]]
        if panel is family[0]:  # a dataset's panels share a page if they can
            make_room(sum(len(other.lines) + 1 for other in family))
        for block in panel.blocks:
            make_room(len(block))
            if not pages[-1] or block[0] is panel.lines[0]:
                pages[-1] += [r"\midrule" if pages[-1] else r"\toprule", *_groups(panel), _line(panel.header, width)]
            pages[-1].append(r"\midrule")
            for each in block:
                if each.rule == "partial":
                    pages[-1].append(rf"\cmidrule{{{table.labels}-{width}}}")
                pages[-1].append(_line(each.entries, width))
    return pages


def _groups(panel: Panel) -> list[str]:
    if not panel.groups:
        return []
    last = len(panel.header) - sum(span for _, span in panel.groups)
    cells = [""] * last
    rules = ""
    for group, span in panel.groups:
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_cell(group)}}}")
        rules += rf"\cmidrule(lr){{{last + 1}-{last + span}}}"
        last += span
    return [" & ".join(cells) + r" \\", rules]


def _line(entries: list[Entry], width: int) -> str:
    return " & ".join([*map(_cell, entries), *[""] * (width - len(entries))]) + r" \\"


def _cell(entry: Entry) -> str:
    text = entry.latex or escape_latex(entry.text)
    if entry.bold:
        text = rf"\textbf{{{text}}}"
    if entry.underlined:
        text = rf"\underline{{{text}}}"
    if entry.spread:
        text += rf"{{\tiny$\pm${entry.spread}}}"
    return text + (rf"\textsuperscript{{{escape_latex(entry.mark)}}}" if entry.mark else "")
