"""Wrote this folder, with commit 1936b1e on the path. Never run it with a later one: the folder is what users have."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

import benchmark
from benchmark.datasets import from_arrays, load

NETWORK = "ae2nets[encoder=[8],n_components=3,pretrain_steps=2,steps=4,epochs=1,precision=float32]"
NAMES = "featconcat cca dcca dccae mdcr dmf-mvc ae2nets spectral ae2nets-nbr pca single-view"
NAMES += " images tags mkl svm2k odae concat"

if __name__ == "__main__":
    generator, labels = np.random.default_rng(0), np.arange(48) % 3
    views = [generator.normal(size=(3, d))[labels] + generator.normal(size=(48, d)) for d in (6, 5)]
    np.savez("tiny.npz", a=views[0], b=views[1], y=labels)
    marks = np.where(labels[:, None] == np.arange(3), 1, -1).astype(np.int8)
    tagged = replace(from_arrays(views, labels, "tagged"), labels=marks, train=np.arange(48) < 36)
    options = {"out": "results", "mlflow": False, "workers": 1}

    recipe = benchmark.sweep("tiny.npz", "cca[n_components=2]", trials=3, seeds=1, **options).attrs["recipe"]
    methods = ["featconcat", f"cca[recipe={recipe}]", NETWORK]
    benchmark.run(["clustering", "classification"], datasets="tiny.npz", methods=methods, seeds=3, **options)
    benchmark.run("voc", datasets=[tagged], methods=["tags", "mkl"], **options)
    benchmark.run("toy", methods=["cca[n_components=3,ridge=0]"], seeds=2, **options)
    network = import_module("benchmark.manifest").latest(Path("results"))["clustering"].rows[-1]
    store = import_module("benchmark.store").Store(Path("results"))
    import_module("benchmark.tsne").add_maps(store, network, load("tiny.npz"))
    Path("defaults.json").write_text(json.dumps({n: benchmark.method(n).get_params() for n in NAMES.split()}) + "\n")
