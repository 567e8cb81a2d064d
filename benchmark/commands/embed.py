"""`embed`, and methods by their spec for use from Python."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from benchmark.atomic import atomically
from benchmark.datasets import Dataset
from benchmark.engine.executors import open_executor
from benchmark.engine.inspector import Inspector
from benchmark.engine.jobs import located
from benchmark.messages import MethodFailed, UsageError, say
from benchmark.methods.adapter import Adapter
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.registry import read_spec
from benchmark.methods.traits import SET_BY_THE_RUN
from benchmark.models.core.hardware import pick_device
from benchmark.models.core.limits import check_memory, entries
from benchmark.models.core.scaling import as_dense
from benchmark.specs import parse
from benchmark.studies.cells import plan
from benchmark.studies.choices import named_recipe
from benchmark.studies.selection import Given, Loader
from benchmark.studies.study import Named
from benchmark.studies.suites import SUITES
from benchmark.tables.typesetting import spreadsheet_text

SUITE = SUITES["clustering"]  # a representation is fitted as it is for this table


def embed(
    dataset: Given,
    method: Any = "ae2nets",
    *,
    to: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
    data_dir: str | Path | None = None,
    download: bool = False,
    overwrite: bool = False,
) -> np.ndarray:
    """A representation of every row, in the data's order, also written to a .npy or .csv file if `to` names one."""
    target = None if to is None else Path(to).expanduser()
    if target:
        _check_target(target, dataset, overwrite)
    if not 0 <= seed < 2**32:
        raise UsageError("--seed must be 0 or more.")
    data = Loader(data_dir, download, need_labels=False).get(dataset)
    with closing(open_executor(device, None, None)) as executor:
        inspector = Inspector(executor, device)
        cell = plan(inspector.read_spec(Named(method)), replace(data, train=None), SUITE)
        try:
            needs = inspector.needs(cell.protocol, cell.blueprint, cell.dataset)
            check_memory(cell.blueprint.traits.title, data.views, needs.memory.fitting)
        except ValueError as error:
            raise UsageError(f"{cell.name}: {error}") from None
        representation = inspector.ask(cell.blueprint, _represent, cell.blueprint, cell.dataset, seed, device)
    if target:
        _write(target, representation, data.ids)
    return representation


def _represent(blueprint: Blueprint, dataset: Dataset, seed: int, device: str) -> np.ndarray:
    try:
        device = pick_device(device) if "device" in blueprint.traits.defaults else "cpu"
        (fit,) = SUITE.protocol.fit(blueprint, dataset, [seed], device)
        if sparse.issparse(fit.output):
            check_memory("A dense array", [fit.output], 8 * entries([fit.output]))
    except Exception as error:
        raise MethodFailed(f"{blueprint.name} failed on {dataset.name}: {located(error)}") from error
    if reason := SUITE.protocol.flaw(fit, dataset):
        raise MethodFailed(f"{blueprint.name} failed on {dataset.name}: {reason}")
    if not fit.output.shape[1]:
        raise MethodFailed(f"{blueprint.name} gives no representation: keep one as `embedding_`.")
    if fit.details.get("filled"):
        say(f"{blueprint.name} was given the observed mean in place of each missing view.")
    return as_dense(fit.output)


def method(spec: Any, **parameters: Any) -> Any:
    """An unfitted estimator, such as `method("ae2nets[recipe=released]", random_state=0)`."""
    if not isinstance(spec, str):  # unpickling it here would rebind the caller's class to a copy of its globals
        return Adapter(spec, **parameters)
    read = read_spec(spec)
    recipe = named_recipe(read.recipe or "default", read.blueprint, None, SUITE)
    blueprint = read.blueprint.with_parameters(recipe.parameters | read.blueprint.parameters)
    blueprint.refuse_unknown([name for name in parameters if name not in SET_BY_THE_RUN])
    return blueprint.estimator(**parameters)


def _check_target(target: Path, dataset: Given, overwrite: bool) -> None:
    if target.suffix.lower() not in (".npy", ".csv"):
        raise UsageError(f"--to {target} must end in .npy or .csv.")
    if isinstance(dataset, str | Path):
        source = Path(parse(str(dataset))[0]).expanduser().resolve()
        if source == target.parent.resolve():
            raise UsageError(f"{target} would be read as one more view of {dataset}: write it outside that folder.")
    if target.is_dir() or (target.exists() and not overwrite):
        raise UsageError(f"{target} exists: choose another name, or add --overwrite.")


def _write(target: Path, representation: np.ndarray, ids: Sequence[str] | None) -> None:
    exact = "%.9g" if representation.dtype == np.float32 else "%.17g"
    with atomically(target) as partial, partial.open("wb") as file:
        if target.suffix.lower() == ".npy":
            np.save(file, representation)
        elif ids is None:
            np.savetxt(file, representation, exact, ",")
        else:
            names = [f"h{number}" for number in range(1, representation.shape[1] + 1)]
            frame = pd.DataFrame(representation, pd.Index(map(spreadsheet_text, ids), name="id"), names)
            frame.to_csv(file, float_format=exact, lineterminator="\n")
