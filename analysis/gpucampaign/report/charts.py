"""The kinds of plot, each as wide as a phone or a column of a paper.

Margins are fixed, and labels stand above their marks, so no text needs measuring and a long name
cannot squeeze a plot.
"""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..effects import Effect
from ..errors import InputError
from ..output import replacing
from ..resultfile import Array
from ..text import printable, quantity, si_scale

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#8a929b"
_INK = "#1c2430"
_MARKERS = "osD^vP"
_WIDTH_INCHES, _ROW_INCHES, _LINE_INCHES, _AXIS_INCHES = 4.0, 0.37, 0.17, 0.48
_LINE_CHARACTERS = 54
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": _INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e6ea",
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "gpucampaign",
    "pdf.fonttype": 42,
}
_NO_METADATA = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    low: float = math.nan
    high: float = math.nan
    colour: str = COLOURS[0]


@dataclass(frozen=True)
class Line:
    """A line without a label stays out of the legend."""

    label: str
    x: Sequence[float] | Array
    y: Sequence[float] | Array
    colour: str
    dashes: str = "-"


@contextmanager
def _styled() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _render(figure: Figure, target: IO[bytes] | Path, form: str) -> None:
    with _styled():
        figure.savefig(target, format=form, metadata=_NO_METADATA[form], dpi=200)


def save(figure: Figure, path: Path) -> None:
    form = path.suffix.lower().removeprefix(".")
    if form not in _NO_METADATA:
        raise InputError(f"{path}: the name must end in .svg, .pdf or .png")
    with replacing(path) as temporary:
        _render(figure, temporary, form)


def inline_svg(figure: Figure) -> str:
    """An <svg> element for a page. Matplotlib has escaped all of its text."""
    buffer = io.BytesIO()
    _render(figure, buffer, "svg")
    svg = buffer.getvalue().decode()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # every plot has the same ids
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2)


