"""Print how often a column of equal methods gets a significance mark, by simulation.

python scripts/false_marks.py [COLUMNS]
"""

import sys

import numpy as np
from tabulate import tabulate

from benchmark.tables.significance import LEVEL, behind_the_best

SEEDS = 30
GENERATOR = np.random.default_rng(0)
SCORES = {  # each gives (methods, seeds)
    "Normal": lambda shape: GENERATOR.normal(80, 5, shape),
    "A few optima, with ties": lambda shape: GENERATOR.choice([92.0, 82.0, 70.0], shape, p=[0.55, 0.4, 0.05]),
}

if __name__ == "__main__":
    columns = int(sys.argv[1]) if sys.argv[1:] else 4000
    counts = [2, 3, 5, 9, 12, 15]
    lines = []
    for name, draw in SCORES.items():
        rates = []
        for methods in counts:
            marked = 0
            for _ in range(columns):
                scores = draw((methods, SEEDS))
                best, *others = scores[np.argsort(-scores.mean(1))]
                marked += (behind_the_best(best, others) < LEVEL).any()
            rates.append(100 * marked / columns)
        lines.append([name, *rates])
    print(tabulate(lines, ["Methods", *map(str, counts)], "github", floatfmt=".1f"))
