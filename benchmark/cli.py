"""The command line: a thin layer over the calls in `benchmark`. Each command imports only what it needs."""

import json
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import benchmark
from benchmark.commands import OUT, REFERENCE
from benchmark.messages import MethodFailed, UsageError, counted, say

SETTINGS: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None, "pretty_exceptions_enable": False}
app = typer.Typer(
    help="A rerunnable benchmark for multi-view representation learning.", add_completion=False, **SETTINGS
)
data = typer.Typer(help="List, fetch and inspect datasets.", **SETTINGS)
app.add_typer(data, name="data")

DATASET = "A name from `data list`, or your own file or folder, optionally as PATH[views=a+b,labels=y]."
METHOD = "A name from `methods`, 'name[parameter=value]', or my_file.py:MyClass."
Out = Annotated[Path, Option(help="The folder of the results.")]
DataDir = Annotated[Path | None, Option(envvar="BENCHMARK_DATA", help="Where the named datasets lie. It is only read.")]
Download = Annotated[bool, Option("--download", help="Fetch the datasets that are missing.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Workers = Annotated[int | None, Option(help="Local processes. Default: one for each core, as far as memory allows.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="A seed whose fit takes longer fails alone.")]
Mlflow = Annotated[bool, Option("--mlflow/--no-mlflow", help="Log to MLFLOW_TRACKING_URI, or else to OUT/mlflow.db.")]


@app.command()
def run(
    study: Annotated[
        Path | None, Argument(metavar="[STUDY.toml]", help="A file of tables and figures. The options override it.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Make this table or figure of the study alone. Repeatable.")
    ] = None,
    suite: Annotated[
        list[str] | None,
        Option(
            help="clustering (default), classification, voc, toy, all (those four), incomplete, recent. Repeatable."
        ),
    ] = None,
    datasets: Annotated[
        list[str] | None, Option("--dataset", help=f"{DATASET} Repeatable. Default: the suite's.")
    ] = None,
    methods: Annotated[
        list[str] | None, Option("--method", help=f"{METHOD} Repeatable. `default` is all of the suite's, as is none.")
    ] = None,
    metrics: Annotated[
        list[str] | None, Option("--metric", help="acc, nmi, ari, purity, f, ri, knn20, seconds… Repeatable.")
    ] = None,
    layout: Annotated[str | None, Option(metavar="long|wide", help="wide has the datasets across the top.")] = None,
    missing: Annotated[
        list[float] | None, Option(metavar="RATE", help="Hide views from this share of the rows. Repeatable.")
    ] = None,
    seeds: Annotated[int | None, Option(help="Default: the suite's, which is 30 for clustering.")] = None,
    tune: Annotated[int | None, Option(metavar="N", help="First sweep each method, with N trials.")] = None,
    recipes: Annotated[
        str | None,
        Option(metavar="tuned|untuned", help="untuned is [recipe=default] for each method that names no recipe."),
    ] = None,
    refit: Annotated[
        list[str] | None,
        Option(metavar="METHOD", help="Train this method again, and replace its stored fits. Repeatable."),
    ] = None,
    timeout: Timeout = None,
    out: Annotated[Path | None, Option(help=f"The folder of the results. Default: the study's, or {OUT}.")] = None,
    data_dir: Annotated[
        Path | None, Option(help="Where the named datasets lie. Default: the study's, or BENCHMARK_DATA.")
    ] = None,
    download: Download = False,
    strict: Annotated[bool, Option("--strict", help="A missing dataset is an error.")] = False,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
    mlflow: Mlflow = True,
) -> None:
    """Train, score, and write the tables, and a study's figures."""
    _finish(benchmark.run(**locals()))


@app.command()
def sweep(
    dataset: Annotated[str, Option(help=DATASET)],
    method: Annotated[str, Option(help=f"{METHOD} Parameters that you give stay fixed.")],
    trials: Annotated[int, Option(help="The first is the untuned method.")] = 20,
    seeds: Annotated[int, Option(help="Trainings in each trial. No table uses their seeds.")] = 3,
    sampler: Annotated[str, Option(help="random or tpe.")] = "random",
    seed: Annotated[int, Option(help="The sampler's seed.")] = 0,
    criterion: Annotated[
        str | None, Option(help="A metric, or trustworthiness, which needs no labels. Default: acc; map for voc.")
    ] = None,
    refit: Annotated[bool, Option("--refit", help="Train the trials again, and replace their stored fits.")] = False,
    timeout: Timeout = None,
    out: Out = OUT,
    data_dir: DataDir = None,
    download: Download = False,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
    mlflow: Mlflow = True,
) -> None:
    """Search a method's parameters, and write the best as a recipe."""
    _finish(benchmark.sweep(**locals()))


