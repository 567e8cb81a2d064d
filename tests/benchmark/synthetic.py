"""Manifests made up without training, for the tests of what is read out of a run."""

from itertools import product

import numpy as np

from benchmark.methods.registry import find
from benchmark.records.manifest import Data, Manifest, Row, manifest_path, save
from benchmark.specs import digest, parse, value
from benchmark.studies.suites import SUITES

TITLES = {"caltech101-7": "Caltech101", "orl": "ORL", "coil20": "COIL20", "cub": "CUB"}
TITLES |= {"voc07": "VOC07", "corel5k": "Corel5k"}
VOC_CLASSES = [
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable", "dog"),
    *("horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
]
AWKWARD = ["my_data 50% & <b>", "数据 данные", r"$\frac{a_ #1 ~^|", "=1+1"]


def data(name="handwritten", **changes):
    facts = {"title": TITLES.get(name, name), "source": "made up", "digest": digest(name)}
    return Data(name, **facts | {"has_card": True, "rebuilt": False} | changes)


def row(method="ae2nets", on=None, values=None, **changes):
    """`values` has, for each metric, a value for each seed."""
    name, options = parse(method)
    values = values or {"acc": [80.0, 81.0, 82.0]}
    seeds = range(len(next(iter(values.values()))))
    facts = {
        "name": name,
        "built_in": True,
        "title": method,
        "extra": False,
        "deterministic": False,
        "parameters": {key: value(text) for key, text in options.items()},
        "choice": "untuned defaults",
        "caveat": "",
        "fit_key": digest(method, on),
        "score_key": digest(on, method),
        "scores": {
            seed: {metric: np.asarray(x[seed], float).tolist() for metric, x in values.items()} for seed in seeds
        },
        "seconds": dict.fromkeys(seeds, 0.01 * 2 ** len(name)),
        "failures": {},
        "provenance": [{"device": "cpu", "commit": "0123abcd"}],
        "details": {},
    }
    return Row(on or data(), method, **facts | changes)


def ap_row(method, aps, on=None, **changes):
    values = {f"ap/{name}": [[ap - 0.01, ap + 0.01]] for name, ap in zip(VOC_CLASSES, aps, strict=True)}
    values["map"] = np.mean(list(values.values()), axis=0)
    return row(method, on or data("voc07"), values, Cs=[0.1, 1.0], **changes)


def run(rows, suite="clustering"):
    seeds = sorted({seed for each in rows for seed in [*each.scores, *each.failures]})
    return Manifest(suite, seeds, f"python -m benchmark run --suite {suite}", rows)


def full_run(name):
    """A suite at its full size, with each part that a caption can have."""
    suite, rng, rows = SUITES[name], np.random.default_rng(0), []
    for dataset, rate in product(suite.datasets, suite.missing or [0]):
        on = data(dataset, missing=rate, rebuilt=dataset in ("caltech101-7", "orl", "coil20"))
        for method in suite.methods + suite.extras:
            blueprint = find(parse(method)[0])
            facts = {
                "title": suite.titles.get(method, blueprint.traits.title),
                "extra": method in suite.extras,
                "deterministic": method in ("featconcat", "cca", "mdcr"),
                "caveat": blueprint.cls.caveat,
            }
            if method != "featconcat":
                facts["choice"] = (
                    "the best of 20 trials of random search, by ACC against the labels of all rows, over 3 other seeds"
                )
            if name == "voc":
                rows.append(ap_row(method, rng.uniform(0.1, 0.9, 20), on, **facts))
            else:
                scale = 100 if suite.metrics[0].percent else 1
                values = {m.name: scale * rng.normal(rng.uniform(0.6, 0.9), 0.03, suite.seeds) for m in suite.metrics}
                rows.append(row(method, on, values, **facts))
    return run(rows, name)


def awkward_run():
    methods = ["cca[n_components=20]", "[my_file.py]:<i>_$x$"]
    values = {metric.name: [80.0, 81.0] for metric in SUITES["clustering"].metrics}
    return run([row(method, data(name, has_card=False), values) for name in AWKWARD for method in methods])


def folder(out, *manifests):
    for manifest in manifests:
        save(manifest, manifest_path(out, manifest.suite))
    return out
