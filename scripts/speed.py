"""Measure the figures of docs/performance.md on this machine, which should be otherwise idle.

python scripts/speed.py ratios      each method beside its peer, and the quick commands
python scripts/speed.py deep        the recent deep baselines beside plain PyTorch, on one core, over a few epochs
python scripts/speed.py growth      every method at several sizes, through the command line and through Python
python scripts/speed.py distances   χ² and L1 beside scikit-learn's, on Corel5k, found through BENCHMARK_DATA
python scripts/speed.py memory      the memory guard's estimates beside the measured peaks
python scripts/speed.py large       AE²-Nets on 200,000 rows
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import psutil
from scipy import sparse
from scipy.io import savemat
from sklearn.metrics.pairwise import additive_chi2_kernel, manhattan_distances
from sklearn.preprocessing import minmax_scale, normalize
from tabulate import tabulate

from benchmark.baselines.mkl.distances import distances
from benchmark.datasets import load
from benchmark.engine.vetting import Footprint
from benchmark.methods.registry import read_spec
from benchmark.models.core.scaling import as_dense
from benchmark.records.manifest import latest
from benchmark.studies.cells import plan
from benchmark.studies.suites import SUITES

SEEDS = 30
MOST_MEASURED = 8e9  # bytes
SAME_WORK = "recipe=default,batch_size=500,epochs=50"
RACES = [  # the peer's command, and our methods
    (["plain_ae2nets.py", "--seeds", "2"], ["ae2nets[recipe=released]", "ae2nets[recipe=released,precision=float32]"]),
    (["ccazoo_deep.py", "dcca"], [f"dcca[{SAME_WORK}]"]),
    (["ccazoo_deep.py", "dccae"], [f"dccae[{SAME_WORK}]"]),
]
IN_PYTHON = """
import sys, benchmark
from benchmark.datasets import load
from benchmark.protocols.clustering import score_representation
data = load(sys.argv[1])
method = benchmark.method(sys.argv[2], random_state=0, **{"n_classes": 10} if sys.argv[2] == "spectral" else {})
score_representation(method.fit_transform(data.views), data.labels, [0])
"""


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds of a Python command, and the peak of its processes' summed resident memory in GB."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        while True:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
                code = process.wait(0.05)
                break
            except (psutil.TimeoutExpired, psutil.NoSuchProcess):
                continue
        log.seek(0)
        if code:
            sys.exit(f"{arguments} failed:\n{log.read()}")
    return time.perf_counter() - start, peak / 1e9


def ratios(folder: Path, options: argparse.Namespace) -> None:
    lines, workers = [], len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for (script, *arguments), specs in RACES:
        call = [sys.executable, options.peers / script, *arguments]
        outputs = [subprocess.run(call, capture_output=True, text=True, check=True).stdout for _ in range(3)]
        peer = SEEDS * min(json.loads(output.splitlines()[-1])["seconds_per_seed"] for output in outputs)
        for spec in specs:
            out = folder / str(len(lines))
            run = [
                "-m",
                "benchmark",
                "run",
                "--dataset",
                "handwritten",
                "--method",
                spec,
                "--device",
                "cpu",
                "--out",
                out,
            ]
            whole, peak = measure(*run, "--workers", workers)
            (row,) = latest(out)["clustering"].rows
            training = sum(row.seconds.values()) / min(workers, SEEDS // 5)
            figures = [
                peer,
                training,
                peer / training,
                whole,
                peer / whole,
                peak,
                row.summary("acc")[0],
                row.summary("nmi")[0],
            ]
            lines.append([f"`{spec}`", row.provenance[0]["precision"], *figures])
    header = ["Method", "Precision", "Peer, s", "Training, s", "Ratio", "Command, s", "Ratio", "GB", "ACC", "NMI"]
    print(tabulate(lines, header, "github", floatfmt=".1f"), end="\n\n")
    quick = {
        "--help": ["--help"],
        "data list": ["data", "list"],
        "the last run again": run[2:],
        "report": ["report", "--out", out],
    }
    seconds = [[name, measure("-m", "benchmark", *words)[0]] for name, words in quick.items()]
    print(tabulate(seconds, ["Command", "Seconds"], "github", floatfmt=".1f"))


def deep(folder: Path, options: argparse.Namespace) -> None:
    import torch
    from peers import plain_recent as plain

    import benchmark

    torch.set_num_threads(1)
    views = load(options.dataset).views
    tensors = [torch.tensor(minmax_scale(as_dense(view)), dtype=torch.float32) for view in views]
    races = [  # the peer, the epochs of its two stages in the full schedule's proportion, and ours
        (partial(plain.MFLVC, classes=10), [8, 2], "mflvc[pretrain_epochs=8,epochs=2,tune_steps=0,n_classes=10]"),
        (plain.GCFAgg, [6, 3], "gcfagg[pretrain_epochs=6,epochs=3]"),
        (plain.Completer, [2, 8], "completer[prediction_delay=2,epochs=10]"),
        (plain.Divide, [6, 6], "divide[walk_delay=6,epochs=12]"),
    ]
    lines = []
    for peer, epochs, spec in races:
        ours = [benchmark.method(spec, precision=precision, device="cpu") for precision in ("auto", "float32")]
        runs = [lambda peer=peer, epochs=epochs: plain.train(peer([view.shape[1] for view in views]), tensors, epochs)]
        runs += [partial(method.fit, views) for method in ours]
        theirs, auto, exact = np.min([[timeit(run, number=1) for run in runs] for _ in range(2)], axis=0)
        lines.append([ours[0].title, theirs, auto, theirs / auto, exact, theirs / exact])
    header = ["Method", "Plain, s", f"Ours in {ours[0].precision_}, s", "Ratio", "Ours in float32, s", "Ratio"]
    print(tabulate(lines, header, "github", floatfmt=".1f"))


def growth(folder: Path, options: argparse.Namespace) -> None:
    suite, files = SUITES["clustering"], [generate(folder, *map(int, size.split("x"))) for size in options.sizes]
    print("| Method | " + " | ".join(options.sizes) + " |\n|" + "---|" * (len(files) + 1))
    for method in options.methods or [*suite.methods, *suite.extras, "pca", "single-view", "odae"]:
        cells = []
        for file in files:
            run = ["run", "--dataset", file, "--method", method, "--seeds", 1, "--no-mlflow", "--out", folder / "out"]
            (command, peak), (python, _) = measure("-m", "benchmark", *run), measure("-c", IN_PYTHON, file, method)
            cells.append(f"{command:.0f} / {python:.0f} s, {peak:.1f} GB")
        print(f"| `{method}` | " + " | ".join(cells) + " |", flush=True)


def large(folder: Path, options: argparse.Namespace) -> None:
    seconds, peak = measure("-m", "benchmark", "embed", generate(folder, 200_000, 500), "--to", folder / "h.npy")
    lengths = np.linalg.norm(np.load(folder / "h.npy"), axis=1)
    print(f"200,000 × 500: {seconds:.0f} s, {peak:.1f} GB; shortest row of H, from 0.07: {lengths.min():.2f}.")


def memory(folder: Path, options: argparse.Namespace) -> None:
    suite = SUITES["clustering"]
    files = {size: generate(folder, *map(int, size.split("x"))) for size in ("20000x1000", "2000x20000")}
    files["words"] = bag_of_words(folder)
    print("| Method | " + " | ".join(files) + " |\n|" + "---|" * (len(files) + 1))
    for method in options.methods or ["featconcat", "pca", "spectral", "cca", "mdcr", "dmf-mvc", "dcca", "ae2nets"]:
        cells = []
        for file in files.values():
            cell = plan(read_spec(method), load(file), suite)
            try:
                estimate = Footprint.of(suite.protocol.memory(cell.blueprint, cell.dataset), cell.dataset)
            except ValueError:
                cells.append("refused")
                continue
            text = f"{estimate.with_one_worker / 1e9:.1f}"
            if estimate.with_one_worker < MOST_MEASURED:
                run = ["run", "--dataset", file, "--method", method, "--seeds", 1, "--workers", 1]
                _, peak = measure("-m", "benchmark", *run, "--out", folder / f"{method}-{file.stem}")
                text += f" / {peak:.1f}"
            cells.append(text)
        print(f"| `{method}` | " + " | ".join(cells) + " |", flush=True)


def bag_of_words(folder: Path) -> Path:
    """Of Reuters' size: 18,758 documents of six topics in five languages, with Zipf's law for the words."""
    generator = np.random.default_rng(0)
    rows, length = 18_758, 120
    labels = np.sort(generator.integers(6, size=rows))
    views = {}
    for number, width in enumerate((21_531, 24_892, 34_251, 25_506, 21_547), 1):
        frequencies = 1 / np.arange(10, width + 10)
        words = generator.choice(width, (rows, length), p=frequencies / frequencies.sum())
        words[:, :12] = (words[:, :12] + 500 * (1 + labels[:, None])) % width
        entries = np.ones(words.size), (np.repeat(np.arange(rows), length), words.ravel())
        views[f"X{number}"] = sparse.csc_array(entries, (rows, width))
    savemat(path := folder / "words.mat", views | {"y": labels})
    return path


def histograms(folder: Path, options: argparse.Namespace) -> None:
    data, lines = load("corel5k"), []
    for name, metric, peer in [
        ("DenseSift", "chi2", lambda *pair: -additive_chi2_kernel(*pair)),
        ("Lab", "l1", manhattan_distances),
        ("Rgb", "l1", manhattan_distances),
    ]:
        view = normalize(sparse.csr_array(data.views[data.view_names.index(name)]).toarray(), "l1")
        pair = view[~data.train], view[data.train]
        distances(view[:9], view[:9], metric)  # compiles
        start, ours = time.perf_counter(), distances(*pair, metric)
        middle, theirs = time.perf_counter(), peer(*pair)
        seconds = time.perf_counter() - middle, middle - start
        lines.append([f"{metric} on {name}", *seconds, seconds[0] / seconds[1], abs(ours - theirs).max()])
    header = ["Test × training rows", "scikit-learn, s", "Ours, s", "Ratio", "Largest difference"]
    print(tabulate(lines, header, "github", floatfmt=("", ".2f", ".2f", ".0f", ".0e")))


def generate(folder: Path, rows: int, columns: int) -> Path:
    """Ten classes in 20 hidden factors, seen through two noisy views that share the columns."""
    generator, labels = np.random.default_rng(0), np.arange(rows) % 10
    factors = (generator.normal(size=(10, 20))[labels] + generator.normal(size=(rows, 20))).astype(np.float32)
    views = {}
    for name in "ab":
        mixing = generator.standard_normal((20, columns // 2), np.float32)
        views[name] = factors @ mixing + 3 * generator.standard_normal((rows, columns // 2), np.float32)
    np.savez(path := folder / f"{rows}x{columns}.npz", **views, labels=labels)
    return path


PARTS = {"ratios": ratios, "deep": deep, "growth": growth, "distances": histograms, "large": large, "memory": memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--peers", type=Path, default=Path(__file__).with_name("peers"), help="the peers' scripts")
    parser.add_argument("--sizes", nargs="+", default=["2000x500", "20000x500", "2000x5000", "20000x5000"])
    parser.add_argument("--methods", nargs="+", help="for growth; by default all")
    parser.add_argument("--dataset", default="handwritten", help="for deep: any with two views")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[options.part](Path(scratch), options)
