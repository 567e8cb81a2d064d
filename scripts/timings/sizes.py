"""How time and memory grow with the input."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors
from tabulate import tabulate

from benchmark.datasets import load
from benchmark.engine.vetting import Footprint
from benchmark.methods.registry import read_spec
from benchmark.models.core.approximate import approximate_neighbours
from benchmark.models.core.scaling import as_dense
from benchmark.protocols.clustering import score_representation
from benchmark.studies.cells import plan
from benchmark.studies.suites import SUITES
from timings.generated import bag_of_words, blobs
from timings.measuring import command, measure

SUITE = SUITES["clustering"]
MOST_MEASURED = 8e9  # bytes
SCORED_ROWS = 20_000
IN_PYTHON = """
import sys, benchmark
from benchmark.datasets import load
from benchmark.protocols.clustering import score_representation
data = load(sys.argv[1])
method = benchmark.method(sys.argv[2], random_state=0, **{"n_classes": 10} if sys.argv[2] == "spectral" else {})
score_representation(method.fit_transform(data.views), data.labels, [0])
"""


def growth(folder: Path, options: argparse.Namespace) -> None:
    files = [blobs(folder, size) for size in options.sizes]
    print("| Method | " + " | ".join(options.sizes) + " |\n|" + "---|" * (len(files) + 1))
    for method in options.methods or [*SUITE.methods, *SUITE.extras, "viewwalk", "pca", "single-view", "odae"]:
        cells = []
        for file in files:
            run = ["run", "--dataset", file, "--method", method, "--seeds", 1, "--no-mlflow", "--out", folder / "out"]
            typed = command(*run)
            called = measure("-c", IN_PYTHON, file, method)
            cells.append(f"{typed.seconds:.0f} / {called.seconds:.0f} s, {typed.gigabytes:.1f} GB")
        print(f"| `{method}` | " + " | ".join(cells) + " |", flush=True)


def large(folder: Path, options: argparse.Namespace) -> None:
    lines = []
    for method, size in [("viewwalk", "1000000x100"), ("ae2nets", "200000x500")]:
        file = blobs(folder, size)
        whole = command("embed", file, "--method", method, "--to", folder / f"{method}.npy")
        last = np.load(folder / f"{method}.npy")[-SCORED_ROWS:]
        (scores,) = score_representation(last, np.load(file)["labels"][-SCORED_ROWS:], [0])
        lines.append([f"`{method}`", size, whole.seconds, whole.gigabytes, scores["acc"]])
    header = ["Method", "Rows × columns", "Seconds", "GB", f"ACC of the last {SCORED_ROWS:,} rows"]
    print(tabulate(lines, header, "github", floatfmt=("", "", ".0f", ".1f", ".1f")))


def recall(folder: Path, options: argparse.Namespace) -> None:
    generated = np.hstack(load(blobs(folder, "100000x100")).views)
    filled = np.vstack([generated[:70_000], np.broadcast_to(generated.mean(0), (30_000, 100))])
    inputs = {
        "Generated": generated,
        "The same, with 30% filled by the mean": filled,
        "Generated, long": load(blobs(folder, "1000000x100")).views[0],
        "Generated, wide": np.hstack(load(blobs(folder, "60000x1000")).views),
        "Hdigit's first view": as_dense(load("hdigit").views[0]),
        "Pure noise": np.random.default_rng(0).standard_normal((60_000, 50), np.float32),
    }
    lines = []
    for name, rows in inputs.items():
        squares = approximate_neighbours(rows, 10)[0][:1000]
        exact = NearestNeighbors(n_neighbors=11).fit(rows).kneighbors(rows[:1000])[0]
        found = np.sqrt(squares) <= exact[:, -1:] * (1 + 1e-5)
        lines.append([name, "{:,} × {:,}".format(*rows.shape), found.mean()])
    print(tabulate(lines, ["Rows", "Size", "Share of the 10 nearest found"], "github", floatfmt=".3f"))


def memory(folder: Path, options: argparse.Namespace) -> None:
    files = {size: blobs(folder, size) for size in ("20000x1000", "2000x20000")}
    files["words"] = bag_of_words(folder)
    print("| Method | " + " | ".join(files) + " |\n|" + "---|" * (len(files) + 1))
    for method in options.methods or ["featconcat", "pca", "spectral", "cca", "mdcr", "dmf-mvc", "dcca", "ae2nets"]:
        cells = []
        for file in files.values():
            cell = plan(read_spec(method), load(file), SUITE)
            try:
                estimate = Footprint.of(SUITE.protocol.memory(cell.blueprint, cell.dataset), cell.dataset)
            except ValueError:
                cells.append("refused")
                continue
            text = f"{estimate.with_one_worker / 1e9:.1f}"
            if estimate.with_one_worker < MOST_MEASURED:
                run = ["run", "--dataset", file, "--method", method, "--seeds", 1, "--workers", 1]
                peak = command(*run, "--out", folder / f"{method}-{file.stem}").gigabytes
                text += f" / {peak:.1f}"
            cells.append(text)
        print(f"| `{method}` | " + " | ".join(cells) + " |", flush=True)