def _short(text: str, width: int = _LINE_CHARACTERS) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-(width // 2) + 1 :]}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _LINE_CHARACTERS, max_lines=3, placeholder="…")


def _frame(
    title: str, heights: Sequence[float], left: float, below: float = 0
) -> tuple[Figure, list[Axes]]:
    """A title over stacked axes. Sizes are in inches."""
    lines = _wrapped(title)
    top, gap = 0.12 + _LINE_INCHES * len(lines), 0.14
    total = top + sum(heights) + gap * (len(heights) - 1) + _AXIS_INCHES + below
    figure = Figure((_WIDTH_INCHES, total))
    for index, line in enumerate(lines):
        y = 1 - (0.16 + _LINE_INCHES * index) / total
        figure.text(0.02, y, line, fontsize=8.5, color="#566170")
    axes = []
    for height in heights:
        top += height
        width = (_WIDTH_INCHES - left - 0.16) / _WIDTH_INCHES
        axes.append(figure.add_axes((left / _WIDTH_INCHES, 1 - top / total, width, height / total)))
        top += gap
    return figure, axes


def _rows(title: str, height: float, axis_label: str, below: float = 0) -> tuple[Figure, Axes]:
    """Axes on which y counts rows from the top."""
    figure, (axes,) = _frame(title, [_ROW_INCHES * height + 0.05], 0.1, below)
    axes.set(ylim=(height + 0.1, 0), yticks=[], xlabel=axis_label)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    return figure, axes


def _label_row(axes: Axes, y: float, left: str, right: str = "", weight: str = "normal") -> None:
    place = axes.get_yaxis_transform()
    left = _short(left, _LINE_CHARACTERS - len(right) - 1)
    axes.text(0, y + 0.4, left, transform=place, fontsize=8.5, fontweight=weight)
    if right:
        axes.text(1, y + 0.4, right, transform=place, fontsize=8.5, ha="right", fontweight="bold")


def _segments(
    axes: Axes, y: Array, low: Sequence[float], high: Sequence[float], **style: Any
) -> None:
    gaps = np.full(len(y), np.nan)
    axes.plot(np.column_stack([low, high, gaps]).ravel(), np.repeat(y, 3), **style)


@_styled()
def bars(title: str, rows: Sequence[Bar], quantity_name: str, unit: str) -> Figure:
    largest = max(float(np.fmax(row.value, row.high)) for row in rows)
    scale, prefix = (1.0, "") if unit == "%" else si_scale(largest)
    figure, axes = _rows(title, len(rows), f"{quantity_name} ({prefix}{unit})")
    y = np.arange(len(rows)) + 0.68
    axes.barh(y, [row.value / scale for row in rows], 0.34, color=[row.colour for row in rows])
    lows, highs = [row.low / scale for row in rows], [row.high / scale for row in rows]
    _segments(axes, y, lows, highs, color=_INK, linewidth=1, marker="|", markersize=5)
    axes.set_xlim(0, max(largest / scale * 1.02, 100 if unit == "%" else 1e-9))
    for index, row in enumerate(rows):
        value = f"{row.value:.1f}%" if unit == "%" else quantity(row.value, unit)
        _label_row(axes, index, row.label, value)
    return figure


def _legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    if handles:
        short = [_short(label, 25) for label in labels]
        spacing = {"columnspacing": 1.0, "handletextpad": 0.5, "labelspacing": 0.3}
        figure.legend(
            handles, short, loc="lower left", ncols=2, frameon=False, fontsize=8.5, **spacing
        )


def _legend_inches(entries: int) -> float:
    return 0.1 + _LINE_INCHES * math.ceil(entries / 2) if entries else 0


@_styled()
def stacks(title: str, rows: Sequence[tuple[str, Array]], parts: Sequence[str]) -> Figure:
    """By row: a label, and the time of each part."""
    times = np.array([row for _, row in rows])
    scale, prefix = si_scale(times.sum(axis=1).max())
    figure, axes = _rows(title, len(rows), f"time ({prefix}s)", _legend_inches(len(parts)))
    y, starts = np.arange(len(rows)) + 0.68, (times.cumsum(axis=1) - times) / scale
    handles = [
        axes.barh(y, times[:, index] / scale, 0.34, starts[:, index], color=COLOURS[index])
        for index in range(len(parts))
    ]
    for index, (label, row) in enumerate(rows):
        _label_row(axes, index, label, quantity(row.sum(), "s"))
    _legend(figure, handles, parts)
    return figure


@_styled()
def block_sweep(
    title: str, points: Sequence[tuple[str, Mapping[str, str], float]], dashes: str = "-"
) -> Figure:
    """Bandwidth against block size, from (kernel, parameters, bandwidth)."""
    series: dict[str, dict[int, float]] = {}
    for kernel, parameters, bandwidth in points:
        barrier = {"true": ", barrier", "false": ", none"}.get(parameters.get("sync", ""), "")
        series.setdefault(kernel + barrier, {})[int(parameters["block"])] = bandwidth
    top = max(bandwidth for _, _, bandwidth in points)
    scale, prefix = si_scale(top)
    figure, (axes,) = _frame(title, [2.0], left=0.6, below=_legend_inches(len(series)))
    handles = []
    for index, (_, line) in enumerate(sorted(series.items())):
        x, y = np.array(sorted(line.items())).T
        handles += axes.plot(
            np.log2(x),
            y / scale,
            color=COLOURS[index % len(COLOURS)],
            linestyle=dashes,
            marker=_MARKERS[index % len(_MARKERS)],
            markersize=5,
            fillstyle="full" if dashes == "-" else "none",
        )
    ticks = sorted({block for line in series.values() for block in line})
    ticks = ticks[:: math.ceil(len(ticks) / 8)]
    axes.set_xticks(np.log2(ticks), map(str, ticks))
    axes.set(xlabel="threads a block", ylabel=f"bandwidth ({prefix}B/s)")
    axes.set_ylim(0, 1.08 * top / scale)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    _legend(figure, handles, sorted(series))
    return figure


@_styled()
def roofline(title: str, roofs: Sequence[Line], points: Sequence[Line]) -> Figure:
    """x in FLOP/B and y in FLOP/s."""
    named = [line for line in (*roofs, *points) if line.label]
    figure, (axes,) = _frame(title, [2.3], left=0.68, below=_legend_inches(len(named)))
    axes.set(xscale="log", yscale="log", xlabel="operations per byte that must move (FLOP/B)")
    axes.set_ylabel("rate (TFLOP/s)")
    handles = []
    for index, line in enumerate((*roofs, *points)):
        marker = _MARKERS[(index - len(roofs)) % len(_MARKERS)] if index >= len(roofs) else ""
        y = np.divide(line.y, 1e12)
        drawn = axes.plot(line.x, y, line.dashes + marker, color=line.colour, lw=1.1, markersize=5)
        handles += drawn if line.label else []
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(ticker.LogLocator(numticks=8))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(ticker.NullLocator())
    axes.grid()
    _legend(figure, handles, [line.label for line in named])
    return figure


@_styled()
def curves(title: str, panels: Mapping[str, Sequence[Line]], x_label: str) -> Figure:
    """Stacked panels, by the label of their y axis, that share x and the first one's legend."""
    named = [line for line in next(iter(panels.values())) if line.label]
    heights = [1.15] + [0.7] * (len(panels) - 1)
    figure, stack = _frame(title, heights, left=0.72, below=_legend_inches(len(named)))
    end = max(max(line.x) for lines in panels.values() for line in lines)
    handles = []
    for axes, (label, lines) in zip(stack, panels.items(), strict=True):
        for line in lines:
            drawn = axes.plot(
                line.x, line.y, color=line.colour, linewidth=1.3 if line.label else 0.7
            )
            handles += drawn if line.label and axes is stack[0] else []
        # A flat curve should look flat, not be stretched until its noise fills the panel.
        low, high = axes.get_ylim()
        slack = max(0.05 * abs(high) - (high - low), 0) / 2
        axes.set(ylabel=label, xlim=(0, end), ylim=(low - slack, high + slack))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_label_coords(-0.17, 0.5)
        axes.grid(axis="y")
        if axes is not stack[-1]:
            axes.set_xticks([])
    stack[-1].set_xlabel(x_label)
    _legend(figure, handles, [line.label for line in named])
    return figure


@_styled()
def strips(title: str, rows: Sequence[tuple[str, str, Array, Array]], axis_label: str) -> Figure:
    """By row: a label, a remark, the values, and which of them to mark out."""
    figure, axes = _rows(title, 1.3 * len(rows), axis_label)
    jitter = np.random.default_rng(0)
    for index, (label, remark, values, marked) in enumerate(rows):
        _label_row(axes, 1.3 * index, label, remark)
        for chosen, colour, marker in ((~marked, COLOURS[0], "o"), (marked, COLOURS[1], "D")):
            # Evenly spaced ranks keep the shape and both ends, and the page small.
            ordered = np.sort(values[chosen])
            x = ordered[
                np.linspace(0, len(ordered) - 1, min(len(ordered), 150)).round().astype(int)
            ]
            y = 1.3 * index + jitter.uniform(0.62, 1.1, len(x))
            axes.plot(x, y, marker, color=colour, markersize=3.5, alpha=0.6, markeredgewidth=0)
        axes.plot([0, 0], [1.3 * index + 0.52, 1.3 * index + 1.2], color=_INK, linewidth=0.8)
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, -2.3), max(high, 2.3))
    return figure


