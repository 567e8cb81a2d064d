"""Print the spread of ACC over trainings beside the spread from repeating only k-means on one stored fit.

python scripts/kmeans_spread.py OUT      after a clustering run into OUT; BENCHMARK_DATA names the data folder
"""

import sys
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmark.datasets import load
from benchmark.protocols.clustering import score_representation
from benchmark.records.manifest import runs_in
from benchmark.records.store import Store
from benchmark.tables.published import published

if __name__ == "__main__":
    out = Path(sys.argv[1])
    lines = []
    for row in runs_in(out)["clustering"].rows:
        if row.name == "ae2nets" and (figures := published("clustering", row)):
            fit = Store(out).fits(row.fit_key)[0].array("output")
            labels = np.asarray(load(row.data.name).labels)
            repeats = [scores["acc"] for scores in score_representation(fit, labels, list(row.scores))]
            spreads = row.summary("acc")[1], np.std(repeats, ddof=1), figures["acc"].spread
            lines.append([row.data.title, row.method, *spreads, fit.std()])
    header = ["Dataset", "Method", "Over trainings", "Over k-means", "Published", "Deviation of H"]
    print(tabulate(lines, header, "github", floatfmt=".3f"))
