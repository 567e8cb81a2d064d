"""The text of `methods` and `data inspect`."""

import textwrap
from typing import Any

import numpy as np
from tabulate import tabulate

from benchmark.datasets import Dataset
from benchmark.methods.registry import BUILT_IN, find
from benchmark.models.core.scaling import automatic

SCALINGS = {"minmax": "each feature to [0, 1]", "tfidf": "log(1 + x) × idf, then unit-length rows"}


def methods_text() -> str:
    parts = []
    for name in BUILT_IN:
        blueprint = find(name)
        shown = blueprint.every_parameter
        lines = [
            blueprint.cls.citation,
            "parameters: " + ", ".join(f"{key}={value}".replace(" ", "") for key, value in shown.items()),
            "recipes: " + ", ".join(blueprint.cls.recipes()),
            "searched: " + (", ".join(blueprint.cls.search_space) or "nothing"),
        ]
        body = [textwrap.fill(line, 110, initial_indent="    ", subsequent_indent="        ") for line in lines]
        remark = " (for --suite voc)" if blueprint.traits.supervised else ""
        parts.append("\n".join([f"{name}: {blueprint.traits.title}{remark}", *body]))
    return "\n\n".join(parts)


def facts(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    return {
        "name": dataset.name,
        "source": dataset.source,
        "rebuilt": dataset.rebuilt,
        "n_samples": dataset.n_samples,
        "view_names": list(dataset.view_names),
        "view_dims": [view.shape[1] for view in dataset.views],
        "scaling": [automatic(view) for view in dataset.views],
        "missing_rows": (~dataset.observed).sum(0).tolist(),
        "n_classes": len(dataset.class_names) or None,
        "class_sizes": np.bincount(labels).tolist() if labels is not None and labels.ndim == 1 else None,
        "notes": list(dataset.notes),
        "digest": dataset.digest,
    }


def facts_text(found: dict[str, Any]) -> str:
    labels = f"{found['n_classes']} classes" if found["n_classes"] else "no labels"
    if sizes := found["class_sizes"]:
        labels += f" of {min(sizes):,} to {max(sizes):,} samples"
    source = f"{found['source']}, rebuilt" if found["rebuilt"] else found["source"]
    title = f"{found['name']} ({source}): {found['n_samples']:,} samples, {labels}"
    scalings = [f"{kind}: {SCALINGS[kind]}" for kind in found["scaling"]]
    columns = {"View": found["view_names"], "Features": found["view_dims"], "Scaling by auto": scalings}
    if any(found["missing_rows"]):
        columns["Missing rows"] = found["missing_rows"]
    return f"{title}\n\n{tabulate(columns, 'keys', disable_numparse=True)}"
