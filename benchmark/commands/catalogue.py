"""The text of `data list`. It imports no heavy library."""

from pathlib import Path

from benchmark.datasets import catalog


def catalogue_text(data_dir: Path | None) -> str:
    lines = []
    for entry in catalog(data_dir):
        state = f"here: {entry.source}" if entry.available else "missing"
        classes = f", {entry.classes} classes" if entry.classes else ""
        details = [
            f"Views: {', '.join(entry.views)}",
            entry.other_views and f"On request, with [views=…]: {', '.join(entry.other_views)}",
            entry.how_to_get,
            f"Credit: {entry.credit}",
            f"Terms: {entry.terms}",
        ]
        lines.append(f"{entry.name}: {entry.samples:,} samples{classes}; {state}")
        lines += [f"    {detail}" for detail in details if detail]
        lines.append("")
    return "\n".join(lines)
