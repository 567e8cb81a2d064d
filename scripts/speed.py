"""Measure the figures of docs/performance.md on this machine, which should be otherwise idle.

ratios      each method beside its peer
earlier     AE²-Nets' paper recipe beside an earlier commit, on handwritten and COIL-20
deep        the recent deep baselines beside plain PyTorch, on one core, over a few epochs
distances   χ² and L1 beside scikit-learn's, on Corel5k
commands    every command, through the command line and through Python
growth      every method at several sizes, through both
large       AE²-Nets on 200,000 rows, and ViewWalk on a million
recall      how many of the true neighbours the approximate search finds
memory      the memory guard's estimates beside the measured peaks

Named datasets are found through BENCHMARK_DATA.
"""

import argparse
import tempfile
from pathlib import Path

from timings import commands, races, sizes

PARTS = {
    "ratios": races.ratios,
    "earlier": races.earlier,
    "deep": races.deep,
    "distances": races.histograms,
    "commands": commands.commands,
    "growth": sizes.growth,
    "large": sizes.large,
    "recall": sizes.recall,
    "memory": sizes.memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--peers", type=Path, default=Path(__file__).with_name("peers"), help="the peers' scripts")
    parser.add_argument("--commit", default="1936b1e", help="for earlier; by default version 0.1.0")
    parser.add_argument("--sizes", nargs="+", default=["2000x500", "10000x500"], help="for growth")
    parser.add_argument("--methods", nargs="+", help="for growth and memory; by default all")
    parser.add_argument("--dataset", default="handwritten", help="for deep: any with two views")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[options.part](Path(scratch), options)
