"""Reads the figures that a user has copied from other papers."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmark.datasets.card import cards
from benchmark.datasets.readers import cells
from benchmark.messages import UsageError, listed, unknown
from benchmark.protocols.metrics import SECONDS
from benchmark.protocols.protocol import Protocol
from benchmark.studies.forms import Reported

NEEDED = ("dataset", "method", "metric", "mean", "source")
OPTIONAL = ("std", "missing")


def read_reported(path: Path, datasets: dict[str, Any], protocol: Protocol) -> list[Reported]:
    """`datasets` has the study's, by their titles. A line may name one by either."""
    titles = {str(given).casefold(): title for title, given in datasets.items()}
    titles |= {card.title.casefold(): titles[name] for name, card in cards().items() if name in titles}
    titles |= {title.casefold(): title for title in datasets}
    metrics = {key.casefold(): each for each in (*protocol.metrics, SECONDS) for key in (each.heading, each.name)}
    found: dict[tuple, Reported] = {}
    for number, line in _lines(path):
        try:
            if blank := [name for name in NEEDED if name != "mean" and not line.get(name)]:
                raise UsageError(f"{listed(blank)} must be filled in.")
            if line["dataset"].casefold() not in titles:
                raise unknown("dataset", line["dataset"], datasets)
            if line["metric"].casefold() not in metrics:
                raise unknown("metric", line["metric"], dict.fromkeys(each.name for each in metrics.values()))
            typed, _, spread = line.get("mean", "").partition("±")
            if (mean := _number(typed)) is None:
                continue
            place = titles[line["dataset"].casefold()], line["method"], metrics[line["metric"].casefold()].name
            rate = _number(line.get("missing", "")) or 0
            figure = Reported(*place, mean, _number(line.get("std") or spread), line["source"], rate)
            if found.setdefault((*place, figure.source, rate), figure) != figure:
                raise UsageError("an earlier line gives another figure for the same cell.")
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    _check_units(path, list(found.values()), protocol)
    return list(found.values())


def _lines(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        for row in rows:  # the separator is the one that splits a line into the headings
            header = [cell.casefold() for cell in row]
            if set(NEEDED) <= set(header):
                yield from ((reader.line_num, _by_heading(path, header, line)) for line in rows if any(line))
                return
    raise UsageError(f"{path} needs a header with {listed(NEEDED)}, and may have {listed(OPTIONAL)}.")


def _by_heading(path: Path, header: list[str], line: list[str]) -> dict[str, str]:
    width = max(position for position, heading in enumerate(header, 1) if heading)
    if any(line[width:]):
        raise UsageError(
            f"{path}: {' '.join(line)} has more cells than the header. Put quotes around any with a comma."
        )
    return dict(zip(header, line, strict=False))


def _number(text: str) -> float | None:
    text = text.strip().removesuffix("%").strip()
    if not text or cells.missing([text]):
        return None
    value = cells.number(text, "," if "," in text else ".")
    if value is None or not math.isfinite(value):
        raise UsageError(f"{text!r} is not a number.")
    if cells.GROUPED[","].fullmatch(text):
        raise UsageError(f"the comma in {text} could be for decimals or thousands: write a point, or no mark.")
    return value


def _check_units(path: Path, figures: list[Reported], protocol: Protocol) -> None:
    """Half of the field's papers print 0.85 for 85%."""
    for source in dict.fromkeys(figure.source for figure in figures):
        own = [figure for figure in figures if figure.source == source and figure.metric != SECONDS.name]
        in_percent = [figure.mean for figure in own if protocol.metric(figure.metric).percent]
        if in_percent and max(in_percent) <= 1:
            raise UsageError(f"{path}: no figure from {source} is above 1. The table is in percent: multiply by 100.")
        if any(figure.mean > (100 if protocol.metric(figure.metric).percent else 1) for figure in own):
            raise UsageError(f"{path}: a figure from {source} is above the most that its metric can be.")
