"""Suites, the cache and users' methods, through `benchmark.run`."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmark
from benchmark.datasets import DataMissing, from_arrays
from benchmark.methods.imports import our_files, users_imports
from benchmark.records import fingerprints
from benchmark.records.manifest import latest
from benchmark.records.store import Store
from tests.benchmark.workbench import PLUGIN, blobs

ROOT = Path(__file__).parents[3]


def test_a_run_returns_and_writes_a_score_for_each_seed_and_metric(bench):
    frame = bench.run("cca", bench.plugin)
    assert list(frame.columns) == [
        "dataset",
        "method",
        "seed",
        "C",
        "metric",
        "value",
        "title",
        "table",
        "missing",
        "recipe",
        "rebuilt",
    ]
    assert set(zip(frame.method, frame.seed, frame.metric, strict=True)) == {
        (method, seed, metric)
        for method in ("cca", bench.plugin)
        for seed in range(3)
        for metric in ("acc", "nmi", "f", "ri")
    }
    pd.testing.assert_frame_equal(pd.read_csv(bench.out / "scores.csv"), frame)
    accuracy = frame.query("metric == 'acc' and method != 'cca'").value
    assert f"{accuracy.mean():.2f} ± {accuracy.std():.2f}" in bench.text("tables/clustering.md")


def test_nothing_is_fitted_twice(bench):
    first = bench.run(bench.plugin, "cca", seeds=10)
    assert sorted(bench.fitted) == [0, *range(10)]  # CCA has no randomness
    bench.run("cca", bench.plugin, seeds=10)
    assert bench.fitted == []
    assert set(bench.run("cca", bench.plugin, seeds=10, suite="classification").metric) == {
        "knn80",
        "knn70",
        "knn50",
        "knn20",
    }
    assert bench.fitted == []
    more = bench.run(bench.plugin, "cca", seeds=30)
    assert bench.fitted == list(range(10, 30))
    pd.testing.assert_frame_equal(more.query("seed < 10").reset_index(drop=True), first)


@pytest.mark.parametrize(
    ("name", "text", "refits"),
    [
        ("mine.py", PLUGIN.replace("rows + OFFSET", "rows - OFFSET"), 3),
        ("offsets.py", "OFFSET = 1\n", 3),
        ("offsets.py", '"""A docstring."""\nOFFSET = 0  # and a comment\n', 0),
        ("unrelated.py", "OTHER = 1\n", 0),
    ],
    ids=["the plugin", "its import", "a comment", "another file"],
)
def test_an_edit_refits_if_it_changes_the_code_that_runs(bench, name, text, refits):
    bench.run(bench.plugin)
    (bench.folder / name).write_text(text)
    bench.run(bench.plugin)
    assert len(bench.fitted) == refits


def test_an_edited_import_is_what_runs_next(bench):
    before = bench.run(bench.plugin)
    (bench.folder / "offsets.py").write_text("OFFSET = [[9 * (row < 30)] for row in range(60)]\n")
    assert bench.run(bench.plugin).value.mean() < before.value.mean() - 10


def test_new_views_refit_and_new_labels_only_rescore(bench):
    (views, labels), before = blobs(), bench.run(bench.plugin)
    bench.save(views, np.sort(labels))
    assert bench.run(bench.plugin).value.mean() < before.value.mean() - 10
    assert bench.fitted == []
    bench.save([views[0] + 1e-9, views[1]], labels)
    bench.run(bench.plugin)
    assert len(bench.fitted) == 3


def test_a_changed_metric_rescores_without_a_refit(bench, monkeypatch):
    bench.run(bench.plugin)
    key, real = latest(bench.out)["clustering"].rows[0].score_key, fingerprints.our_code
    monkeypatch.setattr(fingerprints, "our_code", lambda *names: real(*names) + "!" * ("clustering" in str(names)))
    bench.run(bench.plugin)
    assert bench.fitted == []
    assert latest(bench.out)["clustering"].rows[0].score_key != key


def test_a_method_depends_on_its_lazy_imports_and_on_no_other_method():
    names = {"/".join(file.parts[-2:]) for file in our_files(["benchmark.baselines.dcca"])}
    assert {"dcca/network.py", "baselines/cca.py", "core/layers.py", "core/training.py", "core/scaling.py"} <= names
    assert not {"dccae/method.py", "ae2nets/method.py", "protocols/clustering.py", "benchmark/cli.py"} & names


def test_the_same_method_with_other_parameters_is_another_row(bench):
    bench.run("cca[n_components=1]", "cca[ n_components = 2, ridge=0.1 ]", "cca[n_components=1,ridge=auto]")
    rows = latest(bench.out)["clustering"].rows
    assert [row.parameters["n_components"] for row in rows] == [1, 2, 1]
    assert len({row.title for row in rows}) == 3
    assert len(bench.fitted) == 2
    assert rows[0].scores == rows[2].scores != rows[1].scores


def test_a_table_holds_only_the_latest_run(bench):
    bench.run("cca", seeds=3)
    bench.run("featconcat", seeds=2)
    assert set(pd.read_csv(bench.out / "scores.csv").method) == {"featconcat"}


FAULTS = {
    "raise RuntimeError('out of luck')": r"RuntimeError: out of luck \(mine.py, line \d+\)",
    "raise SystemExit(0)": "SystemExit",
    "return views[0] * np.nan": "NaN",
    "return views[0][1:]": r"shape \(59, 6\), not a matrix of 60 rows",
    "return None": "it gave nothing",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_seed_fails_alone_and_is_all_that_a_rerun_tries(bench, fault):
    line = "        rows = views[self.view]\n"
    (bench.folder / "mine.py").write_text(
        PLUGIN.replace(line, f"        if self.random_state == 1:\n            {fault}\n{line}")
    )
    frame = bench.run(bench.plugin, "cca")
    assert frame.groupby("method").seed.unique().map(list).to_dict() == {bench.plugin: [0, 2], "cca": [0, 1, 2]}
    assert pd.Series(frame.attrs["problems"]).str.contains(f"seed 1: .*{FAULTS[fault]}").tolist() == [True]
    assert "(1 failed)" in bench.text("tables/clustering.tex")
    bench.run(bench.plugin, "cca")
    assert bench.fitted == [1]


def test_a_plain_class_gets_dense_scaled_views_and_seeded_global_generators(bench):
    (bench.folder / "plain.py").write_text(
        "import numpy as np\n"
        "class Plain:\n"
        "    def fit_transform(self, views):\n"
        "        assert all(type(v) is np.ndarray and v.min() == 0 and v.max() == 1 for v in views)\n"
        "        return (views[0] + np.random.normal(size=views[0].shape)).tolist()\n"
    )
    first, second = (bench.run(f"{bench.folder}/plain.py:Plain", out=bench.folder / name) for name in "ab")
    assert first.attrs["problems"] == []
    pd.testing.assert_frame_equal(first, second)
    assert first.query("metric == 'nmi'").value.nunique() == 3


def test_a_subclass_of_a_built_in_method_runs_its_own_code_under_its_own_name(bench):
    (bench.folder / "sub.py").write_text(
        "from benchmark.baselines.dmf_mvc import DMFMVC\n"
        "class Flat(DMFMVC):\n"
        "    def fit_transform(self, views):\n"
        "        return 0 * views[0]\n"
    )
    assert bench.run(f"{bench.folder}/sub.py:Flat").query("metric == 'nmi'").value.max() == 0
    assert "DMF" not in bench.text("tables/clustering.md")


@pytest.mark.nightly
def test_two_plugins_keep_their_own_modules_of_one_name(bench):
    other = bench.folder / "other"
    other.mkdir()
    shutil.copy(bench.folder / "mine.py", other)
    (other / "offsets.py").write_text("OFFSET = [[9 * (row < 30)] for row in range(60)]\n")
    alone = [
        bench.run(spec, out=bench.folder / str(n)) for n, spec in enumerate([bench.plugin, f"{other}/mine.py:Noisy"])
    ]
    together = bench.run(bench.plugin, f"{other}/mine.py:Noisy", workers=2)
    assert together.value.tolist() == [*alone[0].value, *alone[1].value]
    assert alone[0].value.tolist() != alone[1].value.tolist()
    assert [row.title for row in latest(bench.out)["clustering"].rows] == ["Noisy", "Noisy (2)"]


def test_the_example_runs_and_passes_the_shared_checks(bench):
    spec = f"{ROOT}/examples/my_method.py:ViewwisePCA[size=2]"
    benchmark.check_method(benchmark.method(spec))
    assert bench.run(spec).query("metric == 'acc'").value.min() > 70
    assert "Viewwise PCA" in bench.text("tables/clustering.md")


def test_missing_datasets_are_named_and_skipped_unless_strict(bench, capsys):
    assert set(bench.run("cca", datasets=[], seeds=1).dataset) == {"handwritten"}
    assert "data fetch cub" in capsys.readouterr().err
    for options in ({"datasets": [], "strict": True}, {"datasets": "cub"}):
        with pytest.raises(DataMissing):
            bench.run("cca", **options)


def test_two_files_of_one_name_are_two_blocks(bench):
    (bench.folder / "other").mkdir()
    second = shutil.copy(bench.data, bench.folder / "other")
    assert bench.run("cca", datasets=[bench.data, second]).dataset.nunique() == 2


def tagged(flip_test_labels=False):
    (views, classes), train = blobs(160), np.arange(160) < 120
    labels = np.where(classes[:, None] == np.arange(3), 1, -1).astype(np.int8)
    labels[~train] *= -1 if flip_test_labels else 1
    tags = (np.random.default_rng(0).random((160, 3)) < np.where(classes[:, None] == np.arange(3), 0.8, 0.1)).astype(
        float
    )
    data = from_arrays({"DenseSift": abs(views[0]), "Gist": views[1], "tags": tags}, classes, "tagged")
    return replace(data, labels=labels, train=train, class_names=("a", "b", "c"))


def test_the_ap_table_fills_every_row_and_no_fit_sees_the_test_labels(bench):
    methods = ["images", "tags", "mkl", "svm2k", "svm2k[variant=1]", "odae[steps=5,last_private=4]", "concat", "cca"]
    fits = []
    for flip in (False, True):
        frame = bench.run(*methods, suite="voc", datasets=tagged(flip), seeds=None, out=bench.folder / str(flip))
        assert len(frame) == len(methods) * 6 * (3 + 1)
        assert (frame.query("metric == 'map' and C == 1").value > 0.7).all() != flip
        archives = sorted(bench.folder.glob(f"{flip}/store/fits/*/*.npz"))
        fits.append({path.parent.name: np.load(path)["output-0"].tobytes() for path in archives})
    assert fits[0] == fits[1]


def test_a_users_classifier_is_fitted_for_each_c(bench):
    (bench.folder / "ridge.py").write_text(
        "import numpy as np\n"
        "from sklearn.linear_model import Ridge\n"
        "class Mine:\n"
        "    def __init__(self, C=1.0):\n"
        "        self.model = Ridge(1 / C)\n"
        "    def fit(self, views, y):\n"
        "        self.model.fit(np.hstack(views), y)\n"
        "    def decision_function(self, views):\n"
        "        return self.model.predict(np.hstack(views))\n"
    )
    means = bench.run(f"{bench.folder}/ridge.py:Mine", suite="voc", datasets=tagged(), seeds=1).query("metric == 'map'")
    assert means.C.tolist() == [1e-3, 1e-2, 1e-1, 1, 10, 100]
    assert means.value.nunique() > 1


def test_cca_finds_the_toys_noise_and_misses_both_private_signals(bench):
    found = bench.run("cca[n_components=3,ridge=0]", suite="toy", datasets=[], seeds=1).set_index("metric").value
    assert min(found["c"], found["x"]) > 0.95
    assert max(found["z1"], found["z2"]) < 0.5


DRAW = "    def fit_transform(self, views):\n        return np.random.default_rng(self.seed).random((60, 2))\n"
STYLES = {
    "a seed parameter": "class Mine:\n    def __init__(self, seed=0):\n        self.seed = seed\n" + DRAW,
    "keywords": "class Mine:\n    def __init__(self, **given):\n        self.seed = given.get('random_state')\n" + DRAW,
    "cuDNN's switch": "@dataclass(frozen=True)\nclass Mine:\n    seed: int = 0\n    deterministic: bool = True\n"
    + DRAW,
    "relative imports": "from . import base\nclass Mine(base.Base):\n" + DRAW,
    "our base class": "class Mine(Method):\n    def _fit(self, views):\n"
    "        return np.random.default_rng(self.random_state).random((60, 2))\n",
    "keywords for our method": "class Mine(DMFMVC):\n    def __init__(self, extra=1, **given):\n"
    "        super().__init__(**given | {'layers': [4, 2], 'iterations': 2})\n",
}


@pytest.mark.parametrize("style", STYLES)
def test_a_class_gets_its_seeds_however_it_is_written(bench, style):
    (package := bench.folder / "lab").mkdir()
    (package / "__init__.py").touch()
    (package / "base.py").write_text(
        "class Base:\n    def __init__(self, random_state):\n        self.seed = random_state\n"
    )
    (package / "method.py").write_text(
        "from dataclasses import dataclass\nimport numpy as np\nfrom benchmark.models.estimator import Method\n"
        f"from benchmark.baselines.dmf_mvc import DMFMVC\n{STYLES[style]}"
    )
    digests = []
    for out in (bench.folder / "a", bench.folder / "b"):
        assert bench.run(f"{package}/method.py:Mine", out=out).attrs["problems"] == []
        fits = Store(out).fits(latest(out)["clustering"].rows[0].fit_key)
        digests.append([fits[seed].entry["digest"] for seed in range(3)])
    assert digests[0] == digests[1]
    assert len(set(digests[0])) == 3


def test_a_file_that_builds_our_methods_by_name_depends_on_them(tmp_path):
    (tmp_path / "wrapper.py").write_text("import benchmark\n")
    assert "cca.py" in {file.name for file in our_files(users_imports([tmp_path / "wrapper.py"])[1])}
