"""The figures that the papers print, as they print them, and which of our rows each belongs to.

ae2nets_table1.csv, ae2nets_table2.csv    Tables 1 and 2 of Zhang, Liu and Fu, CVPR 2019
odae_table1.csv                           Table 1 of Ye et al., MMM 2016; two spreads are illegible, and left blank
recent.csv                                From papers of 2022 to 2026, each line with its source
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmark.datasets.card import cards
from benchmark.records.manifest import Row
from benchmark.studies.suites import SUITES, Suite

DEVIATIONS = 2
LEAST_POINTS = 1
AP_TOLERANCE = 0.02
TITLES = {
    "featconcat": "FeatConcat",
    "cca": "CCA",
    "dcca": "DCCA",
    "dccae": "DCCAE",
    "mdcr": "MDcR",
    "dmf-mvc": "DMF-MVC",
    "ae2nets": "Ours",
    "images": "Images",
    "tags": "Tags",
    "mkl": "MKL",
    "svm2k": "SVM2K({variant})",
    "odae": "ODAE",
}
DOUBTS = {
    ("SVM2K(1)", "ap/bird"): "The published SVM2K(1) on bird is printed as 0.113 ± 0.356, "
    "which no six values between 0 and 1 can give."
}


@dataclass(frozen=True)
class Published:
    mean: float
    spread: float  # NaN where the paper gives none
    doubt: str = ""
    source: str = ""  # where it is not the suite's own paper


class AE2NetsTable:
    """A line for each dataset, method and metric."""

    heading = "Published"
    rule = (
        f"A figure is reproduced if the means differ by at most {DEVIATIONS} standard deviations (the root of the sum "
        f"of the two variances), or by at most {LEAST_POINTS} point; otherwise ours is higher or lower. The published "
        "mean counts as one training, since the authors' script trains once and repeats only the scoring."
    )

    def figures(self, suite: Suite, title: str, row: Row) -> dict[str, Published]:
        names = {metric.heading.replace("%", ""): metric.name for metric in suite.metrics}
        return {
            names[heading]: Published(float(mean), float(spread))
            for dataset, method, heading, mean, spread in _read(suite.published)
            if (dataset, method) == (cards()[row.data.name].title, title) and heading in names
        }

    def obstacle(self, row: Row) -> str:
        return ""

    def tolerance(self, measured_spread: float, published_spread: float) -> float:
        spread = np.hypot(*np.nan_to_num([measured_spread, published_spread]))
        return float(max(DEVIATIONS * spread, LEAST_POINTS))


class ODAETable:
    """A line for each method and class, on VOC07. On other data, only its mean is shown."""

    dataset = "voc07"
    heading = "Published (VOC07)"
    rule = (
        f"A figure is reproduced if the means differ by at most {AP_TOLERANCE}; otherwise ours is higher or lower. "
        "The spreads are over C, not noise, so they play no part. The published Mean is over the paper's classes."
    )

    def figures(self, suite: Suite, title: str, row: Row) -> dict[str, Published]:
        classes = {
            f"ap/{name}": Published(float(mean), float(spread or "nan"), DOUBTS.get((title, f"ap/{name}"), ""))
            for method, name, mean, spread in _read(suite.published)
            if method == title
        }
        if not classes:
            return {}
        mean_ap = {"map": Published(float(np.mean([each.mean for each in classes.values()])), np.nan)}
        return classes | mean_ap if row.data.name == self.dataset else mean_ap

    def obstacle(self, row: Row) -> str:
        return "" if row.data.name == self.dataset else "the data differ, and the published figures are on VOC07"

    def tolerance(self, measured_spread: float, published_spread: float) -> float:
        return AP_TOLERANCE


class RecentTable(AE2NetsTable):
    """A line for each dataset, method, missing rate, metric and source."""

    rule = (
        f"A figure from a recent paper is reproduced if the means differ by at most {DEVIATIONS} standard deviations "
        f"(ours, where it gives none), or by at most {LEAST_POINTS} point. Those papers' masks, scaling and tuning are "
        "their own."
    )

    def every(self, row: Row) -> list[tuple[str, Published]]:
        return [
            (metric, Published(float(mean), float(spread or "nan"), source=source))
            for dataset, method, rate, metric, mean, spread, source in _read("recent")
            if (dataset, method, float(rate)) == (row.data.name, row.name, row.data.missing)
            and row.built_in
            and row.data.has_card
        ]

    def obstacle(self, row: Row) -> str:
        is_native = row.name == "ae2nets" and row.data.missing and not row.filled
        return "the published AE²-Nets needs every view, and ours took the missing ones natively" if is_native else ""


RECENT = RecentTable()
PRINTED: dict[str, AE2NetsTable | ODAETable] = {
    "ae2nets_table1": AE2NetsTable(),
    "ae2nets_table2": AE2NetsTable(),
    "odae_table1": ODAETable(),
}


def published(suite: str, row: Row) -> dict[str, Published]:
    """The paper's figures for a row, by metric. A user's file or class has none, whatever it is called."""
    table = PRINTED.get(SUITES[suite].published)
    if not table or row.extra or row.data.missing or not (row.built_in and row.name in TITLES and row.data.has_card):
        return {}
    return table.figures(SUITES[suite], TITLES[row.name].format(variant=row.parameters.get("variant")), row)


@cache
def _read(name: str) -> list[list[str]]:
    return list(csv.reader((Path(__file__).with_suffix("") / f"{name}.csv").read_text("utf-8").splitlines()))[1:]