@app.command()
def report(
    out: Out = OUT,
    marks: Annotated[bool, Option("--marks", help="Mark the cells that are significantly below the best.")] = False,
    data_dir: Annotated[
        Path | None, Option(help="Read the datasets from here, and add the t-SNE figures that are missing. Slower.")
    ] = None,
    mlflow: Mlflow = True,
) -> None:
    """Write the tables, the figures and report.html. Trains nothing."""
    say(f"Wrote {benchmark.report(**locals())}.")


@app.command()
def figures(
    datasets: Annotated[
        list[str] | None, Option("--dataset", help=f"{DATASET} Repeatable. Default: the named ones that were run.")
    ] = None,
    seeds: Annotated[int, Option(help="Trainings for each value of lambda.")] = 5,
    out: Out = OUT,
    data_dir: DataDir = None,
    download: Download = False,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Train what the papers' figures still need, and draw them all."""
    _finish(benchmark.figures(**locals()))


@app.command()
def check(
    against: Annotated[Path, Option(help="The folder of the reference results.")] = REFERENCE,
    out: Out = OUT,
    strict: Annotated[bool, Option("--strict", help="A suite or dataset that was not run is a failure.")] = False,
) -> None:
    """Fail if a score has dropped from the reference's, or is missing."""
    _finish(benchmark.check(**locals()))


@app.command()
def embed(
    dataset: Annotated[str, Argument(metavar="PATH", help=DATASET)],
    to: Annotated[Path, Option(help="A .npy or .csv file, with a row for each sample.")],
    method: Annotated[str, Option(help=METHOD)] = "ae2nets",
    seed: int = 0,
    device: Device = "auto",
    data_dir: DataDir = None,
    download: Download = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a representation of labelled or unlabelled data."""
    rows, columns = benchmark.embed(**locals()).shape
    say(f"Wrote {rows:,} rows of {columns:,} numbers to {to}, in the order of the first view's rows.")


@app.command()
def export(
    to: Annotated[Path, Option(metavar="FOLDER", help="It gets <dataset>/<method>/seed-<n>.npz, and index.csv.")],
    out: Out = OUT,
    datasets: Annotated[list[str] | None, Option("--dataset", help="Only this dataset. Repeatable.")] = None,
    methods: Annotated[list[str] | None, Option("--method", help="Only this method. Repeatable.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that hold something else.")] = False,
) -> None:
    """Write each seed's representation, clusters and ids. Trains nothing."""
    index = benchmark.export(**locals())
    say(f"Wrote {counted(len(index), 'file')} under {to}, and listed them in index.csv.")
    _finish(index)


@app.command()
def merge(other: Annotated[Path, Argument(help="Another folder of results. It is only read.")], out: Out = OUT) -> None:
    """Add another folder's fits and scores, so that `run` need not compute them."""
    added = benchmark.merge(**locals())
    say(f"Added {counted(added['fits'], 'fit')} and {counted(added['scores'], 'score')}. Now `run` makes the tables.")


@app.command()
def ui(out: Out = OUT, port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Browse and compare the runs in MLflow, on this machine."""
    from benchmark.commands.ui import serve

    serve(out, port)


@app.command()
def methods() -> None:
    """List the methods, with their parameters and citations."""
    from benchmark.commands.describe import methods_text

    print(methods_text())


@data.command("list")
def list_data(data_dir: DataDir = None) -> None:
    """Show which datasets are on this machine, and how to get the others."""
    from benchmark.commands.catalogue import catalogue_text

    print(catalogue_text(data_dir))


@data.command()
def fetch(name: str, data_dir: DataDir = None) -> None:
    """Download a dataset into your cache folder, and verify it."""
    from benchmark import datasets

    print(*datasets.fetch(name, data_dir), sep="\n")


@data.command()
def inspect(
    dataset: Annotated[str, Argument(metavar="PATH", help=DATASET)],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Say what a file holds, and how each view will be scaled."""
    from benchmark.commands.describe import facts, facts_text
    from benchmark.studies.selection import Loader

    found = facts(Loader(data_dir, need_labels=False).get(dataset))
    print(json.dumps(found) if as_json else facts_text(found))


def _finish(result: Any) -> None:
    if problems := result.attrs["problems"]:
        say("\n".join(problems))
        raise typer.Exit(1)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)


def _run() -> None:
    from benchmark.datasets.errors import DataError

    try:
        app(prog_name="mvbench" if Path(sys.argv[0]).stem == "mvbench" else "python -m benchmark")
    except (UsageError, DataError) as error:
        say(f"Error: {error}")
        sys.exit(2)
    except MethodFailed as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error}. Finished results are kept, and the same command goes on from them.")
        sys.exit(1)
