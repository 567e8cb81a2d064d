"""Draws each kind of figure from its rows and arrays."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from benchmark.datasets.toy import toy
from benchmark.plots.style import GREY, PALETTE, class_style, method_style
from benchmark.protocols.metrics import Metric
from benchmark.records.manifest import Data, Row
from benchmark.records.store import Stored

MOST_CLASSES_NAMED, PANELS_A_LINE, CURVE_POINTS = 20, 4, 300
LEAST_LIKENESS = 0.5  # the correlation from which a component counts as one of the toy's signals


def tsne(data: Data, maps: Stored) -> Figure:
    titles, classes, labels = maps.entry["titles"], maps.entry["classes"], maps.array("labels")
    lines, columns = -(-len(titles) // PANELS_A_LINE), min(len(titles), PANELS_A_LINE)
    figure = _figure("t-SNE", data, 2.5 * columns + 1, 2.5 * lines + 0.4)
    for index, (title, points) in enumerate(zip(titles, maps.array("points"), strict=True)):
        axes, dots = figure.add_subplot(lines, columns, index + 1, title=title, xticks=[], yticks=[]), []
        axes.spines[:].set(visible=True, color=GREY)
        for label in range(len(classes)):
            colour, marker = class_style(label)
            size = np.clip(110 / np.sqrt(len(points)), 2.2, 3.5)
            dots += axes.plot(*points[labels == label].T, marker, color=colour, ms=size, mew=0, rasterized=True)
    if len(classes) <= MOST_CLASSES_NAMED:
        figure.legend(dots, classes, loc="outside right center", markerscale=2, ncols=1 + (len(classes) > 10))
    return figure


def sensitivity(rows: list[Row]) -> Figure:
    figure = _figure(f"{rows[0].title.partition(' [')[0]} against λ", rows[0].data)
    colour, marker = method_style(rows[0])
    weights = [row.parameters["lam"] for row in rows]
    means, spreads = np.transpose([row.summary("nmi") for row in rows])
    axes = figure.add_subplot(xlabel="λ", ylabel=f"NMI (%), n = {len(rows[0].scores)}", xticks=weights)
    axes.errorbar(weights, means, np.nan_to_num(spreads), color=colour, marker=marker, capsize=3)
    return figure


def convergence(row: Row, history: np.ndarray) -> Figure:
    figure = _figure(row.title, row.data)
    count = min(len(history), CURVE_POINTS)
    axes = figure.add_subplot(xlabel="Iterations (batches)", ylabel="Objective")
    steps, values = ([part.mean() for part in np.array_split(x, count)] for x in (np.arange(len(history)) + 1, history))
    axes.plot(steps, values, color=method_style(row)[0])
    axes.set_ylim(bottom=0)
    return figure


def signals(outputs: list[tuple[Row, np.ndarray]]) -> Figure:
    dataset = toy()
    truth, time = np.asarray(dataset.labels), np.linspace(-1, 1, dataset.n_samples)
    figure = Figure((10, 2.3 * (lines := 1 + -(-len(outputs) // 3))))
    panels = (figure.add_subplot(lines, 3, index + 1, xlabel="t", xticks=[-1, 0, 1]) for index in range(3 * lines))
    axes, dashes = next(panels), ["-", "--", "-.", ":"]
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
    label = metric.label or metric.heading
    heading = label[0].upper() + label[1:] + (" (%)" if metric.percent else "")
    seen: list[str] = []
    dots = []
    axes = figure.add_subplot(xlabel="Training time (seconds a seed)", ylabel=heading, xscale="log")
    times = [max(float(np.mean(list(row.seconds.values()))), 1e-4) for row in rows]
    for row, seconds in zip(rows, times, strict=True):
        (colour, marker), (mean, spread) = method_style(row), row.summary(metric.name)
        fill = ["full", "none", "left", "top"][seen.count(row.name) % 4]  # for variants of one method
        axes.vlines(seconds, mean - spread, mean + spread, color=colour, linewidth=0.8)
        dots += axes.plot(seconds, mean, marker, color=colour, markersize=7, fillstyle=fill)
        seen.append(row.name)
    axes.set_xlim(10 ** np.floor(np.log10(min(times) / 1.2)), 10 ** np.ceil(np.log10(max(times) * 1.2)))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    figure.legend(
        dots, [_short(row.title) + (" (tuned)" if row.trials else "") for row in rows], loc="outside right center"
    )
    return figure


def _figure(subject: str, data: Data, width: float = 4.2, height: float = 3) -> Figure:
    figure = Figure((width, height))
    title = _short(data.title)
    place = f"{title} (rebuilt features)" if data.rebuilt else title
    figure.suptitle(f"{_short(subject)}: {place}", fontsize=10, wrap=True)
    return figure


def _short(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:19]}…{text[-20:]}"
