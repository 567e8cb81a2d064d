"""A table of text, and its forms in Markdown and the terminal."""

import re
from dataclasses import dataclass, field
from typing import Literal

from tabulate import SEPARATING_LINE, tabulate

LINES_A_PAGE = 48


@dataclass(frozen=True)
class Entry:
    text: str
    bold: bool = False
    mark: str = ""  # a superscript that the caption explains
    latex: str = ""  # in place of the escaped text
    underlined: bool = False
    spread: str = ""  # after the text, in smaller type

    @property
    def whole(self) -> str:
        return f"{self.text} ± {self.spread}" if self.spread else self.text


@dataclass(frozen=True)
class Line:
    entries: list[Entry]
    rule: Literal["", "partial", "full"] = ""  # above it; a partial one leaves out the labels but the last


@dataclass(frozen=True)
class Panel:
    header: list[Entry]
    lines: list[Line]
    groups: list[tuple[Entry, int]] = field(default_factory=list)  # above the header's last columns, with their spans

    @property
    def flat_header(self) -> list[Entry]:
        """With each group in its columns' headings."""
        above = [group for group, span in self.groups for _ in range(span)]
        start = len(self.header) - len(above)
        pairs = zip(above, self.header[start:], strict=True)
        return self.header[:start] + [Entry(f"{group.text}{group.mark} {entry.text}") for group, entry in pairs]

    @property
    def blocks(self) -> list[list[Line]]:
        blocks: list[list[Line]] = []
        for line in self.lines:
            if not blocks or line.rule == "full" or len(blocks[-1]) == LINES_A_PAGE - 1:
                blocks.append([])
            blocks[-1].append(line)
        return blocks


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    panels: list[Panel]  # stacked, each under its own header
    labels: int = 2  # how many columns, from the left, are names and not figures
    brief: bool = False  # it takes one column of two if it can, and has the rest of its caption below it:
    legend: str = ""  # what its marks mean
    note: str = ""

    @property
    def paragraphs(self) -> list[str]:
        return list(filter(None, [self.caption, self.legend, self.note]))


def markdown(table: Table) -> str:
    def cell(entry: Entry) -> str:
        text = _escape_markdown(entry.whole)
        if entry.underlined:
            text = f"<ins>{text}</ins>"
        return (f"**{text}**" if entry.bold else text) + _escape_markdown(entry.mark)

    parts = []
    for panel in table.panels:
        lines = [list(map(cell, line.entries)) for line in panel.lines]
        parts.append(tabulate(lines, list(map(cell, panel.flat_header)), "github", disable_numparse=True))
    return "\n\n".join([*parts, *map(_escape_markdown, table.paragraphs)]) + "\n"


def plain(table: Table) -> str:
    def cells(entries: list[Entry]) -> list[str]:
        return ["".join(filter(str.isprintable, entry.whole + entry.mark)) for entry in entries]

    parts = []
    for panel in table.panels:
        lines: list[list[str] | str] = []
        for block in panel.blocks:
            if lines:
                lines.append(SEPARATING_LINE)
            lines += [cells(line.entries) for line in block]
        parts.append(tabulate(lines, cells(panel.flat_header), disable_numparse=True))
    return "\n\n".join([*parts, *table.paragraphs])


def spreadsheet_text(text: str) -> str:
    """A CSV field that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _escape_markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
