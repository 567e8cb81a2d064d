"""A table of text, and its forms in LaTeX, Markdown and the terminal. Every text is escaped here, and only here."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from tabulate import SEPARATING_LINE, tabulate

LINES_A_PAGE, MOST_ROOMY_COLUMNS = 48, 6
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
    "§": r"\S{}",
    "–": "--",
    "“": "``",
    "”": "''",
    "’": "'",
}
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
SYMBOLS |= {letter: rf"$\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", GREEK.split(), strict=True)}
ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"  # those that LaTeX's default font has


@dataclass(frozen=True)
class Entry:
    text: str
    bold: bool = False
    mark: str = ""  # a superscript that the caption explains
    latex: str = ""  # in place of the escaped text


@dataclass(frozen=True)
class Line:
    entries: list[Entry]
    rule: Literal["", "partial", "full"] = ""  # above it; a partial one leaves out the labels but the last


@dataclass(frozen=True)
class Panel:
    header: list[Entry]
    lines: list[Line]


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    panels: list[Panel]  # stacked, each under its own header
    labels: int = 2  # how many columns, from the left, are names and not figures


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

    def line(entries: list[Entry]) -> str:
        texts = [entry.latex or escape_latex(entry.text) for entry in entries]
        texts = [rf"\textbf{{{text}}}" if entry.bold else text for text, entry in zip(texts, entries, strict=True)]
        marks = [entry.mark and rf"\textsuperscript{{{escape_latex(entry.mark)}}}" for entry in entries]
        return " & ".join([*map(str.__add__, texts, marks), *[""] * (width - len(entries))]) + r" \\"

    pages: list[list[str]] = [[]]

    def make_room(lines: int) -> None:
        if pages[-1] and sum(text.endswith(r"\\") for text in pages[-1]) + lines > LINES_A_PAGE:
            pages.append([])

    for panel in table.panels:
        family = [other for other in table.panels if other.header[0] == panel.header[0]]
        if panel is family[0]:  # a dataset's panels share a page if they can
            make_room(sum(len(other.lines) + 1 for other in family))
        for block in _blocks(panel):
            make_room(len(block))
            if not pages[-1] or block[0] is panel.lines[0]:
                pages[-1] += [r"\midrule" if pages[-1] else r"\toprule", line(panel.header)]
            pages[-1].append(r"\midrule")
            for each in block:
                if each.rule == "partial":
                    pages[-1].append(rf"\cmidrule{{{table.labels}-{width}}}")
                pages[-1].append(line(each.entries))

    parts = [r"% Needs \usepackage{booktabs}. With graphicx too, it shrinks if it is wider than the text."]
    for number, page in enumerate(pages):
        tall = len(page) > 40  # then the caption must be small too
        size = r"\scriptsize " if tall else ""
        caption = rf"\caption{{{size}{escape_latex(table.caption)}}}\label{{tab:{table.name}}}"
        parts += [
            r"\begin{table*}",
            r"\centering",
            r"\addtocounter{table}{-1}\caption{Continued.}" if number else caption,
            r"\smallskip",
            r"\scriptsize\renewcommand{\arraystretch}{0.9}" if tall else r"\footnotesize",
            r"\scriptsize\spaceskip=0.2em\tabcolsep=2.5pt" if width > MOST_ROOMY_COLUMNS else r"\tabcolsep=4pt",
            r"\setlength{\aboverulesep}{1pt}\setlength{\belowrulesep}{1.5pt}",
            rf"\sbox0{{\begin{{tabular}}{{{'l' * table.labels}{'c' * (width - table.labels)}}}",
            *page,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",
            r"\end{table*}",
        ]
    return "\n".join(parts) + "\n"


def markdown(table: Table) -> str:
    def cell(entry: Entry) -> str:
        text = _escape_markdown(entry.text)
        return (f"**{text}**" if entry.bold else text) + _escape_markdown(entry.mark)

    parts = []
    for panel in table.panels:
        lines = [list(map(cell, line.entries)) for line in panel.lines]
        parts.append(tabulate(lines, list(map(cell, panel.header)), "github", disable_numparse=True))
    return "\n\n".join([*parts, _escape_markdown(table.caption)]) + "\n"


def plain(table: Table) -> str:
    def cells(entries: list[Entry]) -> list[str]:
        return ["".join(filter(str.isprintable, entry.text + entry.mark)) for entry in entries]

    parts = []
    for panel in table.panels:
        lines: list[list[str] | str] = []
        for block in _blocks(panel):
            if lines:
                lines.append(SEPARATING_LINE)
            lines += [cells(line.entries) for line in block]
        parts.append(tabulate(lines, cells(panel.header), disable_numparse=True))
    return "\n\n".join([*parts, table.caption])


def spreadsheet_text(text: str) -> str:
    """A CSV field that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _blocks(panel: Panel) -> list[list[Line]]:
    blocks: list[list[Line]] = []
    for line in panel.lines:
        if not blocks or line.rule == "full" or len(blocks[-1]) == LINES_A_PAGE - 1:
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _escape_markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
