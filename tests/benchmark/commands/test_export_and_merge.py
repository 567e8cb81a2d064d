import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import benchmark
from benchmark.datasets import from_arrays
from tests.benchmark.workbench import blobs


def test_export_gives_the_rows_in_order_and_the_clusters_that_were_scored(bench):
    views, labels = blobs()
    ids = [f"s{number}" for number in range(60)]
    data = from_arrays([pd.DataFrame(view, ids) for view in views], labels, name="../mine")
    scores = bench.run("featconcat", f"{bench.plugin}[noise=1]", datasets=data, metrics=["nmi"])
    index = benchmark.export(bench.out, to=bench.folder / "codes")
    assert len(index) == len(list(bench.folder.glob("codes/*/*/seed-*.npz"))) == 6
    for line in index.merge(scores, on=["method", "seed"]).itertuples():
        with np.load(bench.folder / "codes" / line.path) as file:
            assert 100 * normalized_mutual_info_score(labels, file["clusters"]) == pytest.approx(line.value)
            assert file["ids"].tolist() == ids
            if line.method == "featconcat":
                np.testing.assert_allclose(file["embedding"], benchmark.method("featconcat").fit_transform(views))


def test_export_selects_and_replaces_nothing_unasked(bench):
    bench.run("cca", bench.plugin)
    to = bench.folder / "codes"
    for _ in range(2):
        (path, *_) = benchmark.export(bench.out, to=to, methods="CCA", datasets="blobs").path
    assert (path, len(pd.read_csv(to / "index.csv"))) == ("blobs/cca/seed-0.npz", 3)
    (to / path).write_text("mine")
    with pytest.raises(benchmark.UsageError, match="--overwrite"):
        benchmark.export(bench.out, to=to)
    assert (to / path).read_text() == "mine"
    with pytest.raises(benchmark.UsageError, match="Did you mean cca"):
        benchmark.export(bench.out, to=to, methods="ccca")


def test_after_a_merge_the_whole_table_fits_nothing(bench):
    other = bench.folder / "other"
    whole = bench.run("cca", bench.plugin, seeds=4, out=other)
    bench.run(bench.plugin, seeds=2)
    assert benchmark.merge(other, bench.out)["fits"] == 3
    assert not any(benchmark.merge(other, bench.out).values())
    pd.testing.assert_frame_equal(bench.run("cca", bench.plugin, seeds=4), whole)
    assert bench.fitted == []


def test_a_merge_keeps_this_folders_fits_and_only_reads_the_other(bench, monkeypatch, capsys):
    source = (bench.folder / "mine.py").read_text().replace("self.noise *", "float(os.environ['NOISE']) *")
    (bench.folder / "mine.py").write_text(f"import os\n{source}")
    other = bench.folder / "other"
    monkeypatch.setenv("NOISE", "5")
    bench.run(bench.plugin, out=other)
    damaged = next(other.glob("store/fits/*/2-2.npz"))
    damaged.write_text("?")
    monkeypatch.setenv("NOISE", "0.1")
    ours = bench.run(bench.plugin, seeds=2)
    benchmark.merge(other, bench.out)
    assert "2 fits with other results" in capsys.readouterr().err
    assert damaged.exists()
    pd.testing.assert_frame_equal(bench.run(bench.plugin, seeds=2), ours)
