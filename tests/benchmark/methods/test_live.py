"""Classes and instances that exist only in the caller's process."""

import subprocess
import sys

import pytest
from sklearn.cluster import KMeans

import benchmark
from benchmark.methods.live import packed
from benchmark.records.fingerprints import fingerprint
from tests.benchmark.workbench import blobs

CELL = """
import os
import numpy as np
from sklearn.decomposition import PCA
WEIGHTS = np.arange(3.0)
NAMES = {"a", "b", "c"}

def helper(rows):
    return rows * (1 + WEIGHTS.sum() + len(NAMES))

class Mine:
    title = "Mine"
    def __init__(self, size=2):
        self.size = size
    def fit_transform(self, views):
        assert os.getpid() != int(os.environ.get("CALLER", 0))
        return PCA(self.size).fit_transform(helper(views[0])) + np.random.rand(len(views[0]), 1)
"""


def key(source, expression="Mine"):
    names = {"__name__": "__main__"}
    exec(source, names)
    return fingerprint(content for _, content in packed(eval(expression, names)).files)


@pytest.mark.parametrize(
    ("old", "new"),
    [("1 + WEIGHTS", "2 + WEIGHTS"), ("arange(3.0)", "arange(4.0)"), ("size=2", "size=3"), ('"c"', '"d"')],
)
def test_a_change_to_its_code_or_to_a_global_that_it_uses_is_a_new_key(old, new):
    assert key(CELL.replace(old, new)) != key(CELL)


def test_comments_titles_and_other_globals_are_not():
    assert key("# a note\nUNUSED = 1\n" + CELL.replace('"Mine"', '"Ours"')) == key(CELL)


def test_an_inner_class_counts_by_its_code_and_not_by_its_line():
    inner = "        class Net:\n            width = 7\n            def forward(self): return 1\n        assert os"
    source = CELL.replace("        assert os", inner)
    assert key("\n" * 300 + source) == key(source)
    assert key(source) not in (key(source.replace("= 7", "= 8")), key(source.replace("return 1", "return 2")))


def test_an_instance_is_known_by_all_that_it_holds():
    assert key(CELL, "Mine(3)") == key(CELL, "Mine(3)") != key(CELL, "Mine(4)")


@pytest.mark.nightly
def test_it_runs_on_the_workers_and_a_new_kernel_finds_its_fits(bench):
    run = f"""
import benchmark
os.environ["CALLER"] = str(os.getpid())
methods = {{"Ours": Mine, "Wider": Mine(3)}}
frame = benchmark.run(datasets={str(bench.data)!r}, methods=methods, seeds=2, workers=1, mlflow=False)
assert not frame.attrs["problems"] and set(frame.method) == {{"Mine", "Mine[size=3]"}}
"""
    for counts in ("4 new fits, 0 reused", "0 new fits, 4 reused"):
        done = subprocess.run([sys.executable, "-c", CELL + run], cwd=bench.folder, capture_output=True, text=True)
        assert done.returncode == 0 and counts in done.stderr, done.stderr


def test_one_that_cannot_travel_is_refused_with_a_way_out(bench):
    lines = (line for line in "ab")

    class Holding:
        def fit_transform(self, views):
            return next(lines)

    with pytest.raises(benchmark.UsageError, match=r"my_file\.py:MyClass"):
        bench.run(Holding)


class Deriving:
    def __init__(self, n_clusters=2, seed=0):
        self.n_clusters, self.seed = n_clusters, seed
        self.kmeans, self.view = KMeans(n_clusters, init="random", n_init=1, max_iter=1, random_state=seed), 0

    def fit_predict(self, views):
        return self.kmeans.fit_predict(views[self.view])


def test_what_a_constructor_derives_follows_the_run_and_what_was_set_later_stays(bench):
    assert bench.run(Deriving()).value.tolist() == (usual := bench.run(Deriving).value.tolist())
    changed = Deriving()
    changed.view = 1
    assert bench.run(changed).value.tolist() != usual


def test_an_instance_that_hides_a_parameter_is_refused(bench):
    instance = Deriving()
    del instance.seed
    with pytest.raises(benchmark.UsageError, match=r"self\.seed"):
        bench.run(instance)


def test_method_takes_the_class_itself_and_leaves_it_its_globals():
    names = {"__name__": "__main__"}
    exec(CELL, names)
    assert benchmark.method(names["Mine"], size=3).fit_transform(blobs()[0]).shape == (60, 3)
    assert names["Mine"].fit_transform.__globals__ is names
