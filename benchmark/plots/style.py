"""How every figure looks, and how it is saved."""

import io
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from matplotlib import style
from matplotlib.figure import Figure
from PIL import Image

from benchmark.atomic import atomically
from benchmark.protocols.metrics import Metric
from benchmark.records.manifest import Data, Row
from benchmark.specs import digest

# Okabe and Ito's palette for colour-blind readers, with a wine red in place of its yellow, which fades on white.
PALETTE = BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, WINE, BLACK = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#882255", "#000000",
)  # fmt: skip
GREY, SAND = "#888888", "#DDCC77"
MARKERS = "os^DvPX"
# Methods that meet in a table differ in colour or in marker.
METHODS = {
    "featconcat": (BLACK, "s"),
    "cca": (SKY, "v"),
    "dcca": (BLUE, "^"),
    "dccae": (GREEN, "D"),
    "mdcr": (ORANGE, "P"),
    "dmf-mvc": (PINK, "X"),
    "ae2nets": (VERMILION, "o"),
    "spectral": (GREY, "p"),
    "ae2nets-nbr": (WINE, "*"),
    "viewwalk": (BLUE, "X"),
    "lmvsc": (SAND, "d"),
    "completer": (SKY, "h"),
    "mflvc": (ORANGE, "<"),
    "gcfagg": (PINK, ">"),
    "divide": (GREEN, "8"),
    "images": (SKY, "<"),
    "tags": (GREEN, ">"),
    "mkl": (ORANGE, "d"),
    "svm2k": (PINK, "h"),
    "odae": (BLUE, "o"),
    "concat": (BLACK, "s"),
}
SETTINGS = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # names may hold $
}
DPI = 150


def method_style(row: Row) -> tuple[str, str]:
    """A colour and a marker that depend on nothing but the method's name."""
    if row.built_in and row.name in METHODS:
        return METHODS[row.name]
    number = int(digest(row.name), 16)
    return PALETTE[number % len(PALETTE)], "1234+x"[number // len(PALETTE) % 6]


def distinct_styles(rows: list[Row]) -> dict[str, tuple[str, str]]:
    """By title. Variants of one method, and users' methods, take a colour that is still free."""
    styles: dict[str, tuple[str, str]] = {}
    for row in sorted(rows, key=lambda row: not row.built_in):
        colour, marker = method_style(row)
        taken = [used for used, _ in styles.values()]
        if not row.built_in or (colour, marker) in styles.values():
            colour = min((*PALETTE, GREY, SAND), key=taken.count)
            marker = MARKERS[len(styles) % len(MARKERS)]
        styles.setdefault(row.title, (colour, marker))
    return styles


def class_style(index: int) -> tuple[str, str]:
    colours = (*PALETTE, GREY, SAND)
    return colours[index % len(colours)], "o^sD"[index // len(colours) % 4]


def axis_label(metric: Metric) -> str:
    label = metric.label or metric.heading
    return label[0].upper() + label[1:] + (" (%)" if metric.percent else "")


def place(data: Data) -> str:
    return data.with_rate(replace(data, title=short(data.title)).full_title)


def short(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def save(draw: Callable[[], Figure], path: Path) -> None:
    """As `path` with .pdf and with .png. The same figure gives the same bytes."""
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw()
        pixels = io.BytesIO()
        figure.savefig(pixels, format="png", dpi=DPI)
        figure.set_layout_engine("none")  # laying out is the slow part, and is done
        with atomically(path.with_suffix(".pdf")) as partial:
            figure.savefig(partial, dpi=2 * DPI, metadata={"CreationDate": None})
    with atomically(path.with_suffix(".png")) as partial:  # a palette makes it a third of the size
        Image.open(pixels).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(partial, optimize=True)
