import numpy as np
import pytest

import benchmark
from benchmark.commands import figures as figure_fits
from benchmark.datasets import from_arrays
from benchmark.plots import gallery
from benchmark.plots import style as plot_style
from benchmark.records.manifest import load, manifest_path
from benchmark.studies.selection import Loader


@pytest.mark.nightly
def test_figures_vary_the_tables_own_method_reuse_its_fit_and_leave_its_manifest(tmp_path, monkeypatch, capsys):
    rng, get = np.random.default_rng(0), Loader.get
    small = from_arrays([rng.normal(size=(24, 4)), rng.normal(size=(24, 5))], np.arange(24) % 3)
    monkeypatch.setattr(Loader, "get", lambda self, name: small if name == "handwritten" else get(self, name))
    monkeypatch.setattr(figure_fits, "LAMBDAS", [0.1, 0.5])
    monkeypatch.setattr(figure_fits, "TOY", figure_fits.replace(figure_fits.TOY, methods=["odae[steps=2]"]))
    monkeypatch.setattr(plot_style, "save", lambda _, path: path.parent.mkdir(exist_ok=True) or path.touch())
    method = "ae2nets[steps=2,epochs=1,pretrain_steps=1,n_components=3]"
    benchmark.run(datasets=small, methods=method, seeds=1, out=tmp_path, workers=1, mlflow=False)
    before = manifest_path(tmp_path, "clustering").read_bytes()
    for counts in ("2 new fits, 2 reused", "0 new fits, 4 reused"):
        frame = benchmark.figures(tmp_path, seeds=1, workers=1)
        assert counts in capsys.readouterr().err
    assert set(frame.kind) == {"tsne", "convergence", "signals", "lambda", "time"}
    assert not frame.attrs["problems"]
    varied = load(manifest_path(tmp_path, gallery.LAMBDAS)).rows
    assert [(row.parameters["lam"], row.parameters["n_components"]) for row in varied] == [(0.1, 3), (0.5, 3)]
    assert manifest_path(tmp_path, "clustering").read_bytes() == before


def test_no_seeds_is_refused(tmp_path):
    with pytest.raises(benchmark.UsageError, match="--seeds"):
        benchmark.figures(tmp_path, seeds=0)


def test_figures_of_a_users_file_train_nothing_else(bench):
    bench.run("ae2nets[steps=2,epochs=1,pretrain_steps=1,n_components=3]", seeds=1)
    bench.fitted.clear()
    frame = benchmark.figures(bench.out, datasets=bench.data)
    assert (bench.fitted, set(frame.dataset), set(frame.kind)) == ([], {"blobs"}, {"tsne", "convergence", "time"})