@_styled()
def intervals(by_model: Mapping[str, Sequence[tuple[str, Effect]]]) -> Figure:
    """Effects with their 95% intervals."""
    rows = [(name, effect, _wrapped(name)) for found in by_model.values() for name, effect in found]
    height = sum(1 + 0.45 * len(lines) for _, _, lines in rows) + 0.7 * len(by_model)
    figure, axes = _rows("With 95% intervals", height, "rate of the first over the second")
    colours = {"faster": COLOURS[0], "slower": COLOURS[1]}
    y = 0.0
    for model, found in by_model.items():
        _label_row(axes, y + 0.1, model, weight="bold")
        y += 0.7
        for name, effect in found:
            for line in _wrapped(name):
                _label_row(axes, y, line)
                y += 0.45
            _label_row(axes, y, effect.interval, effect.size)
            colour, middle = colours.get(effect.verdict, GREY), y + 0.7
            axes.plot([1, 1], [middle - 0.2, middle + 0.2], color=_INK, linewidth=0.8)
            axes.plot([1, effect.ratio], [middle] * 2, color=GREY, linewidth=0.6, linestyle=":")
            axes.plot([effect.low, effect.high], [middle] * 2, "|-", color=colour, linewidth=2)
            axes.plot(effect.ratio, middle, "o", color=colour, markersize=4)
            y += 1
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, 0.977), max(high, 1.023))
    axes.xaxis.set_major_formatter("{x:g}×")
    return figure
