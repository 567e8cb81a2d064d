"""The figures of any method, sized for a two-column paper: a panel for each dataset, and no title."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmark.plots.style import (
    BLACK,
    GREY,
    MARKERS,
    PALETTE,
    axis_label,
    class_style,
    distinct_styles,
    method_style,
    place,
    short,
)
from benchmark.plots.tsne import Map
from benchmark.protocols.metrics import Metric
from benchmark.records.manifest import Data, Row
from benchmark.tables.ranks import Ranking
from benchmark.tables.significance import LEVEL

COLUMN, FULL_WIDTH = 3.3, 6.9  # in inches
PAGE_HEIGHT = 7.2
PANELS_A_LINE = 4
MOST_CLASSES_NAMED = 20
MOST_CELLS_LABELLED = 64
CURVE_POINTS = 300


def tsne(maps: dict[Data, list[Map]]) -> Figure:
    lines = {data: ceil(len(its_maps) / PANELS_A_LINE) for data, its_maps in maps.items()}
    columns = min(max(map(len, maps.values())), PANELS_A_LINE)
    width = COLUMN if columns == 1 else FULL_WIDTH
    figure = Figure((width, min(PAGE_HEIGHT, sum(lines.values()) * min(2.5, (width - 0.8) / columns + 0.3))))
    parts = figure.subfigures(len(maps), squeeze=False, height_ratios=list(lines.values()))[:, 0]
    for part, (data, its_maps) in zip(parts, maps.items(), strict=True):
        for index, each in enumerate(its_maps):
            axes = part.add_subplot(lines[data], columns, index + 1, title=_wrapped(each.title), xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color=GREY)
            axes.set_ylabel("" if index % columns else place(data))
            dots = _scatter(axes, each)
        if len(each.classes) <= MOST_CLASSES_NAMED:
            names = [short(name, 16) for name in each.classes]
            spacing = {"labelspacing": 0.15, "handletextpad": 0.1, "columnspacing": 0.4, "borderpad": 0}
            part.legend(dots, names, loc="outside right center", markerscale=2, ncols=ceil(len(names) / 10), **spacing)
    return figure


def _scatter(axes: Axes, each: Map) -> list[Any]:
    size = np.clip(80 / np.sqrt(len(each.points)), 1.8, 3.5)
    dots = []
    for label in range(len(each.classes)):
        colour, marker = class_style(label)
        dots += axes.plot(*each.points[each.labels == label].T, marker, color=colour, ms=size, mew=0, rasterized=True)
    return dots


def convergence(histories: list[tuple[Row, np.ndarray]]) -> Figure:
    figure, panels = _panels(len(histories))
    for axes, (row, history) in zip(panels, histories, strict=True):
        count = min(len(history), CURVE_POINTS)
        steps = [part.mean() for part in np.array_split(np.arange(len(history)) + 1, count)]
        axes.plot(steps, [part.mean() for part in np.array_split(history, count)], color=method_style(row)[0])
        axes.set(xlabel="Iteration", ylabel="Objective", title=_wrapped(f"{row.title}: {place(row.data)}"))
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return figure


def sensitivity(blocks: dict[Data, list[Row]], grid: dict[str, list[Any]], metrics: Sequence[Metric]) -> Figure:
    """Each dataset's rows are in the grid's order. One parameter gives curves, and two give heat maps."""
    if len(grid) == 2:
        pairs = [(rows, metric) for rows in blocks.values() for metric in metrics]
        figure, panels = _panels(len(pairs))
        for axes, (rows, metric) in zip(panels, pairs, strict=True):
            _heat_map(axes, rows, grid, metric)
        return figure
    ((name, values),) = grid.items()
    # Scores in percent share an axis.
    groups = [[metric] for metric in metrics] if not all(metric.percent for metric in metrics) else [list(metrics)]
    curves = [(rows, group) for rows in blocks.values() for group in groups]
    figure, panels = _panels(len(curves))
    for axes, (rows, group) in zip(panels, curves, strict=True):
        styles = zip(group, cycle(PALETTE), cycle(MARKERS))
        drawn = [curve(axes, range(len(values)), rows, *style) for style in styles]
        axes.set(
            xlabel=name, ylabel=axis_label(group[0]) if len(group) == 1 else "Score (%)", title=place(rows[0].data)
        )
        _ticks(axes.xaxis, values)
    if len(groups[0]) > 1:
        figure.legend(drawn, [each.heading for each in metrics], loc="outside upper center", ncols=4)
    return figure


def against_rate(rows: list[Row], metric: Metric) -> Figure:
    by_dataset: dict[Data, dict[str, list[Row]]] = {}
    for row in rows:
        by_dataset.setdefault(replace(row.data, missing=0), {}).setdefault(row.title, []).append(row)
    styles = distinct_styles(rows)
    figure, panels = _panels(len(by_dataset))
    rates = sorted({row.data.missing for row in rows})
    one_rate = len(rates) == 1  # then the methods stand side by side, so that none hides another
    legend = {}
    for axes, (data, methods) in zip(panels, by_dataset.items(), strict=True):
        for position, (title, its_rows) in enumerate(methods.items()):
            positions = [position] if one_rate else [row.data.missing for row in its_rows]
            drawn = curve(axes, positions, its_rows, metric, *styles[title])
            filled = any(row.filled for row in its_rows)
            drawn.lines[0].set_linestyle("--" if filled else "-")
            legend[f"{short(title)} (filled)" if filled else short(title)] = drawn.lines[0]
        if one_rate:
            axes.set(xlabel=f"Missing rate {rates[0]:g}", xticks=[], xlim=(-0.5, len(methods) - 0.5))
        else:
            axes.set(xlabel="Missing rate, by rows", xticks=rates)
        axes.set_title(place(data))
        axes.set_ylabel(axis_label(metric) if axes.get_subplotspec().is_first_col() else "")  # type: ignore[union-attr]
    columns = 2 if len(panels) == 1 else 4
    figure.set_figheight(figure.get_figheight() + 0.16 * ceil(len(legend) / columns))
    figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=columns)
    return figure


def curve(axes: Axes, positions: Any, rows: list[Row], metric: Metric, colour: str, marker: str) -> Any:
    means, spreads = _summaries(rows, metric)
    return axes.errorbar(positions, means, np.nan_to_num(spreads), color=colour, marker=marker, ms=4, lw=1.2, capsize=2)


def _heat_map(axes: Axes, rows: list[Row], grid: dict[str, list[Any]], metric: Metric) -> None:
    (first, down), (second, across) = grid.items()
    means = _summaries(rows, metric)[0].reshape(len(down), len(across))
    image: Any = axes.pcolormesh(np.arange(len(across)), np.arange(len(down)), means, cmap="viridis")
    axes.set(xlabel=second, ylabel=first, title=f"{place(rows[0].data)}: {axis_label(metric)}")
    axes.spines[:].set_visible(False)
    _ticks(axes.xaxis, across)
    _ticks(axes.yaxis, down)
    if means.size > MOST_CELLS_LABELLED or len(across) > 6:
        axes.figure.colorbar(image)
        return
    for (y, x), mean in np.ndenumerate(means):
        text = f"{mean:.{1 if metric.percent else 2}f}" if np.isfinite(mean) else "failed"
        axes.text(x, y, text, ha="center", va="center", size=7, color="white" if image.norm(mean) < 0.6 else BLACK)


def _summaries(rows: list[Row], metric: Metric) -> np.ndarray:
    """A mean over the seeds that happened to survive is not drawn."""
    return np.transpose([(np.nan, np.nan) if row.failures else row.summary(metric.name) for row in rows])


def _ticks(axis: Any, values: list[Any]) -> None:
    labels = [short(f"{value:g}" if isinstance(value, float) else str(value), 16) for value in values]
    step = ceil(len(labels) / 12)
    crowded = axis.axis_name == "x" and sum(len(label) + 1 for label in labels[::step]) > 24
    axis.set_ticks(range(0, len(labels), step), labels[::step], rotation=45 if crowded else 0)


def critical_differences(ranking: Ranking, metric: Metric) -> Figure:
    from scikit_posthocs import critical_difference_diagram

    count = len(ranking.ranks)
    names = {name: short(name) for name in ranking.ranks.index}
    names = names if len(set(names.values())) == count else {}
    labels = 2 * 0.06 * (8 + max(len(short(name)) for name in ranking.ranks.index))  # in inches, on both sides
    width = max(COLUMN, 1.3 + labels)
    figure = Figure((width, 1.2 + 0.13 * count))
    figure.set_layout_engine("none")
    axes = figure.add_axes((labels / 2 / width, 0.25, 1 - labels / width, 0.58), xlim=(0.9, count + 0.1))
    critical_difference_diagram(
        ranking.ranks.rename(names),
        ranking.pairs.rename(index=names, columns=names),
        alpha=LEVEL,
        ax=axes,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        label_props={"size": 7},
        marker_props={"s": 12},
        elbow_props={"linewidth": 0.8},
        color_palette=[BLACK] * count,
    )
    axes.set_xticks(range(1, count + 1, ceil(count / 9)))
    verdict = (
        f"< {LEVEL}, CD = {ranking.critical_difference:.2f}" if ranking.p < LEVEL else f"≥ {LEVEL}: no pair is tested"
    )
    test = f"Friedman p = {ranking.p:.3g} {verdict}"
    figure.supxlabel(f"Mean rank by {metric.label or metric.heading} on {ranking.datasets} datasets\n{test}", size=7)
    return figure


def _wrapped(title: str) -> str:
    return textwrap.fill(short(title, 70), 24)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    lines = ceil(count / PANELS_A_LINE)
    columns = ceil(count / lines)
    figure = Figure((COLUMN if columns == 1 else FULL_WIDTH, min(PAGE_HEIGHT, 2.1 * lines)))
    return figure, [figure.add_subplot(lines, columns, index + 1) for index in range(count)]
