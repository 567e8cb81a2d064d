"""Draws the figures that belong to one suite, and a table's scores against time."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from benchmark.datasets.toy import toy
from benchmark.plots.style import GREY, PALETTE, axis_label, method_style, place, short
from benchmark.protocols.metrics import Metric
from benchmark.records.manifest import Data, Row

LEAST_LIKENESS = 0.5  # the correlation from which a component counts as one of the toy's signals


def signals(outputs: list[tuple[Row, np.ndarray]]) -> Figure:
    dataset = toy()
    truth = np.asarray(dataset.labels)
    time = np.linspace(-1, 1, dataset.n_samples)
    lines = 1 + -(-len(outputs) // 3)
    figure = Figure((10, 2.3 * lines))
    panels = (figure.add_subplot(lines, 3, index + 1, xlabel="t", xticks=[-1, 0, 1]) for index in range(3 * lines))
    axes = next(panels)
    dashes = ["-", "--", "-.", ":"]
    for index, name in enumerate(dataset.class_names):
        axes.plot(time, truth[:, index], dashes[index], color=PALETTE[index], label=name)
    axes.set_title("True signals")
    figure.legend(loc="outside right upper")
    for name, view in zip(dataset.view_names, dataset.views, strict=True):
        axes = next(panels)
        axes.plot(time, view, color=GREY, linewidth=0.5)
        axes.set_title(name.capitalize())
    for (row, output), axes in zip(outputs, panels, strict=False):
        # CCA has a copy of each component for each view.
        columns = output[:, : row.parameters["n_components"] if row.name == "cca" else None]
        for column in ((columns - columns.mean(0)) / columns.std(0).clip(1e-12)).T:
            likeness = column @ (truth / truth.std(0)) / len(truth)
            index = int(np.abs(likeness).argmax())
            if abs(likeness[index]) > LEAST_LIKENESS:
                axes.plot(time, np.sign(likeness[index]) * column, dashes[index], color=PALETTE[index])
            else:
                axes.plot(time, column, color=GREY, linewidth=0.5, zorder=0)
        axes.set_title(row.title)
    return figure


def trials(rows: list[Row], metric: Metric) -> Figure:
    figure = _figure(f"Trials of {rows[0].title}", rows[0].data, 8, 3.6)
    best = max(rows, key=lambda row: metric.sign * row.summary(metric.name)[0])
    names = list(best.parts(metric))
    colour, marker = method_style(best)
    axes = figure.add_subplot(ylabel="AP on validation rows", ylim=(0, 1))
    every = axes.plot(np.transpose([row.repeats(metric) for row in rows]), color=GREY, linewidth=0.6, alpha=0.6)
    winner = axes.plot(best.repeats(metric), marker, color=colour, markersize=4)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    figure.legend([every[0], *winner], [f"Each of {len(rows)} trials", "The best"], loc="outside right upper")
    return figure


def cost(rows: list[Row], metric: Metric) -> Figure:
    figure = _figure("Score against time", rows[0].data, 5.6)
    seen: list[str] = []
    dots = []
    axes = figure.add_subplot(xlabel="Training time (seconds a seed)", ylabel=axis_label(metric), xscale="log")
    times = [max(float(np.mean(list(row.seconds.values()))), 1e-4) for row in rows]
    for row, seconds in zip(rows, times, strict=True):
        colour, marker = method_style(row)
        mean, spread = row.summary(metric.name)
        fill = ["full", "none", "left", "top"][seen.count(row.name) % 4]  # for variants of one method
        axes.vlines(seconds, mean - spread, mean + spread, color=colour, linewidth=0.8)
        dots += axes.plot(seconds, mean, marker, color=colour, markersize=7, fillstyle=fill)
        seen.append(row.name)
    axes.set_xlim(10 ** np.floor(np.log10(min(times) / 1.2)), 10 ** np.ceil(np.log10(max(times) * 1.2)))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    figure.legend(
        dots, [short(row.title) + (" (tuned)" if row.trials else "") for row in rows], loc="outside right center"
    )
    return figure


def _figure(subject: str, data: Data, width: float, height: float = 3) -> Figure:
    figure = Figure((width, height))
    figure.suptitle(f"{short(subject)}: {place(data)}", fontsize=10, wrap=True)
    return figure
