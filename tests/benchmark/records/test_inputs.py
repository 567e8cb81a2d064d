"""A fit is stale when a file that it really imported or read has changed, and only then."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.methods.imports import is_users, our_files
from benchmark.records.fingerprints import fingerprint
from benchmark.records.manifest import latest
from benchmark.records.store import Store
from tests.benchmark.lab import ROOT
from tests.benchmark.workbench import PLUGIN

READER = """
import glob, importlib, multiprocessing, os, sys
from pathlib import Path
import h5py, numpy as np

AT_IMPORT = float(Path("at_import.txt").read_text())

def in_a_fork():
    return float(open("forked.txt").read())

class Reader:
    def __init__(self, weights="weights.h5"):
        self.weights = weights

    def fit_transform(self, views):
        sys.path.insert(0, "lib")
        import late
        total = AT_IMPORT + late.VALUE + importlib.import_module("dynamic").VALUE + len(glob.glob("parts/*.npy"))
        total += float(open("config.txt").read()) + h5py.File(self.weights)["value"][()]
        total += len([*Path("listed").iterdir(), *Path("parts").glob("*.bin")])
        total += len(list(Path("cased").glob("*.TXT", case_sensitive=False)))
        try:
            total += float(open("optional.txt").read())
        except FileNotFoundError:
            pass
        with multiprocessing.Pool(1) as pool:
            total += pool.apply(in_a_fork)
        Path("config.txt").write_text(Path("config.txt").read_text())
        os.makedirs("logs", exist_ok=True)
        os.mkdir(f"logs/version_{len(os.listdir('logs'))}")
        with open("parts/log.txt", "a") as log:
            log.write("fitted\\n")
        np.save("checkpoint.npy", np.random.default_rng().random())
        np.load("checkpoint.npy")
        return views[0] + total
"""


def write_weights(value):
    import h5py

    with h5py.File("weights.h5", "w") as file:
        file["value"] = value


@pytest.mark.nightly
def test_each_edit_refits_and_nothing_else_does(bench, monkeypatch, capsys):
    monkeypatch.chdir(bench.folder)
    for folder in ("lib", "parts", "listed", "cased"):
        Path(folder).mkdir()
    files = {"reader.py": READER, "lib/late.py": "VALUE = 0", "dynamic.py": "VALUE = 0"}
    for name, text in (files | {"config.txt": "0", "at_import.txt": "0", "forked.txt": "0"}).items():
        Path(name).write_text(text)
    write_weights(0)

    def new_fits(**options):
        assert bench.run("reader.py:Reader", seeds=1, workers=1, out="out", **options).attrs["problems"] == []
        return int(capsys.readouterr().err.split(" new fits")[0][-1])

    assert (new_fits(), new_fits()) == (1, 0)
    Path("dynamic.py").write_text("VALUE = 0  # a comment")
    Path("unrelated.txt").touch()
    Path("parts/unrelated.txt").touch()
    assert new_fits() == 0
    edits = {"lib/late.py": "VALUE = 1", "dynamic.py": "VALUE = 1", "config.txt": "1", "at_import.txt": "1"}
    edits |= {"optional.txt": "1", "forked.txt": "1", "parts/new.npy": "", "parts/new.bin": "", "listed/new": ""}
    edits |= {"cased/new.txt": ""}
    for name, text in edits.items():
        Path(name).write_text(text)
        assert new_fits() == 1, name
    write_weights(1)
    assert (new_fits(), new_fits(refit="Reader")) == (1, 1)
    (row,) = latest(Path("out"))["clustering"].rows
    assert row.stored_fits(Store(Path("out")))[0].array("output").min() == 11

    monkeypatch.chdir(shutil.copytree(bench.folder, bench.folder.with_name("copy")))
    Path("config.txt").write_text("2")
    assert new_fits() == 1


def test_refit_trains_the_named_method_alone(bench):
    bench.run(bench.plugin, "cca")
    bench.run(bench.plugin, "cca", refit="cca")
    assert bench.fitted == [0]


def test_a_refit_that_gives_nothing_loses_nothing(bench):
    bench.run(bench.plugin)
    bench.stop_after = 0
    with pytest.raises(KeyboardInterrupt):
        bench.run(bench.plugin, refit="Noisy")
    assert bench.run(bench.plugin).attrs["problems"] == bench.fitted == []


@pytest.mark.parametrize("line", ['citation = "Me"', 'title = "Mine"', 'search_space = {"view": [0]}'])
def test_a_description_decides_no_fit(bench, line):
    bench.run(bench.plugin)
    (bench.folder / "mine.py").write_text(PLUGIN.replace("\n    def __init__", f"    {line}\n\n    def __init__"))
    bench.run(bench.plugin)
    assert bench.fitted == []


def test_a_search_space_that_the_fit_reads_does():
    code = "class A:\n    search_space = {}\n    def fit(self):\n        return self.search_space\n"
    assert fingerprint([code.encode()]) != fingerprint([code.replace("{}", "{1: 2}").encode()])


def test_the_code_that_seeds_a_method_is_in_its_key():
    names = {file.name for file in our_files(["benchmark.protocols.representation"])}
    assert {"adapter.py", "blueprint.py", "seeding.py"} <= names


def test_a_library_is_told_by_its_distribution_wherever_it_lies(tmp_path):
    for record, text in {
        "lib-1.0.dist-info/RECORD": "lib/__init__.py,,",
        "mine.egg-info/SOURCES.txt": "mine/a.py",
    }.items():
        (tmp_path / record).parent.mkdir()
        (tmp_path / record).write_text(text)
    assert not is_users(tmp_path / "lib" / "deep" / "module.py")
    assert is_users(tmp_path / "mine" / "a.py")


def test_a_python_behind_a_link_is_not_the_users_code(tmp_path):
    (tmp_path / "python").symlink_to(sys.base_prefix)
    code = (
        "import json, pathlib; from benchmark.methods.imports import is_users;"
        "assert not is_users(pathlib.Path(json.__file__).resolve())"
    )
    environment = os.environ | {"PYTHONHOME": str(tmp_path / "python")}
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=environment).returncode == 0
