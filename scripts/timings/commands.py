"""Every command, as it is typed and as it is called from Python."""

import argparse
import shutil
from pathlib import Path
from typing import Any

from tabulate import tabulate

from timings.generated import blobs
from timings.measuring import command, measure

REFERENCE = Path(__file__).parents[2] / "results" / "reference"
SIZES = ["500x50", "10000x500"]
FLAGS = {"datasets": "dataset", "methods": "method"}
Step = tuple[str, str, dict[str, Any]]  # its title, the command, and its options


def commands(folder: Path, options: argparse.Namespace) -> None:
    cells: dict[str, list[str]] = {}
    for size in SIZES:
        steps = _steps(str(blobs(folder, size)))
        typed = _empty(folder / f"typed-{size}")
        called = _empty(folder / f"called-{size}")
        for title, name, given in steps:
            cells.setdefault(title, []).append(_both_ways(name, given, typed, called))
    print(tabulate([[title, *times] for title, times in cells.items()], ["Command", *SIZES], "github"), end="\n\n")

    for place in (typed, called):
        shutil.copytree(REFERENCE, place / "reference")
    lines = [
        ["`report` on the reference, filling MLflow", _both_ways("report", {"out": "reference"}, typed, called)],
        ["`check` on the reference", _both_ways("check", {"out": "reference", "against": "reference"}, typed, called)],
    ]
    for words in (["--help"], ["methods"], ["data", "list"], ["data", "inspect", f"{SIZES[-1]}.npz"]):
        lines.append([f"`{' '.join(words)}`", f"{command(*words, folder=folder).seconds:.1f}"])
    print(tabulate(lines, ["Command", "Seconds"], "github", disable_numparse=True))


def _steps(data: str) -> list[Step]:
    """Each builds on the results of those before it."""
    run = {"datasets": data, "methods": "pca"}
    return [
        ("`run`, 30 seeds of PCA", "run", run),
        ("the same again", "run", run),
        ("`sweep`, 20 trials of CCA", "sweep", {"dataset": data, "method": "cca"}),
        ("`report`", "report", {}),
        ("`check`", "check", {"against": "results/local"}),
        ("`export`", "export", {"to": "exported"}),
        ("`merge`", "merge", {"other": "results/local", "out": "merged"}),
        ("`embed`, AE²-Nets", "embed", {"dataset": data, "to": "h.npy"}),
        ("`figures`: AE²-Nets and t-SNE", "figures", {"datasets": data}),
    ]


def _both_ways(name: str, given: dict[str, Any], typed: Path, called: Path) -> str:
    argument = {"embed": "dataset", "merge": "other"}.get(name)
    words = [value if key == argument else f"--{FLAGS.get(key, key)}={value}" for key, value in given.items()]
    by_command = command(name, *words, folder=typed)
    by_call = measure("-c", f"import benchmark; benchmark.{name}(**{given!r})", folder=called)
    return f"{by_command.seconds:.1f} / {by_call.seconds:.1f}"


def _empty(folder: Path) -> Path:
    folder.mkdir()
    return folder
