import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import benchmark
from benchmark import cli
from benchmark.methods.registry import BUILT_IN
from tests.benchmark.workbench import blobs


@pytest.fixture
def command(bench, monkeypatch, capsys):
    """Runs a command line in this process, and returns its exit code, output and messages."""
    monkeypatch.chdir(bench.folder)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["mvbench", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return call


MISTAKES = {
    "--dataset handwriten": "handwritten",
    "--dataset nowhere.mat": "no such file",
    "--dataset blobs.npz[view=a+b]": "Did you mean views",
    "--dataset toy": "--suite toy",
    "--method ae2net": "Did you mean ae2nets",
    "--method cca[n_componets=2]": "Did you mean n_components",
    "--method cca[n_components=0]": "n_components=0",
    "--method cca[n_components=2.5]": "integer",
    "--method cca[ridge=big]": "ridge='big'",
    "--method cca[ridge=1": "name[parameter=value",
    "--method cca[random_state=1]": "--seeds",
    "--method ae2nets[recipe=relesed]": "Did you mean released",
    "--method dcca[batch_size=8]": "batch of 8 rows",
    "--method mkl": "--suite voc",
    "--method mine.py": "mine.py:MyClass",
    "--method mine.py:Nosy": "Noisy",
    "--method mine.py:Noisy[nose=1]": "Did you mean noise",
    "--method gone.py:Noisy": "no such file",
    "--suite clusterin": "Did you mean clustering",
    "--seeds 0": "--seeds",
    "--tune 0": "trials",
    "--tune 2 --recipes untuned": "give one of the two",
    "--recipes untunned": "Did you mean untuned",
    "--method cca --refit ccaa": "Did you mean cca",
    "--timeout 0": "--timeout",
    "--workers 1 --device gpu": "cuda",
    "--out blobs.npz": "not a folder",
    "--data-dir nowhere": "not a folder",
}
if not torch.cuda.is_available():
    MISTAKES["--workers 1 --device cuda"] = "no GPU"


@pytest.mark.parametrize("options", MISTAKES)
def test_a_mistake_gets_a_short_message_and_exit_code_2_before_any_training(command, bench, options):
    code, _, messages = command(f"run --no-mlflow --dataset blobs.npz {options}")
    assert (code, bench.fitted) == (2, [])
    assert MISTAKES[options] in messages
    assert len(messages.splitlines()) <= 2


def test_a_failed_seed_gives_exit_code_1_and_its_cause(command):
    code, table, messages = command(
        "run --no-mlflow --seeds 2 --dataset blobs.npz --method mine.py:Noisy[view=7] --method cca"
    )
    assert code == 1
    assert "2 failed" in table
    assert "IndexError" in messages


def test_two_csv_files_and_a_label_file_give_a_table(command, bench):
    (views, labels), folder = blobs(), bench.folder / "mine"
    folder.mkdir()
    for name, values in {"left": views[0], "right": views[1], "labels": labels}.items():
        np.savetxt(folder / f"{name}.csv", values, delimiter=",")
    outputs = [command(f"run --no-mlflow --seeds 2 --method cca --dataset {name}") for name in ("mine", "blobs.npz")]
    figures = [next(line for line in table.splitlines() if "±" in line).split()[1:] for _, table, _ in outputs]
    assert [code for code, *_ in outputs] == [0, 0]
    assert figures[0] == figures[1]


def test_methods_lists_names_parameters_and_citations(command):
    _, listing, _ = command("methods")
    assert all(f"{name}: " in listing for name in BUILT_IN)
    assert all(text in listing for text in ("ridge=0.0001", "Hotelling", "reconstruction", "released"))


def test_inspect_says_what_a_file_holds(command):
    found = json.loads(command("data inspect blobs.npz --json")[1])
    assert (found["n_samples"], found["view_dims"], found["n_classes"]) == (60, [6, 5], 3)
    assert "each feature to [0, 1]" in command("data inspect blobs.npz")[1]


def test_embed_writes_unlabelled_rows_and_overwrites_nothing(command, bench):
    views = blobs()[0]
    np.savez("plain.npz", a=views[0], b=views[1])
    assert [command(f"embed plain.npz --method cca --to {name}")[0] for name in ("h.npy", "h.CSV", "h.txt")] == [
        0,
        0,
        2,
    ]
    np.testing.assert_allclose(np.load("h.npy"), benchmark.method("cca").fit_transform(views))
    assert command("embed plain.npz --method pca --to h.npy")[0] == 2
    np.testing.assert_array_equal(np.load("h.npy"), np.loadtxt("h.CSV", delimiter=","))


@pytest.mark.parametrize("line", ["--help", "data list"])
def test_quick_commands_import_neither_torch_nor_mlflow(line):
    call = [sys.executable, "-X", "importtime", "-m", "benchmark", *line.split()]
    result = subprocess.run(call, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    imported = {entry.rsplit("|")[-1].strip() for entry in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "mlflow", "sklearn"}


def test_none_is_a_word_where_it_is_one_of_the_choices():
    assert benchmark.method("featconcat[scaling=none]").fit_transform(blobs()[0]).min() < 0
    assert benchmark.method("mkl[w=none]").w is None
