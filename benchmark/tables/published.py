"""The figures that the papers print, as they print them, and which of our rows each belongs to.

ae2nets_table1.csv, ae2nets_table2.csv    Tables 1 and 2 of Zhang, Liu and Fu, CVPR 2019
odae_table1.csv                           Table 1 of Ye et al., MMM 2016; two spreads are illegible, and left blank
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmark.records.manifest import Row
from benchmark.studies.suites import SUITES

AP_DATASET = "voc07"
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


def published(suite: str, row: Row) -> dict[str, Published]:
    """The paper's figures for a row, by metric. A user's file or class has none, whatever it is called."""
    if row.extra or not (row.built_in and row.name in TITLES and row.data.has_card):
        return {}
    title = TITLES[row.name].format(variant=row.parameters.get("variant"))
    if suite != "voc":
        return _ae2nets_tables().get((suite, row.data.title, title), {})
    figures = _odae_table().get(title, {})
    return {metric: each for metric, each in figures.items() if row.data.name == AP_DATASET or metric == "map"}


@cache
def _ae2nets_tables() -> dict[tuple[str, str, str], dict[str, Published]]:
    figures: dict[tuple[str, str, str], dict[str, Published]] = {}
    for suite, file in (("clustering", "ae2nets_table1"), ("classification", "ae2nets_table2")):
        metrics = {heading.replace("%", ""): metric for metric, heading in SUITES[suite].columns.items()}
        for dataset, method, heading, mean, spread in _read(file):
            figures.setdefault((suite, dataset, method), {})[metrics[heading]] = Published(float(mean), float(spread))
    return figures


@cache
def _odae_table() -> dict[str, dict[str, Published]]:
    figures: dict[str, dict[str, Published]] = {}
    for method, name, mean, spread in _read("odae_table1"):
        doubt = DOUBTS.get((method, f"ap/{name}"), "")
        figures.setdefault(method, {})[f"ap/{name}"] = Published(float(mean), float(spread or "nan"), doubt)
    for classes in figures.values():
        classes["map"] = Published(float(np.mean([each.mean for each in classes.values()])), np.nan)
    return figures


def _read(name: str) -> list[list[str]]:
    return list(csv.reader((Path(__file__).with_suffix("") / f"{name}.csv").read_text("utf-8").splitlines()))[1:]
