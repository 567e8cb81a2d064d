"""`check`: fail if a run's scores have dropped from a reference run's, or are missing."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from benchmark.commands import OUT, REFERENCE
from benchmark.messages import listed
from benchmark.records.manifest import Manifest, runs_in
from benchmark.tables.drops import Finding, compare
from benchmark.tables.layouts import figure


def check(out: str | Path = OUT, against: str | Path = REFERENCE, *, strict: bool = False) -> pd.DataFrame:
    """Compare each suite's latest run with the reference's, print the outcome, and return a line for each cell.

    `attrs["problems"]` of the result is empty if the check passed.
    """
    runs = runs_in(Path(out).expanduser())
    found = compare(runs, runs_in(Path(against).expanduser()))
    problems = [_told(each, runs) for each in found if each.status in ("dropped", "missing", "failed")]
    notes = _by_place(found, "no reference", "No reference for the same data and method")
    not_run = _by_place(found, "not run", "Not run")
    if strict:
        problems += not_run
    else:
        notes += not_run
    compared = [each for each in found if each.metric]
    if not compared:
        problems.append("Nothing was compared: the two folders share no method on the same data.")
    dropped = sum(each.status == "dropped" for each in compared)
    outcome = "Failed" if problems else "Passed"
    print(*notes, f"{outcome}: {len(compared)} cells compared, {dropped} dropped.", sep="\n", flush=True)
    frame = pd.DataFrame(map(asdict, found))
    frame.attrs["problems"] = problems
    return frame


def _by_place(found: list[Finding], status: str, heading: str) -> list[str]:
    places: dict[str, list[str]] = {}
    for each in found:
        if each.status == status:
            places.setdefault(f"{each.suite}, {each.dataset}", []).append(each.method)
    return [f"{heading}: {place}: {listed(methods)}." for place, methods in places.items()]


def _told(finding: Finding, runs: dict[str, Manifest]) -> str:
    place = f"{finding.suite}, {finding.method} on {finding.dataset}"
    if finding.status == "failed":
        return f"Missing: {place}: seeds failed."
    if finding.status == "missing":
        return f"Missing: {place}: the run lacks its scores."
    suite = runs[finding.suite].table
    scores = f"{figure(suite, finding.measured)}, against {figure(suite, finding.reference)}"
    return f"Dropped: {place}: {finding.metric} is {scores} (p = {finding.p:.1g})."
