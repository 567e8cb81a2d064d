"""`embed`, and methods by their spec for use from Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.datasets.storage import atomically
from benchmark.messages import MethodFailed, UsageError, cause
from benchmark.methods.adapter import fit, flaw
from benchmark.methods.recipes import named_recipe
from benchmark.models.core.hardware import pick_device
from benchmark.studies.cells import plan, read_spec
from benchmark.studies.selection import Given, Shelf
from benchmark.studies.suites import SUITES


def embed(
    dataset: Given,
    method: str = "ae2nets",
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
    if target and target.suffix.lower() not in (".npy", ".csv"):
        raise UsageError(f"--to {target} must end in .npy or .csv.")
    if target and (target.is_dir() or (target.exists() and not overwrite)):
        raise UsageError(f"{target} exists: choose another name, or add --overwrite.")
    if not 0 <= seed < 2**32 or device not in ("auto", "cpu", "cuda"):
        raise UsageError("--seed must be 0 or more, and --device auto, cpu or cuda.")
    data = Shelf(data_dir, download, need_labels=False).get(dataset)
    if target and isinstance(dataset, str | Path) and Path(dataset).resolve() == target.parent.resolve():
        raise UsageError(f"{target} would be read as one more view of {data.name}: write it outside that folder.")
    data = replace(data, train=None)
    blueprint = plan(method, data, SUITES["clustering"]).blueprint
    try:
        device = pick_device(device) if device == "cuda" or "device" in blueprint.defaults() else "cpu"
    except ValueError as error:
        raise UsageError(f"--{error}.") from None
    try:
        representation = fit(blueprint, data, [seed], device)[0].output
    except Exception as error:
        raise MethodFailed(f"{method} failed on {data.name}: {cause(error)}") from error
    if reason := flaw(representation, data):
        raise MethodFailed(f"{method} failed on {data.name}: {reason}")
    if target:
        with atomically(target) as partial, partial.open("wb") as file:
            if target.suffix.lower() == ".npy":
                np.save(file, representation)
            else:
                np.savetxt(file, representation, "%.9g" if representation.dtype == np.float32 else "%.17g", ",")
    return representation


def method(spec: str, **parameters: Any) -> Any:
    """An unfitted estimator, such as `method("ae2nets[recipe=released]", random_state=0)`."""
    blueprint, given, named = read_spec(spec)
    recipe = named_recipe(named or "default", blueprint, None, SUITES["clustering"])
    return blueprint.cls(**recipe.parameters | given | parameters)
