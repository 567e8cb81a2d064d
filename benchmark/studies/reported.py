"""Reads the figures that a user has copied from other papers."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

from benchmark.datasets.readers import cells
from benchmark.messages import UsageError, listed, say, unknown
from benchmark.protocols.metrics import SECONDS, Metric
from benchmark.protocols.protocol import Protocol
from benchmark.studies.forms import Reported

NEEDED = ("dataset", "method", "metric", "mean", "source")
OPTIONAL = ("std", "missing", "cite")
SYNONYMS = {"accuracy": "acc", "pur": "purity", "sd": "std", "stdev": "std", "stddev": "std"}


def read_reported(path: Path, datasets: dict[str, str], protocol: Protocol) -> list[Reported]:
    """`datasets` has each name that a line may use, with what the table calls that dataset."""
    titles = {alias.casefold(): title for alias, title in datasets.items()}
    metrics = {_bare(key): each for each in (*protocol.metrics, SECONDS) for key in (each.heading, each.name)}
    found: dict[tuple, Reported] = {}
    fractions: dict[tuple[str, str], bool] = {}  # by source and metric, whether every figure could be one
    for number, line in _lines(path):
        try:
            if blank := [name for name in NEEDED if name != "mean" and not line.get(name)]:
                raise UsageError(f"{listed(blank)} must be filled in.")
            if not (title := titles.get(line["dataset"].casefold())):
                raise unknown("dataset", line["dataset"], dict.fromkeys(datasets.values()))
            if not (metric := metrics.get(_bare(line["metric"]))):
                raise unknown("metric", line["metric"], dict.fromkeys(each.name for each in metrics.values()))
            if not (figure := _figure(line, title, metric)):
                continue
            if found.setdefault((title, figure.method, metric.name, figure.source, figure.missing), figure) != figure:
                raise UsageError("an earlier line gives another figure for the same cell.")
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
        could_be = metric.percent and figure.mean <= 1 and "%" not in line["mean"]
        fractions[figure.source, metric.name] = could_be and fractions.get((figure.source, metric.name), True)
    # Half of the field's papers print 0.85 for 85%.
    if doubtful := [key for key, could_be in fractions.items() if could_be]:
        source, name = doubtful[0]
        raise UsageError(f"{path}: no {name} from {source} is above 1. It is in percent: multiply by 100, or write %.")
    return list(found.values())


def _figure(line: dict[str, str], title: str, metric: Metric) -> Reported | None:
    typed, *beside = re.split(r"±|\+/?-|\(", line.get("mean", "").removesuffix(")"), maxsplit=1)
    if (mean := _number(typed)) is None:
        return None
    spread = _number(line.get("std") or "".join(beside))
    rate = _number(line.get("missing", "")) or 0
    most = math.inf if metric is SECONDS else 100 if metric.percent else 1
    if not (-most if metric.name == "ari" else 0) <= mean <= most or (spread or 0) < 0 or not 0 <= rate <= 1:
        raise UsageError(f"{metric.name} cannot have that mean, std or missing rate.")
    if not re.fullmatch(r"[\w:./+-]*", cite := line.get("cite", ""), re.ASCII):
        raise UsageError("cite is a key of your bibliography, as in zhang2019ae2.")
    return Reported(title, line["method"], metric.name, mean, spread, line["source"], rate, cite)


def _bare(name: str) -> str:
    bare = re.sub(r"[\W_]", "", name.casefold())
    return SYNONYMS.get(bare, bare)


def _lines(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = ([cell.replace("\xa0", " ").strip() for cell in row] for row in reader)
        for row in rows:  # the separator is the one that splits a line into the headings
            header = list(map(_bare, row))
            if set(NEEDED) <= set(header):
                if others := [cell for cell in row if _bare(cell) not in (*NEEDED, *OPTIONAL, "")]:
                    say(f"{path}: ignored the column {listed(others)}.")
                yield from ((reader.line_num, _by_heading(path, header, line)) for line in rows if any(line))
                return
    raise UsageError(f"{path} needs a header with {listed(NEEDED)}, and may have {listed(OPTIONAL)}.")


def _by_heading(path: Path, header: list[str], line: list[str]) -> dict[str, str]:
    if broken := [cell for cell in line if "\n" in cell]:
        raise UsageError(f"{path}: the quote before {broken[0].splitlines()[0]} is not closed on its line.")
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
