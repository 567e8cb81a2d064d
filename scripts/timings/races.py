"""Our code beside a peer's that does the same work, in one run."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from timeit import timeit

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel, manhattan_distances
from sklearn.preprocessing import minmax_scale, normalize
from tabulate import tabulate

from benchmark import machine
from benchmark.baselines.mkl.distances import distances
from benchmark.datasets import load
from benchmark.models.core.hardware import pick_precision
from benchmark.models.core.scaling import as_dense
from benchmark.records.manifest import Row, latest
from timings.measuring import Measured, command

CHECKOUT = Path(__file__).parents[2]
SEEDS = 30
SAME_WORK = "recipe=default,batch_size=500,epochs=50"
RACES = [  # the peer's command, and our method
    (["plain_ae2nets.py", "--seeds", "2"], "ae2nets", "recipe=released"),
    (["ccazoo_deep.py", "dcca"], "dcca", SAME_WORK),
    (["ccazoo_deep.py", "dccae"], "dccae", SAME_WORK),
]


def ratios(folder: Path, options: argparse.Namespace) -> None:
    if not find_spec("lightning"):
        sys.exit("cca-zoo needs the extra: pip install '.[peers]'")
    lines = []
    for (script, *arguments), method, parameters in RACES:
        call = [sys.executable, options.peers / script, *arguments]
        outputs = [subprocess.run(call, capture_output=True, text=True, check=True).stdout for _ in range(3)]
        peer = SEEDS * min(json.loads(output.splitlines()[-1])["seconds_per_seed"] for output in outputs)
        for precision in _precisions():
            whole, row = _run(f"{method}[{parameters},precision={precision}]", "handwritten", folder / str(len(lines)))
            training = sum(row.seconds.values()) / min(machine.cores(), SEEDS // 5)
            times = [peer, training, peer / training, whole.seconds, peer / whole.seconds]
            lines.append([f"`{method}[{parameters}]`", precision, *times, whole.gigabytes, *_scores(row)])
    header = ["Method", "Precision", "Peer, s", "Training, s", "Ratio", "Command, s", "Ratio", "GB", "ACC", "NMI"]
    print(tabulate(lines, header, "github", floatfmt=".1f"))


def earlier(folder: Path, options: argparse.Namespace) -> None:
    archive = folder / "earlier.tar"
    subprocess.run(["git", "archive", "--output", archive, options.commit], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(archive, folder / "earlier")
    lines = []
    for dataset in ("handwritten", "coil20"):
        load(dataset)  # so that neither version's time holds the rebuilding of features
        command("data", "inspect", dataset, folder=folder / "earlier")
        for precision in _precisions():
            spec = f"ae2nets[recipe=paper,precision={precision}]"
            then, old = _run(spec, dataset, folder / f"then-{len(lines)}", folder / "earlier")
            now, new = _run(spec, dataset, folder / f"now-{len(lines)}")
            scores = ["{:.1f} / {:.1f}".format(*_scores(row)) for row in (old, new)]
            lines.append([dataset, precision, then.seconds, now.seconds, then.seconds / now.seconds, *scores])
    header = ["Dataset", "Precision", "Then, s", "Now, s", "Ratio", "ACC / NMI then", "ACC / NMI now"]
    print(tabulate(lines, header, "github", floatfmt=("", "", ".0f", ".0f", ".2f")))


def _precisions() -> list[str]:
    """bfloat16 too, if this CPU has it."""
    return list(dict.fromkeys([pick_precision("auto", "cpu"), "float32"]))


def _run(spec: str, dataset: str, out: Path, checkout: Path = CHECKOUT) -> tuple[Measured, Row]:
    whole = command("run", "--dataset", dataset, "--method", spec, "--device", "cpu", "--out", out, folder=checkout)
    (row,) = latest(out)["clustering"].rows
    return whole, row


def _scores(row: Row) -> list[float]:
    return [row.summary(metric)[0] for metric in ("acc", "nmi")]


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
        ours = [benchmark.method(spec, precision=precision, device="cpu") for precision in _precisions()]
        runs = [lambda peer=peer, epochs=epochs: plain.train(peer([view.shape[1] for view in views]), tensors, epochs)]
        runs += [partial(method.fit, views) for method in ours]
        theirs, *times = np.min([[timeit(run, number=1) for run in runs] for _ in range(2)], axis=0)
        for method, seconds in zip(ours, times, strict=True):
            lines.append([method.title, method.precision_, theirs, seconds, theirs / seconds])
    header = ["Method", "Precision", "Peer, s", "Ours, s", "Ratio"]
    print(tabulate(lines, header, "github", floatfmt=".1f"))


def histograms(folder: Path, options: argparse.Namespace) -> None:
    data = load("corel5k")
    lines = []
    for name, metric, peer in [
        ("DenseSift", "chi2", lambda *pair: -additive_chi2_kernel(*pair)),
        ("Lab", "l1", manhattan_distances),
        ("Rgb", "l1", manhattan_distances),
    ]:
        view = normalize(as_dense(data.views[data.view_names.index(name)]), "l1")
        pair = view[~data.train], view[data.train]
        distances(view[:9], view[:9], metric)  # compiles
        start = time.perf_counter()
        ours = distances(*pair, metric)
        middle = time.perf_counter()
        theirs = peer(*pair)
        seconds = time.perf_counter() - middle, middle - start
        lines.append([f"{metric} on {name}", *seconds, seconds[0] / seconds[1], abs(ours - theirs).max()])
    header = ["Test × training rows", "scikit-learn, s", "Ours, s", "Ratio", "Largest difference"]
    print(tabulate(lines, header, "github", floatfmt=("", ".2f", ".2f", ".0f", ".0e")))
